package favicon

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/favicon/favicon/internal/page"
	"github.com/favicon/favicon/internal/wire"
)

const maxRefreshes = 2

var errNoLink = errors.New("declares no usable icon")

// readHome reads the page at which v starts, and follows a refresh from one that declares nothing.
func (d *discovery) readHome(v *visit) {
	declared, at := d.readPage(v.start)
	v.lost = declared == nil && len(d.failures) > 0 && errors.Is(d.failures[len(d.failures)-1], wire.ErrNoConnection)
	if state := d.state(originOf(at)); state.answered || state.dead == nil && state.timeouts > 0 {
		v.first, v.home = at, at
	}
	if v.declared = declared; declared == nil {
		v.declared = new(declarations)
	}
	for range maxRefreshes {
		if v.declared.refresh == nil || v.declared.hasGoodLink() {
			return
		}
		if declared, at = d.readPage(v.declared.refresh); declared == nil {
			return
		}
		v.declared, v.home = declared, at
	}
}

// readPage returns nil if there is no page at u.
func (d *discovery) readPage(u *url.URL) (*declarations, *url.URL) {
	earlier := d.askedPages
	if d.cookieBytes > 0 && d.sawPage {
		earlier = nil // a page that sets a cookie and refreshes to itself shows more the second time
	}
	resp, at, err := d.follow(request{kind: StepPage, url: u, admit: func(hop *url.URL) error {
		address := hop.String()
		if slices.Contains(earlier, address) {
			return errAskedBefore
		}
		d.askedPages = append(d.askedPages, address)
		return d.permit(StepPage, hop)
	}})
	if err != nil {
		d.fail(StepPage, at, 0, err)
		return nil, at
	}
	declared, err := d.scan(resp, at)
	if declared != nil {
		d.sawPage, d.Hooks.Report.Page = true, at
		d.report(StepPage, at, resp.StatusCode, declared.icons)
	}
	if err != nil {
		d.fail(StepPage, at, resp.StatusCode, err)
	}
	return declared, at
}

// scan returns what a page declares. If the transfer fails, what came before still counts.
func (d *discovery) scan(resp *wire.Response, at *url.URL) (*declarations, error) {
	if resp.StatusCode/100 != 2 {
		return nil, statusError(resp.StatusCode)
	}
	contentType := resp.Header.Get("Content-Type")
	if kind, _, _ := strings.Cut(contentType, "/"); kind == "image" || kind == "video" || kind == "audio" {
		return new(declarations), nil
	}
	content, err := resp.Stream(page.MaxBytes)
	if err != nil {
		return nil, err
	}
	d.releaseLargeRobots()
	scanner := page.NewScanner(content, contentType, at, int(d.policy.MaxBytes))
	defer scanner.Close()
	declared := scanLinks(scanner, d.newShortlist(at, scanner.Resolve))
	if href := page.RefreshTarget(resp.Header.Get("Refresh")); href != "" {
		declared.refresh, _ = page.Resolve(at, href)
	}
	if err := scanner.Err(); !errors.Is(err, wire.ErrLimit) {
		return declared, err
	}
	return declared, nil
}

// report traces what a page or manifest declares, and records the declarations that were of no use.
func (s *session) report(kind StepKind, at *url.URL, status int, icons shortlist) {
	switch n := len(icons.candidates); n {
	case 0:
		s.fail(kind, at, status, errNoLink)
	case 1:
		s.note(kind, at, status, func() string { return "declares 1 usable icon" })
	default:
		s.note(kind, at, status, func() string { return fmt.Sprintf("declares %d usable icons", n) })
	}
	for _, f := range icons.passed {
		s.failures = append(s.failures, f)
		s.passOver(StepIcon, f.address, 0, f.err)
	}
}
