package favicon

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/hook"
	"github.com/favicon/favicon/internal/page"
)

var errAskedBefore = errors.New("already asked")

// A failure is why one URL gave no icon.
type failure struct {
	address string
	err     error
	blocked bool // it is /favicon.ico, and the server refuses the robot
}

func (f failure) Error() string   { return shorten(f.address) + ": " + f.err.Error() }
func (f failure) Unwrap() error   { return f.err }
func (f failure) temporary() bool { return fetch.IsTemporary(f.err) }

// fail traces a URL that gave no icon, and returns it as a failure unless it has been one before.
func (s *search) fail(kind StepKind, address string, status int, err error) []failure {
	if !errors.Is(err, ErrDisallowed) { // the permission step has said so
		s.fetcher.Trace.Fail(string(kind), address, status, err)
	}
	if errors.Is(err, errAskedBefore) {
		return nil
	}
	return []failure{{address: address, err: err}}
}

// A result is what went wrong in a search.
type result struct {
	failures []failure
	answered bool // the site did
	blocked  bool
}

func resultOf(visits []*visit) (r result) {
	anyAnswered := slices.ContainsFunc(visits, func(v *visit) bool { return v.contact.Answered })
	for i, v := range visits {
		// Beside an origin that answered, a silent one matters only if it was slow: the first, or after connecting.
		slow := v.contact.Timeouts > 0 && (i == 0 || !errors.Is(v.contact.Dead, fetch.ErrNoConnection))
		if !anyAnswered || v.contact.Answered || slow {
			r.failures = append(r.failures, v.failures...)
		}
	}
	if isSite(visits) {
		r.answered = anyAnswered || visits[0].contact.Dead == nil // the page may have been the caller's
	} else {
		r.answered = anyAnswered && !slices.ContainsFunc(visits, func(v *visit) bool { return v.contact.Answered && v.home.lost })
		r.blocked = slices.ContainsFunc(r.failures, func(f failure) bool { return f.blocked })
	}
	return r
}

// explain returns the error of a search that found nothing, with the most telling causes first.
func (r result) explain(site string, p *Policy, cutShort error) error {
	e := &lookupError{site: site, outcome: ErrNotFound}
	if !r.answered || cutShort != nil || slices.ContainsFunc(r.failures, failure.temporary) {
		e.outcome = ErrUnreachable
	}
	if cutShort != nil && len(r.failures) == 0 {
		e.causes = append(e.causes, cutShort)
	}
	if r.blocked {
		e.causes = append(e.causes, ErrBlocked)
	}
	slices.SortStableFunc(r.failures, func(a, b failure) int { return a.place() - b.place() })
	for _, f := range r.failures {
		e.causes = append(e.causes, f)
		e.broadMayDo = e.broadMayDo || f.broadMayDo(p)
	}
	return e
}

// broadMayDo reports whether f is about a format or a size that p refuses and BroadPolicy does not.
func (f failure) broadMayDo(p *Policy) bool {
	format, _ := errors.AsType[hook.FormatError](f.err)
	_, tooLong := errors.AsType[hook.BytesError](f.err)
	return slices.Contains(allFormats, Format(format.Format)) || tooLong && p.MaxBytes < broadMaxBytes
}

// place is lowest for the failures that say most.
func (f failure) place() int {
	_, formatOff := errors.AsType[hook.FormatError](f.err)
	switch {
	case f.temporary():
		return 0
	case formatOff, errors.Is(f.err, ErrTooLarge), errors.Is(f.err, ErrDisallowed), errors.Is(f.err, ErrPrivateAddress):
		return 1
	case errors.Is(f.err, hook.ErrNoLink), fetch.StatusOf(f.err) == http.StatusNotFound:
		return 3
	}
	return 2
}

// A lookupError is an outcome with its causes.
type lookupError struct {
	site       string
	outcome    error
	causes     []error
	broadMayDo bool
}

// maxCauses is how many causes an error's text gives. The trace has them all.
const maxCauses = 3

func (e *lookupError) Error() string {
	var texts []string
	for _, cause := range e.causes[:min(len(e.causes), maxCauses)] {
		texts = append(texts, cause.Error())
	}
	if more := len(e.causes) - maxCauses; more > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", more))
	}
	if e.broadMayDo {
		texts = append(texts, "BroadPolicy accepts more formats and larger files")
	}
	return strings.TrimSuffix(fmt.Sprintf("favicon: %s: %v: %s", e.site, e.outcome, strings.Join(texts, "; ")), ": ")
}

func (e *lookupError) Unwrap() []error { return append([]error{e.outcome}, e.causes...) }

func invalid(input string, cause error) error {
	return &lookupError{site: fmt.Sprintf("%q", shorten(page.Redact(input))), outcome: ErrInvalidSite, causes: []error{cause}}
}

// maxQuoted is how much of a site's text an error repeats.
const maxQuoted = 200

func shorten(text string) string {
	if len(text) > maxQuoted {
		return strings.ToValidUTF8(text[:maxQuoted], "") + "..."
	}
	return text
}
