package robotstxt

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/favicon/favicon/internal/page"
)

// normalize rewrites a file so that the parser reads what its author meant: UTF-8, one directive to a line,
// and escapes in the one form that the parser does not corrupt. splits numbers the lines that it added.
func normalize(file []byte) (text string, splits []int) {
	cut := len(file) > MaxBytes
	file, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), file[:min(len(file), MaxBytes)])
	if cut { // half of "Disallow: /a" would forbid the whole site
		file = file[:bytes.LastIndexAny(file, "\r\n")+1]
	}
	if bytes.IndexByte(file, '\r') >= 0 {
		file = bytes.ReplaceAll(bytes.ReplaceAll(file, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	out := make([]byte, 0, len(file)+1)
	number := 0
	for line := range bytes.Lines(file) {
		number++
		if comment := bytes.IndexByte(line, '#'); comment >= 0 {
			line = line[:comment]
		}
		for {
			end := nextDirective(line)
			out = appendDirective(out, line[:end])
			if line = line[end:]; len(line) == 0 {
				break
			}
			number++
			splits = append(splits, number)
		}
	}
	return string(out), splits
}

var pastedKeys = [...]string{"user-agent", "disallow", "allow", "sitemap", "crawl-delay"}

// nextDirective returns where a second directive starts in line, or its length.
// A key counts only with a space on one side, since a path may hold "allow:" too.
func nextDirective(line []byte) int {
	for from := bytes.IndexByte(line, ':') + 1; ; {
		colon := bytes.IndexByte(line[from:], ':')
		if colon < 0 {
			return len(line)
		}
		before := bytes.TrimRight(line[from:from+colon], " \t")
		for _, key := range pastedKeys {
			at := len(before) - len(key)
			if at >= 0 && bytes.EqualFold(before[at:], []byte(key)) && (isBlankAt(line, from+at-1) || isBlankAt(line, from+colon+1)) {
				return from + at
			}
		}
		from += colon + 1
	}
}

func isBlankAt(line []byte, i int) bool { return i < len(line) && (line[i] == ' ' || line[i] == '\t') }

func appendDirective(out, line []byte) []byte {
	line = bytes.TrimSpace(line)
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

// appendCanonical gives every spelling of a path one form: only escapes that change the meaning stay.
// In a pattern, * and a final $ are operators.
func appendCanonical(out []byte, text string, pattern bool) []byte {
	if strings.IndexByte(text, '%') < 0 && strings.IndexByte(text, '$') < 0 && (pattern || strings.IndexByte(text, '*') < 0) {
		return append(out, text...)
	}
	for i := 0; i < len(text); i++ {
		c, escape := page.CutEscape(text[i:])
		if escape {
			i += 2
			escape = strings.IndexByte("%*$/?#&=;+", c) >= 0
		} else {
			c = text[i]
			escape = c == '%' || c == '*' && !pattern || c == '$' && (!pattern || i < len(text)-1)
		}
		if escape {
			out = appendEscape(out, c)
		} else {
			out = append(out, c)
		}
	}
	return out
}

func appendEscape(out []byte, c byte) []byte {
	const hex = "0123456789ABCDEF"
	return append(out, '%', hex[c>>4], hex[c&15])
}

// encodedLength is a canonical pattern's length on the wire, which ranks it.
func encodedLength(pattern string) int {
	n := len(pattern)
	for i := range len(pattern) {
		if pattern[i] >= utf8.RuneSelf {
			n += 2
		}
	}
	return n
}
