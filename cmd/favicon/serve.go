package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/cmd/favicon/internal/service"
)

// maxWait leaves time to answer within the server's limit for a request.
const maxWait = time.Minute

var fallbacks = map[string]catalog.Fallback{"globe": catalog.FallbackGlobe, "letter": catalog.FallbackLetter, "404": catalog.FallbackNone}

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve icons from a catalog that keeps itself fresh",
		Long: `Serve icons at /icons/SITE?size=N, a health check at /healthz and metrics at
/metrics. The paths of other services work too: /s2/favicons, /faviconV2,
/ip3/SITE.ico and /icon.

A site that is asked for and unknown is looked up at once. On PostgreSQL, start
more copies to scale.`,
		Example: "  favicon serve\n  favicon serve --listen :8080 --db postgres://icons@db.example.com/icons",
		Args:    cobra.NoArgs,
	}
	fallback := cmd.Flags().String("fallback", "globe", "the answer for a site with no icon: `globe|letter|404`")
	opts := catalog.HandlerOptions{Track: true}
	cmd.Flags().DurationVar(&opts.Wait, "wait", 2*time.Second, "how long a request for a new site waits for its lookup")
	cmd.Flags().BoolVar(&opts.Public, "public-cache", false, "let shared caches, such as a CDN, keep the answers")
	cmd.Flags().DurationVar(&opts.MaxAge, "max-age", 24*time.Hour, "how long browsers and caches keep an icon")
	origins := cmd.Flags().StringSlice("cors", nil, "the `origins` whose scripts may read the icons, or * for all")
	flags := addServiceFlags(cmd, "favicon.db")
	policy := addPolicyFlags(cmd)
	cmd.RunE = func(*cobra.Command, []string) (err error) {
		var s service.Service
		if s.Catalog.Policy, s.Catalog.Client, err = policy.resolve(); err != nil {
			return err
		}
		if opts.Wait < 0 || opts.Wait > maxWait {
			return badInput(fmt.Errorf("--wait must be from 0 to %v", maxWait))
		}
		if opts.MaxAge < 0 {
			return badInput(errors.New("--max-age cannot be negative"))
		}
		opts.MaxAge = max(opts.MaxAge, time.Nanosecond) // to the handler, 0 means a day
		withCORS, err := allowOrigins(*origins)
		if err != nil {
			return badInput(err)
		}
		if opts.Fallback, err = choose("fallback", *fallback, fallbacks); err != nil {
			return badInput(err)
		}
		s.Handler = func(cat *catalog.Catalog, _ *service.DB) (http.Handler, error) {
			mux := iconRoutes(withCORS(cat.Handler(opts)))
			mux.Handle("GET /metrics", metricsHandler(cat.Stats))
			return mux, nil
		}
		return flags.run(s, "/icons/example.com")
	}
	return cmd
}

// serviceFlags are the flags of every command that runs a service.Service.
type serviceFlags struct {
	cmd        *cobra.Command
	listen, db string
	workers    int
}

func addServiceFlags(cmd *cobra.Command, defaultDB string) *serviceFlags {
	f := &serviceFlags{cmd: cmd}
	cmd.Flags().StringVar(&f.listen, "listen", "127.0.0.1:8080", "the `host:port` to listen on")
	cmd.Flags().StringVar(&f.db, "db", defaultDB, "a SQLite `file`, or a postgres:// URL")
	cmd.Flags().IntVar(&f.workers, "workers", 32, "lookups at a time")
	return f
}

// run completes s from the flags and runs it. It announces the URL of path once it listens.
func (f *serviceFlags) run(s service.Service, path string) error {
	if _, _, err := net.SplitHostPort(f.listen); err != nil {
		return badInput(fmt.Errorf("--listen %q is not a host and port, such as 127.0.0.1:8080 or :8080", f.listen))
	}
	if err := checkWorkers(f.workers); err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(f.cmd.ErrOrStderr(), nil))
	s.Listen, s.DB, s.Workers, s.Catalog.Logger = f.listen, f.db, f.workers, log
	s.Ready = func(addr net.Addr) { log.Info("listening", "try", "http://"+addr.String()+path) }
	err := s.Run(f.cmd.Context())
	if errors.Is(err, service.ErrDatabaseName) {
		return badInput(err)
	}
	return err
}
