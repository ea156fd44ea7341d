package catalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/imaging"
)

const (
	smallAdd    = 100  // more refs than this in one call are a backfill
	createBatch = 2000 // records in one call of BatchStore.Create
	maxPinBytes = 1 << 20
)

// Add stores the sites, to be checked soon and kept until Forget. It passes
// over those that have opted out. Refs that name no site do not stop the
// others: the error then lists them and matches favicon.ErrInvalidSite. After
// any other error, call Add again.
//
// A call with more than 100 refs is a backfill, which waits in a queue of its own.
func (c *Catalog) Add(ctx context.Context, refs ...string) error {
	queue := QueueAdded
	if len(refs) > smallAdd {
		queue = QueueBackfill
	}
	var invalid []error
	for batch := range slices.Chunk(refs, createBatch) {
		sites := make([]string, 0, len(batch))
		for _, ref := range batch {
			site, err := c.siteOf(ref)
			if err != nil {
				invalid = append(invalid, err)
				continue
			}
			switch err := c.checkParents(ctx, site); {
			case err == nil:
				sites = append(sites, site)
			case !errors.Is(err, ErrOptedOut):
				return err
			}
		}
		// In one order, so that concurrent batches cannot deadlock in a database.
		slices.Sort(sites)
		if err := c.addSites(ctx, slices.Compact(sites), queue); err != nil {
			return err
		}
	}
	return errors.Join(invalid...)
}

func (c *Catalog) addSites(ctx context.Context, sites []string, queue Queue) error {
	now := clock()
	add := func(rec *Record) action {
		switch {
		case rec.Version == 0:
			rec.Queue, rec.NextCheck = queue, now
		case rec.Queue == QueueBackfill && queue == QueueAdded:
			rec.Queue = queue
		case rec.State != Tracked:
			return leave
		}
		rec.State = Added
		return save
	}
	if store, ok := c.store.(BatchStore); ok && len(sites) > 0 {
		recs := make([]Record, len(sites))
		for i, site := range sites {
			recs[i] = newRecord(site)
			add(&recs[i])
			recs[i].Version = newVersion()
		}
		var err error
		if sites, err = store.Create(ctx, recs); err != nil {
			return err
		}
		signal(c.wake)
	}
	for _, site := range sites {
		if err := c.update(ctx, site, add); err != nil {
			return err
		}
	}
	return nil
}

// Submit looks ref up at once, and returns each step of the lookup whatever
// its outcome. An icon that it finds is stored as if Add had brought the site,
// unless one is pinned. A failure changes nothing. A site that has opted out
// is not visited: the error matches ErrOptedOut. While our own network
// is down, a held icon is not replaced: the error matches ErrPaused.
func (c *Catalog) Submit(ctx context.Context, ref string) (*favicon.Icon, []favicon.Step, error) {
	site, err := c.siteOf(ref)
	if err != nil {
		return nil, nil, err
	}
	held, err := c.record(ctx, site)
	if held.State == OptedOut {
		return nil, nil, fmt.Errorf("%w: %s", ErrOptedOut, site)
	}
	if err != nil && !errors.Is(err, ErrNoRecord) {
		return nil, nil, err
	}
	held.Site = site
	var steps []favicon.Step
	start := time.Now()
	f, err := c.lookup(ctx, held, Submitter, favicon.WithTrace(func(s favicon.Step) { steps = append(steps, s) }))
	if err != nil {
		return nil, steps, err
	}
	c.report(Check{Site: site, Reason: Submitter, Duration: time.Since(start), Err: f.err})
	if f.err != nil {
		return nil, steps, f.err
	}
	// A gateway of ours may be the one that answers over plain http.
	if held.confirmed() && held.State != Pinned && !f.unchanged && !f.secure && c.prove(ctx, site, time.Now(), usualDebt) == offline {
		return nil, steps, ErrPaused
	}
	ruled := showProvisionally
	if held.confirmed() && f.unchanged || f.secure && f.opinion == opinionIcon {
		ruled = stands
	}
	now := clock()
	err = c.updateUnlessOptedOut(ctx, site, func(rec *Record) action { return c.addFinding(rec, f, ruled, now) })
	if err != nil {
		return nil, steps, err
	}
	return f.icon, steps, nil
}

// addFinding is the edit for a lookup that was made outside the schedule.
func (c *Catalog) addFinding(rec *Record, f finding, ruled ruling, now time.Time) action {
	switch {
	case rec.State == Pinned:
		return leave
	case f.icon != nil || rec.CheckedAt.IsZero() && rec.Icon == nil:
		// Submitting over and over must not buy a site a long record of successes.
		if rec.confirmed() && !rec.due(now) {
			rec.History.Successes--
		}
		c.cfg.Schedule.enter(rec, f, ruled, now)
	case rec.State == Added:
		return leave
	}
	rec.State = Added
	return save
}

// Pin shows image as the icon of ref, and stops checking the site until Unpin.
// The image is a file of at most 1 MiB, in any raster format or, if the Policy
// accepts it, SVG. For a site that has opted out the error matches ErrOptedOut.
// Like OptOut, it refuses a part of a site.
func (c *Catalog) Pin(ctx context.Context, ref string, image []byte) error {
	site, err := c.wholeSite(ref)
	if err != nil {
		return err
	}
	if len(image) > maxPinBytes {
		return fmt.Errorf("catalog: pin %s: %w: %d bytes, and the limit is %d", site, favicon.ErrTooLarge, len(image), maxPinBytes)
	}
	info, err := new(imaging.Budget).Check(ctx, image)
	if err != nil {
		return fmt.Errorf("catalog: pin %s: %w", site, err)
	}
	if favicon.Format(info.Format) == favicon.FormatSVG && !slices.Contains(c.cfg.Policy.Formats, favicon.FormatSVG) {
		return fmt.Errorf("catalog: pin %s: %w: SVG is not in Policy.Formats", site, favicon.ErrFormat)
	}
	icon := &favicon.Icon{Format: favicon.Format(info.Format), Width: info.Width, Height: info.Height, Data: bytes.Clone(image)}
	return c.updateUnlessOptedOut(ctx, site, func(rec *Record) action {
		*rec = Record{Site: rec.Site, Domain: rec.Domain, State: Pinned, Icon: icon}
		return save
	})
}
