package favicon

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/favicon/favicon/internal/wire"
)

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
	d.run(t)
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("favicon: %s: %w", shorten(t.String()), ctx.Err())
	case d.best == nil:
		return nil, d.explain(t)
	}
	return d.best, nil
}

// A discovery tries a site's origins, and at each its sources, until it has an icon.
type discovery struct {
	*session
	visits     []*visit
	best       *Icon
	bestScore  int
	tried      int      // declared icons
	askedPages []string // so that www is not asked again after a redirect to it
	sawPage    bool
	refused    bool // /favicon.ico got 401, 403 or 451
}

// A visit is the search at one of the site's origins.
type visit struct {
	start    *url.URL
	state    *originState
	sources  []Source      // yet to be tried
	declared *declarations // nil until the page has been asked
	first    *url.URL      // where the page's redirects ended
	home     *url.URL      // where its refreshes did
	lost     bool          // the redirects ended at a host that does not connect
	failures []failure
}

func (d *discovery) run(t target) {
	for _, host := range t.hosts() {
		var v *visit
		for _, scheme := range t.schemes() {
			start := t.start(scheme, host)
			v = &visit{start: start, first: start, home: start, state: d.state(originOf(start)), sources: d.policy.Sources}
			d.visits = append(d.visits, v)
			if d.search(v); d.best != nil || d.ctx.Err() != nil {
				return
			}
			if v.state.answered {
				break
			}
		}
		if robots := d.robots.get(originOf(v.start)); d.sawPage || robots != nil && robots.found {
			break
		}
	}
	// An origin that connected and said nothing may only have choked on one URL. It waits until now, as it may stall again.
	for _, v := range d.visits {
		if d.best == nil && !d.sawPage && !v.state.answered && v.state.dead == nil {
			d.search(v)
		}
	}
}

// search tries v's sources, and breaks off if the origin does not answer.
func (d *discovery) search(v *visit) {
	defer func() { v.failures, d.failures = append(v.failures, d.failures...), nil }()
	for len(v.sources) > 0 {
		source := v.sources[0]
		v.sources = v.sources[1:]
		if v.declared == nil && (source == SourceLink || source == SourceManifest) {
			d.readHome(v)
		}
		switch {
		case source == SourceLink:
			d.tryDeclared(v.declared.icons.candidates, v.home)
		case source == SourceManifest:
			d.tryDeclared(d.readManifest(v.declared.manifest, v.home), v.home)
		case d.best == nil:
			if d.tryFile(source, v.home, len(v.sources) == 0); d.best != nil {
				return
			}
		}
		if d.bestScore == score(candidate{}, d.policy.Size) || d.ctx.Err() != nil || !v.state.answered {
			return
		}
	}
	// A file may have been asked for before the page led elsewhere, or a refresh may have led away from it.
	for _, home := range []*url.URL{v.home, v.first} {
		for _, source := range d.policy.Sources {
			if path, ok := filePaths[source]; ok && d.best == nil && !d.askedIcons[originOf(home).at(path).String()] {
				d.tryFile(source, home, false)
			}
		}
	}
}

var filePaths = map[Source]string{SourceRoot: "/favicon.ico", SourceTouch: "/apple-touch-icon.png"}

// tryFile asks home's origin for an icon that nothing declares.
func (d *discovery) tryFile(source Source, home *url.URL, last bool) {
	c := candidate{source: source, url: originOf(home).at(filePaths[source])}
	if source == SourceTouch && d.policy.Robots == RobotsPages {
		if err := d.permit(StepPage, home); err != nil {
			d.askedIcons[c.url.String()] = true
			d.fail(StepIcon, c.url, 0, err)
			return
		}
	}
	var err error
	d.best, err = d.obtain(c, home, last)
	d.refused = d.refused || source == SourceRoot && statusOf(err).refusal()
}

// tryDeclared takes the first icon that is large enough, and meanwhile keeps the best of the others.
func (d *discovery) tryDeclared(candidates []candidate, home *url.URL) {
	for i, c := range candidates {
		if reason := d.reasonToSkip(c); reason != "" {
			d.note(StepIcon, c.url, 0, func() string { return "not asked: " + reason })
			continue
		}
		if d.state(originOf(c.url)).dead == nil {
			d.tried++
		}
		icon, err := d.obtain(c, home, c.edge >= d.policy.Size || i == len(candidates)-1)
		if err != nil {
			continue
		}
		c.vector, c.edge = icon.Format == FormatSVG, max(icon.Width, icon.Height)
		if s := score(c, d.policy.Size); s > d.bestScore {
			d.best, d.bestScore = icon, s
		}
	}
}

func (d *discovery) reasonToSkip(c candidate) string {
	switch {
	case score(c, d.policy.Size) <= d.bestScore:
		return "it promises nothing better"
	case d.tried == maxTried:
		return "too many icons have been tried"
	case d.ctx.Err() != nil, d.timedOut && d.policy.uses(SourceRoot) && d.timeLeft() < d.policy.Timeout/8:
		return "time is running out"
	}
	return ""
}

// explain returns the error of a discovery that found nothing.
func (d *discovery) explain(t target) error {
	answered := slices.ContainsFunc(d.visits, func(v *visit) bool { return v.state.answered })
	lost := false
	for i, v := range d.visits {
		// Beside an origin that answered, a silent one matters only if it was slow: the first, or after connecting.
		slow := v.state.timeouts > 0 && (i == 0 || !errors.Is(v.state.dead, wire.ErrNoConnection))
		if !answered || v.state.answered || slow {
			d.failures = append(d.failures, v.failures...)
		}
		lost = lost || v.lost && v.state.answered && !d.sawPage
	}
	if d.refused && !d.sawPage {
		return d.conclude(shorten(t.String()), answered && !lost, ErrBlocked)
	}
	return d.conclude(shorten(t.String()), answered && !lost)
}
