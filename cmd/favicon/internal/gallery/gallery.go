// Package gallery is a public icon index: pages to browse, search, submit and remove sites, and one about the robot.
package gallery

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/catalog/sqlstore"
	"github.com/favicon/favicon/internal/bot"
)

// DefaultRate is the default of Config.Rate.
const DefaultRate = 10

// Config sets up a gallery.
type Config struct {
	// Policy governs lookups; the robot's page describes favicon.StrictPolicy. Its Scope is the narrowest name
	// under which a submission is listed.
	Policy favicon.Policy
	// Client makes the requests. The default is that of favicon.Discover.
	Client *http.Client
	// PublicURL is where visitors reach the gallery. If set, the User-Agent names the gallery's own robot page.
	PublicURL *url.URL
	// TrustedProxies are the peers whose X-Forwarded-For is believed.
	TrustedProxies []netip.Prefix
	// Rate is how often in a minute one visitor may send each form.
	Rate int
	// Logger gets failures of the store. The default is slog.Default.
	Logger *slog.Logger
}

// Catalog returns the setup for the catalog that keeps the gallery's store fresh.
func (c Config) Catalog() catalog.Config { return c.catalogOf(favicon.ScopePage) }

func (c Config) catalogOf(scope favicon.Scope) catalog.Config {
	c.Policy.Scope = scope
	return catalog.Config{Client: c.Client, Policy: c.Policy, Schedule: catalog.Weekly, UserAgent: c.userAgent, Logger: c.Logger}
}

func (c Config) agent() string { return cmp.Or(c.Policy.Agent, bot.Agent) }

func (c Config) userAgent(reason catalog.Reason) string {
	header := bot.UserAgent(c.agent(), string(reason))
	if c.PublicURL != nil {
		header = strings.Replace(header, bot.Page, c.PublicURL.JoinPath("robot").String(), 1)
	}
	return header
}

type gallery struct {
	Config
	store *sqlstore.Store
	log   *slog.Logger

	// A store may hold domains, hosts and pages side by side, and a catalog cuts each name to its own scope.
	// A domain is a host too, so these two read them all.
	hosts, pages *catalog.Catalog

	recent  *lru.Cache[string, recentTile] // by site
	targets *limiter[string]               // by registered domain, so that many visitors cannot flood one site
	prover  *http.Client
}

// New returns the gallery of store. Its links are relative, so a proxy may put it under any path.
func New(store *sqlstore.Store, cfg Config) http.Handler {
	cfg.Rate = cmp.Or(cfg.Rate, DefaultRate)
	exact := cfg
	exact.Policy.Fallback = false // a submission gives way to a wider name openly, and is listed under that
	g := &gallery{
		Config:  cfg,
		store:   store,
		log:     cmp.Or(cfg.Logger, slog.Default()),
		hosts:   catalog.New(store, exact.catalogOf(favicon.ScopeHost)),
		pages:   catalog.New(store, exact.catalogOf(favicon.ScopePage)),
		targets: newLimiter[string](cfg.Rate),
	}
	g.recent, _ = lru.New[string, recentTile](4096) // it fails only for a size below 1
	g.prover = g.newProver()

	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", g.browse)
	mux.HandleFunc("GET /random", g.random)
	mux.HandleFunc("GET /submit", g.form("submit"))
	mux.HandleFunc("POST /submit", g.limited("submit", g.submit))
	mux.HandleFunc("GET /remove", g.form("remove"))
	mux.HandleFunc("POST /remove", g.limited("remove", g.remove))
	mux.HandleFunc("GET /robot", g.robot)
	mux.Handle("GET /icons/", g.icons())
	mux.HandleFunc("GET /robots.txt", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "User-agent: *\nDisallow: /random\nDisallow: /*?*q=\n")
	})
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		g.problem(w, r, http.StatusNotFound, "No such page", "Nothing is at this address.")
	})

	sameOrigin := http.NewCrossOriginProtection()
	if cfg.PublicURL != nil {
		// A proxy may change Host, which is all that older browsers' Origin can be compared with.
		_ = sameOrigin.AddTrustedOrigin(cfg.PublicURL.Scheme + "://" + cfg.PublicURL.Host)
	}
	sameOrigin.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.problem(w, r, http.StatusForbidden, "That form came from another site", "Nothing was done. Please use the form on this site.")
	}))
	return sameOrigin.Handler(mux)
}

func (g *gallery) icons() http.HandlerFunc {
	opts := catalog.HandlerOptions{Public: true, MaxAge: tileLife}
	ofHosts, ofPages := g.hosts.Handler(opts), g.pages.Handler(opts)
	return func(w http.ResponseWriter, r *http.Request) {
		if isPage(r.URL.Query().Get("domain")) {
			ofPages.ServeHTTP(w, r)
		} else {
			ofHosts.ServeHTTP(w, r)
		}
	}
}

func (g *gallery) catalogFor(site string) *catalog.Catalog {
	if isPage(site) {
		return g.pages
	}
	return g.hosts
}

// optedOut reports whether an opt-out covers any of addresses. An error is the store's.
func (g *gallery) optedOut(ctx context.Context, addresses ...string) (bool, error) {
	for _, address := range addresses {
		switch rec, err := g.pages.Record(ctx, address); {
		case rec.State == catalog.OptedOut:
			return true, nil
		case err != nil && !errors.Is(err, catalog.ErrNoRecord) && !errors.Is(err, favicon.ErrInvalidSite):
			return false, err
		}
	}
	return false, nil
}

func (g *gallery) robot(w http.ResponseWriter, r *http.Request) {
	g.render(w, r, http.StatusOK, "robot", map[string]string{
		"Finder": g.userAgent(catalog.Finder), "Submitter": g.userAgent(catalog.Submitter), "Monitor": g.userAgent(catalog.Monitor),
	})
}
