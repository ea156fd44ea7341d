package robotstxt

import (
	"strings"

	"github.com/favicon/favicon/internal/page"
)

// A Pattern is a rule's path in canonical form. In it, * and a final $ are operators.
type Pattern string

// canonical gives every spelling of a path one form: only escapes that change the meaning stay.
func canonical(text string, pattern bool) string {
	literal := text
	if pattern {
		literal = strings.TrimSuffix(text, "$")
	}
	if strings.IndexByte(literal, '%') < 0 && strings.IndexByte(literal, '$') < 0 && (pattern || strings.IndexByte(literal, '*') < 0) {
		return text
	}
	out := make([]byte, 0, 128)
	for i := 0; i < len(literal); i++ {
		c, escape := page.CutEscape(literal[i:])
		if escape {
			i += 2
			escape = strings.IndexByte("%*$/?#&=;+", c) >= 0
		} else {
			c = literal[i]
			escape = c == '%' || c == '$' || c == '*' && !pattern
		}
		if escape {
			out = appendEscape(out, c)
		} else {
			out = append(out, c)
		}
	}
	return string(append(out, text[len(literal):]...))
}

func appendEscape(out []byte, c byte) []byte {
	const hex = "0123456789ABCDEF"
	return append(out, '%', hex[c>>4], hex[c&15])
}

// Rank is p's length on the wire. Of the rules that match a path, the one of the highest rank wins.
func (p Pattern) Rank() int {
	n := len(p)
	for i := range len(p) {
		if p[i] <= ' ' || p[i] > '~' {
			n += len("XX")
		}
	}
	return n
}

// matches takes the leftmost place for each piece between stars, which never needs to backtrack.
func (p Pattern) matches(path string) bool {
	pattern, anchored := strings.CutSuffix(string(p), "$")
	piece, pattern, more := strings.Cut(pattern, "*")
	path, ok := strings.CutPrefix(path, piece)
	if !more {
		return ok && (!anchored || path == "")
	}
	for ok && more {
		if piece, pattern, more = strings.Cut(pattern, "*"); !more && anchored {
			return strings.HasSuffix(path, piece)
		}
		_, path, ok = strings.Cut(path, piece)
	}
	return ok
}

// prefix returns what every path that p matches starts with, and whether p matches nothing else.
func (p Pattern) prefix() (prefix string, only bool) {
	pattern, anchored := strings.CutSuffix(string(p), "$")
	prefix, _, wild := strings.Cut(pattern, "*")
	return prefix, anchored && !wild
}

// suffix returns what every path that p matches ends with.
func (p Pattern) suffix() string {
	if pattern, anchored := strings.CutSuffix(string(p), "$"); anchored {
		return pattern[strings.LastIndexByte(pattern, '*')+1:]
	}
	return ""
}

// Overlaps reports whether some path matches both p and q.
func (p Pattern) Overlaps(q Pattern) bool {
	a, onlyA := p.prefix()
	b, onlyB := q.prefix()
	switch {
	case onlyA:
		return q.matches(a)
	case onlyB:
		return p.matches(b)
	}
	// Each leaves a gap, which can hold whatever the other wants between its ends.
	y, z := p.suffix(), q.suffix()
	return (strings.HasPrefix(a, b) || strings.HasPrefix(b, a)) && (strings.HasSuffix(y, z) || strings.HasSuffix(z, y))
}
