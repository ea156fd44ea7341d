package fetch

import (
	"fmt"
	"net/url"
)

// The kinds of step that a fetcher takes by itself.
const (
	StepRobots     = "robots.txt"
	StepPermission = "permission"
)

// A Trace is told the fields of each favicon.Step. It may be nil.
type Trace func(kind, address string, status int, note string, err error)

// Note reports a step that went well. Its text is only built for a caller who listens.
func (t Trace) Note(kind string, u *url.URL, status int, format string, args ...any) {
	if t != nil {
		t(kind, u.String(), status, fmt.Sprintf(format, args...), nil)
	}
}

// Fail reports a URL that was no use.
func (t Trace) Fail(kind, address string, status int, err error) {
	if t != nil {
		t(kind, address, status, "", err)
	}
}
