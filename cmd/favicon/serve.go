package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/cmd/favicon/internal/service"
)

var fallbacks = map[string]catalog.Fallback{"globe": catalog.FallbackGlobe, "letter": catalog.FallbackLetter, "404": catalog.FallbackNone}

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve icons from a catalog that keeps itself fresh",
		Long: `Serve icons at /icons/SITE?size=N, and a health check at /healthz.

A site that is asked for and unknown is looked up in the background. On
PostgreSQL, start more copies to scale.`,
		Example: "  favicon serve\n  favicon serve --listen :8080 --db postgres://icons@db.example.com/icons",
		Args:    cobra.NoArgs,
	}
	fallback := cmd.Flags().String("fallback", "globe", "the answer for a site with no icon: `globe|letter|404`")
	flags := addServiceFlags(cmd, "favicon.db")
	policy := addPolicyFlags(cmd)
	cmd.RunE = func(*cobra.Command, []string) (err error) {
		var s service.Service
		if s.Catalog.Policy, s.Catalog.Client, err = policy.resolve(); err != nil {
			return err
		}
		opts := catalog.HandlerOptions{Track: true}
		if opts.Fallback, err = choose("fallback", *fallback, fallbacks); err != nil {
			return badInput(err)
		}
		s.Handler = func(cat *catalog.Catalog, _ *service.DB) (http.Handler, error) {
			mux := http.NewServeMux()
			mux.Handle("/icons/", cat.Handler(opts))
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
