package catalog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/hook"
)

// A finding is what one lookup says of a site, beside the icon held.
type finding struct {
	icon       *favicon.Icon
	err        error
	origin     string
	opinion    Opinion
	retryAfter time.Duration

	unchanged    bool // it gave the icon held
	reconfirmed  bool // and that one is confirmed, and came from the same address
	secure       bool // its first answer came over https, so from the site itself
	heldOptedOut bool // the icon held came from a site that has opted out since
	ledToOptOut  bool // it led to a site that has opted out, whose icon may be the one held
}

// proves reports whether the lookup shows that our network works. A later answer
// over https shows nothing, since a captive portal redirects to its own.
func (f finding) proves() bool { return f.secure || f.reconfirmed }

// A finder is favicon.Discover or favicon.Fetch.
type finder func(context.Context, string, ...favicon.Option) (*favicon.Icon, error)

// lookup finds the icon of a site that has not opted out. The error is not the
// site's, which is in the finding: it means that ctx ended or that the store failed.
func (c *Catalog) lookup(ctx context.Context, rec Record, reason Reason, extra favicon.Option) (f finding, err error) {
	if c.cfg.CheckContext != nil {
		var done func(error)
		if ctx, done = c.cfg.CheckContext(ctx, rec.Site); done != nil {
			defer func() { done(cmp.Or(err, f.err)) }()
		}
	}
	if f, err = c.visit(ctx, rec, reason, favicon.Discover, rec.Site, extra); f.icon != nil && f.proves() {
		c.network.mu.Lock()
		defer c.network.mu.Unlock()
		c.network.lastWorked = rec.Site
	}
	return f, err
}

// visit has find look target up on behalf of rec's site, and notes any proof that this gives.
func (c *Catalog) visit(ctx context.Context, rec Record, reason Reason, find finder, target string, extra favicon.Option) (finding, error) {
	policy := c.cfg.Policy
	if keyIn(policy.Scope, rec.Site) != rec.Site {
		policy.Scope = scopeOf(rec.Site)
	}
	if c.cfg.UserAgent != nil {
		policy.UserAgent = cmp.Or(c.cfg.UserAgent(reason), policy.UserAgent)
	}
	guard, start := c.newGuard(rec.Site), time.Now()
	heldOptedOut := false
	if rec.Icon != nil {
		source, err := url.Parse(rec.Icon.URL)
		heldOptedOut = err == nil && source.Host != "" && errors.Is(guard.refuse(ctx, source), ErrOptedOut)
	}
	hooks := hook.Hooks{Veto: func(u *url.URL) error { return guard.refuse(ctx, u) }}
	icon, err := find(ctx, target, favicon.WithPolicy(policy), favicon.WithClient(c.cfg.Client), hook.Option[favicon.Option](&hooks), extra)

	report, held := hooks.Report, rec.Icon
	f := finding{icon: icon, err: err, opinion: opinionOf(err, report), retryAfter: report.RetryAfter, heldOptedOut: heldOptedOut}
	f.unchanged = icon != nil && held != nil && bytes.Equal(icon.Data, held.Data)
	f.reconfirmed = f.unchanged && rec.confirmed() && icon.URL == held.URL
	f.secure = report.FirstAnswer != nil && report.FirstAnswer.Scheme == "https" && !mayBeOurGateway(err)
	// A page that was read may only link to that site, and have lost its icon to a passing failure.
	f.ledToOptOut = guard.refused && held != nil && !isOwn(rec.Site, held.URL) && (f.opinion.lasting() || report.Page == nil)
	if f.opinion == opinionPartial && rec.confirmed() && icon.URL == held.URL {
		f.opinion = opinionIcon // what takes the place of the file held is no stand-in
	}
	if icon != nil {
		source, _ := url.Parse(icon.URL)
		f.origin = ownOrigin(rec.Site, report.Page, source, report.FirstAnswer)
	}
	if f.proves() {
		c.noteProof(proven, start)
	}
	if err != nil && ctx.Err() != nil {
		return f, ctx.Err()
	}
	return f, guard.failure
}

func opinionOf(err error, report hook.Report) Opinion {
	switch {
	case err == nil && report.Temporary != nil:
		return opinionPartial
	case err == nil:
		return opinionIcon
	case report.FirstAnswer == nil:
		return opinionSilent
	case errors.Is(err, favicon.ErrUnreachable), errors.Is(err, fetch.ErrNoConnection):
		return opinionFailing
	case errors.Is(err, favicon.ErrBlocked):
		return opinionBlocked
	}
	return opinionNoIcon
}

// mayBeOurGateway reports whether a status is one that a proxy gives in a site's place, also inside https.
func mayBeOurGateway(err error) bool {
	switch fetch.StatusOf(err) {
	case http.StatusProxyAuthRequired, http.StatusBadGateway, http.StatusGatewayTimeout, http.StatusNetworkAuthenticationRequired:
		return true
	}
	return false
}

// isOwn reports whether address is on the site's host or its www or, if the site is a domain, anywhere within it.
func isOwn(site, address string) bool {
	u, _ := url.Parse(address)
	return ownOrigin(site, u) != "" || bareKeyIn(favicon.ScopeDomain, address) == site
}

// ownOrigin returns the origin of the first URL that is on the site's host or its www, or "".
func ownOrigin(site string, urls ...*url.URL) string {
	host := site
	if _, rest, ok := strings.Cut(site, "://"); ok {
		host, _, _ = strings.Cut(rest, "/")
	}
	for _, u := range urls {
		if u != nil && (u.Host == host || u.Host == "www."+host) {
			return u.Scheme + "://" + u.Host
		}
	}
	return ""
}

// report tells Stats and OnCheck of a finished lookup.
func (c *Catalog) report(check Check) {
	switch {
	case check.Err == nil:
		c.counts.found.Add(1)
	case errors.Is(check.Err, favicon.ErrNotFound):
		c.counts.notFound.Add(1)
	case errors.Is(check.Err, favicon.ErrUnreachable):
		c.counts.unreachable.Add(1)
	}
	if c.cfg.OnCheck != nil {
		c.cfg.OnCheck(check)
	}
}
