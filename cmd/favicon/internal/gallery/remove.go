package gallery

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/favicon/favicon/catalog"
)

func (g *gallery) remove(ctx context.Context, n names) (form, error) {
	gone, err := g.optedOut(ctx, asFolder(n.page).String())
	if err != nil {
		return form{}, err
	}
	earlier := result{OK: true, Title: label(n.page.String()) + " is removed", Text: "That was done earlier. It will never be listed or visited again."}
	if left, err := g.listed(ctx, n.tileKeys()...); gone && left.Icon == nil || err != nil {
		return answered(earlier), err
	}
	folders, steps, err := g.findProof(ctx, n)
	switch {
	case err != nil:
		return form{}, err
	case len(folders) == 0 && gone:
		earlier.Steps = steps
		return g.withWhatIsLeft(ctx, n, earlier)
	case len(folders) == 0:
		page := answered(result{Title: "Nothing was removed", Text: "The robot found no proof that the site is yours. Check the file, and try again.", Steps: steps})
		page.status = http.StatusUnprocessableEntity
		return page, nil
	}
	defer g.recent.Purge()
	var labels []string
	for _, folder := range folders {
		if err := g.optOut(ctx, folder); err != nil {
			return form{}, err
		}
		labels = append(labels, label(folder.String()))
	}
	if err := g.forgetStranded(ctx, n.tileKeys()); err != nil {
		return form{}, err
	}
	return g.withWhatIsLeft(ctx, n, result{OK: true, Title: labels[0] + " is removed", Steps: steps,
		Text: "Nothing at or under " + strings.Join(labels, " or ") + " will be listed or visited again. You can delete the file now."})
}

// withWhatIsLeft tells of a tile that the owner may take for the one that was removed.
func (g *gallery) withWhatIsLeft(ctx context.Context, n names, r result) (form, error) {
	left, err := g.listed(ctx, n.tileKeys()...)
	if left.Icon != nil {
		r.Text += " But " + label(left.Site) + " is still on the wall. To remove it, put the file there too."
	}
	return answered(r), err
}

// findProof returns the nearest folder around an address that holds the file, with or without www or both, and the
// steps that found it. If there is none, it returns every step. No file speaks for anything above its folder.
func (g *gallery) findProof(ctx context.Context, n names) (proven []*url.URL, steps []step, err error) {
	page := *n.page
	if page.Port() == "" && n.host == page.Host {
		page.Scheme = "https" // which nobody on the way can forge
	}
	var failed []step
	silent := map[string]bool{} // hosts that are not worth another wait
	for _, nearest := range append(foldersOf(&page), withPath(&page, "/")) {
		for _, host := range n.twins() {
			folder := onHost(nearest, host)
			gone, err := g.optedOut(ctx, folder.String())
			if err != nil {
				return nil, nil, err
			}
			if gone || silent[host] {
				continue
			}
			proof := g.prove(ctx, *folder)
			if proof.Failed() {
				failed, silent[host] = append(failed, proof), proof.unreached() || proof.cause == noAnswer && proof.status == 0
				continue
			}
			if proven, steps = append(proven, folder), append(steps, proof); folder.Path == "/" {
				break // a domain's file covers its www
			}
		}
		if len(proven) > 0 {
			return proven, steps, nil
		}
	}
	return nil, failed, nil
}

func (g *gallery) optOut(ctx context.Context, folder *url.URL) error {
	g.log.Info("gallery: removing a site at its owner's request", "site", folder.String())
	err := g.pages.OptOut(ctx, folder.String())
	if err == nil && folder.Path == "/" {
		err = g.hosts.OptOut(ctx, folder.Host) // it writes the same record, and has icons of its own in memory to drop
	}
	return err
}

// forgetStranded drops the listings whose link leads to what was removed. A site that lives at www is listed under
// its domain, which its file does not cover.
func (g *gallery) forgetStranded(ctx context.Context, sites []string) error {
	for _, site := range sites {
		rec, err := g.store.Get(ctx, site)
		gone := false
		if rec.Icon != nil {
			gone, err = g.optedOut(ctx, linkTo(rec))
		}
		if gone {
			err = g.catalogFor(site).Forget(ctx, site)
		}
		if err != nil && !errors.Is(err, catalog.ErrNoRecord) {
			return err
		}
	}
	return nil
}
