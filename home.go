package favicon

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/hook"
	"github.com/favicon/favicon/internal/page"
)

const maxRefreshes = 2

// A home is the page at which a visit starts, wherever that turns out to be.
type home struct {
	first    *url.URL      // where the page's redirects ended
	url      *url.URL      // where its refreshes did
	declared *declarations // nil until the page has been asked
	manifest shortlist
	avoid    string // another party's domain, from which no icon is taken
	isSite   bool   // there is a page, or a sign-in gate before it
	lost     bool   // the redirects ended at a host that does not connect
}

// readHome reads the page at start. If that leads to what may be another party, the site's own /favicon.ico comes first.
func (s *search) readHome(start *url.URL) (home, []failure) {
	h, moves, failures := s.followHome(start)
	d := detourOf(start, moves)
	if !d.mayBeForeign() {
		return h, failures
	}
	end := moves[len(moves)-1].To
	own := home{url: d.own[0], first: d.own[0], declared: new(declarations), isSite: true}
	if d.away {
		own.avoid = domainOf(end)
	}
	for _, at := range d.own {
		if s.policy.uses(SourceRoot) && s.best == nil {
			failures = append(failures, s.tryFile(SourceRoot, at, &own, false)...)
		}
	}
	if d.isSignIn() {
		failures = append(failures, s.fail(StepPage, end.String(), 0, hook.ErrSignIn)...)
	} else if s.best == nil {
		return h, failures
	}
	s.Hooks.Report.Page = nil
	return own, failures
}

// followHome reads the page at start, and follows a refresh from one that declares nothing.
func (s *search) followHome(start *url.URL) (h home, moves []fetch.Move, failures []failure) {
	declared, answer, failures := s.readPage(start, s.askedPages)
	h = home{first: start, url: start, declared: new(declarations), isSite: declared != nil}
	// An origin that is only slow may still have a /favicon.ico.
	if end := s.fetcher.Known(answer.URL); end.Answered || end.Dead == nil && end.Timeouts > 0 {
		h.first, h.url = answer.URL, answer.URL
	}
	h.lost = declared == nil && slices.ContainsFunc(failures, func(f failure) bool { return errors.Is(f, fetch.ErrNoConnection) })
	moves = answer.Moves
	for refreshes := 0; declared != nil; refreshes++ {
		h.declared, h.url, s.Hooks.Report.Page = declared, answer.URL, answer.URL
		if declared.refresh == "" || refreshes == maxRefreshes || s.findUsable(&declared.links, h.url) {
			break
		}
		next, err := declared.links.base.Resolve(declared.refresh)
		if err != nil {
			break
		}
		seen := s.askedPages
		if s.fetcher.HasCookies() {
			seen = nil // a page that sets a cookie and refreshes to itself shows more the second time
		}
		var more []failure
		if declared, answer, more = s.readPage(next, seen); declared != nil {
			moves = append(append(moves, fetch.Move{To: next}), answer.Moves...)
		}
		failures = append(failures, more...)
	}
	return h, moves, failures
}

// readPage returns no declarations if there is no page at u, or if it leads to one that was seen.
// If the transfer fails, what came before still counts.
func (s *search) readPage(u *url.URL, seen []string) (*declarations, fetch.Answer, []failure) {
	if html := s.pageHTML; html != nil { // the caller's page is the first
		s.pageHTML, s.askedPages = nil, append(s.askedPages, u.String())
		declared, _ := s.scanHTML(bytes.NewReader(html), "", u) // memory does not fail
		return declared, fetch.Answer{URL: u}, s.traceList(StepPage, fetch.Answer{URL: u}, &declared.links)
	}
	answer, err := s.fetcher.Get(fetch.Request{URL: u, Kind: string(StepPage), Accept: fetch.AcceptPage, Robots: true, Admit: func(hop *url.URL) error {
		address := hop.String()
		if slices.Contains(seen, address) {
			return errAskedBefore
		}
		s.askedPages = append(s.askedPages, address)
		return nil
	}})
	var declared *declarations
	if err == nil {
		declared, err = s.scan(answer)
	}
	var failures []failure
	if declared != nil {
		failures = s.traceList(StepPage, answer, &declared.links)
	}
	if err != nil {
		failures = append(failures, s.fail(StepPage, answer.URL.String(), answer.Status(), err)...)
	}
	return declared, answer, failures
}

func (s *search) scan(answer fetch.Answer) (*declarations, error) {
	// A login form is the site's own. Other error pages show the icon of a host or a guard.
	login := answer.StatusCode == http.StatusUnauthorized
	if answer.StatusCode/100 != 2 && !login {
		return nil, fetch.StatusError(answer.StatusCode)
	}
	contentType := answer.Header.Get("Content-Type")
	if kind, _, _ := strings.Cut(contentType, "/"); !login && (kind == "image" || kind == "video" || kind == "audio") {
		return new(declarations), nil
	}
	content, err := answer.Stream(page.MaxBytes)
	if err != nil {
		return nil, err
	}
	if s.policy.Robots == RobotsPages && !s.policy.uses(SourceManifest) {
		s.fetcher.ForgetLargeRobots() // they would be half of a hostile lookup's memory, and only a refresh needs them now
	}
	declared, err := s.scanHTML(content, contentType, answer.URL)
	if login && len(declared.links.candidates)+len(declared.links.refused) == 0 && declared.manifest == "" {
		return nil, fetch.StatusError(answer.StatusCode)
	}
	if href := page.RefreshTarget(answer.Header.Get("Refresh")); href != "" {
		if u, err := page.Resolve(answer.URL, href); err == nil {
			declared.refresh = u.String()
		}
	}
	return declared, err
}

func (s *search) scanHTML(content io.Reader, contentType string, at *url.URL) (*declarations, error) {
	scanner := page.NewScanner(content, contentType, at, int(s.policy.MaxBytes))
	defer scanner.Close()
	declared := scanLinks(scanner, &s.policy, func(l *shortlist) bool { return s.findUsable(l, at) })
	if err := scanner.Err(); !errors.Is(err, fetch.ErrLimit) {
		return declared, err
	}
	return declared, nil
}

// findUsable drops the links that cannot give an icon from the front of l, and reports whether one is left that should.
func (s *search) findUsable(l *shortlist, home *url.URL) bool {
	for len(l.candidates) > 0 && l.candidates[0].class <= classSmall {
		err := s.locate(&l.candidates[0], l, home)
		if err == nil {
			return true
		}
		l.refuse(l.candidates[0].href, err)
		l.candidates = slices.Delete(l.candidates, 0, 1)
	}
	return false
}

// traceList traces what a page or manifest declares, and returns the declarations that were of no use.
func (s *search) traceList(kind StepKind, answer fetch.Answer, l *shortlist) (failures []failure) {
	if n := len(l.candidates); n == 0 {
		failures = s.fail(kind, answer.URL.String(), answer.Status(), hook.ErrNoLink)
	} else {
		s.fetcher.Trace.Note(string(kind), answer.URL, answer.Status(), func() string {
			if n == 1 {
				return "declares 1 icon"
			}
			return fmt.Sprintf("declares %d icons", n)
		})
	}
	for _, refused := range l.refused {
		failures = append(failures, s.fail(StepIcon, refused.address, 0, refused.err)...)
	}
	return failures
}
