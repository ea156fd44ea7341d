package favicon

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"golang.org/x/sync/singleflight"

	"github.com/favicon/favicon/internal/page"
	"github.com/favicon/favicon/internal/wire"
)

// Client returns a client for the caller's own requests that behaves as a lookup does: it sends p's User-Agent
// and no Referer, cookies or credentials from a URL, guards addresses, and obeys robots.txt on each hop unless
// p.Robots is [RobotsIgnore]. A refusal matches [ErrDisallowed] or [ErrPrivateAddress].
// A third of p.Timeout limits each hop; limiting the size of a body is left to the caller.
//
// The client remembers each robots.txt for an hour, so keep it. base may be nil, and is not modified.
func (p Policy) Client(base *http.Client) *http.Client {
	t := &politeTransport{base: base, robots: robotsCache{budget: clientRobotsBudget}}
	t.policy, t.invalid = p.withDefaults()
	t.wire = t.policy.wireClient(context.Background(), base)
	client := &http.Client{Transport: t}
	if base != nil {
		client.CheckRedirect, client.Timeout = base.CheckRedirect, base.Timeout
	}
	return client
}

// wireClient sends through base or, if that is nil, through connections that end with ctx.
func (p *Policy) wireClient(ctx context.Context, base *http.Client) wire.Client {
	c := wire.Client{CheckURL: !p.AllowPrivate, SharedPool: base != nil || ctx.Done() == nil}
	if base == nil {
		c.Transport = wire.NewTransport(ctx, p.AllowPrivate)
		return c
	}
	if c.Transport = base.Transport; c.Transport == nil {
		c.Transport = http.DefaultTransport
	}
	c.CheckPeer = !p.AllowPrivate && !p.ViaProxy
	return c
}

type politeTransport struct {
	policy  Policy
	invalid error
	base    *http.Client
	wire    wire.Client
	robots  robotsCache
	asking  singleflight.Group
}

func (t *politeTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	// A browser's reading of the URL is the one that servers and proxies act on: 127.1 is loopback, and /a/../b is /b.
	u, err := page.Resolve(nil, req.URL.String())
	if err == nil {
		err = t.admit(req.Context(), u)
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
	req.URL = u
	if req.Header == nil {
		req.Header = http.Header{}
	}
	req.Header.Del("Referer")
	req.Header.Set("User-Agent", t.policy.UserAgent)
	if req.Header.Get("Accept") == "" {
		req.Header.Set("Accept", "*/*")
	}
	resp, err := t.wire.Do(req, t.policy.Timeout/3)
	if err != nil {
		return nil, err
	}
	if resp.NewConn() {
		t.wire.CountOpen(1)
	}
	answer := *resp.Response
	answer.Body, answer.Request = resp, req
	return &answer, nil
}

func (t *politeTransport) admit(ctx context.Context, u *url.URL) error {
	if t.invalid != nil || t.policy.Robots == RobotsIgnore || u.RequestURI() == robotsPath {
		return t.invalid
	}
	o := originOf(u)
	file := t.robots.get(o)
	if file == nil {
		// Requests that wait for one robots.txt must not fail because the first of them gave up.
		detached := context.WithoutCancel(ctx)
		select {
		case result := <-t.asking.DoChan(o.scheme+o.host, func() (any, error) { return t.askRobots(detached, o), nil }):
			file = result.Val.(*robotsFile)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	_, err := file.check(u)
	return err
}

func (t *politeTransport) askRobots(ctx context.Context, o origin) *robotsFile {
	s, _ := newSession(ctx, []Option{WithPolicy(t.policy), WithClient(t.base)}) // the policy was checked
	defer s.close()
	s.wire, s.robots = t.wire, &t.robots
	return s.robotsOf(o)
}

// CloseIdleConnections lets [http.Client.CloseIdleConnections] through.
func (t *politeTransport) CloseIdleConnections() {
	(&http.Client{Transport: t.wire.Transport}).CloseIdleConnections()
}
