package survey

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"
)

// maxRetryAfter is the longest that a host's Retry-After holds up its next request.
const maxRetryAfter = time.Minute

// A pacer keeps a delay between a host's answer and the next request to it. As a transport it only notes the
// answers: a wait in there would count against the request's timeout.
type pacer struct {
	transport http.RoundTripper
	delay     time.Duration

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

func (p *pacer) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := p.transport.RoundTrip(req)
	pause := p.delay
	if err == nil && (resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode == http.StatusServiceUnavailable) {
		seconds, _ := strconv.ParseInt(resp.Header.Get("Retry-After"), 10, 32)
		pause = max(pause, min(time.Duration(seconds)*time.Second, maxRetryAfter))
	}
	p.rest(req.URL, pause)
	return resp, err
}

// CloseIdleConnections lets the polite client bound the transport's pool.
func (p *pacer) CloseIdleConnections() {
	(&http.Client{Transport: p.transport}).CloseIdleConnections()
}
