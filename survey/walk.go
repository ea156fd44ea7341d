package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"sync"
	"time"

	"github.com/favicon/favicon"
)

// AnyDepth is the Depth of a walk that only its Rule and MaxPages bound.
const AnyDepth = -1

// The defaults of a Walk.
const (
	DefaultDelay    = time.Second
	DefaultMaxPages = 10_000
)

// maxHostsAtOnce is how many hosts have a request under way, or next in line.
const maxHostsAtOnce = 64

var (
	// ErrLimit ends a walk that left pages unvisited because of MaxPages, or the memory that goes with it.
	ErrLimit = errors.New("the walk reached its limit")
	// ErrOptedOut is the Err of a page that Walk.OptedOut kept the walk from.
	ErrOptedOut = errors.New("the site has opted out")
)

// A Walk follows links from page to page. It obeys robots.txt, and asks each host for one thing at a time.
type Walk struct {
	// Start lists the first pages, as URLs or hosts. Their links are always read.
	// As in a lookup, one that does not connect is tried over http, and then with www. before a registered domain.
	Start []string
	// Depth is how many links a page may lie from the nearest start page, or AnyDepth. A redirect is not a link.
	Depth int
	// Rule says which links are taken. The default keeps to the hosts of the start pages.
	Rule Rule
	// MaxPages limits the requests for pages, redirects included. The default is DefaultMaxPages.
	MaxPages int
	// Delay is the wait between two requests to a host. The default is DefaultDelay; a negative one is none.
	Delay time.Duration
	// Policy gives the robot's name, its timeout and the addresses that it may reach.
	Policy favicon.Policy
	// Client makes the requests. The default is that of [favicon.Policy.Client].
	Client *http.Client
	// OptedOut, if set, is asked before every request, concurrently. An error from it ends the walk.
	// A catalog's Record method has the answer.
	OptedOut func(ctx context.Context, url string) (bool, error)
}

// A Page is one that a walk came to.
type Page struct {
	URL  string // where any redirects ended
	From string // a page that links to it; empty for a start page
	Err  error  // why it could not be read, such as [favicon.ErrDisallowed]; nil for an HTML page that answered
}

// Pages walks, and yields each page once. A page's own failure is in its Err, and stops nothing.
// The error that ends a walk early is that of bad settings, of ctx or of OptedOut, or matches [ErrLimit].
func (w Walk) Pages(ctx context.Context) iter.Seq2[Page, error] {
	w.MaxPages, w.Delay = cmp.Or(w.MaxPages, DefaultMaxPages), max(cmp.Or(w.Delay, DefaultDelay), 0)
	return func(yield func(Page, error) bool) {
		known, err := w.plan()
		if err == nil {
			err = w.run(ctx, known, yield)
		}
		if err != nil {
			yield(Page{}, err)
		}
	}
}

func (w *Walk) plan() (*frontier, error) {
	rule, err := w.Rule.compile()
	if err := cmp.Or(err, w.Policy.Validate()); err != nil {
		return nil, err
	}
	if w.MaxPages < 0 || w.Depth < AnyDepth {
		return nil, fmt.Errorf("a walk cannot have depth %d and at most %d pages", w.Depth, w.MaxPages)
	}
	known := newFrontier(w, rule)
	for _, ref := range w.Start {
		places, err := placesOf(w.Policy, ref)
		if err != nil {
			return nil, err
		}
		known.addStart(places[0], fallback{rest: places[1:]})
	}
	return known, nil
}

// run owns the frontier, and hands one page at a time of each host to a goroutine.
func (w *Walk) run(ctx context.Context, known *frontier, yield func(Page, error) bool) error {
	var visits sync.WaitGroup
	defer visits.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	v := newVisitor(ctx, w, stop)
	done := make(chan outcome, maxHostsAtOnce)
	for running, left := 0, w.MaxPages; ; {
		for ; running < maxHostsAtOnce && left > 0 && known.waiting(); running, left = running+1, left-1 {
			next, readLinks := known.take()
			visits.Go(func() { done <- v.visit(ctx, next, readLinks) })
		}
		if running == 0 {
			return known.shortfall()
		}
		result := <-done
		if running--; ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !result.asked || result.node.movesOn(result.err) {
			left++
		}
		if found, ok := known.settle(result); ok && !yield(found, nil) {
			return nil
		}
	}
}
