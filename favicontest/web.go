// Package favicontest is an in-memory web for testing code that looks up icons.
// It opens no socket, needs no change of Policy, and works under testing/synctest.
//
//	web := favicontest.New(favicontest.Pages{
//		"https://example.com/":      favicontest.HTML(`<link rel="icon" href="/i.png">`),
//		"https://example.com/i.png": favicontest.PNG(32),
//	})
//	icon, err := favicon.Discover(ctx, "example.com", favicon.WithClient(web.Client()))
package favicontest

import (
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Pages maps URLs to what answers them. A URL with the path /* answers every other path of its origin,
// which are otherwise 404. An origin with no entry does not connect.
type Pages map[string]http.Handler

// A Web is a set of sites that records what it is asked. It is safe for concurrent use.
type Web struct {
	mu       sync.Mutex
	origins  map[string]Pages // by origin, then by path and query
	requests []Request
}

// A Request is one that reached a site.
type Request struct {
	URL    string
	Header http.Header
}

// New returns a web that serves pages, which may be nil.
func New(pages Pages) *Web {
	w := &Web{origins: map[string]Pages{}}
	for address, handler := range pages {
		w.Set(address, handler)
	}
	return w
}

// Set changes what answers a URL. A nil handler removes it. Set panics if address is not an absolute URL.
func (w *Web) Set(address string, handler http.Handler) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme == "" || u.Host == "" {
		panic("favicontest: " + address + " is not a URL such as https://example.com/")
	}
	origin := originOf(u)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.origins[origin] == nil {
		w.origins[origin] = Pages{}
	}
	if w.origins[origin][u.RequestURI()] = handler; handler == nil {
		delete(w.origins[origin], u.RequestURI())
	}
}

// Client returns a client for the web.
func (w *Web) Client() *http.Client { return &http.Client{Transport: w} }

// Requests returns the requests so far, in order.
func (w *Web) Requests() []Request {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.requests)
}

// URLs returns the URLs of the requests so far, in order.
func (w *Web) URLs() []string {
	var urls []string
	for _, req := range w.Requests() {
		urls = append(urls, req.URL)
	}
	return urls
}

// RoundTrip implements [http.RoundTripper]. A body streams as its handler writes it, and a handler that
// panics with [http.ErrAbortHandler] breaks the connection.
func (w *Web) RoundTrip(req *http.Request) (*http.Response, error) {
	handler, err := w.route(req)
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	return serve(handler, req)
}

func (w *Web) route(req *http.Request) (http.Handler, error) {
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	origin, path := originOf(req.URL), req.URL.RequestURI()
	w.mu.Lock()
	defer w.mu.Unlock()
	site := w.origins[origin]
	if len(site) == 0 {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: &net.DNSError{Err: "no such host", Name: req.URL.Hostname(), IsNotFound: true}}
	}
	w.requests = append(w.requests, Request{origin + path, req.Header.Clone()})
	for _, key := range []string{path, "/*"} {
		if site[key] != nil {
			return site[key], nil
		}
	}
	return http.NotFoundHandler(), nil
}

func originOf(u *url.URL) string {
	defaultPort := ":443"
	if u.Scheme == "http" {
		defaultPort = ":80"
	}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(strings.TrimSuffix(u.Host, defaultPort)), ".")
}
