package favicon

import (
	"context"
	"errors"
	"iter"
	"net/http"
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
// If there is none, or the lookup is cut short, the last item is an error as Discover's are. Policy.Timeout includes
// the loop's own time.
func All(ctx context.Context, site string, opts ...Option) iter.Seq2[*Icon, error] {
	return func(yield func(*Icon, error) bool) {
		wanted := true
		_, err := discover(ctx, site, opts, func(icon *Icon) bool {
			wanted = yield(icon, nil)
			return wanted
		})
		if err != nil && wanted {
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
	name := t.String()
	if s.each = each; s.pageHTML != nil {
		u, err := s.policy.parseURL(s.pageURL)
		if err != nil {
			return nil, invalid(s.pageURL, err)
		}
		t = target{scheme: u.Scheme, host: u.Host, page: u, exact: true}
	}
	r := s.tryOrigins(t)
	for more := s.policy.Fallback; more && s.best == nil && s.fetcher.Err() == nil && !slices.ContainsFunc(r.failures, fetch.IsTemporary); {
		if t, more = s.policy.widen(t); more {
			r.failures = append(r.failures, s.tryOrigins(t).failures...)
		}
	}
	return s.finish(name, r)
}

// A search tries a site's origins, and at each its sources, and holds the best icon so far.
type search struct {
	options
	ctx     context.Context // the caller's, without Policy.Timeout
	fetcher *fetch.Fetcher
	budget  imaging.Budget
	each    func(*Icon) bool // if set, is given every icon until it returns false

	askedPages history
	askedIcons history
	best       *Icon
	bestScore  score
}

// A history holds the URLs that have been asked.
type history []string

// add refuses an address that was seen before its request began. A request may pass one twice,
// since a URL may redirect to itself to set a cookie.
func (h *history) add(address string, seen history) error {
	if slices.Contains(seen, address) {
		return errAskedBefore
	}
	*h = append(*h, address)
	return nil
}

func newSearch(ctx context.Context, opts []Option) (s *search, err error) {
	s = &search{ctx: ctx}
	s.Hooks = new(hook.Hooks)
	for _, opt := range opts {
		opt(&s.options)
	}
	if s.policy, err = s.policy.withDefaults(); err != nil {
		return nil, err
	}
	s.fetcher = fetch.New(ctx, s.policy.settings(s.client))
	s.fetcher.Veto, s.fetcher.Answered, s.fetcher.Trace = s.Hooks.Veto, s.noteAnswer, s.trace
	return s, nil
}

// noteAnswer ends the search at a 429 from the site. One from another domain, such as an image host, only spares that origin.
func (s *search) noteAnswer(u *url.URL, resp *fetch.Response) {
	report := &s.Hooks.Report
	if report.FirstAnswer == nil {
		report.FirstAnswer = u
	}
	report.RetryAfter = max(report.RetryAfter, resp.RetryAfter())
	if status := fetch.StatusError(resp.StatusCode); status == http.StatusTooManyRequests {
		s.fetcher.Known(u).Dead = status
		if domainOf(u) == domainOf(report.FirstAnswer) {
			s.fetcher.Stop(status)
		}
	}
}

// A visit is the search at one of the site's origins.
type visit struct {
	start    *url.URL
	contact  *fetch.Contact // the fetcher keeps it up to date
	failures []error

	first     *url.URL // where the page's redirects ended
	page      *url.URL // where its refreshes did
	askedPage bool
	declared  declarations
	manifest  shortlist
	avoid     string // another party's domain, from which no icon is taken
	isSite    bool   // there is a page, or a sign-in gate before it
	lost      bool   // the redirects ended at a host that does not connect
	blocked   bool   // /favicon.ico is refused to the robot
}

func (s *search) newVisit(start *url.URL) *visit {
	return &visit{start: start, first: start, page: start, contact: s.fetcher.Known(start)}
}

// spares reports whether v leaves no need to try another origin: another scheme is for a host that gave no answer,
// and www for one with no sign of a site.
func (v *visit) spares(start *url.URL) bool {
	return v.isSite || v.contact.HasRobots || v.contact.Answered && v.start.Host == start.Host
}

// tryOrigins visits t's origins until one is the site.
func (s *search) tryOrigins(t target) result {
	var visits []*visit
	for _, start := range t.starts() {
		if s.best == nil && !slices.ContainsFunc(visits, func(v *visit) bool { return v.spares(start) }) {
			v := s.newVisit(start)
			v.failures = s.trySources(v)
			visits = append(visits, v)
		}
	}
	// An origin that connected and said nothing may only have choked on one URL. It waits until now, as it may stall again.
	for _, v := range visits {
		if s.best == nil && !isSite(visits) && !v.contact.Answered && v.contact.Dead == nil {
			v.failures = append(v.failures, s.trySources(v)...)
		}
	}
	return resultOf(visits...)
}

func isSite(visits []*visit) bool {
	return slices.ContainsFunc(visits, func(v *visit) bool { return v.isSite })
}

// trySources tries each source, and breaks off at a failure while the origin has not answered.
// Since nothing is asked twice, a second call goes on from there.
func (s *search) trySources(v *visit) (failures []error) {
	for _, source := range s.policy.Sources {
		if !s.wants(source) {
			continue
		}
		if !v.askedPage && (source == SourceLink || source == SourceManifest) {
			failures = append(failures, s.readHome(v)...)
		}
		switch source {
		case SourceLink:
			failures = append(failures, s.tryDeclared(v, &v.declared.links, false)...)
		case SourceManifest:
			failures = append(failures, s.readManifest(v)...)
			failures = append(failures, s.tryDeclared(v, &v.manifest, false)...)
		default:
			failures = append(failures, s.tryFile(v, source, v.page)...)
		}
		if len(failures) > 0 && !v.contact.Answered && !v.isSite {
			return failures
		}
	}
	// A file may have been asked for before the page led elsewhere, or a refresh may have led away from it.
	for _, at := range []*url.URL{v.page, v.first} {
		for _, source := range s.policy.Sources {
			if filePaths[source] != "" && s.wants(source) {
				failures = append(failures, s.tryFile(v, source, at)...)
			}
		}
	}
	failures = append(failures, s.tryDeclared(v, &v.declared.links, true)...)
	return append(failures, s.tryDeclared(v, &v.manifest, true)...)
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
	return s.bestScore < scoreOf(classTab, s.policy.Size, s.policy.Size)
}

var filePaths = map[Source]string{SourceRoot: "/favicon.ico", SourceTouch: "/apple-touch-icon.png"}

// tryFile asks the origin of page for an icon that nothing declares.
func (s *search) tryFile(v *visit, source Source, page *url.URL) []error {
	c := candidate{source: source, url: &url.URL{Scheme: page.Scheme, Host: page.Host, Path: filePaths[source]}}
	c.last = source == s.policy.Sources[len(s.policy.Sources)-1]
	if slices.Contains(s.askedIcons, c.url.String()) {
		return nil
	}
	if source == SourceTouch && s.policy.Robots == RobotsPages && !v.isSite { // where the page is disallowed, only /favicon.ico is asked
		if err := s.fetcher.Permit(page); err != nil {
			s.askedIcons = append(s.askedIcons, c.url.String())
			return s.fail(StepIcon, c.url.String(), 0, err)
		}
	}
	failures := s.try(v, c)
	v.blocked = v.blocked || source == SourceRoot && slices.ContainsFunc(failures, isRefusal)
	return failures
}

// tryDeclared tries, in order, each of a list's last resorts or each of its others that promises a better icon.
func (s *search) tryDeclared(v *visit, l *shortlist, lastResorts bool) (failures []error) {
	var tried []class
	for i, c := range l.candidates {
		if (c.class == classLastResort) != lastResorts {
			continue
		}
		if reason := s.reasonToSkip(c, tried); reason != "" {
			if trace := s.fetcher.Trace; trace != nil {
				trace(string(StepIcon), l.address(c.href), 0, "not asked: "+reason, nil)
			}
			continue
		}
		if l.vet(&c); c.err != nil {
			failures = append(failures, s.fail(StepIcon, l.address(c.href), 0, c.err)...)
			continue
		}
		if s.fetcher.Known(c.url).Dead == nil {
			tried = append(tried, c.class)
		}
		c.last = c.edge >= s.policy.Size || i+1 == len(l.candidates) || l.candidates[i+1].class >= classSmall
		failures = append(failures, s.try(v, c)...)
	}
	return failures
}

func (s *search) reasonToSkip(c candidate, tried []class) string {
	switch {
	case c.promise(s.policy.Size) <= s.bestScore:
		return "it promises nothing better"
	case len(tried) >= maxTried && tried[len(tried)-leastTried] == c.class && s.each == nil:
		return "too many icons have been tried"
	case s.fetcher.Err() != nil:
		return "the lookup has ended"
	case s.fetcher.ShortOfTime() && s.policy.uses(SourceRoot):
		return "time is running out"
	}
	return ""
}

// keep takes in an icon that works.
func (s *search) keep(icon *found, c class) {
	if s.each == nil {
		points := scoreOf(c, max(icon.Width, icon.Height), s.policy.Size)
		if icon.undrawable {
			points = scoreLeast
		}
		if points > s.bestScore {
			s.best, s.bestScore = icon.Icon, points
		}
		return
	}
	// With no score to beat, every candidate is tried.
	if s.best, s.budget = icon.Icon, (imaging.Budget{}); !s.each(icon.Icon) {
		s.fetcher.Stop(context.Canceled)
	}
}

// finish returns the best icon, or why there is none.
func (s *search) finish(site string, r result) (*Icon, error) {
	ended, report := s.fetcher.Err(), &s.Hooks.Report
	if report.Temporary = ended; ended == nil {
		if i := slices.IndexFunc(r.failures, func(f error) bool { return fetch.IsTemporary(f) || isUnconnected(f) }); i >= 0 {
			report.Temporary = r.failures[i]
		}
	}
	report.RateLimited = fetch.StatusOf(report.Temporary) == http.StatusTooManyRequests && (ended != nil || s.best == nil)
	switch err := s.ctx.Err(); {
	case s.best != nil && !errors.Is(err, context.Canceled) && (s.each == nil || ended == nil):
		return s.best, nil
	case err != nil:
		return nil, &lookupError{site: shorten(site), outcome: err}
	}
	return nil, r.explain(shorten(site), ended)
}
