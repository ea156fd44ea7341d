package catalog

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/favicon/favicon"
)

// A guard keeps one lookup away from the opted-out sites to which the
// redirects and links of another may lead it.
type guard struct {
	catalog  *Catalog
	site     string
	verdicts map[string]error // by key
	refused  bool             // it met an opt-out
	failure  error            // of the store; the lookup's result is then worthless
}

// newGuard returns the guard for a lookup of site, which is known not to have opted out.
func (c *Catalog) newGuard(site string) *guard {
	g := &guard{catalog: c, site: site, verdicts: map[string]error{site: nil}}
	for _, key := range parents(site) {
		g.verdicts[key] = nil
	}
	return g
}

// refuse returns why target must not be asked, or nil.
func (g *guard) refuse(ctx context.Context, target *url.URL) error {
	for _, key := range g.keysOver(target) {
		verdict, asked := g.verdicts[key]
		if !asked {
			ctx, cancel := context.WithTimeout(ctx, storeTimeout)
			verdict = g.catalog.checkKeys(ctx, key)
			cancel()
			g.verdicts[strings.Clone(key)] = verdict
		}
		if errors.Is(verdict, ErrOptedOut) {
			g.refused = true
		} else if verdict != nil {
			g.failure = verdict
		}
		if verdict != nil {
			return verdict
		}
	}
	return nil
}

// keysOver returns the keys whose opt-out would cover target. Pages cost a call of the store for
// each folder, so a catalog of domains leaves them out, and one of hosts does on the site's own host.
func (g *guard) keysOver(target *url.URL) []string {
	key := keyIn(favicon.ScopeHost, target.Scheme+"://"+target.Host)
	if scope := g.catalog.cfg.Policy.Scope; scope == favicon.ScopePage || scope == favicon.ScopeHost && key != g.site {
		if page := keyIn(favicon.ScopePage, target.String()); page != "" {
			key = page
		}
	}
	if key == "" {
		return nil
	}
	return append(parents(key), key)
}
