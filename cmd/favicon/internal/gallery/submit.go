package gallery

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
)

func (g *gallery) submit(ctx context.Context, n names) (form, error) {
	removed := answered(result{Title: label(n.page.String()) + " has been removed", Text: "Its owner asked for that, so the robot does not visit it."})
	if gone, err := g.optedOut(ctx, n.page.String()); gone || err != nil {
		return removed, err
	}
	if !g.targets.allow(n.domain) {
		return refused(http.StatusTooManyRequests, "The robot has visited that site often just now. Please wait a minute."), nil
	}
	host := n.host
	if g.Policy.Scope == favicon.ScopeDomain || n.isWWW() {
		host = n.domain
	}
	site := host
	if g.Policy.Scope == favicon.ScopePage && !n.isHome() {
		site = n.page.String()
	}
	before, err := g.store.Get(ctx, site)
	if err != nil && !errors.Is(err, catalog.ErrNoRecord) {
		return form{}, err
	}

	icon, trace, err := g.catalogFor(site).Submit(ctx, site)
	steps := g.explain(trace)
	switch {
	case errors.Is(err, favicon.ErrNotFound), errors.Is(err, favicon.ErrUnreachable):
		return answered(result{Title: "No icon was found for " + label(site), Text: advice(steps), Steps: steps}), nil
	case errors.Is(err, catalog.ErrOptedOut):
		return removed, nil
	case errors.Is(err, favicon.ErrInvalidSite):
		return refused(http.StatusBadRequest, whyInvalid(err)), nil
	case err != nil:
		return form{}, err
	}

	text := "The robot will check its icon once a week."
	// Otherwise anyone could fill the wall with made-up pages of someone else's site.
	if isPage(site) && before.Version == 0 && g.hostHas(ctx, host, icon) {
		if err := g.pages.Forget(ctx, site); err != nil {
			return form{}, err
		}
		site, text = host, "The page has the same icon as its site, so the site is listed. "+text
	}
	g.links.Remove(site)
	found := newTile(site, linkTo(site, icon))
	found.Icon += fmt.Sprintf("&v=%x", crc32.ChecksumIEEE(icon.Data)) // the browser may hold an older icon
	return answered(result{OK: true, Title: label(site) + " is on the wall", Text: text, Tile: &found, Steps: steps}), nil
}

// hostHas reports whether host is listed with icon. It submits a host that is not listed yet.
func (g *gallery) hostHas(ctx context.Context, host string, icon *favicon.Icon) bool {
	own, err := g.hosts.Icon(ctx, host)
	if err != nil {
		own, _, err = g.hosts.Submit(ctx, host)
	}
	return err == nil && (own.URL == icon.URL || bytes.Equal(own.Data, icon.Data))
}
