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
	signIn   *url.URL      // the gate at which they ended, if they did
	given    []byte        // the page at url, if the caller has read it
	declared *declarations // nil until the page has been asked
	manifest shortlist
	read     bool // there is a page
	lost     bool // the redirects ended at a host that does not connect
}

// readHome reads the page at h.url, and fills in h. If the page leads to what may be another party, the site's own
// /favicon.ico comes first.
func (s *search) readHome(h *home) []failure {
	start := h.url
	moves, failures := s.followHome(h)
	d := detourOf(start, moves)
	if !d.exists() {
		return failures
	}
	own := home{url: d.from, first: d.from, declared: new(declarations), read: h.read}
	if d.signIn() {
		own.signIn, own.read = moves[len(moves)-1].To, true
		failures = append(failures, s.fail(StepPage, own.signIn.String(), 0, hook.ErrSignIn)...)
	}
	if s.policy.uses(SourceRoot) && s.wants(SourceRoot) {
		failures = append(failures, s.tryFile(SourceRoot, own.url, &own, false)...)
	}
	if d.signIn() || s.best != nil {
		*h, s.Hooks.Report.Page = own, nil
	}
	return failures
}

// followHome reads the page at h.url, and follows a refresh from one that declares nothing.
func (s *search) followHome(h *home) (moves []fetch.Move, failures []failure) {
	var declared *declarations
	answer := fetch.Answer{URL: h.url}
	if h.given != nil {
		declared, _ = s.scanHTML(bytes.NewReader(h.given), "", h.url) // memory does not fail
		s.askedPages, failures = append(s.askedPages, h.url.String()), s.review(StepPage, answer, &declared.links)
	} else {
		declared, answer, failures = s.readPage(h.url, s.askedPages)
	}
	// An origin that is only slow may still have a /favicon.ico.
	if end := s.fetcher.Contact(answer.URL); end.Answered || end.Dead == nil && end.Timeouts > 0 {
		h.first, h.url = answer.URL, answer.URL
	}
	h.lost = declared == nil && slices.ContainsFunc(failures, func(f failure) bool { return errors.Is(f, fetch.ErrNoConnection) })
	h.declared, h.read, moves = new(declarations), declared != nil, answer.Moves
	for refreshes := 0; declared != nil; refreshes++ {
		h.declared, h.url, s.Hooks.Report.Page = declared, answer.URL, answer.URL
		if declared.refresh == "" || refreshes == maxRefreshes || s.hasGoodLink(&declared.links, h.url) {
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
	return moves, failures
}

// readPage returns no declarations if there is no page at u, or if it leads to one that was seen.
// If the transfer fails, what came before still counts.
func (s *search) readPage(u *url.URL, seen []string) (*declarations, fetch.Answer, []failure) {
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
		failures = s.review(StepPage, answer, &declared.links)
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
	content, err := answer.Content(page.MaxBytes)
	if err != nil {
		return nil, err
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
	declared := scanLinks(scanner, &s.policy, func(l *shortlist) bool { return s.hasGoodLink(l, at) })
	if err := scanner.Err(); !errors.Is(err, fetch.ErrLimit) {
		return declared, err
	}
	return declared, nil
}

// hasGoodLink reports whether some link is expected to give an icon. It drops the ones before it that cannot.
func (s *search) hasGoodLink(l *shortlist, home *url.URL) bool {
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

// review traces what a page or manifest declares, and returns the declarations that were of no use.
func (s *search) review(kind StepKind, answer fetch.Answer, l *shortlist) (failures []failure) {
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
