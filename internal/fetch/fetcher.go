package fetch

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/favicon/favicon/internal/netguard"
	"github.com/favicon/favicon/internal/page"
)

// MaxRedirects is how many redirects one request follows.
const MaxRedirects = 10

// ErrRedirects ends a request that has had too many.
var ErrRedirects = fmt.Errorf("more than %d redirects", MaxRedirects)

// AcceptPage is the Accept header for HTML.
const AcceptPage = "text/html,application/xhtml+xml,*/*;q=0.8"

// A Fetcher makes the requests of one task, one after another. The task may set its exported fields.
type Fetcher struct {
	Veto     func(*url.URL) error      // asked before each request, and before its time starts to run
	Answered func(*url.URL, *Response) // told of each status, those of robots.txt and redirects too
	Trace    Trace

	client      *Client
	ctx         context.Context
	cancel      context.CancelFunc
	origins     map[origin]*Contact
	jar         http.CookieJar
	cookieBytes int
	open        *Response // the latest; its connection may serve the next request
	stalled     bool      // a request has timed out
	stopped     error
}

// A Request is a URL to follow through its redirects.
type Request struct {
	URL    *url.URL
	Kind   string // for the trace
	Accept string
	Robots bool                     // robots.txt governs each hop
	Admit  func(hop *url.URL) error // if set, may refuse each hop
	Held   Version                  // makes the request for its URL conditional
	Last   bool                     // no other request is likely to follow
	OneHop bool                     // the answer's URL is where a redirect leads, and it is not asked
}

// A Version names a file that the caller holds.
type Version struct{ URL, ETag, LastModified string }

// An Answer is how a request ended. After a failure it has only its URL and Moves.
type Answer struct {
	*Response           // valid until the fetcher's next request
	StatusCode int      // the Response's, or 0
	URL        *url.URL // where the redirects ended
	Moves      []Move   // the way there
	Unchanged  bool     // the server confirms the version that is held
}

// Err returns a StatusError unless the status is 2xx.
func (a Answer) Err() error {
	if a.StatusCode/100 == 2 {
		return nil
	}
	return StatusError(a.StatusCode)
}

// A Move is one redirect.
type Move struct {
	To     *url.URL
	Status int
}

// Get returns the first answer that is not a redirect, whatever its status.
func (f *Fetcher) Get(r Request) (a Answer, err error) {
	var via []*http.Request
	var previous *http.Response
	for a.URL = r.URL; ; {
		if err := f.admit(r, a.URL); err != nil {
			return a, err
		}
		req := f.newRequest(r, a.URL)
		if check := f.client.Base.CheckRedirect; previous != nil && check != nil {
			req.Response = previous
			if err := check(req, via); err != nil {
				return a, fmt.Errorf("the client's CheckRedirect refuses it: %w", err)
			}
		}
		resp, err := f.send(r, &a, req)
		if err != nil {
			return a, err
		}
		f.keepCookies(a.URL, resp.Response)
		a.Unchanged = resp.StatusCode == http.StatusNotModified && req.Header.Get("If-None-Match")+req.Header.Get("If-Modified-Since") != ""
		if a.Unchanged && a.URL.String() != r.Held.URL {
			continue // the transport took the condition along to another file
		}
		location := resp.Header.Get("Location")
		if location == "" || !isRedirect(resp.StatusCode) {
			a.Response, a.StatusCode = resp, resp.StatusCode
			return a, nil
		}
		if via, previous = append(via, req), resp.Response; len(via) > MaxRedirects {
			return a, ErrRedirects
		}
		next, err := page.Resolve(a.URL, location)
		if err != nil {
			return a, fmt.Errorf("redirects to %.200q: %w", location, err)
		}
		if f.move(r, &a, Move{next, resp.StatusCode}); r.OneHop {
			a.Response, a.StatusCode = resp, resp.StatusCode
			return a, nil
		}
	}
}

func isRedirect(status int) bool {
	return status >= http.StatusMovedPermanently && status <= http.StatusSeeOther ||
		status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
}

func (f *Fetcher) move(r Request, a *Answer, m Move) {
	f.Trace.Note(r.Kind, a.URL, m.Status, "redirects to %s", m.To)
	if originOf(m.To) != originOf(a.URL) {
		f.Known(a.URL).forwards = true
	}
	a.URL, a.Moves = m.To, append(a.Moves, m)
}

// admit returns why u must not be asked, if anything forbids it.
func (f *Fetcher) admit(r Request, u *url.URL) error {
	err := f.Err()
	if err == nil && r.Admit != nil {
		err = r.Admit(u)
	}
	if err == nil && r.Robots {
		err = f.Permit(u)
	}
	if err == nil {
		err = f.Known(u).Dead
	}
	if err == nil && !f.client.AllowPrivate {
		err = netguard.CheckURL(u)
	}
	if err == nil && f.Veto != nil {
		err = f.Veto(u)
	}
	return err
}

func (f *Fetcher) newRequest(r Request, u *url.URL) *http.Request {
	// Naming the encoding stops net/http from inflating the body beyond the reach of our limits.
	values := []string{f.client.UserAgent, r.Accept, "gzip"}
	req := (&http.Request{
		Method: http.MethodGet, URL: u, Host: u.Host, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{"User-Agent": values[0:1:1], "Accept": values[1:2:2], "Accept-Encoding": values[2:3:3]},
		Close:  f.wantsClose(r, f.Known(u)),
	}).WithContext(f.ctx)
	if f.HasCookies() { // even an empty jar looks up the public suffix
		for _, cookie := range f.jar.Cookies(u) {
			req.AddCookie(cookie)
		}
	}
	if r.Held.URL != "" && r.Held.URL == u.String() {
		for name, value := range map[string]string{"If-None-Match": r.Held.ETag, "If-Modified-Since": r.Held.LastModified} {
			if value != "" {
				req.Header.Set(name, value)
			}
		}
	}
	return req
}

// send makes one exchange for r, in place of the one before. It moves a if the transport follows redirects itself.
func (f *Fetcher) send(r Request, a *Answer, req *http.Request) (*Response, error) {
	f.release(f.Known(req.URL))
	resp, err := f.exchange(req)
	if err != nil {
		return nil, err
	}
	if f.Answered != nil {
		f.Answered(req.URL, resp)
	}
	err = f.admitHidden(r, a, req, resp.Request)
	f.release(resp.from) // the robots.txt that this may have asked for
	f.open = resp
	return resp, err
}

// release closes the open response, and saves its connection if the next request is for the same origin.
func (f *Fetcher) release(next *Contact) {
	if f.open == nil {
		return
	}
	if f.open.from == next {
		f.open.Drain()
	}
	_ = f.open.Close()
	f.open = nil
}

func (f *Fetcher) requestTimeout() time.Duration {
	limit := f.client.Timeout / 3
	if deadline, ok := f.ctx.Deadline(); ok && f.stalled { // more may stall, and the last resort still needs its turn
		limit = min(limit, time.Until(deadline)/2)
	}
	if f.client.Base.Timeout > 0 {
		limit = min(limit, f.client.Base.Timeout)
	}
	return limit
}

// ShortOfTime reports whether stalled requests have left time for little more than one that is sure to matter.
func (f *Fetcher) ShortOfTime() bool {
	deadline, ok := f.ctx.Deadline()
	return ok && f.stalled && time.Until(deadline) < f.client.Timeout/8
}

// Stop has all further requests fail with why.
func (f *Fetcher) Stop(why error) { f.stopped = why }

// Err returns why no more requests are made: the task's time or context has ended, or it was stopped.
func (f *Fetcher) Err() error { return cmp.Or(f.stopped, context.Cause(f.ctx)) }

// Close ends the task.
func (f *Fetcher) Close() (err error) {
	if f.open != nil {
		err = f.open.Close()
	}
	f.cancel()
	f.sweep()
	return err
}
