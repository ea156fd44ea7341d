package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/cmd/favicon/internal/gallery"
	"github.com/favicon/favicon/cmd/favicon/internal/service"
)

type surfFlags struct {
	service   *serviceFlags
	policy    *policyFlags
	publicURL string
	proxies   []string
	rate      int
}

func newSurfCommand() *cobra.Command {
	var flags surfFlags
	cmd := &cobra.Command{
		Use:   "surf",
		Short: "Run a public index of icons",
		Long: `Run a public index of icons: a wall to surf by, with search, a form to submit a
site, one for owners to remove theirs, and a page about the robot.

robots.txt governs every lookup, and each icon is checked once a week.`,
		Example: "  favicon surf\n  favicon surf --public-url https://icons.example.com --trusted-proxy 127.0.0.1",
		Args:    cobra.NoArgs,
		RunE:    flags.run,
	}
	cmd.Flags().StringVar(&flags.publicURL, "public-url", "", "the `URL` at which visitors reach the index; the User-Agent then names its robot page")
	cmd.Flags().StringSliceVar(&flags.proxies, "trusted-proxy", nil, "the `addresses` or networks of reverse proxies, whose X-Forwarded-For is believed")
	cmd.Flags().IntVar(&flags.rate, "rate", gallery.DefaultRate, "how often in a minute one visitor may send each form")
	flags.service = addServiceFlags(cmd, "surf.db")

	// The robot's page promises the strict policy, so the flags that would change that are left out.
	flags.policy = addPolicyFlags(cmd, "agent", "scope", "broad", "widen", "formats", "max-bytes", "size", "timeout", "allow-private", "proxy")
	flags.policy.strict, flags.policy.scope = true, "page"
	scope := cmd.Flags().Lookup("scope")
	scope.DefValue, scope.Usage = "page", "the narrowest `part` of a URL under which a submission is listed: domain, host or page"
	return cmd
}

func (f *surfFlags) run(cmd *cobra.Command, _ []string) error {
	cfg, err := f.config()
	if err != nil {
		return badInput(err)
	}
	cfg.Logger = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	return f.service.run(service.Service{
		Catalog: cfg.Catalog(),
		Search:  true,
		Handler: func(_ *catalog.Catalog, db *service.DB) (http.Handler, error) { return gallery.New(db.Store, cfg), nil },
	}, "/")
}

func (f *surfFlags) config() (cfg gallery.Config, err error) {
	if cfg.Rate = f.rate; cfg.Rate < 1 {
		return cfg, errors.New("--rate must be at least 1")
	}
	if f.publicURL != "" {
		u, err := url.Parse(strings.TrimSpace(f.publicURL))
		if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || u.RawQuery+u.Fragment != "" {
			return cfg, errors.New("--public-url needs a URL such as https://icons.example.com")
		}
		u.Host, cfg.PublicURL = strings.ToLower(u.Host), u
	}
	for _, text := range f.proxies {
		network, err := netip.ParsePrefix(strings.TrimSpace(text))
		if addr, errAddr := netip.ParseAddr(strings.TrimSpace(text)); errAddr == nil {
			network, err = addr.Unmap().Prefix(addr.Unmap().BitLen())
		}
		if err != nil {
			return cfg, fmt.Errorf("--trusted-proxy %q is not an address or network, such as 127.0.0.1 or 10.0.0.0/8", text)
		}
		cfg.TrustedProxies = append(cfg.TrustedProxies, network)
	}
	cfg.Policy, cfg.Client, err = f.policy.resolve()
	return cfg, err
}
