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

func isUnconnected(err error) bool { return errors.Is(err, fetch.ErrNoConnection) }
func isRefusal(err error) bool     { return fetch.StatusOf(err).Refusal() }

// fail traces a URL that gave no icon, and returns it as a failure unless it has been one before.
func (s *search) fail(kind StepKind, address string, status int, err error) []error {
	if !errors.Is(err, ErrDisallowed) { // the permission step has said so
		s.fetcher.Trace.Fail(string(kind), address, status, err)
	}
	if errors.Is(err, errAskedBefore) {
		return nil
	}
	return []error{fmt.Errorf("%s: %w", shorten(address), err)}
}

// A result is what went wrong in a search.
type result struct {
	failures []error
	answered bool // the site did
	blocked  bool
}

func resultOf(visits ...*visit) (r result) {
	anyAnswered := slices.ContainsFunc(visits, func(v *visit) bool { return v.contact.Answered })
	for i, v := range visits {
		// Beside an origin that answered, a silent one matters only if it was slow: the first, or after connecting.
		slow := v.contact.Timeouts > 0 && (i == 0 || !isUnconnected(v.contact.Dead))
		if !anyAnswered || v.contact.Answered || slow {
			r.failures = append(r.failures, v.failures...)
		}
	}
	if isSite(visits) {
		r.answered = anyAnswered || visits[0].contact.Dead == nil // the page may have been the caller's
	} else {
		r.answered = anyAnswered && !slices.ContainsFunc(visits, func(v *visit) bool { return v.contact.Answered && v.lost })
		r.blocked = slices.ContainsFunc(visits, func(v *visit) bool { return v.blocked })
	}
	return r
}

// explain returns the error of a search that found nothing, with the most telling causes first.
func (r result) explain(site string, cutShort error) error {
	e := &lookupError{site: site, outcome: ErrNotFound, causes: r.failures}
	if !r.answered || cutShort != nil || slices.ContainsFunc(r.failures, fetch.IsTemporary) {
		e.outcome = ErrUnreachable
	}
	slices.SortStableFunc(e.causes, func(a, b error) int { return placeOf(a) - placeOf(b) })
	if r.blocked {
		e.causes = slices.Insert(e.causes, 0, ErrBlocked)
	} else if cutShort != nil && len(e.causes) == 0 {
		e.causes = []error{cutShort}
	}
	return e
}

// placeOf is lowest for the failures that say most.
func placeOf(err error) int {
	_, formatOff := errors.AsType[hook.FormatError](err)
	switch {
	case fetch.IsTemporary(err):
		return 0
	case formatOff, errors.Is(err, ErrTooLarge), errors.Is(err, ErrDisallowed), errors.Is(err, ErrPrivateAddress):
		return 1
	case errors.Is(err, hook.ErrNoLink), fetch.StatusOf(err) == http.StatusNotFound:
		return 3
	}
	return 2
}

// broadMayDo reports whether err is about a format or a size that BroadPolicy does not refuse.
func broadMayDo(err error) bool {
	format, _ := errors.AsType[hook.FormatError](err)
	length, tooLong := errors.AsType[hook.BytesError](err)
	return slices.Contains(allFormats, Format(format.Format)) || tooLong && length.Limit < broadMaxBytes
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
	if slices.ContainsFunc(e.causes, broadMayDo) {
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
