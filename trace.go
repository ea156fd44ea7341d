package favicon

import (
	"fmt"
	"net/url"
)

// A Step is one thing that a lookup did or chose not to do.
type Step struct {
	Kind   StepKind
	URL    string
	Status int    // of the answer; 0 if the URL was not asked or did not answer
	Note   string // what came of it, in plain words; empty if Err is set
	Err    error  // why it was no use
}

// A StepKind says what a Step's URL was wanted for.
type StepKind string

// The kinds of step.
const (
	StepRobots     StepKind = "robots.txt"
	StepPermission StepKind = "permission" // robots.txt was applied to URL; no request
	StepPage       StepKind = "page"
	StepManifest   StepKind = "manifest"
	StepIcon       StepKind = "icon"
)

// String returns the step as one line.
func (s Step) String() string {
	if s.Err != nil {
		return fmt.Sprintf("%s %s: %v", s.Kind, s.URL, s.Err)
	}
	return fmt.Sprintf("%s %s: %s", s.Kind, s.URL, s.Note)
}

// note reports a step that went well. Its text is only built for a caller who listens.
func (s *session) note(kind StepKind, u *url.URL, status int, text func() string) {
	if s.trace != nil {
		s.trace(Step{Kind: kind, URL: u.String(), Status: status, Note: text()})
	}
}

// passOver reports a URL that was no use.
func (s *session) passOver(kind StepKind, address string, status int, err error) {
	if s.trace != nil {
		s.trace(Step{Kind: kind, URL: address, Status: status, Err: err})
	}
}
