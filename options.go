package favicon

import (
	"fmt"
	"net/http"

	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/hook"
)

// An Option adjusts one lookup.
type Option func(*options)

type options struct {
	hook.Slot
	client   *http.Client
	policy   Policy
	previous *Icon
	pageURL  string
	pageHTML []byte // nil unless the caller has read the page
	trace    fetch.Trace
}

// WithClient sends requests through client's transport, within its Timeout and subject to its CheckRedirect.
// Its cookies are not used and it is not modified. The address guard still applies.
// The default, also for nil, is a client with no proxy whose connections end with the lookup.
func WithClient(client *http.Client) Option { return func(o *options) { o.client = client } }

// WithPolicy replaces the default Policy.
func WithPolicy(policy Policy) Option { return func(o *options) { o.policy = policy } }

// WithPrevious makes the request for icon's URL conditional. If it is unchanged, it is not downloaded again,
// and the result shares icon's Data. A nil icon changes nothing.
func WithPrevious(icon *Icon) Option { return func(o *options) { o.previous = icon } }

// WithPage gives [Discover] or [All] a page that the caller has read: its bytes as served, and the URL at which
// its redirects ended. It stands for the site's home page, so neither it nor robots.txt for it is asked.
func WithPage(url string, html []byte) Option {
	if html == nil {
		html = []byte{}
	}
	return func(o *options) { o.pageURL, o.pageHTML = url, html }
}

// WithTrace calls trace, in order and on the lookup's goroutine, for each URL that is asked or passed over.
func WithTrace(trace func(Step)) Option {
	return func(o *options) {
		if o.trace = nil; trace != nil {
			o.trace = func(kind, address string, status int, note string, err error) {
				trace(Step{StepKind(kind), address, status, note, err})
			}
		}
	}
}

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
	StepRobots     StepKind = fetch.StepRobots     // "robots.txt"
	StepPermission StepKind = fetch.StepPermission // "permission": robots.txt was applied to URL; no request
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
