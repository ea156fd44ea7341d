// Package hook is what the project's other packages may veto in a lookup, or learn of it, beyond its public API.
//
//	hooks := hook.Hooks{Veto: refuseOptedOut}
//	icon, err := favicon.Discover(ctx, site, hook.Option[favicon.Option](&hooks))
//	wait := hooks.Report.RetryAfter
package hook

import (
	"net/url"
	"time"
)

// Hooks serve one lookup.
type Hooks struct {
	// Veto, if set, is asked on the lookup's goroutine before each request, robots.txt and redirects too.
	// Its error is that request's failure.
	Veto func(*url.URL) error
	// Report is filled in by the lookup.
	Report Report
}

// A Report says how a lookup went, whether or not it found an icon.
type Report struct {
	FirstAnswer *url.URL      // the first URL that got any status; nil if none did
	RateLimited bool          // a 429 ended the lookup, or is why it has no icon
	RetryAfter  time.Duration // the longest wait that a 429 or 503 asked for
	Page        *url.URL      // where the last page that was read stood; nil if none was
	Temporary   error         // a failure that may pass, and may have hidden a better icon
}

// A Slot holds the hooks among a lookup's options.
type Slot struct{ Hooks *Hooks }

func (s *Slot) slot() *Slot { return s }

// Option returns h as a favicon.Option, which this package cannot import.
func Option[O ~func(P), P interface{ slot() *Slot }](h *Hooks) O {
	return func(options P) { options.slot().Hooks = h }
}
