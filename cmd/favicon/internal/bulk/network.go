package bulk

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/netguard"
)

const (
	maxCanaries = 16
	checkEvery  = time.Second // at most

	// Canaries are asked when a lookup has been held for checkAfter, or checkAfterLookups in a row have.
	checkAfter        = 2 * time.Second
	checkAfterLookups = 64

	// A longer stretch with no proof may have been an outage that ended by itself.
	maxSilence        = 5 * time.Second
	maxSilenceLookups = 200

	// With no canary, the list goes on this far in search of one.
	maxHeldTime  = 2 * time.Minute
	maxHeldBytes = 32 << 20
	visitBytes   = 2 << 10
)

// network answers "is it us?" by one rule: a lookup that a fault of ours could explain is held until a later one
// proves the network good. If none does, it asks canaries, the sites that gave proof before.
type network struct {
	held      []*visit // oldest first
	heldBytes int

	goodSince   time.Time // when the latest lookup or check that passed began
	lastProof   time.Time // when one ended
	proven      bool
	sinceProof  int // lookups held
	silenceEnd  time.Time
	canaries    []canary
	canariesMet int

	checking  bool
	lastCheck time.Time
	probed    map[string]bool // used by one check at a time
}

func newNetwork() network {
	return network{lastProof: time.Now(), probed: map[string]bool{}}
}

// isProof reports whether v's first answer was one that nothing on the way can forge: over https, or from a private address.
func (v *visit) isProof(viaProxy bool) bool {
	switch first := v.report.FirstAnswer; {
	case first == nil:
		return false
	case viaProxy: // one that opens https gives its own failures there too
		return first.Scheme == "https" && (v.report.RateLimited || !fetch.StatusOf(v.Err).Temporary())
	default:
		return first.Scheme == "https" || netguard.CheckURL(first) != nil
	}
}

// isBeyondDoubt reports whether v is the site's own word from start to end.
func (v *visit) isBeyondDoubt() bool {
	return !v.asked() || v.proof && (v.report.RateLimited ||
		v.report.Temporary == nil && !errors.Is(v.Err, favicon.ErrUnreachable) && !errors.Is(v.Err, fetch.ErrNoConnection))
}

func (n *network) isSettled() bool { return len(n.held) == 0 }
func (n *network) isFull() bool    { return n.heldBytes >= maxHeldBytes }

func (v *visit) size() int {
	if v.Icon == nil {
		return visitBytes
	}
	return visitBytes + len(v.Icon.Data) + len(v.png)
}

func (n *network) hold(v *visit) {
	v.ended = time.Now()
	n.held, n.heldBytes = append(n.held, v), n.heldBytes+v.size()
	n.sinceProof++
}

func (n *network) learnFrom(v *visit) {
	if !v.proof {
		return
	}
	if n.prove(v.started, true); !errors.Is(v.Err, favicon.ErrUnreachable) && !v.report.RateLimited {
		n.addCanary(canary{site: v.Site})
	}
}

// prove notes that the network was good after since. Where only plain http works, silences are the rule.
func (n *network) prove(since time.Time, secure bool) {
	now := time.Now()
	if secure && (now.Sub(n.lastProof) > maxSilence || n.sinceProof > maxSilenceLookups) {
		n.silenceEnd = since
	}
	if n.proven, n.lastProof, n.sinceProof = n.proven || secure, now, 0; since.After(n.goodSince) {
		n.goodSince = since
	}
}

// addCanary keeps a random sample of hosts, so that they are not all neighbours in the list.
// Those that speak only plain http serve until there is a better one.
func (n *network) addCanary(c canary) {
	if len(n.canaries) > 0 && n.canaries[0].isPlain() != c.isPlain() {
		if c.isPlain() {
			return
		}
		n.canaries, n.canariesMet = nil, 0
	}
	n.canariesMet++
	i := rand.N(n.canariesMet)
	full := len(n.canaries) == maxCanaries
	switch {
	case full && i >= maxCanaries, slices.ContainsFunc(n.canaries, func(k canary) bool { return hostOf(k.site) == hostOf(c.site) }):
	case full:
		n.canaries[i] = c
	default:
		n.canaries = append(n.canaries, c)
	}
}

// release returns the held lookups that proof has followed: those that stand, and those to make once more.
func (n *network) release() (stand, again []*visit) {
	for len(n.held) > 0 && !n.held[0].ended.After(n.goodSince) {
		v := n.held[0]
		n.held[0], n.held, n.heldBytes = nil, n.held[1:], n.heldBytes-v.size()
		if !v.repeated && !v.started.After(n.silenceEnd) && !n.silenceEnd.IsZero() {
			v.repeated, again = true, append(again, v)
			continue
		}
		if stand = append(stand, v); v.Icon != nil {
			n.addCanary(canary{v.Site, v.Icon.URL, len(v.Icon.Data)})
		}
	}
	return stand, again
}

// A verdict is what a check found of the network. With neither good nor fault, it could not tell.
type verdict struct {
	started      time.Time
	good, secure bool
	fault        error
}

// checkIfDue returns a check to run beside the lookups, or nil. With last, no other lookup is to come.
func (n *network) checkIfDue(now time.Time, last bool) func(context.Context, *run) verdict {
	if n.checking || len(n.held) == 0 {
		return nil
	}
	waited := now.Sub(n.held[0].ended)
	if !last && (now.Sub(n.lastCheck) < checkEvery || waited < checkAfter && n.sinceProof < checkAfterLookups && !n.isFull()) {
		return nil
	}
	n.checking, n.lastCheck = true, now
	if canaries := slices.Clone(n.canaries); len(canaries) > 0 {
		return func(ctx context.Context, r *run) verdict {
			v := verdict{started: now, secure: !canaries[0].isPlain(), fault: r.askCanaries(ctx, canaries)}
			v.good = v.fault == nil
			return v
		}
	}
	held, final, proven := make([]visit, len(n.held)), last || n.isFull() || waited > maxHeldTime, n.proven
	for i, v := range n.held {
		held[i] = *v
	}
	return func(ctx context.Context, r *run) verdict {
		if proven || r.isPlainWebReal(ctx, held, n.probed) { // proven by sites that are too busy to be canaries
			return verdict{started: now, good: true}
		}
		fault := blameWithNoCanary(held, r.Options.Policy.ViaProxy, final)
		return verdict{started: now, good: final && fault == nil, fault: fault}
	}
}

// accept returns a verdict's fault, unless proof has come meanwhile.
func (n *network) accept(v verdict) error {
	n.checking = false
	if v.good {
		n.prove(v.started, v.secure)
	}
	if !n.goodSince.Before(v.started) {
		return nil
	}
	return v.fault
}
