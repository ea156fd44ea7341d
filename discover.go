package favicon

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net/url"
	"slices"

	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/hook"
	"github.com/favicon/favicon/internal/imaging"
)

// Discover finds the icon of site, which is a domain, host or URL as a person or a Referer header gives it.
// By default only its registered domain is contacted, and a healthy site is asked for three things:
// robots.txt, its home page and one icon.
func Discover(ctx context.Context, site string, opts ...Option) (*Icon, error) {
	return discover(ctx, site, opts, nil)
}

// All yields each working icon of each of the policy's sources once, in the order in which [Discover] would try them.
// If there is none, or if ctx ends, the last item is Discover's error. Policy.Timeout includes the loop's own time.
func All(ctx context.Context, site string, opts ...Option) iter.Seq2[*Icon, error] {
	return func(yield func(*Icon, error) bool) {
		wanted := true
		_, err := discover(ctx, site, opts, func(icon *Icon) bool {
			wanted = yield(icon, nil)
			return wanted
		})
		if err = cmp.Or(err, ctx.Err()); err != nil && wanted {
			yield(nil, err)
		}
	}
}

func discover(ctx context.Context, site string, opts []Option, each func(*Icon) bool) (*Icon, error) {
	s, err := newSearch(ctx, opts)
	if err != nil {
		return nil, invalid(site, err)
	}
	defer s.fetcher.Close()
	t, err := s.policy.parseSite(site)
	if err != nil {
		return nil, invalid(site, err)
	}
	var r result
	if s.each = each; s.page == nil {
		r = s.tryOrigins(t)
	} else if r, err = s.tryGivenPage(); err != nil {
		return nil, invalid(s.page.url, err)
	}
	for wider, ok := t, s.policy.Fallback; ok && s.best == nil && s.fetcher.Err() == nil; {
		if wider, ok = s.policy.widen(wider); ok {
			r.failures = append(r.failures, s.tryOrigins(wider).failures...)
		}
	}
	return s.finish(t.String(), r)
}

// A search tries a site's origins, and at each its sources, and holds the best icon so far.
type search struct {
	options
	ctx     context.Context // the caller's, without Policy.Timeout
	fetcher *fetch.Fetcher
	budget  imaging.Budget
	each    func(*Icon) bool // if set, is given every icon until it returns false

	askedPages []string
	askedIcons map[string]bool
	best       *Icon
	bestScore  score
}

func newSearch(ctx context.Context, opts []Option) (s *search, err error) {
	s = &search{ctx: ctx, askedIcons: map[string]bool{}}
	s.Hooks = new(hook.Hooks)
	for _, opt := range opts {
		opt(&s.options)
	}
	if s.policy, err = s.policy.withDefaults(); err != nil {
		return nil, err
	}
	s.fetcher = fetch.New(ctx, s.policy.settings(s.client), s.fetchHooks())
	return s, nil
}

// A visit is the search at one of the site's origins.
type visit struct {
	start    *url.URL
	contact  *fetch.Contact
	sources  []Source // yet to be tried
	home     home
	failures []failure
}

// tryOrigins goes from https to http where there is no answer, and to www where there is no sign of a site.
func (s *search) tryOrigins(t target) result {
	var visits []*visit
hosts:
	for _, host := range t.hosts() {
		var v *visit
		for _, scheme := range t.schemes() {
			start := t.start(scheme, host)
			v = &visit{start: start, contact: s.fetcher.Contact(start), sources: s.policy.Sources, home: home{url: start, first: start}}
			visits = append(visits, v)
			if v.failures = s.trySources(v); s.best != nil || s.fetcher.Err() != nil {
				break hosts
			}
			if v.contact.Answered {
				break
			}
		}
		if v.home.read || s.fetcher.HasRobots(v.start) {
			break
		}
	}
	// An origin that connected and said nothing may only have choked on one URL. It waits until now, as it may stall again.
	for _, v := range visits {
		if s.best == nil && !sawPage(visits) && !v.contact.Answered && v.contact.Dead == nil {
			v.failures = append(v.failures, s.trySources(v)...)
		}
	}
	return resultOf(visits)
}

func (s *search) tryGivenPage() (result, error) {
	u, err := s.policy.parseURL(s.page.url)
	if err != nil {
		return result{}, err
	}
	v := &visit{start: u, contact: &fetch.Contact{Answered: true}, sources: s.policy.Sources, home: home{url: u, first: u, given: s.page.html, read: true}}
	failures := s.trySources(v)
	return result{failures: failures, answered: s.fetcher.Contact(u).Dead == nil}, nil
}

func sawPage(visits []*visit) bool {
	return slices.ContainsFunc(visits, func(v *visit) bool { return v.home.read })
}

// trySources tries what is left of v's sources, and breaks off if the origin does not answer.
func (s *search) trySources(v *visit) (failures []failure) {
	h := &v.home
	for len(v.sources) > 0 {
		source := v.sources[0]
		if v.sources = v.sources[1:]; !s.wants(source) {
			continue
		}
		if h.declared == nil && (source == SourceLink || source == SourceManifest) {
			failures = append(failures, s.readHome(h)...)
		}
		switch source {
		case SourceLink:
			failures = append(failures, s.tryDeclared(&h.declared.links, h, false)...)
		case SourceManifest:
			failures = append(failures, s.readManifest(h)...)
			failures = append(failures, s.tryDeclared(&h.manifest, h, false)...)
		default:
			failures = append(failures, s.tryFile(source, h.url, h, len(v.sources) == 0)...)
		}
		if !v.contact.Answered {
			return failures
		}
	}
	// A file may have been asked for before the page led elsewhere, or a refresh may have led away from it.
	for _, at := range []*url.URL{h.url, h.first} {
		for _, source := range s.policy.Sources {
			if filePaths[source] != "" && s.wants(source) {
				failures = append(failures, s.tryFile(source, at, h, false)...)
			}
		}
	}
	if h.declared != nil {
		failures = append(failures, s.tryDeclared(&h.declared.links, h, true)...)
	}
	return append(failures, s.tryDeclared(&h.manifest, h, true)...)
}

// wants reports whether source is still worth asking. The two default sources stand in for each other, as in a
// browser. The others are asked until an icon is large enough.
func (s *search) wants(source Source) bool {
	switch {
	case s.fetcher.Err() != nil:
		return false
	case s.bestScore <= scoreLeast:
		return true
	case source == SourceRoot, source == SourceLink && s.best.Source == SourceRoot:
		return false
	}
	return s.bestScore < scoreOf(classTab, 0, s.policy.Size)
}

var filePaths = map[Source]string{SourceRoot: "/favicon.ico", SourceTouch: "/apple-touch-icon.png"}

// tryFile asks the origin of page for an icon that nothing declares.
func (s *search) tryFile(source Source, page *url.URL, h *home, last bool) []failure {
	c := candidate{source: source, url: &url.URL{Scheme: page.Scheme, Host: page.Host, Path: filePaths[source]}}
	if s.askedIcons[c.url.String()] {
		return nil
	}
	if source == SourceTouch && s.policy.Robots == RobotsPages && !h.read { // where the page is disallowed, only /favicon.ico is asked
		if err := s.fetcher.Permit(page); err != nil {
			s.askedIcons[c.url.String()] = true
			return s.fail(StepIcon, c.url.String(), 0, err)
		}
	}
	failures := s.try(c, h, last)
	for i := range failures {
		failures[i].blocked = source == SourceRoot && fetch.StatusOf(failures[i].err).Refusal()
	}
	return failures
}

// tryDeclared tries, in order, each of a list's last resorts or each of its others that promises a better icon.
func (s *search) tryDeclared(l *shortlist, h *home, lastResorts bool) (failures []failure) {
	var tried [classLastResort + 1]int
	for i, c := range l.candidates {
		if (c.class == classLastResort) != lastResorts {
			continue
		}
		if reason := s.reasonToSkip(c, tried[c.class]); reason != "" {
			if trace := s.fetcher.Trace; trace != nil {
				trace(string(StepIcon), l.address(c.href), 0, "not asked: "+reason, nil)
			}
			continue
		}
		if err := s.locate(&c, l, h.url); err != nil {
			failures = append(failures, s.fail(StepIcon, l.address(c.href), 0, err)...)
			continue
		}
		if s.fetcher.Contact(c.url).Dead == nil {
			tried[c.class]++
		}
		last := c.edge >= s.policy.Size || i+1 == len(l.candidates) || l.candidates[i+1].class >= classSmall
		failures = append(failures, s.try(c, h, last)...)
	}
	return failures
}

func (s *search) reasonToSkip(c candidate, tried int) string {
	switch {
	case c.promise(s.policy.Size) <= s.bestScore:
		return "it promises nothing better"
	case tried == maxTried && s.each == nil:
		return "too many icons of its kind have been tried"
	case s.fetcher.Err() != nil:
		return "the lookup has ended"
	case s.fetcher.ShortOfTime() && s.policy.uses(SourceRoot):
		return "time is running out"
	}
	return ""
}

// finish returns the best icon, or why there is none.
func (s *search) finish(site string, r result) (*Icon, error) {
	s.Hooks.Report.Temporary = s.fetcher.Err()
	if i := slices.IndexFunc(r.failures, failure.temporary); i >= 0 {
		s.Hooks.Report.Temporary = r.failures[i]
	}
	switch err := s.ctx.Err(); {
	case s.best != nil && !errors.Is(err, context.Canceled):
		return s.best, nil
	case err != nil:
		return nil, &lookupError{site: shorten(site), outcome: err}
	}
	return nil, r.explain(shorten(site), &s.policy, s.fetcher.Err() != nil)
}
