package catalog

import (
	"context"
	"errors"
	"time"
)

// New sites that Track may write, for each process. Each takes a token of both kinds.
const (
	admissionBurst = 10_000
	admissionRate  = 10  // a second
	creditRate     = 0.2 // a second
	iconCredit     = 2   // for a site that gave an icon: its own token, and one for a real site that has none
)

// allow takes the tokens for a site, if there are any.
func (t *tracker) allow(site string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.earn(0) < 1 || !t.admissions.Allow() {
		return false
	}
	t.credit--
	t.unaudited = append(t.unaudited[max(len(t.unaudited)+1-admissionBurst, 0):], site)
	return true
}

// earn adds tokens to the credit, with those that time has brought, and returns it.
func (t *tracker) earn(tokens float64) float64 {
	now := time.Now()
	t.credit, t.creditAt = min(t.credit+tokens+now.Sub(t.creditAt).Seconds()*creditRate, admissionBurst), now
	return t.credit
}

// audit earns credit for the admitted sites that gave an icon, when it runs
// low. It asks the store, since any process may have checked them.
func (c *Catalog) audit(ctx context.Context) error {
	t := &c.tracker
	for range admitBatch {
		t.mu.Lock()
		credit, sites := t.earn(0), t.unaudited
		t.mu.Unlock()
		if credit >= admitBatch {
			return nil
		}
		if len(sites) == 0 {
			break
		}
		rec, err := c.store.Get(ctx, sites[0])
		if err != nil && !errors.Is(err, ErrNoRecord) {
			return err
		}
		if rec.Queue == QueueTracked {
			return nil // its check is still to come, as are those of the later ones
		}
		t.mu.Lock()
		if len(t.unaudited) > 0 && t.unaudited[0] == sites[0] {
			if t.unaudited = t.unaudited[1:]; rec.Icon != nil {
				t.earn(iconCredit)
			}
		}
		t.mu.Unlock()
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.unaudited) == 0 && t.credit < 1 {
		// Those that came before the flood are through, and the rest is the flood.
		t.candidates.lanes[earlyLane] = lane{}
	}
	return nil
}
