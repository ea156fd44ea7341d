package survey

import (
	"context"
	"net/url"
	"sync"
	"time"
)

// maxRetryAfter is the longest that a host's Retry-After holds up its next request.
const maxRetryAfter = time.Minute

// A pacer keeps a delay between a host's answer and the next request to it.
type pacer struct {
	delay time.Duration

	mu   sync.Mutex
	next map[string]time.Time // by host, the earliest time for a request
}

// wait takes the host's next turn.
func (p *pacer) wait(ctx context.Context, u *url.URL) error {
	for host := hostOf(u); ; {
		p.mu.Lock()
		left := time.Until(p.next[host])
		if left <= 0 {
			p.next[host] = time.Now().Add(p.delay)
		}
		p.mu.Unlock()
		if left <= 0 {
			return ctx.Err()
		}
		select {
		case <-time.After(left):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// rest leaves u's host alone for at least d from now.
func (p *pacer) rest(u *url.URL, d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if until := time.Now().Add(d); until.After(p.next[hostOf(u)]) {
		p.next[hostOf(u)] = until
	}
}
