package gallery

import (
	"bytes"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/internal/hook"
)

// A visit is one lookup for the submit form.
type visit struct {
	site  string
	icon  *favicon.Icon
	page  *url.URL // where a page was read; only look sets it
	steps []step
	err   error
}

// list looks site up, and puts it on the wall if it has an icon.
func (g *gallery) list(ctx context.Context, site string) visit {
	icon, trace, err := g.catalogFor(site).Submit(ctx, site)
	return visit{site: site, icon: icon, steps: g.explain(trace), err: err}
}

// look is list without storing, for an address whose name on the wall is not known yet.
func (g *gallery) look(ctx context.Context, site string) visit {
	policy := g.Policy
	policy.Scope, policy.Fallback, policy.UserAgent = favicon.ScopeHost, false, g.userAgent(catalog.Submitter)
	if isPage(site) {
		policy.Scope = favicon.ScopePage
	}
	permit, err := g.pages.Gate(ctx, site)
	if err != nil {
		return visit{site: site, err: err}
	}
	var trace []favicon.Step
	var errStore error
	hooks := hook.Hooks{Veto: func(u *url.URL) error {
		err := permit(u)
		if err != nil && !errors.Is(err, catalog.ErrOptedOut) {
			errStore = err
		}
		return err
	}}
	icon, err := favicon.Discover(ctx, site, favicon.WithPolicy(policy), favicon.WithClient(g.Client), hook.Option[favicon.Option](&hooks),
		favicon.WithTrace(func(s favicon.Step) { trace = append(trace, s) }))
	if errStore != nil {
		return visit{err: errStore}
	}
	return visit{site: site, icon: icon, page: hooks.Report.Page, steps: g.explain(trace), err: err}
}

func (v visit) foundNothing() bool {
	return errors.Is(v.err, favicon.ErrNotFound) || errors.Is(v.err, favicon.ErrUnreachable)
}

func (v visit) asked(kind favicon.StepKind) bool {
	return slices.ContainsFunc(v.steps, func(s step) bool { return s.kind == kind })
}

// after returns v with the steps of an earlier visit before its own.
func (v visit) after(earlier visit) visit {
	v.steps = slices.Concat(earlier.steps, v.steps)
	return v
}

// sameIcon also holds for an older and a newer file at one address. Inline icons have no address.
func sameIcon(a, b *favicon.Icon) bool {
	return a != nil && b != nil && (bytes.Equal(a.Data, b.Data) || a.URL == b.URL && !strings.HasPrefix(a.URL, "data:"))
}
