package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/html/atom"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/bot"
	"github.com/favicon/favicon/internal/page"
	"github.com/favicon/favicon/internal/veto"
	"github.com/favicon/favicon/internal/wire"
)

const (
	maxLinkBytes = 8 << 20 // held of one page's links, which a long <base> can make far larger than the page
	urlBytes     = 150
)

// An outcome is what asking for one page showed.
type outcome struct {
	node     *node
	url      *url.URL
	asked    bool // a request for the page went out
	redirect *url.URL
	links    []*url.URL
	err      error
}

// A visitor asks for pages, one hop at a time, so that each hop waits its turn and is judged by the rule.
type visitor struct {
	walk    *Walk
	polite  http.RoundTripper
	pacer   *pacer
	timeout time.Duration // of one request
	stop    context.CancelCauseFunc
}

func newVisitor(ctx context.Context, w *Walk, stop context.CancelCauseFunc) *visitor {
	policy := w.Policy
	policy.Timeout = cmp.Or(policy.Timeout, bot.Timeout)
	v := &visitor{walk: w, timeout: policy.Timeout / 3, stop: stop, pacer: &pacer{delay: w.Delay, next: map[string]time.Time{}}}
	base := http.Client{Transport: wire.NewTransport(ctx, policy.AllowPrivate)}
	if w.Client != nil {
		base = *w.Client
	}
	if base.Timeout > 0 {
		v.timeout = min(v.timeout, base.Timeout)
	}
	v.pacer.transport = cmp.Or(base.Transport, http.DefaultTransport)
	base.Transport, base.Timeout = v.pacer, v.timeout
	// Policy.Timeout also bounds all the hops to a robots.txt together, so it gets room for the waits between them.
	policy.Timeout += maxRedirects * max(w.Delay, maxRetryAfter)
	v.polite = policy.Client(&base).Transport
	return v
}

func (v *visitor) visit(ctx context.Context, n *node, readLinks bool) (o outcome) {
	o.node = n
	walkCtx := ctx
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, n.address, nil)
	if err != nil {
		o.err = err
		return o
	}
	req.Header.Set("Accept", "text/html,application/xhtml+xml,*/*;q=0.8")
	req.Header.Set("Accept-Encoding", "gzip") // so that net/http does not inflate the body beyond our limits
	timer := time.AfterFunc(time.Duration(1<<63-1), func() { cancel(wire.ErrTimeout) })
	defer timer.Stop()
	o.url = req.URL
	// The veto is heard before each request, robots.txt too, and before that request's time starts to run.
	resp, err := v.polite.RoundTrip(req.WithContext(veto.With(ctx, func(u *url.URL) error {
		err := v.admit(walkCtx, u)
		if err == nil && u.String() == req.URL.String() {
			timer.Reset(v.timeout)
		}
		return err
	})))
	if o.err, o.asked = err, !isRefusal(err); err != nil {
		return o
	}
	defer v.pacer.rest(o.url, v.walk.Delay)
	defer resp.Body.Close()
	o.err = o.read(resp, readLinks)
	if body, ok := resp.Body.(*wire.Response); ok {
		body.Drain()
	}
	return o
}

func isRefusal(err error) bool {
	return errors.Is(err, ErrOptedOut) || errors.Is(err, favicon.ErrDisallowed) || errors.Is(err, favicon.ErrPrivateAddress)
}

// admit returns once a request for u may go out.
func (v *visitor) admit(ctx context.Context, u *url.URL) error {
	if v.walk.OptedOut != nil {
		out, err := v.walk.OptedOut(ctx, u.String())
		if err != nil {
			v.stop(err)
			return err
		}
		if out {
			return ErrOptedOut
		}
	}
	return v.pacer.wait(ctx, u)
}

func (o *outcome) read(resp *http.Response, readLinks bool) (err error) {
	contentType := resp.Header.Get("Content-Type")
	switch location := resp.Header.Get("Location"); {
	case resp.StatusCode/100 == 3 && location != "":
		if o.redirect, err = page.Resolve(o.url, location); err != nil {
			return fmt.Errorf("it redirects to %.200q: %w", location, err)
		}
		return nil
	case resp.StatusCode/100 != 2:
		return fmt.Errorf("status %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	case contentType != "" && !strings.Contains(strings.ToLower(contentType), "html"):
		return fmt.Errorf("it is %.100s, not HTML", contentType)
	case !readLinks:
		return nil
	}
	var content io.Reader = resp.Body
	if body, ok := resp.Body.(*wire.Response); ok {
		if content, err = body.Content(page.MaxBytes); err != nil {
			return err
		}
	}
	scanner := page.NewScanner(content, contentType, o.url, 0)
	defer scanner.Close()
	o.links = scanLinks(scanner)
	if err := scanner.Err(); !errors.Is(err, wire.ErrLimit) {
		return err
	}
	return nil
}

// scanLinks returns the pages that a page leads to, unless it asks robots not to follow them.
func scanLinks(s *page.Scanner) (links []*url.URL) {
	for held := 0; held < maxLinkBytes && s.Next(); {
		var href string
		switch s.Tag() {
		case atom.A, atom.Area:
			if !s.Mentions("nofollow") || !forbidsFollowing(s.Attr("rel")) {
				href = s.Attr("href")
			}
		case atom.Frame, atom.Iframe:
			href = s.Attr("src")
		case atom.Meta:
			if s.Mentions("robots") && strings.EqualFold(s.Attr("name"), "robots") && forbidsFollowing(s.Attr("content")) {
				return nil
			}
			href = s.Refresh()
		}
		if href == "" || href[0] == '#' {
			continue
		}
		if u, err := s.Resolve(href); err == nil {
			links, held = append(links, u), held+urlBytes+len(u.Path)+len(u.RawPath)+len(u.RawQuery)
		}
	}
	return links
}

func forbidsFollowing(list string) bool {
	words := strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	return slices.Contains(words, "nofollow") || slices.Contains(words, "none")
}
