package gallery

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
)

func (g *gallery) submit(ctx context.Context, n names) (form, error) {
	address := n.page.String()
	// An opt-out of the page /~pat is one of /~pat/ too, though the catalog keeps the two apart.
	if gone, err := g.optedOut(ctx, address, strings.TrimSuffix(address, "/")); gone || err != nil {
		return removedEarlier(address), err
	}
	if !g.targets.allow(n.domain) {
		return refused(http.StatusTooManyRequests, "The robot has visited that site often just now. Please wait a minute."), nil
	}
	host, err := g.hostName(ctx, n)
	if err != nil {
		return form{}, err
	}
	var v visit
	var why string // the icon is listed under another name
	if n.page = withoutTracking(n.page); g.Policy.Scope == favicon.ScopePage && !n.isHome() {
		v, why = g.listPage(ctx, n, host)
	} else {
		v = g.list(ctx, host)
	}
	first := v
	for _, wider := range []string{host, n.domain} {
		if g.Policy.Fallback && v.foundNothing() && v.site != wider {
			v, why = g.list(ctx, wider).after(v), "No icon was found for "+label(first.site)+", so "+label(wider)+" is listed in its place."
		}
	}

	switch {
	case v.foundNothing():
		return answered(result{Title: "No icon was found for " + label(first.site), Text: g.advice(first.steps), Steps: v.steps}), nil
	case errors.Is(v.err, catalog.ErrOptedOut):
		return removedEarlier(v.site), nil
	case errors.Is(v.err, favicon.ErrInvalidSite):
		return refused(http.StatusBadRequest, whyInvalid(v.err)), nil
	case v.err != nil:
		return form{}, v.err
	}
	g.recent.Remove(v.site)
	tiles, err := g.tiles(ctx, []string{v.site})
	if len(tiles) == 0 {
		return removedEarlier(v.site), err // just now
	}
	text := strings.TrimSpace(why + " The robot will check its icon once a week.")
	return answered(result{OK: true, Title: label(v.site) + " is on the wall", Text: text, Tile: &tiles[0], Steps: v.steps}), nil
}

// hostName returns the key for the tile of n's host. One that is on the wall keeps the key that it has.
func (g *gallery) hostName(ctx context.Context, n names) (string, error) {
	if g.Policy.Scope == favicon.ScopeDomain {
		return n.domain, nil
	}
	rec, err := g.listed(ctx, n.hostKeys()...)
	if n.isWWW() {
		return cmp.Or(rec.Site, n.domain), err
	}
	return cmp.Or(rec.Site, n.host), err
}

func removedEarlier(site string) form {
	return answered(result{Title: label(site) + " has been removed", Text: "Its owner asked for that, so the robot does not visit it."})
}

// listPage gives a page a tile only for an icon of its own, or anyone could fill the wall with made-up pages of
// someone else's site. It also says why, if it lists another name.
func (g *gallery) listPage(ctx context.Context, n names, host string) (_ visit, why string) {
	seen := g.look(ctx, n.page.String())
	if seen.err != nil {
		return seen, ""
	}
	site, why, err := g.nameFor(ctx, n, host, seen)
	if err != nil {
		return visit{err: err}, ""
	}
	listed := g.list(ctx, site)
	if listed.err == nil {
		listed.steps = seen.steps // they are about the page that was entered
	}
	return listed, why
}

// nameFor returns the key under which the icon that was seen at n belongs.
func (g *gallery) nameFor(ctx context.Context, n names, host string, seen visit) (site, why string, err error) {
	switch {
	case seen.icon.Source == favicon.SourceRoot && !seen.asked(favicon.StepPage):
		return host, "The site’s /favicon.ico stands for all its pages, so the robot did not ask for this one, and the site is listed.", nil
	case seen.page == nil:
		return host, "The page could not be read, so its site is listed.", nil
	}
	own, err := g.listed(ctx, host)
	if own.Icon == nil && err == nil {
		own.Icon = g.look(ctx, host).icon
	}
	if sameIcon(own.Icon, seen.icon) || err != nil {
		return host, "The page has the same icon as its site, so the site is listed.", err
	}

	page, plain := n.page, plainForm(n.page)
	if seen.page.Host == "www."+page.Host {
		page, plain = onHost(page, seen.page.Host), onHost(plain, seen.page.Host)
	}
	if same, err := g.listed(ctx, n.tileKeys()...); same.Icon != nil || err != nil {
		return same.Site, "", err
	}
	for _, folder := range foldersOf(plain) {
		if around, err := g.listed(ctx, spellings(folder, n.twins())...); sameIcon(around.Icon, seen.icon) || err != nil {
			return around.Site, "The page has the same icon as its folder, which is listed.", err
		}
	}
	if plain.String() == page.String() || !sameIcon(g.look(ctx, plain.String()).icon, seen.icon) {
		return page.String(), "", nil
	}
	same, err := g.listed(ctx, spellings(plain, n.twins())...)
	return cmp.Or(same.Site, plain.String()), "", err
}
