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
		number := 0
		for text := range bytes.Lines(decode(file)) {
			number++
			text = bytes.TrimSuffix(text, []byte("\n"))
			rest, _, _ := bytes.Cut(text, []byte("#"))
			rest = trimBlanks(rest)
			for end := nextDirective(rest); end < len(rest); end = nextDirective(rest) {
				if !yield(keys.line(number, text[:end], rest[:end])) {
					return
				}
				text, rest = text[end:], rest[end:]
			}
			if !yield(keys.line(number, text, rest)) {
				return
			}
		}
	}
}

// line reads a directive, which is text without its comment.
func (r *keyReader) line(number int, text, directive []byte) Line {
	if number == 1 { // what is left of a broken byte order mark
		directive = bytes.TrimPrefix(bytes.TrimPrefix(bytes.TrimPrefix(directive, []byte{0xEF}), []byte{0xBB}), []byte{0xBF})
	}
	// Values are kept from the parser, which corrupts lower-case escapes and all that is not ASCII.
	directive = bytes.TrimSpace(directive)
	start := bytes.IndexByte(directive, ':') + 1
	head := directive[:start]
	if start == 0 { // the parser must then see that there are two words
		head, start = directive, bytes.IndexAny(directive, " \t")+1
	}
	line := Line{Number: number, Key: r.read(head), Text: text}
	if line.Key != Other {
		line.Value = bytes.TrimSpace(directive[start:min(len(directive), start+maxValueBytes)])
	}
	return line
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
