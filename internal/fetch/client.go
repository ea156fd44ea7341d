// Package fetch asks untrusted sites for things: politely, behind the address guard, and within bounds of time and bytes.
//
// A [Client] is what lasts: the transport, and each robots.txt. A [Fetcher] makes the requests of one task on it,
// such as a lookup, and owns their redirects, cookies, connections and deadlines.
package fetch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"time"

	"golang.org/x/net/publicsuffix"
	"golang.org/x/sync/singleflight"

	"github.com/favicon/favicon/internal/bot"
	"github.com/favicon/favicon/internal/page"
	"github.com/favicon/favicon/internal/robotstxt"
)

// Settings are the fields of a favicon.Policy that govern requests, and the caller's client, which may be nil.
type Settings struct {
	Base                                 *http.Client
	Agent, UserAgent                     string
	Timeout                              time.Duration
	IgnoreRobots, AllowPrivate, ViaProxy bool
}

// A Client is safe for concurrent use.
type Client struct {
	Settings
	Invalid error // if set, what is wrong with the settings: RoundTrip fails with it

	transport http.RoundTripper
	lasting   bool // the transport outlives a Fetcher, so its idle connections need a bound
	checkPeer bool
	robots    robotsCache
	asking    singleflight.Group
}

// NewClient returns a client for many tasks. Connections that it makes itself end with ctx.
func NewClient(ctx context.Context, s Settings) *Client {
	s.Agent, s.Timeout = cmp.Or(s.Agent, bot.Agent), cmp.Or(s.Timeout, bot.Timeout)
	if s.UserAgent == "" {
		s.UserAgent = bot.UserAgent(s.Agent)
	}
	c := &Client{Settings: s, lasting: true, robots: robotsCache{budget: 32 << 20}}
	if s.Base == nil {
		c.Base = &http.Client{Transport: NewTransport(ctx, s.AllowPrivate)}
	}
	c.transport = cmp.Or(c.Base.Transport, http.DefaultTransport)
	c.checkPeer = s.Base != nil && !s.AllowPrivate && !s.ViaProxy // our own transport checks before it dials
	return c
}

// New returns a fetcher with a client of its own, for one task that must end within s.Timeout.
func New(ctx context.Context, s Settings) *Fetcher {
	ctx, cancel := context.WithTimeoutCause(ctx, s.Timeout, ErrTimeout)
	c := NewClient(ctx, s)
	c.lasting, c.robots.budget = s.Base != nil, robotstxt.MaxBytes+64<<10 // room for one file of the largest size
	f := c.Start(ctx)
	f.cancel = cancel
	return f
}

// Start returns a fetcher for one task. The caller must close it.
func (c *Client) Start(ctx context.Context) *Fetcher {
	jar, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it never fails
	return &Fetcher{client: c, ctx: ctx, cancel: func() {}, origins: map[origin]*Contact{}, jar: jar}
}

// RoundTrip sends a caller's own request as a fetcher sends one hop.
func (c *Client) RoundTrip(req *http.Request) (*http.Response, error) {
	f := c.Start(req.Context())
	// A browser's reading of the URL is the one that servers and proxies act on: 127.1 is loopback, and /a/../b is /b.
	u, err := page.Resolve(nil, req.URL.String())
	r := Request{URL: u}
	if err = cmp.Or(c.Invalid, err); err == nil && !c.IgnoreRobots && u.RequestURI() != robotsPath {
		r.Robots, err = true, c.awaitRobots(req.Context(), originOf(u))
	}
	if err == nil {
		err = f.admit(r, u)
	}
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, fmt.Errorf("favicon: %w", err)
	}
	req = req.Clone(req.Context())
	if req.URL.User != nil {
		req.Header.Del("Authorization") // http.Client made it from the URL
	}
	if req.Host == req.URL.Host {
		req.Host = u.Host
	}
	if req.URL = u; req.Header == nil {
		req.Header = http.Header{}
	}
	req.Header.Del("Referer")
	req.Header.Set("User-Agent", c.UserAgent)
	req.Header.Set("Accept", cmp.Or(req.Header.Get("Accept"), "*/*"))
	end := Answer{URL: u}
	resp, err := f.send(r, &end, req)
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	answer := *resp.Response
	answer.Request = new(*req)
	answer.Request.URL, answer.Body = end.URL, struct {
		io.Reader
		io.Closer
	}{resp, f}
	return &answer, nil
}

// awaitRobots has concurrent requests share one reading of o's robots.txt, which goes on if the first of them gives up.
func (c *Client) awaitRobots(ctx context.Context, o origin) error {
	if c.robots.get(o) != nil {
		return nil
	}
	select {
	case <-c.asking.DoChan(o.scheme+o.host, func() (any, error) {
		ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), c.Timeout, ErrTimeout)
		defer cancel()
		f := c.Start(ctx)
		f.robotsOf(o)
		return nil, f.Close()
	}):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// CloseIdleConnections lets [http.Client.CloseIdleConnections] through.
func (c *Client) CloseIdleConnections() {
	if p, ok := c.transport.(pool); ok {
		p.CloseIdleConnections()
	}
}
