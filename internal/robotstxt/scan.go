package robotstxt

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jimsmart/grobotstxt"

	"github.com/favicon/favicon/internal/page"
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
	Value  string // empty for Other
	Text   string // as written, comment included
}

// Lines returns every line of file, as [Parse] reads it.
func Lines(file []byte) []Line {
	var lines []Line
	var normal []byte
	for p := range split(decode(file)) {
		lines = append(lines, Line{Number: p.number, Text: string(p.text)})
		normal = appendDirective(normal, p.directive)
	}
	grobotstxt.Parse(string(normal), handler(func(n int, key Key, value string) {
		lines[n-1].Key, lines[n-1].Value = key, value
	}))
	return lines
}

// scan calls visit with each user-agent line and rule of file, in order. It leaves out their Text.
func scan(file []byte, visit func(Line)) {
	var normal []byte // lines that await the parser
	var numbers []int
	parse := func() {
		grobotstxt.Parse(string(normal), handler(func(n int, key Key, value string) {
			visit(Line{Number: numbers[n-1], Key: key, Value: value})
		}))
		// An empty first line, since only the file's own may have part of a byte order mark.
		normal, numbers = append(normal[:0], '\n'), append(numbers[:0], 0)
	}
	for p := range split(decode(file)) {
		if key, value := plainRule(p.directive); key != Other {
			if len(normal) != 1 {
				parse()
			}
			visit(Line{Number: p.number, Key: key, Value: string(value)})
		} else if len(p.directive) > 0 || p.number == 1 {
			normal, numbers = appendDirective(normal, p.directive), append(numbers, p.number)
		}
	}
	parse()
}

// plainRule reads a rule that is spelled as nearly all are, several times faster than the parser. Any other line is Other.
func plainRule(line []byte) (Key, []byte) {
	key := Disallow
	value, ok := bytes.CutPrefix(line, []byte("Disallow: /"))
	if !ok {
		key = Allow
		value, ok = bytes.CutPrefix(line, []byte("Allow: /"))
	}
	const longest = 2000 // the parser cuts far longer lines short
	if !ok || len(value) > longest || slices.ContainsFunc(value, func(c byte) bool { return c == '%' || c >= utf8.RuneSelf }) {
		return Other, nil
	}
	return key, line[len(line)-len(value)-1:]
}

// appendDirective writes a line with its escapes in the one form that the parser does not corrupt.
func appendDirective(out, line []byte) []byte {
	separator := bytes.IndexByte(line, ':')
	if separator < 0 {
		separator = bytes.IndexAny(line, " \t")
	}
	for _, c := range line[:separator+1] {
		if 'A' <= c && c <= 'Z' {
			c |= 0x20 // the parser allocates for each key that is not in lower case
		}
		out = append(out, c)
	}
	if separator < 0 {
		return append(out, '\n')
	}
	for value := bytes.TrimSpace(line[separator+1:]); len(value) > 0; {
		n := 0
		for n < len(value) && value[n] != '%' && value[n] < utf8.RuneSelf {
			n++
		}
		if n > 0 {
			out, value = append(out, value[:n]...), value[n:]
		} else if c, escaped := page.CutEscape(value); escaped {
			out, value = appendEscape(out, c), value[3:]
		} else {
			out, value = appendEscape(out, value[0]), value[1:]
		}
	}
	return append(out, '\n')
}

// A handler takes the parser's callbacks.
type handler func(n int, key Key, value string)

func (h handler) HandleUserAgent(n int, value string)   { h(n, UserAgent, value) }
func (h handler) HandleAllow(n int, value string)       { h(n, Allow, value) }
func (h handler) HandleDisallow(n int, value string)    { h(n, Disallow, value) }
func (handler) HandleSitemap(int, string)               {}
func (handler) HandleUnknownAction(int, string, string) {}
func (handler) HandleRobotsStart()                      {}
func (handler) HandleRobotsEnd()                        {}

// Agent returns the token that a user-agent line names, or "*".
func (l Line) Agent() string {
	if l.Value == "*" || strings.HasPrefix(l.Value, "* ") || strings.HasPrefix(l.Value, "*\t") {
		return "*"
	}
	return token(l.Value)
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

// Patterns yields what a rule allows or forbids, which is nothing if it has no value.
func (l Line) Patterns(yield func(Pattern) bool) {
	if l.Value == "" || !yield(Pattern(canonical(l.Value, true))) || l.Key != Allow {
		return
	}
	// Allowing a folder's index page allows the folder's own URL, as it does for Google.
	if folder := strings.LastIndexByte(l.Value, '/') + 1; folder > 0 && strings.HasPrefix(l.Value[folder:], "index.htm") {
		yield(Pattern(canonical(l.Value[:folder]+"$", true)))
	}
}
