package catalog

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/favicon/favicon"
)

const importWorkers = 64

// A Finding is the result of a lookup that the caller made.
type Finding struct {
	Site string
	Icon *favicon.Icon
	Err  error // why there is no icon

	// Unsure marks a result that may not be the site's last word: it came over
	// plain http, or a passing failure may have hidden a better icon.
	Unsure bool
}

// Gate keeps a lookup that the caller makes away from the sites that have
// opted out. The error matches ErrOptedOut if ref has. Otherwise ask permit
// before each request of that one lookup, since a redirect or a link may lead
// to such a site. Any other error of permit is the store's.
func (c *Catalog) Gate(ctx context.Context, ref string) (permit func(*url.URL) error, _ error) {
	site, err := c.siteOf(ref)
	if err == nil {
		err = c.checkKeys(ctx, append(parents(site), site)...)
	}
	if err != nil {
		return nil, err
	}
	guard := c.newGuard(site)
	return func(u *url.URL) error { return guard.refuse(ctx, u) }, nil
}

// Import adds the findings' sites, each as if it had just been checked, and
// returns those that it passed over as they have opted out. An icon stands at
// once, unless one is pinned. A failure or an Unsure icon never replaces one
// that is held, and what may pass is checked again soon. After an error, call
// Import again.
func (c *Catalog) Import(ctx context.Context, findings ...Finding) (optedOut []string, err error) {
	findings = slices.Clone(findings)
	for i, f := range findings {
		if findings[i].Site, err = c.siteOf(f.Site); err != nil {
			return nil, err
		}
		if (f.Icon == nil) == (f.Err == nil) {
			return nil, errors.New("catalog: a Finding needs either an Icon or an Err")
		}
	}
	// In one order, so that concurrent batches cannot deadlock in a database.
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Site, b.Site) })
	findings = slices.CompactFunc(findings, func(a, b Finding) bool { return a.Site == b.Site })
	for batch := range slices.Chunk(findings, createBatch) {
		passed, err := c.importBatch(ctx, batch)
		if optedOut = append(optedOut, passed...); err != nil {
			return optedOut, err
		}
	}
	return optedOut, nil
}

func (c *Catalog) importBatch(ctx context.Context, findings []Finding) (optedOut []string, _ error) {
	now := clock()
	created, err := c.createNew(ctx, findings, now)
	if err != nil {
		return nil, err
	}
	// Side by side, so that a store can merge the calls.
	errs := make([]error, len(findings))
	var group errgroup.Group
	group.SetLimit(importWorkers)
	for i, f := range findings {
		if created[f.Site] {
			continue
		}
		group.Go(func() error {
			errs[i] = c.updateUnlessOptedOut(ctx, f.Site, func(rec *Record) action { return c.enter(rec, f, now) })
			return nil
		})
	}
	_ = group.Wait() // the errors are in errs
	for i, err := range errs {
		if errors.Is(err, ErrOptedOut) {
			optedOut = append(optedOut, findings[i].Site)
		} else if err != nil {
			return optedOut, err
		}
	}
	return optedOut, nil
}

// createNew stores in one call, if the store can, the findings whose sites it lacks. It leaves
// out sites with a name above them: only a site's own opt-out stands in the way of Create.
func (c *Catalog) createNew(ctx context.Context, findings []Finding, now time.Time) (created map[string]bool, _ error) {
	store, ok := c.store.(BatchStore)
	findings = slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return len(parents(f.Site)) > 0 })
	if !ok || len(findings) == 0 {
		return nil, nil
	}
	recs, created := make([]Record, len(findings)), make(map[string]bool, len(findings))
	for i, f := range findings {
		recs[i] = newRecord(f.Site)
		c.enter(&recs[i], f, now)
		recs[i].Version, created[f.Site] = newVersion(), true
	}
	existing, err := store.Create(ctx, recs)
	for _, f := range findings {
		c.pictures.forget(f.Site)
	}
	for _, site := range existing {
		delete(created, site)
	}
	return created, err
}

// enter is the edit that a finding makes.
func (c *Catalog) enter(rec *Record, f Finding, now time.Time) action {
	found, ruled := finding{icon: f.Icon, err: f.Err}, stands
	switch {
	case f.Icon == nil && (f.Unsure || errors.Is(f.Err, favicon.ErrUnreachable)):
		ruled = noOpinion
	case f.Unsure && rec.Icon != nil:
		found.icon = nil // the site is added, and nothing else
	case f.Unsure:
		ruled = showProvisionally
	}
	if found.icon != nil {
		source, _ := url.Parse(f.Icon.URL)
		found.origin = ownOrigin(f.Site, source)
	}
	return c.addFinding(rec, found, ruled, now)
}
