package catalog

import (
	"context"
	"fmt"
	"time"
)

// Recheck makes the site due now, and what that check finds stands at once,
// unless our own network is down. The site's State stays, so a pinned site is
// left alone. The error may match ErrNoRecord or ErrOptedOut.
func (c *Catalog) Recheck(ctx context.Context, ref string) error {
	site, err := c.siteOf(ref)
	if err != nil {
		return err
	}
	return c.checkAgain(ctx, site, func(rec *Record) bool { return rec.State != Pinned })
}

// Unpin undoes Pin: the pinned icon goes, and the site is checked now and kept
// as if Add had brought it. A site that is not pinned is left alone. The error
// may match ErrNoRecord or ErrOptedOut. Like Pin, it refuses a part of a site.
func (c *Catalog) Unpin(ctx context.Context, ref string) error {
	site, err := c.wholeSite(ref)
	if err != nil {
		return err
	}
	return c.checkAgain(ctx, site, func(rec *Record) bool {
		if rec.State != Pinned {
			return false
		}
		rec.State = Added
		rec.dropIcon()
		return true
	})
}

// checkAgain makes a stored site due, if prepare says so.
func (c *Catalog) checkAgain(ctx context.Context, site string, prepare func(*Record) bool) error {
	var missing bool
	err := c.updateUnlessOptedOut(ctx, site, func(rec *Record) action {
		if missing = rec.Version == 0; missing || !prepare(rec) {
			return leave
		}
		rec.Queue, rec.NextCheck, rec.Opinion, rec.OpinionAt = QueueAdded, clock(), opinionAny, time.Time{}
		if rec.confirmed() {
			rec.Queue = QueueDoubt // where it can be a canary, should all sites be rechecked at once
		}
		return save
	})
	if err == nil && missing {
		return fmt.Errorf("%w: %s", ErrNoRecord, site)
	}
	return err
}
