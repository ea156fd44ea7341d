package gallery

import (
	"context"
	"net/http"
	"net/netip"
	"strings"
)

const (
	maxFormBytes = 8 << 10
	maxAtOnce    = 64 // of each form, over all visitors
)

// A form is the submit or the removal page.
type form struct {
	Site    string // as typed
	Refusal string // why nothing was tried
	Result  *result
	status  int
}

// A result is what came of a form.
type result struct {
	OK          bool
	Title, Text string
	Tile        *tile
	Steps       []step
}

func answered(r result) form { return form{Result: &r, status: http.StatusOK} }

func refused(status int, why string) form { return form{Refusal: why, status: status} }

func (g *gallery) form(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		g.render(w, r, http.StatusOK, name, form{Site: r.URL.Query().Get("site")})
	}
}

// limited runs act for a form that is within the limits and names a site. Each form has limits of its own, so that
// a flood of submissions does not hold up removals.
func (g *gallery) limited(name string, act func(context.Context, names) (form, error)) http.HandlerFunc {
	visitors, running := newLimiter[netip.Prefix](g.Rate), make(chan struct{}, maxAtOnce)
	decide := func(r *http.Request, site string) (form, error) {
		if !visitors.allow(visitor(r, g.TrustedProxies)) {
			return refused(http.StatusTooManyRequests, "That is too many tries in a row. Please wait a minute."), nil
		}
		n, err := g.namesOf(site)
		if err != nil {
			return refused(http.StatusBadRequest, whyInvalid(err)), nil
		}
		select {
		case running <- struct{}{}:
			defer func() { <-running }()
			// A visitor who leaves must not stop a change halfway. Each visit has a time limit of its own.
			return act(context.WithoutCancel(r.Context()), n)
		default:
			return refused(http.StatusTooManyRequests, "The robot is busy. Please try again in a minute."), nil
		}
	}
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		site := strings.TrimSpace(r.PostFormValue("site"))
		page, err := decide(r, site)
		if err != nil {
			g.fail(w, r, err)
			return
		}
		if page.Site = site; page.status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "60")
		}
		g.render(w, r, page.status, name, page)
	}
}
