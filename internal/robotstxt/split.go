package robotstxt

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decode returns what robots read of file, as UTF-8 with LF line ends.
func decode(file []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), file[:min(len(file), MaxBytes)]) // it never fails
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	if len(file) > MaxBytes {
		return text[:bytes.LastIndexByte(text, '\n')+1] // half of "Disallow: /a" would forbid the whole site
	}
	return text
}

var pastedKeys = [...]string{"user-agent", "disallow", "allow", "sitemap", "crawl-delay"}

// nextDirective returns where a second directive starts in line, or its length.
// A key counts only with a space before it or before its value, since a path may hold "allow:" too.
func nextDirective(line []byte) int {
	for from := bytes.IndexByte(line, ':') + 1; ; {
		colon := bytes.IndexByte(line[from:], ':')
		if colon < 0 {
			return len(line)
		}
		before := trimBlanks(line[from : from+colon])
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

// trimBlanks is bytes.TrimRight for spaces and tabs, without the set that it would build for each line.
func trimBlanks(line []byte) []byte {
	for len(line) > 0 && isBlankAt(line, len(line)-1) {
		line = line[:len(line)-1]
	}
	return line
}
