package catalog

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/hook"
)

const (
	// Witnesses are drawn from the sites next due, and from the latest to give an icon.
	storedPool = 256
	latestPool = 16

	maxWitnesses = 8
)

func endOfTime() time.Time { return clock().AddDate(100, 0, 0) }

// worked notes a site that has just given an icon.
func (n *network) worked(site string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.working = append(n.working[max(len(n.working)+1-latestPool, 0):], site)
	n.cleared, n.doubted = slices.AppendSeq(n.cleared, maps.Keys(n.doubted)), nil
}

// witnesses draws sites whose last check gave an icon, each on a host of its
// own. Half are among the latest to have done so, since those next due may have
// died with the suspect. The rest come from the store, so a process that has
// just started has some too.
func (c *Catalog) witnesses(ctx context.Context, suspect string) ([]Record, error) {
	stored, err := c.store.Due(ctx, QueueRecheck, endOfTime(), storedPool)
	if err != nil {
		return nil, err
	}
	c.network.mu.Lock()
	latest := slices.Clone(c.network.working)
	c.network.mu.Unlock()
	for _, sites := range [][]string{latest, stored} {
		rand.Shuffle(len(sites), func(i, j int) { sites[i], sites[j] = sites[j], sites[i] })
	}

	var found []Record
	hosts := map[string]bool{keyIn(favicon.ScopeHost, suspect): true}
	// The latest are few, so they are spared the first wave of a probe.
	for _, site := range slices.Insert(stored, min(len(stored), maxWitnesses/4), latest[:min(len(latest), maxWitnesses/2)]...) {
		host := keyIn(favicon.ScopeHost, site)
		if hosts[host] {
			continue
		}
		rec, err := c.record(ctx, site)
		if err != nil && !errors.Is(err, ErrNoRecord) {
			return nil, err
		}
		if rec.Queue == QueueRecheck && rec.Icon != nil {
			hosts[host] = true
			if found = append(found, rec); len(found) == maxWitnesses {
				break
			}
		}
	}
	return found, nil
}

// listen sets spoke if a site itself says that it is busy or broken, which
// shows that our network works. A gateway's status, plain http and a known
// proxy show nothing: a machine of ours may be speaking.
func (c *Catalog) listen(spoke *bool) favicon.Option {
	return favicon.WithTrace(func(step favicon.Step) {
		switch step.Status {
		case http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusServiceUnavailable:
			*spoke = *spoke || !c.cfg.Policy.ViaProxy && strings.HasPrefix(step.URL, "https:")
		}
	})
}

// probe reports whether a quarter of the witnesses answer. It asks no more than
// that at first.
func (c *Catalog) probe(ctx context.Context, witnesses []Record) bool {
	needed := (len(witnesses) + 3) / 4
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var answers atomic.Int32
	ask := func(ctx context.Context, wave []Record) {
		var wg sync.WaitGroup
		for _, witness := range wave {
			wg.Go(func() {
				if c.answers(ctx, witness) && int(answers.Add(1)) == needed {
					cancel()
				}
			})
		}
		wg.Wait()
	}
	// A silent witness must leave time for the others.
	firstCtx, cancelFirst := context.WithTimeout(ctx, leaseMargin/3)
	defer cancelFirst()
	if ask(firstCtx, witnesses[:needed]); ctx.Err() == nil {
		ask(ctx, witnesses[needed:])
	}
	return int(answers.Load()) >= needed
}

// answers asks a witness for its icon, conditionally: one small request.
func (c *Catalog) answers(ctx context.Context, witness Record) bool {
	hooks, _ := c.guard(ctx, witness.Site)
	var spoke bool
	opts := c.options(witness.Site, Monitor, favicon.WithPrevious(witness.Icon), c.listen(&spoke), hook.Option[favicon.Option](hooks))
	var err error
	if strings.HasPrefix(witness.Icon.URL, "http") {
		_, err = favicon.Fetch(ctx, witness.Icon.URL, opts...)
	} else {
		_, err = favicon.Discover(ctx, witness.Site, opts...)
	}
	return err == nil || spoke || errors.Is(err, favicon.ErrNotFound)
}
