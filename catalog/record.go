package catalog

import (
	"math/rand/v2"
	"strings"
	"time"
	"unicode"

	"github.com/favicon/favicon"
)

// State says why a site is in the catalog. The values are stored, so they never change.
type State string

// The states of a site.
const (
	Tracked  State = "tracked"   // only Track brought it; it is dropped if it gives no icon or goes unseen
	Added    State = "added"     // Add or Submit brought it; it stays until Forget
	Pinned   State = "pinned"    // its icon was set by hand; it is not visited
	OptedOut State = "opted-out" // only its name is kept; it is not visited
)

// Queue names a line in which sites wait for a check. The queues take turns,
// so a backlog in one does not hold up another. The values are stored, so they
// never change.
type Queue string

// The queues. A site that is never checked is in none: its Queue is empty.
const (
	QueueTracked  Queue = "tracked"  // new, from Track
	QueueAdded    Queue = "added"    // new, from a small call of Add; or from Recheck, with no confirmed icon
	QueueBackfill Queue = "backfill" // new, from a large call of Add
	QueueRecheck  Queue = "recheck"  // its last check gave an icon
	QueueRetry    Queue = "retry"    // its last check failed, or it is in doubt with no confirmed icon
	QueueDoubt    Queue = "doubt"    // it holds a confirmed icon, and is in doubt or awaits a Recheck
)

var queues = [...]Queue{QueueTracked, QueueAdded, QueueBackfill, QueueRecheck, QueueRetry, QueueDoubt}

// Opinion is the kind of thing that a check said of a site. An icon changes
// only when two checks agree. A Store keeps the value as it is.
type Opinion string

// These are stored, so they never change.
const (
	opinionIcon    Opinion = "icon"    // it has an icon
	opinionPartial Opinion = "partial" // it has an icon, but a passing failure may have hidden a better one
	opinionNoIcon  Opinion = "no-icon" // it answers, and has none
	opinionBlocked Opinion = "blocked" // it refuses the robot
	opinionFailing Opinion = "failing" // it answers with a failure that may pass
	opinionSilent  Opinion = "silent"  // it does not answer
	opinionAny     Opinion = "any"     // set by Recheck: it agrees with whatever the next check says
)

// Record is all that a catalog knows of one site. It is plain data that
// survives encoding/json. Its strings are valid UTF-8 without NUL, and its
// times are whole milliseconds.
type Record struct {
	Site    string // the key, as favicon.Policy.Site gives it; at most 2,000 bytes
	Domain  string // the registered domain, if Site is a host or page within one
	Version int64  // positive, and drawn at random for each write, so it never comes back
	State   State

	Icon        *favicon.Icon // the icon held, or nil
	Hidden      bool          // the icon is held but not shown
	Provisional bool          `json:",omitzero"` // the icon is shown but not confirmed, as when it first came over plain http
	Origin      string        `json:",omitzero"` // "scheme://host[:port]" at which the site gave the icon; empty if that is not known

	History   History
	LastError string    // why the last check failed; empty if it did not
	CheckedAt time.Time // of the last check that counted; zero before the first
	SeenAt    time.Time `json:",omitzero"` // roughly when a Tracked site was last tracked or viewed; zero if that is not known

	DoubtedAt time.Time // since when its checks have not counted; zero if the last one did
	Opinion   Opinion   `json:",omitzero"` // what the next check must repeat in order to count; may be empty
	OpinionAt time.Time `json:",omitzero"` // since when, by a check whose network was proven; or zero

	Queue     Queue
	NextCheck time.Time // zero if Queue is empty
}

// Shown reports whether the catalog serves the record's icon.
func (r Record) Shown() bool { return r.Icon != nil && !r.Hidden }

func (r Record) due(now time.Time) bool { return r.Queue != "" && !r.NextCheck.After(now) }

func (r Record) confirmed() bool { return r.Icon != nil && !r.Provisional }

func (r Record) awaitsFirstCheck() bool {
	return r.Queue != "" && r.State != OptedOut && r.Icon == nil && r.LastError == ""
}

func (r *Record) dropIcon() {
	r.Icon, r.Hidden, r.Provisional, r.History.Successes, r.History.Failures = nil, false, false, 0, 0
	r.Origin = ""
}

func newVersion() int64 { return 1 + rand.Int64N(1<<63-1) }

// clock returns the time as a store gives it back.
func clock() time.Time { return time.UnixMilli(time.Now().UnixMilli()).UTC() }

const maxErrorBytes = 1000

// errorText makes an error, which may quote a site, fit for any database or terminal.
func errorText(err error) string {
	text := err.Error()
	return printable(text[:min(len(text), maxErrorBytes)])
}

// printable replaces control codes and invalid UTF-8.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// storable returns a copy of icon whose text any database accepts. A validator
// that would have to be altered is of no use, so it is left out.
func storable(icon *favicon.Icon) *favicon.Icon {
	clean := *icon
	clean.URL = printable(icon.URL)
	for _, validator := range []*string{&clean.ETag, &clean.LastModified} {
		if len(*validator) > maxErrorBytes || printable(*validator) != *validator {
			*validator = ""
		}
	}
	return &clean
}
