package catalog

import "time"

const defaultForgetAfter = 400 * day

// unwanted reports whether a due site is to be deleted instead of checked. If it is still a referrer, Track brings it back.
func (c *Catalog) unwanted(rec Record, now time.Time) bool {
	// SeenAt may lag by its step, and by the time for which Track trusts its memory.
	unseen := now.Sub(rec.SeenAt) - c.seenStep() - knownMinutes*time.Minute
	forgotten := rec.State == Tracked && c.cfg.ForgetAfter > 0 && !rec.SeenAt.IsZero() && unseen > c.cfg.ForgetAfter
	return forgotten && rec.Opinion != opinionAny || rec.gaveUp(now)
}

// gaveUp reports whether a site that only Track brought has had its chances: it
// answered without an icon, or its quick retries are over.
func (r Record) gaveUp(now time.Time) bool {
	if r.State != Tracked || r.Icon != nil || r.CheckedAt.IsZero() || r.Opinion == opinionAny || !r.DoubtedAt.IsZero() {
		return false
	}
	return r.History.Streak == 0 || r.History.Streak > len(retries) || now.Sub(r.CheckedAt) > 21*day
}

// seenStep is how old SeenAt gets before it is worth a write.
func (c *Catalog) seenStep() time.Duration {
	if c.cfg.ForgetAfter < 0 {
		return defaultForgetAfter / 32 // in case forgetting is turned on later
	}
	return c.cfg.ForgetAfter / 32
}

func (c *Catalog) seenLongAgo(rec Record) bool {
	return rec.State == Tracked && time.Since(rec.SeenAt) > c.seenStep()
}

// noteView has SeenAt brought up to date, in the background.
func (c *Catalog) noteView(rec Record) {
	if c.seenLongAgo(rec) && !c.tracker.knows(rec.Site) {
		c.sight(rec.Site)
	}
}
