package catalog

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/favicon/favicon"
)

const (
	proofLasts   = 5 * time.Minute
	offlineDelay = 30 * time.Second // before each claim, so that a replica that is online comes first

	maxCanaries   = 3
	canaryPool    = 256
	canaryTimeout = 8 * time.Second // all of them fit in leaseMargin
	canaryRest    = time.Hour       // for each answer

	// How much rest a canary may be owed and still be asked. The proof that ends a deciding check
	// may go further, or the proofs before such checks would take each answer as it came free.
	usualDebt    = canaryRest
	decidingDebt = 2 * canaryRest
)

// A proof is what is known of our own network.
type proof int

const (
	unproven proof = iota // the canaries are resting, or could not be asked
	proven                // a site has answered in a way that no gateway could fake
	offline               // the canaries fail
	noCanary              // no other site holds a confirmed icon
)

// network is what this process knows of its own connection. Canaries are sites
// that are known to work, and are asked when no other lookup has given proof.
type network struct {
	asking  chan struct{}        // held while canaries are asked; it guards resting
	resting map[string]time.Time // when each canary will have rested from all its answers

	mu         sync.Mutex
	latest     proof
	at         time.Time
	lastDown   time.Time // when the canaries last failed
	lastWorked string    // the latest site to give an icon
}

func (n *network) state() (proof, time.Time) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.latest, n.at
}

func (n *network) down() bool {
	latest, _ := n.state()
	return latest == offline
}

func (n *network) downSince(t time.Time) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.lastDown.After(t)
}

// noteProof records what held at a time, unless something later is known.
func (c *Catalog) noteProof(p proof, at time.Time) {
	n := &c.network
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case at.Before(n.at):
		return
	case p == offline && n.latest != offline:
		c.log.Warn("catalog: sites that last worked do not answer; no failure counts until the network is back")
	case p == proven && n.latest == offline:
		c.log.Info("catalog: the network is back")
	}
	if n.latest, n.at = p, at; p == offline {
		n.lastDown = at
	}
}

// prove says whether our network has worked at or after since, and asks canaries other than suspect if need be.
func (c *Catalog) prove(ctx context.Context, suspect string, since time.Time, debt time.Duration) proof {
	ctx, cancel := context.WithTimeout(ctx, leaseMargin-2*stopGrace)
	defer cancel()
	n := &c.network
	select {
	case n.asking <- struct{}{}:
		defer func() { <-n.asking }()
	case <-ctx.Done():
		return unproven
	}
	if latest, at := n.state(); latest == proven && !at.Before(since) || latest == offline && time.Since(at) < proofLasts {
		return latest
	}
	canaries, exist, err := c.canaries(ctx, suspect, debt)
	switch {
	case err == nil && !exist:
		return noCanary
	case len(canaries) == 0:
		return unproven
	}
	for _, canary := range canaries {
		if c.askCanary(ctx, canary) {
			n.resting[canary.Site] = later(n.resting[canary.Site], time.Now()).Add(canaryRest)
			return proven
		}
	}
	if ctx.Err() != nil {
		return unproven
	}
	c.noteProof(offline, time.Now())
	return offline
}

// canaries draws sites whose last check gave an icon or, if there are none, sites in doubt that hold
// one. It leaves out those that are owed more rest than debt.
func (c *Catalog) canaries(ctx context.Context, suspect string, debt time.Duration) (drawn []Record, exist bool, err error) {
	n, now := &c.network, clock()
	maps.DeleteFunc(n.resting, func(_ string, rested time.Time) bool { return rested.Before(now) })
	n.mu.Lock()
	lastWorked := n.lastWorked
	n.mu.Unlock()
	for _, queue := range []Queue{QueueRecheck, QueueDoubt} {
		sites, err := c.store.Due(ctx, queue, now.AddDate(100, 0, 0), canaryPool+len(n.resting))
		if err != nil {
			return nil, false, err
		}
		rand.Shuffle(len(sites), func(i, j int) { sites[i], sites[j] = sites[j], sites[i] })
		// Those next due were checked longest ago, and may have died with the suspect.
		if lastWorked != "" && !slices.Contains(sites[:min(len(sites), maxCanaries)], lastWorked) {
			sites = slices.Insert(sites, min(len(sites), maxCanaries-1), lastWorked)
		}
		for _, site := range sites {
			if site == suspect || len(drawn) == maxCanaries {
				continue
			}
			if n.resting[site].Sub(now) > debt {
				exist = true
				continue
			}
			rec, err := c.record(ctx, site)
			if err != nil && !errors.Is(err, ErrNoRecord) {
				return nil, false, err
			}
			if rec.Queue == queue && rec.confirmed() {
				drawn, exist = append(drawn, rec), true
			}
		}
		if exist {
			break
		}
	}
	return drawn, exist, nil
}

// askCanary reports whether a canary gives proof. That takes one conditional request, unless its icon is in its page.
func (c *Catalog) askCanary(ctx context.Context, canary Record) bool {
	ctx, cancel := context.WithTimeout(ctx, canaryTimeout)
	defer cancel()
	find, target := favicon.Discover, canary.Site
	if strings.HasPrefix(canary.Icon.URL, "http") {
		find, target = favicon.Fetch, canary.Icon.URL
	}
	f, _ := c.visit(ctx, canary, Monitor, find, target, favicon.WithPrevious(canary.Icon))
	return f.proves()
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
