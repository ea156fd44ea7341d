package robotstxt

import (
	"bytes"
	"strings"

	"github.com/favicon/favicon/internal/page"
)

// A Pattern is a rule's path in canonical form. In it, * and a final $ are operators.
type Pattern string

// appendCanonical gives every spelling of a path or pattern one form: only escapes that change the meaning stay,
// and that of a line end.
func appendCanonical(out, text []byte, pattern bool) []byte {
	if pattern && bytes.IndexByte(text, '%') < 0 && bytes.IndexByte(text, '$') < 0 {
		return append(out, text...)
	}
	for i := 0; i < len(text); i++ {
		c, escape := page.CutEscape(text[i:])
		if escape {
			i += 2
			escape = strings.IndexByte("%*$/?#&=;+\n", c) >= 0
		} else {
			c = text[i]
			operator := pattern && (c == '*' || c == '$' && i == len(text)-1)
			escape = !operator && (c == '%' || c == '$' || c == '*')
		}
		if escape {
			out = page.AppendEscape(out, c)
		} else {
			out = append(out, c)
		}
	}
	return out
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

// Matches reports whether p matches a path in canonical form.
func (p Pattern) Matches(path string) bool {
	matches, _ := p.match(path)
	return matches
}

// match also returns how many bytes it may have searched. It takes the leftmost place for each piece between stars,
// which never needs to backtrack.
func (p Pattern) match(path string) (matches bool, searched int) {
	pattern, anchored := strings.CutSuffix(string(p), "$")
	piece, pattern, more := strings.Cut(pattern, "*")
	path, ok := strings.CutPrefix(path, piece)
	if !more {
		return ok && (!anchored || path == ""), 0
	}
	for ok && more {
		if piece, pattern, more = strings.Cut(pattern, "*"); !more && anchored {
			return strings.HasSuffix(path, piece), searched
		}
		searched = max(searched, len(path))
		_, path, ok = strings.Cut(path, piece)
	}
	return ok, searched
}
