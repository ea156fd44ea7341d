package gallery

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/favicon/favicon/catalog"
)

// A claim is a name that a proof file in a folder would remove.
type claim struct {
	site   string
	folder url.URL
}

// claimsOf returns what an address may stand for, in the order to try. No file removes anything above its folder.
func claimsOf(n names) []claim {
	root := func(site string) claim {
		folder := url.URL{Scheme: n.page.Scheme, Host: withoutScheme(site), Path: "/"}
		if folder.Host == site && n.page.Port() == "" {
			folder.Scheme = "https"
		}
		return claim{site, folder}
	}
	var claims []claim
	// Where a server may read a path in another way than we do, only its root counts.
	if folder := *n.page; folder.RawPath == "" && !strings.ContainsAny(folder.Path, `;%\`) {
		if dir, file := path.Split(folder.Path); strings.Contains(file, ".") {
			folder.Path = dir
		}
		if folder.RawQuery, folder.ForceQuery = "", false; path.Clean(folder.Path) != "/" {
			claims = append(claims, claim{n.page.String(), folder})
		}
	}
	if n.isWWW() || n.host == n.domain && hasWWW(n.domain) {
		return append(claims, root(n.domain), root("www."+n.domain))
	}
	return append(claims, root(n.host))
}

// hasWWW tells a registered domain from the address or local name that may stand in its place.
func hasWWW(domain string) bool {
	return strings.Contains(domain, ".") && !strings.Contains(domain, ":") && strings.Trim(domain, "0123456789.") != ""
}

func (g *gallery) remove(ctx context.Context, n names) (form, error) {
	removed := func(site string, steps []step) form {
		return answered(result{OK: true, Title: label(site) + " is removed", Steps: steps,
			Text: "It will never be listed or visited again. You can delete the file now."})
	}
	if gone, err := g.optedOut(ctx, n.page.String()); gone || err != nil {
		return removed(n.page.String(), nil), err
	}
	var steps []step
	for _, c := range claimsOf(n) {
		switch gone, err := g.optedOut(ctx, c.folder.String()); {
		case err != nil:
			return form{}, err
		case gone:
			continue
		}
		proof := g.prove(ctx, c)
		if steps = append(steps, proof); !proof.Failed() {
			return removed(c.site, steps), g.optOut(ctx, c, n)
		}
	}
	page := answered(result{Title: "Nothing was removed", Text: "The robot found no proof that the site is yours. Check the file, and try again.", Steps: steps})
	page.status = http.StatusUnprocessableEntity
	return page, nil
}

func (g *gallery) optedOut(ctx context.Context, address string) (bool, error) {
	rec, err := g.pages.Record(ctx, address)
	if errors.Is(err, catalog.ErrNoRecord) {
		return false, nil
	}
	return rec.State == catalog.OptedOut, err
}

func (g *gallery) optOut(ctx context.Context, c claim, n names) error {
	g.log.Info("gallery: removing a site at its owner's request", "site", c.site)
	if isPage(c.site) {
		page := withoutScheme(c.site)
		return errors.Join(g.pages.OptOut(ctx, "https://"+page), g.pages.OptOut(ctx, "http://"+page))
	}
	// Both write the same record, and each has icons in memory to drop.
	if err := errors.Join(g.hosts.OptOut(ctx, c.site), g.pages.OptOut(ctx, c.folder.String())); err != nil || c.site != "www."+n.domain {
		return err
	}
	// A site that lives at www is listed under its domain, which its file does not cover.
	rec, err := g.store.Get(ctx, n.domain)
	if err == nil && withoutScheme(linkTo(n.domain, rec.Icon)) == c.site+"/" {
		return g.hosts.Forget(ctx, n.domain)
	}
	if errors.Is(err, catalog.ErrNoRecord) {
		return nil
	}
	return err
}
