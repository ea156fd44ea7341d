package catalog

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/favicon/favicon"
)

// History counts a site's checks.
type History struct {
	Successes int // since the icon held was first found; 0 if none is held
	Failures  int // likewise
	Streak    int // failures in a row; an answer from a site with no icon held ends it too
}

// A Schedule decides what follows a check that counts and ended in err,
// which is nil if an icon was found. The history includes that check. It must be
// a pure function. The catalog shortens the wait by 2% to 5%, to spread the load.
type Schedule func(h History, err error) Verdict

// Verdict is a Schedule's decision.
type Verdict struct {
	Wait   time.Duration // until the next check
	Hide   bool          // after a failure: do not show the icon until a success
	Remove bool          // after a failure: erase the icon
}

const day = 24 * time.Hour

var retries = [...]time.Duration{day, 7 * day, 14 * day, 30 * day}

// Monthly checks every 30 days. After a failure it keeps showing the icon,
// unless the site blocks the bot, and retries after 1, 7, 14 and 30 days
// before it removes it.
func Monthly(h History, err error) Verdict {
	held := h.Successes > 0
	switch {
	case err == nil, !held && !errors.Is(err, favicon.ErrUnreachable):
		return Verdict{Wait: 30 * day}
	case h.Streak > len(retries):
		return Verdict{Wait: 30 * day, Remove: true}
	default:
		return Verdict{Wait: retries[max(h.Streak, 1)-1], Hide: errors.Is(err, favicon.ErrBlocked)}
	}
}

// Weekly checks every 7 days, and a site with no icon every 90. A failure
// hides the icon, and removes it once failures exceed half the successes.
func Weekly(h History, err error) Verdict {
	switch {
	case err == nil:
		return Verdict{Wait: 7 * day}
	case h.Successes == 0 || 2*h.Failures > h.Successes:
		return Verdict{Wait: 90 * day, Remove: true}
	default:
		return Verdict{Wait: 7 * day, Hide: true}
	}
}

// apply enters in rec the result of a check that ended at now.
func (s Schedule) apply(rec *Record, icon *favicon.Icon, err error, now time.Time) {
	h := &rec.History
	if rec.Provisional {
		rec.dropIcon() // it is confirmed, replaced or refuted now
	}
	if err == nil {
		h.Successes++
		h.Streak = 0
		rec.Icon, rec.Hidden, rec.LastError, rec.Queue = storable(icon), false, "", QueueRecheck
	} else {
		h.Failures++
		h.Streak++
		rec.LastError, rec.Queue = errorText(err), QueueRetry
	}

	verdict := s(*h, err)
	if err != nil {
		rec.Hidden = rec.Hidden || verdict.Hide
		if verdict.Remove || rec.Icon == nil {
			rec.dropIcon()
			if !errors.Is(err, favicon.ErrUnreachable) {
				h.Streak = 0
			}
		}
	}

	wait := max(verdict.Wait, time.Second)
	rec.CheckedAt, rec.DoubtedAt = now, time.Time{}
	// Early enough to leave time for a second opinion.
	rec.NextCheck = now.Add(wait - wait/50 - rand.N(wait/100*3)).Truncate(time.Millisecond)
}
