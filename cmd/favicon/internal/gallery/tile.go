package gallery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"html/template"
	"net/url"
	"strings"
	"time"

	"github.com/favicon/favicon/catalog"
)

// tileLife is how long the wall and a browser may go on showing what another process has changed.
const tileLife = time.Minute

type tile struct{ Name, Link, Icon string }

type recentTile struct {
	tile
	expires time.Time
}

// newTile names the icon's version, so that a browser that holds an older one asks again.
func newTile(rec catalog.Record) tile {
	icon := fmt.Sprintf("icons/?sz=64&domain=%s&v=%x", url.QueryEscape(rec.Site), crc32.ChecksumIEEE(rec.Icon.Data))
	return tile{Name: label(rec.Site), Link: linkTo(rec), Icon: icon}
}

// HTML writes the tile, which a template would take most of a page's time for. Link is http or https.
func (t tile) HTML() template.HTML {
	name, icon := template.HTMLEscapeString(t.Name), template.HTMLEscapeString(t.Icon)
	return template.HTML(`<a class="tile" href="` + template.HTMLEscapeString(t.Link) + `" title="` + name + `" rel="nofollow ugc noreferrer">` +
		`<picture><source media="(prefers-color-scheme: dark)" srcset="` + icon + `&amp;theme=dark">` +
		`<img src="` + icon + `&amp;theme=light" width="32" height="32" alt=""></picture>` +
		`<span>` + strings.ReplaceAll(name, ".", "<wbr>.") + `</span></a>`)
}

// linkTo returns where a listed site is to be found, which may take http or www. For a record with no origin,
// the icon's address may show that.
func linkTo(rec catalog.Record) string {
	host, path, _ := strings.Cut(withoutScheme(rec.Site), "/")
	origin := "https://" + host
	if strings.HasPrefix(rec.Site, "http://") {
		origin = "http://" + host
	}
	seen := cmp.Or(rec.Origin, rec.Icon.URL)
	if u, err := url.Parse(seen); err == nil && (u.Host == host || u.Host == "www."+host) && withoutScheme(seen) != seen {
		origin = u.Scheme + "://" + u.Host
	}
	return origin + "/" + path
}

// listed returns the record of the first of sites that is on the wall. If none is, its Icon is nil.
func (g *gallery) listed(ctx context.Context, sites ...string) (catalog.Record, error) {
	for _, site := range sites {
		rec, err := g.store.Get(ctx, site)
		if err != nil && !errors.Is(err, catalog.ErrNoRecord) {
			return catalog.Record{}, err
		}
		if !rec.Shown() {
			continue
		}
		if !isPage(site) {
			return rec, nil
		}
		// A page that an opt-out covers may stay in the store until its next check.
		if gone, err := g.optedOut(ctx, site, strings.TrimSuffix(site, "/"), linkTo(rec)); !gone || err != nil {
			return rec, err
		}
	}
	return catalog.Record{}, nil
}

// tiles leaves out the sites that are not on the wall.
func (g *gallery) tiles(ctx context.Context, sites []string) ([]tile, error) {
	tiles, now := make([]tile, 0, len(sites)), time.Now()
	for _, site := range sites {
		recent, _ := g.recent.Get(site)
		if now.After(recent.expires) {
			rec, err := g.listed(ctx, site)
			if err != nil {
				return nil, err
			}
			if rec.Icon == nil {
				continue
			}
			recent = recentTile{newTile(rec), now.Add(tileLife)}
			g.recent.Add(site, recent)
		}
		tiles = append(tiles, recent.tile)
	}
	return tiles, nil
}
