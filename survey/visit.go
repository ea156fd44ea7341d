package survey

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/html/atom"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/page"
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
	walk   *Walk
	client *fetch.Client
	pacer  *pacer
	stop   context.CancelCauseFunc
}

func newVisitor(ctx context.Context, w *Walk, stop context.CancelCauseFunc) *visitor {
	p := w.Policy
	return &visitor{walk: w, stop: stop, pacer: &pacer{delay: w.Delay, next: map[string]time.Time{}}, client: fetch.NewClient(ctx, fetch.Settings{
		Base: w.Client, Agent: p.Agent, UserAgent: p.UserAgent, Timeout: p.Timeout,
		IgnoreRobots: p.Robots == favicon.RobotsIgnore, AllowPrivate: p.AllowPrivate, ViaProxy: p.ViaProxy,
	})}
}

func (v *visitor) visit(ctx context.Context, n *node, readLinks bool) (o outcome) {
	o.node = n
	if o.url, o.err = url.Parse(n.address); o.err != nil {
		return o
	}
	fetcher := v.client.Start(ctx)
	fetcher.Veto = func(u *url.URL) error { return v.admit(ctx, u) }
	fetcher.Answered = func(u *url.URL, resp *fetch.Response) {
		v.pacer.rest(u, max(v.walk.Delay, min(resp.RetryAfter(), maxRetryAfter)))
	}
	defer fetcher.Close()
	answer, err := fetcher.Get(fetch.Request{URL: o.url, Accept: fetch.AcceptPage, Robots: true, OneHop: true})
	if o.err, o.asked = err, !isRefusal(err); o.asked {
		defer v.pacer.rest(o.url, v.walk.Delay)
	}
	if err != nil {
		return o
	}
	defer answer.Drain()
	if len(answer.Moves) > 0 {
		o.redirect = answer.URL
	} else {
		o.links, o.err = readPage(answer, readLinks)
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

// readPage fails for an answer that is no HTML page.
func readPage(answer fetch.Answer, readLinks bool) ([]*url.URL, error) {
	contentType := answer.Header.Get("Content-Type")
	switch {
	case answer.Err() != nil:
		return nil, answer.Err()
	case contentType != "" && !strings.Contains(strings.ToLower(contentType), "html"):
		return nil, fmt.Errorf("it is %.100s, not HTML", contentType)
	case !readLinks:
		return nil, nil
	}
	content, err := answer.Content(page.MaxBytes)
	if err != nil {
		return nil, err
	}
	scanner := page.NewScanner(content, contentType, answer.URL, 0)
	defer scanner.Close()
	links := scanLinks(scanner)
	if err := scanner.Err(); !errors.Is(err, fetch.ErrLimit) {
		return links, err
	}
	return links, nil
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
		if u, err := s.Base().Resolve(href); err == nil {
			links, held = append(links, u), held+urlBytes+len(u.Path)+len(u.RawPath)+len(u.RawQuery)
		}
	}
	return links
}

func forbidsFollowing(list string) bool {
	words := strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	return slices.Contains(words, "nofollow") || slices.Contains(words, "none")
}
