package favicon

import (
	"bytes"
	"errors"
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

// readHome reads v's page. If that leads to what may be another party, the site's own /favicon.ico comes first.
func (s *search) readHome(v *visit) []error {
	moves, failures := s.followHome(v)
	d := detourOf(v.start, moves)
	if !d.mayBeForeign() {
		return failures
	}
	end, own := moves[len(moves)-1].To, *v
	own.first, own.page, own.declared, own.isSite = d.own[0], d.own[0], declarations{}, true
	if d.away {
		own.avoid = domainOf(end)
	}
	for _, at := range d.own {
		if s.policy.uses(SourceRoot) && s.best == nil {
			failures = append(failures, s.tryFile(&own, SourceRoot, at)...)
		}
	}
	if v.blocked = own.blocked; d.isSignIn() {
		failures = append(failures, s.fail(StepPage, end.String(), 0, hook.ErrSignIn)...)
	}
	if d.isSignIn() || s.best != nil {
		*v, s.Hooks.Report.Page = own, nil
	}
	return failures
}

// followHome reads the page at v's start, and follows a refresh from one that declares nothing.
func (s *search) followHome(v *visit) ([]fetch.Move, []error) {
	declared, answer, failures := s.readPage(v.start, s.askedPages)
	v.askedPage, v.isSite, v.lost = true, declared != nil, declared == nil && slices.ContainsFunc(failures, isUnconnected)
	// An origin that is only slow may still have a /favicon.ico.
	if end := s.fetcher.Known(answer.URL); end.Answered || end.Dead == nil && end.Timeouts > 0 {
		v.first, v.page = answer.URL, answer.URL
	}
	moves := answer.Moves
	for refreshes := 0; declared != nil; refreshes++ {
		v.declared, v.page, s.Hooks.Report.Page = *declared, answer.URL, answer.URL
		next, seen := declared.refresh, s.askedPages
		if next == nil || refreshes == maxRefreshes || v.declared.links.findGood() {
			break
		}
		if s.fetcher.HasCookies() {
			seen = nil // a page that sets a cookie and refreshes to itself shows more the second time
		}
		var more []error
		if declared, answer, more = s.readPage(next, seen); declared != nil {
			moves = append(append(moves, fetch.Move{To: next}), answer.Moves...)
		}
		failures = append(failures, more...)
	}
	return moves, failures
}

// readPage returns no declarations if there is no page at u, or if it leads to one that was seen.
// If the transfer fails, what came before still counts.
func (s *search) readPage(u *url.URL, seen history) (declared *declarations, answer fetch.Answer, failures []error) {
	r := fetch.Request{URL: u, Kind: string(StepPage), Accept: fetch.AcceptPage, Robots: true, Admit: func(hop *url.URL) error {
		return s.askedPages.add(hop.String(), seen)
	}}
	var err error
	if s.pageHTML != nil { // the caller's page is the first
		declared, err = s.scanHTML(bytes.NewReader(s.pageHTML), "", u)
		answer.URL, s.pageHTML, s.askedPages = u, nil, history{u.String()}
	} else if answer, err = s.fetcher.Get(r); err == nil {
		declared, err = s.scan(answer)
	}
	if declared != nil {
		failures = s.traceList(StepPage, answer, &declared.links)
	}
	if err != nil {
		failures = append(failures, s.fail(StepPage, answer.URL.String(), answer.StatusCode, err)...)
	}
	return declared, answer, failures
}

func (s *search) scan(answer fetch.Answer) (*declarations, error) {
	// A login form is the site's own. Other error pages show the icon of a host or a guard.
	login := answer.StatusCode == http.StatusUnauthorized
	if err := answer.Err(); err != nil && !login {
		return nil, err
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
		return nil, answer.Err()
	}
	if href := page.RefreshTarget(answer.Header.Get("Refresh")); href != "" {
		declared.refresh, _ = page.Resolve(answer.URL, href)
	}
	return declared, err
}

func (s *search) scanHTML(content io.Reader, contentType string, at *url.URL) (*declarations, error) {
	scanner := page.NewScanner(content, contentType, at, int(s.policy.MaxBytes))
	defer scanner.Close()
	declared := scanLinks(scanner, s.newShortlist(at), s.each != nil)
	if err := scanner.Err(); !errors.Is(err, fetch.ErrLimit) {
		return declared, err
	}
	return declared, nil
}

// newShortlist returns an empty list for the icons of the page at home.
func (s *search) newShortlist(home *url.URL) shortlist {
	return shortlist{policy: &s.policy, home: home, base: page.Base{URL: home}, check: s.check}
}

// traceList traces what a page or manifest declares, and returns the declarations that were of no use.
func (s *search) traceList(kind StepKind, answer fetch.Answer, l *shortlist) (failures []error) {
	if n := len(l.candidates); n == 0 {
		failures = s.fail(kind, answer.URL.String(), answer.StatusCode, hook.ErrNoLink)
	} else {
		s.fetcher.Trace.Note(string(kind), answer.URL, answer.StatusCode, "declares %d %s", n, [...]string{"icon", "icons"}[min(n-1, 1)])
	}
	for _, refused := range l.refused {
		failures = append(failures, s.fail(StepIcon, refused.href, 0, refused.err)...)
	}
	return failures
}
