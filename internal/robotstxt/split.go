package robotstxt

import (
	"bytes"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decode returns what robots read of file, as UTF-8 with LF line ends.
func decode(file []byte) []byte {
	cut := len(file) > MaxBytes
	file, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), file[:min(len(file), MaxBytes)]) // it never fails
	if cut {
		file = file[:bytes.LastIndexAny(file, "\r\n")+1] // half of "Disallow: /a" would forbid the whole site
	}
	text := file[:0] // the file is our own copy by now
	for {
		line, rest, found := bytes.Cut(file, []byte("\r"))
		if text, file = append(text, line...), rest; !found {
			return text
		}
		if !bytes.HasPrefix(rest, []byte("\n")) {
			text = append(text, '\n')
		}
	}
}

// A piece is a line, or one of several directives that were pasted onto a line.
type piece struct {
	number    int
	text      []byte // as written
	directive []byte // without its comment and the space around it
}

func newPiece(number int, text, directive []byte) piece {
	if number == 1 { // what is left of a broken byte order mark
		directive = bytes.TrimPrefix(bytes.TrimPrefix(bytes.TrimPrefix(directive, []byte{0xEF}), []byte{0xBB}), []byte{0xBF})
	}
	return piece{number, text, bytes.TrimSpace(directive)}
}

func split(text []byte) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		for number := 1; len(text) > 0; number++ {
			var line []byte
			line, text, _ = bytes.Cut(text, []byte("\n"))
			rest, _, _ := bytes.Cut(line, []byte("#"))
			rest = trimBlanks(rest)
			for end := nextDirective(rest); end < len(rest); end = nextDirective(rest) {
				if !yield(newPiece(number, line[:end], rest[:end])) {
					return
				}
				line, rest = line[end:], rest[end:]
			}
			if !yield(newPiece(number, line, rest)) {
				return
			}
		}
	}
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
