package favicon

import (
	"cmp"
	"context"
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

// Discover finds the icon of site, which is a domain, host or URL as a person or a Referer header gives it.
// By default only its registered domain is contacted, and a healthy site is asked for three things:
// robots.txt, its home page and one icon.
func Discover(ctx context.Context, site string, opts ...Option) (*Icon, error) {
	s, err := newSession(ctx, opts)
	if err != nil {
		return nil, invalid(site, err)
	}
	defer s.close()
	t, err := s.policy.parseSite(site)
	if err != nil {
		return nil, invalid(site, err)
	}
	d := discovery{session: s}
	answered := d.run(t)
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("favicon: %s: %w", shorten(t.String()), ctx.Err())
	case d.best != nil:
		return d.best, nil
	case d.refused && !d.sawPage:
		return nil, s.conclude(shorten(t.String()), answered, ErrBlocked)
	}
	return nil, s.conclude(shorten(t.String()), answered)
}

// A discovery tries a site's origins, and at each its sources, until it has an icon.
type discovery struct {
	*session
	best       *Icon
	bestWorth  int
	bestSpare  bool
	tried      int      // declared icons
	askedPages []string // so that www is not asked again after a redirect to it
	sawPage    bool
	refused    bool // /favicon.ico got 401, 403 or 451
}

// run reports whether any origin answered.
func (d *discovery) run(t target) (answered bool) {
	var silent []failure // of origins that never answered, which matter only if none does
	var stalled []*url.URL
	for i, host := range t.hosts() {
		settled := false
		for j, scheme := range t.schemes() {
			start, before := t.start(scheme, host), len(d.failures)
			if d.visit(start); d.best != nil || d.ctx.Err() != nil {
				return answered || d.state(originOf(start)).answered
			}
			state := d.state(originOf(start))
			if state.answered {
				robots := d.robots.get(originOf(start))
				answered, settled = true, d.sawPage || robots != nil && robots.found
				break
			}
			if state.dead == nil {
				stalled = append(stalled, start)
			}
			if state.timeouts == 0 || state.dead != nil && i+j > 0 {
				silent, d.failures = append(silent, d.failures[before:]...), d.failures[:before]
			}
		}
		if settled {
			return true
		}
	}
	// Such an origin may only have choked on robots.txt. It comes last because it may stall again.
	for _, start := range stalled {
		if !answered && d.policy.uses(SourceRoot) {
			d.tryFile(SourceRoot, start)
			answered = d.state(originOf(start)).answered
		}
	}
	if !answered {
		d.failures = append(d.failures, silent...)
	}
	return answered
}

// visit tries each source at one origin.
func (d *discovery) visit(start *url.URL) {
	home := start // where the page's redirects ended
	var declared *declarations
	for _, source := range d.policy.Sources {
		if declared == nil && (source == SourceLink || source == SourceManifest) {
			declared, home = d.readHome(start)
		}
		switch {
		case source == SourceLink:
			d.tryDeclared(declared.icons.candidates, home)
		case source == SourceManifest:
			if declared.manifest != nil {
				d.tryDeclared(d.readManifest(declared.manifest, home), home)
			}
		case d.best == nil:
			if d.tryFile(source, home); d.best != nil {
				return
			}
		}
		if d.satisfied() || d.ctx.Err() != nil || !d.state(originOf(start)).answered {
			return
		}
	}
	if d.best == nil && d.policy.uses(SourceRoot) && !d.askedIcons[originOf(home).at(rootPath).String()] {
		d.tryFile(SourceRoot, home) // it came before the page, which then led to another origin
	}
}

const (
	rootPath  = "/favicon.ico"
	touchPath = "/apple-touch-icon.png"
)

// tryFile asks home's origin for an icon that nothing declares.
func (d *discovery) tryFile(source Source, home *url.URL) {
	c := candidate{source: source, url: originOf(home).at(rootPath)}
	if source == SourceTouch {
		if c.url.Path = touchPath; d.policy.Robots == RobotsPages {
			if err := d.permit(StepPage, home); err != nil {
				d.fail(StepIcon, c.url, 0, err)
				return
			}
		}
	}
	before := len(d.failures)
	d.best = d.obtain(c, home, source == d.policy.Sources[len(d.policy.Sources)-1])
	if source == SourceRoot && len(d.failures) > before {
		status, _ := errors.AsType[statusError](d.failures[before].err)
		d.refused = d.refused || status.refusal()
	}
}

func (d *discovery) satisfied() bool {
	return d.best != nil && d.bestWorth == worth(false, d.policy.Size, d.policy.Size)
}

// tryDeclared takes the first icon that is large enough, and meanwhile keeps the best of the others.
func (d *discovery) tryDeclared(candidates []candidate, home *url.URL) {
	size := d.policy.Size
	for i, c := range candidates {
		if d.tried == maxCandidates || d.ctx.Err() != nil {
			return
		}
		if d.best != nil && (d.satisfied() || c.spare && !d.bestSpare || worth(c.vector, cmp.Or(c.edge, size), size) <= d.bestWorth) {
			d.note(StepIcon, c.url, 0, func() string { return "not asked: it promises nothing better" })
			continue
		}
		d.tried++
		icon := d.obtain(c, home, c.edge >= size || i == len(candidates)-1)
		if icon == nil {
			continue
		}
		if w := worth(icon.Format == FormatSVG, max(icon.Width, icon.Height), size); w > d.bestWorth {
			d.best, d.bestWorth, d.bestSpare = icon, w, c.spare
		}
	}
}

// readHome reads the page at start, and follows a refresh from one that declares nothing.
func (d *discovery) readHome(start *url.URL) (declared *declarations, home *url.URL) {
	declared, home = d.readPage(start)
	if declared == nil {
		if !d.state(originOf(home)).answered {
			home = start
		}
		return new(declarations), home
	}
	for range maxRefreshes {
		if declared.refresh == nil || declared.hasGoodLink() || declared.manifest != nil {
			break
		}
		next, at := d.readPage(declared.refresh)
		if next == nil {
			break
		}
		declared, home = next, at
	}
	return declared, home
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
	if resp.StatusCode/100 == 2 && d.robots.size > largeRobots && d.policy.Robots == RobotsPages && !d.policy.uses(SourceManifest) {
		// Only a refresh could need these rules again, and they would be most of the lookup's memory.
		d.robots = &robotsCache{budget: lookupRobotsBudget}
	}
	declared, err := d.scan(resp, at)
	if declared != nil {
		d.sawPage = true
		d.report(StepPage, at, resp.StatusCode, &declared.icons)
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
	content, err := resp.Content(page.MaxBytes)
	if err != nil {
		return nil, err
	}
	scanner := page.NewScanner(content, contentType, at, int(d.policy.MaxBytes))
	defer scanner.Close()
	declared := scanLinks(scanner, at, &d.policy)
	if href := page.RefreshTarget(resp.Header.Get("Refresh")); href != "" {
		declared.refresh, _ = page.Resolve(at, href)
	}
	if err := scanner.Err(); !errors.Is(err, wire.ErrLimit) {
		return declared, err
	}
	return declared, nil
}

// report traces what a page or manifest declares, and records the declarations that were of no use.
func (s *session) report(kind StepKind, at *url.URL, status int, icons *shortlist) {
	if n := len(icons.candidates); n == 0 {
		s.fail(kind, at, status, errNoLink)
	} else {
		s.note(kind, at, status, func() string {
			return strings.Replace(fmt.Sprintf("declares %d usable icons", n), " 1 usable icons", " 1 usable icon", 1)
		})
	}
	for _, f := range icons.passed {
		s.failures = append(s.failures, f)
		s.passOver(f.kind, f.address, 0, f.err)
	}
}
