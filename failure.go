package favicon

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/favicon/favicon/internal/page"
	"github.com/favicon/favicon/internal/wire"
)

// A statusError is an answer that holds nothing to use.
type statusError int

func (e statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("status %d %s", int(e), http.StatusText(int(e))))
}

// statusOf returns 0 unless err is about a status.
func statusOf(err error) statusError {
	status, _ := errors.AsType[statusError](err)
	return status
}

func (e statusError) temporary() bool { return e == http.StatusTooManyRequests || e >= 500 }

func (e statusError) refusal() bool {
	return e == http.StatusUnauthorized || e == http.StatusForbidden || e == http.StatusUnavailableForLegalReasons
}

// A failure is why one URL gave no icon.
type failure struct {
	address string
	err     error
}

func (f failure) Error() string { return shorten(f.address) + ": " + f.err.Error() }
func (f failure) Unwrap() error { return f.err }

// temporary reports whether the site may do better another time.
func (f failure) temporary() bool {
	return statusOf(f.err).temporary() || errors.Is(f.err, wire.ErrTimeout) || errors.Is(f.err, wire.ErrBroken)
}

// fail records and reports a URL that gave no icon.
func (s *session) fail(kind StepKind, u *url.URL, status int, err error) {
	if !errors.Is(err, errAskedBefore) {
		s.failures = append(s.failures, failure{u.String(), err})
	}
	s.timedOut = s.timedOut || errors.Is(err, wire.ErrTimeout)
	if !errors.Is(err, ErrDisallowed) { // the permission step has said so
		s.passOver(kind, u.String(), status, err)
	}
}

// A lookupError is an outcome with its causes.
type lookupError struct {
	site    string
	outcome error
	causes  []error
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
	return strings.TrimSuffix(fmt.Sprintf("favicon: %s: %v: %s", e.site, e.outcome, strings.Join(texts, "; ")), ": ")
}

func (e *lookupError) Unwrap() []error { return append([]error{e.outcome}, e.causes...) }

func invalid(input string, cause error) error {
	return &lookupError{fmt.Sprintf("%q", shorten(page.Redact(input))), ErrInvalidSite, []error{cause}}
}

// conclude turns the failures into the lookup's error, with the most telling causes first.
func (s *session) conclude(site string, answered bool, reasons ...error) error {
	e := &lookupError{site, ErrNotFound, reasons}
	if !answered || s.ctx.Err() != nil || slices.ContainsFunc(s.failures, failure.temporary) {
		e.outcome = ErrUnreachable
	}
	slices.SortStableFunc(s.failures, func(a, b failure) int { return a.dullness() - b.dullness() })
	for _, f := range s.failures {
		e.causes = append(e.causes, f)
	}
	return e
}

func (f failure) dullness() int {
	switch {
	case f.temporary():
		return 0
	case errors.Is(f.err, ErrTooLarge), errors.Is(f.err, ErrDisallowed), errors.Is(f.err, ErrPrivateAddress):
		return 1
	case errors.Is(f.err, errNoLink), statusOf(f.err) == http.StatusNotFound:
		return 3
	}
	return 2
}

func shorten(text string) string {
	const limit = 200
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "..."
	}
	return text
}
