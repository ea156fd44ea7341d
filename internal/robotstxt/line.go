package robotstxt

import (
	"bytes"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/jimsmart/grobotstxt"
)

// A Key is the kind of a line.
type Key uint8

// The kinds of line. Other is one that has no bearing on groups and rules, such as a comment or a Crawl-delay.
const (
	Other Key = iota
	UserAgent
	Allow
	Disallow
)

// A Line holds at most one directive. Several share a Number where they were pasted onto one line.
type Line struct {
	Number int
	Key    Key
	Value  []byte // as written; empty for Other
	Text   []byte // as written, comment included
}

// maxValueBytes is about where Google cuts a line short.
const maxValueBytes = 16 << 10

// Lines yields every line of file.
func Lines(file []byte) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		var keys keyReader
		for p := range split(decode(file)) {
			line := Line{Number: p.number, Text: p.text}
			// Values are kept from the parser, which corrupts lower-case escapes and all that is not ASCII.
			head, value := cutValue(p.directive)
			if line.Key = keys.read(head); line.Key != Other {
				line.Value = bytes.TrimSpace(value[:min(len(value), maxValueBytes)])
			}
			if !yield(line) {
				return
			}
		}
	}
}

// cutValue returns what the parser needs to name a directive's key, and the value.
// With no colon, that is the whole directive, since it then counts only if it has two words.
func cutValue(directive []byte) (head, value []byte) {
	if colon := bytes.IndexByte(directive, ':'); colon >= 0 {
		return directive[:colon+1], directive[colon+1:]
	}
	return directive, directive[bytes.IndexAny(directive, " \t")+1:]
}

// A keyReader asks grobotstxt's parser which key a line has, typos included. It remembers the last answer.
type keyReader struct {
	head, lower []byte
	key         Key
}

func (r *keyReader) read(head []byte) Key {
	if len(head) < len("allow:") {
		return Other
	}
	if !bytes.Equal(head, r.head) {
		// The parser copies a key a dozen times unless it is lower-case ASCII.
		r.head, r.lower, r.key = head, append(r.lower[:0], head...), Other
		for i, c := range head {
			if c >= utf8.RuneSelf {
				r.lower[i] = '?'
			} else if 'A' <= c && c <= 'Z' {
				r.lower[i] |= 0x20
			}
		}
		grobotstxt.Parse(string(r.lower), r)
	}
	return r.key
}

func (r *keyReader) HandleUserAgent(int, string)           { r.key = UserAgent }
func (r *keyReader) HandleAllow(int, string)               { r.key = Allow }
func (r *keyReader) HandleDisallow(int, string)            { r.key = Disallow }
func (*keyReader) HandleSitemap(int, string)               {}
func (*keyReader) HandleUnknownAction(int, string, string) {}
func (*keyReader) HandleRobotsStart()                      {}
func (*keyReader) HandleRobotsEnd()                        {}

// Agent returns the token that a user-agent line names, or "*".
func (l Line) Agent() string {
	value := string(l.Value)
	if value == "*" || strings.HasPrefix(value, "* ") || strings.HasPrefix(value, "*\t") {
		return "*"
	}
	return token(value)
}

// IsToken reports whether agent can be named in a User-agent line.
func IsToken(agent string) bool { return agent != "" && token(agent) == agent }

func token(value string) string {
	end := strings.IndexFunc(value, func(r rune) bool {
		return (r|0x20 < 'a' || r|0x20 > 'z') && (r < '0' || r > '9') && r != '-' && r != '_' && r != '.'
	})
	if end < 0 {
		return value
	}
	return value[:end]
}

// Pattern returns what a rule allows or forbids. It is empty for a rule that does neither.
func (l Line) Pattern() Pattern { return Pattern(appendCanonical(nil, l.Value, true)) }
