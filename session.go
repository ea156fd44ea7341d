package favicon

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/favicon/favicon/internal/hook"
	"github.com/favicon/favicon/internal/page"
	"github.com/favicon/favicon/internal/wire"
)

const (
	maxRedirects   = 10
	maxCookieBytes = 64 << 10
)

var (
	errRedirects   = fmt.Errorf("more than %d redirects", maxRedirects)
	errAskedBefore = errors.New("already asked")
)

// A session makes the requests of one lookup, one after another, and remembers what they showed.
type session struct {
	options
	ctx    context.Context
	cancel context.CancelFunc
	wire   wire.Client
	robots *robotsCache

	origins     map[origin]*originState
	askedIcons  map[string]bool
	jar         *cookiejar.Jar
	cookieBytes int
	open        *wire.Response // the latest; its connection may serve the next request
	openOrigin  origin
	timedOut    bool // some request did
	failures    []failure
}

type origin struct{ scheme, host string }

func originOf(u *url.URL) origin { return origin{u.Scheme, u.Host} }

func (o origin) at(path string) *url.URL { return &url.URL{Scheme: o.scheme, Host: o.host, Path: path} }

type originState struct {
	answered bool
	opened   bool  // this lookup opened a connection to it
	leftOpen bool  // and has not asked for that to be closed
	forwards bool  // it has redirected to another origin
	timeouts int   // before it answered
	dead     error // why it is not worth asking again
}

func (o *originState) noteSilence(err error) {
	if o.answered {
		return
	}
	if errors.Is(err, wire.ErrTimeout) {
		o.timeouts++
	}
	if o.timeouts > 1 || errors.Is(err, wire.ErrNoConnection) || errors.Is(err, ErrPrivateAddress) {
		o.dead = err
	}
}

func newSession(ctx context.Context, opts []Option) (*session, error) {
	s := &session{origins: map[origin]*originState{}, askedIcons: map[string]bool{}}
	for _, opt := range opts {
		opt(&s.options)
	}
	if s.Hooks == nil {
		s.Hooks = new(hook.Hooks)
	}
	var err error
	if s.policy, err = s.policy.withDefaults(); err != nil {
		return nil, err
	}
	s.ctx, s.cancel = context.WithTimeoutCause(ctx, s.policy.Timeout, wire.ErrTimeout)
	s.wire = s.policy.wireClient(s.ctx, s.client)
	s.robots = &robotsCache{budget: lookupRobotsBudget}
	return s, nil
}

func (s *session) close() {
	if s.open != nil {
		_ = s.open.Close()
	}
	s.cancel()
	left := 0
	for _, state := range s.origins {
		if state.leftOpen {
			left++
		}
	}
	s.wire.CountOpen(left)
}

func (s *session) state(o origin) *originState {
	if s.origins[o] == nil {
		s.origins[o] = new(originState)
	}
	return s.origins[o]
}

// A request is a URL to follow through its redirects.
type request struct {
	kind  StepKind
	url   *url.URL
	admit func(hop *url.URL) error // runs before each hop
	last  bool                     // no other request is likely to follow
}

// follow returns the first answer that is not a redirect, which is valid until the session's next request.
// With or without an error, at is where the redirects ended.
func (s *session) follow(r request) (resp *wire.Response, at *url.URL, err error) {
	var via []*http.Request
	for at = r.url; ; {
		if err := r.admit(at); err != nil {
			return nil, at, err
		}
		req := s.newRequest(r, at)
		if len(via) > 0 && s.client != nil && s.client.CheckRedirect != nil {
			req.Response = resp.Response
			if err := s.client.CheckRedirect(req, via); err != nil {
				return nil, at, fmt.Errorf("the client's CheckRedirect refuses it: %w", err)
			}
		}
		if resp, err = s.send(req); err != nil {
			return nil, at, err
		}
		location := resp.Header.Get("Location")
		if location == "" || !isRedirect(resp.StatusCode) {
			return resp, at, nil
		}
		if via = append(via, req); len(via) > maxRedirects {
			return nil, at, errRedirects
		}
		next, err := page.Resolve(at, location)
		if err != nil {
			return nil, at, fmt.Errorf("redirects to %q: %w", shorten(location), err)
		}
		s.note(r.kind, at, resp.StatusCode, func() string { return "redirects to " + next.String() })
		if originOf(next) != originOf(at) {
			s.state(originOf(at)).forwards = true
		}
		at = next
	}
}

func isRedirect(status int) bool {
	return status >= http.StatusMovedPermanently && status <= http.StatusSeeOther ||
		status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
}

func (s *session) newRequest(r request, u *url.URL) *http.Request {
	// Naming the encoding stops net/http from inflating the body beyond the reach of our limits.
	values := []string{s.policy.UserAgent, s.accept(r.kind), "gzip"}
	req := (&http.Request{
		Method: http.MethodGet, URL: u, Host: u.Host, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{"User-Agent": values[0:1:1], "Accept": values[1:2:2], "Accept-Encoding": values[2:3:3]},
		Close:  s.wantsClose(r, s.state(originOf(u))),
	}).WithContext(s.ctx)
	if s.jar != nil {
		for _, cookie := range s.jar.Cookies(u) {
			req.AddCookie(cookie)
		}
	}
	if r.kind == StepIcon && s.holds(u) {
		for name, value := range map[string]string{"If-None-Match": s.previous.ETag, "If-Modified-Since": s.previous.LastModified} {
			if validator(value) != "" {
				req.Header.Set(name, value)
			}
		}
	}
	return req
}

// wantsClose reports whether a connection would be left idle in the caller's pool after r. One that other lookups
// may share, such as a CDN's, is left to the sweep if there can be one.
func (s *session) wantsClose(r request, to *originState) bool {
	return s.wire.SharedPool && (r.last || to.forwards) && (to.opened || !s.wire.CanSweep())
}

func (s *session) accept(kind StepKind) string {
	switch kind {
	case StepRobots:
		return "text/plain,*/*;q=0.8"
	case StepPage:
		return "text/html,application/xhtml+xml,*/*;q=0.8"
	case StepManifest:
		return "application/manifest+json,*/*;q=0.8"
	}
	// Image servers convert to any format that is named here, so only accepted ones are.
	accept := make([]byte, 0, 128)
	for _, format := range s.policy.Formats {
		accept = append(append(accept, format...), ',')
	}
	return string(append(accept, "*/*;q=0.5"...))
}

func (s *session) send(req *http.Request) (*wire.Response, error) {
	o := originOf(req.URL)
	state := s.state(o)
	if state.dead != nil {
		return nil, state.dead
	}
	if s.Hooks.Veto != nil {
		if err := s.Hooks.Veto(req.URL); err != nil {
			return nil, err
		}
	}
	if s.open != nil {
		if s.openOrigin == o {
			s.open.Drain()
		}
		_ = s.open.Close()
		s.open = nil
	}
	resp, err := s.wire.Do(req, s.requestTimeout())
	if err != nil {
		state.noteSilence(err)
		return nil, err
	}
	s.open, s.openOrigin = resp, o
	state.answered = true
	if s.Hooks.Report.FirstAnswer == nil {
		s.Hooks.Report.FirstAnswer = req.URL
	}
	state.opened = state.opened || resp.NewConn()
	state.leftOpen = (state.leftOpen || resp.NewConn()) && !req.Close
	s.keepCookies(req.URL, resp.Response)
	return resp, nil
}

func (s *session) requestTimeout() time.Duration {
	limit := s.policy.Timeout / 3
	if s.timedOut { // more may stall, and the last resort still needs its turn
		limit = min(limit, s.timeLeft()/2)
	}
	if s.client != nil && s.client.Timeout > 0 {
		limit = min(limit, s.client.Timeout)
	}
	return limit
}

func (s *session) timeLeft() time.Duration {
	deadline, _ := s.ctx.Deadline()
	return time.Until(deadline)
}

func (s *session) keepCookies(u *url.URL, resp *http.Response) {
	lines := resp.Header["Set-Cookie"]
	for _, line := range lines {
		s.cookieBytes += len(line) + 128 // what the jar spends on each
	}
	if len(lines) == 0 || s.cookieBytes > maxCookieBytes {
		return
	}
	if s.jar == nil {
		s.jar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it never fails
	}
	s.jar.SetCookies(u, resp.Cookies())
}
