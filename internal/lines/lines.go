// Package lines reads text files as editors and spreadsheets save them, in bounded memory.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the longest line.
const MaxBytes = 64 << 10

// A Line is one line without its end, which is LF, CRLF or CR.
type Line struct {
	Number  int // from 1
	Text    string
	TooLong bool // Text is only its start
}

// Decode drops a byte order mark, and turns the UTF-16 that one announces into UTF-8.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Read yields each line as soon as it has ended. An error is the last item.
func Read(r io.Reader) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		var split splitter
		scanner := bufio.NewScanner(Decode(r))
		scanner.Buffer(nil, 2*MaxBytes)
		scanner.Split(split.next)
		for number := 1; scanner.Scan(); number++ {
			if split.unended && scanner.Err() != nil {
				break // the rest of this line was lost
			}
			line := Line{number, scanner.Text(), len(scanner.Bytes()) > MaxBytes}
			if number == 1 {
				if err := checkText(line.Text); err != nil {
					yield(Line{}, err)
					return
				}
			}
			if !yield(line, nil) {
				return
			}
		}
		if err := scanner.Err(); err != nil {
			yield(Line{}, err)
		}
	}
}

func checkText(start string) error {
	switch {
	case strings.HasPrefix(start, "\x1f\x8b"):
		return errors.New("it is compressed with gzip; unpack it first")
	case strings.HasPrefix(start, "PK\x03\x04"):
		return errors.New("it is a zip archive or a workbook; unpack it, or save it as CSV")
	case 3*strings.Count(start, "\x00") > len(start):
		return errors.New("it is binary, or UTF-16 with no byte order mark; save it as UTF-8")
	}
	return nil
}

type splitter struct {
	afterCR  bool // an LF that follows belongs to the line before
	skipping bool // the rest of a line that was too long
	unended  bool
}

func (s *splitter) next(data []byte, atEOF bool) (advance int, line []byte, _ error) {
	for advance < len(data) {
		rest := data[advance:]
		end := bytes.IndexAny(rest, "\r\n")
		switch {
		case end >= 0:
			advance += end + 1
			skip := s.skipping || s.afterCR && rest[0] == '\n'
			if s.afterCR, s.skipping = rest[end] == '\r', false; !skip {
				return advance, rest[:end], nil
			}
		case s.skipping:
			return len(data), nil, nil
		case atEOF || len(rest) > MaxBytes:
			s.skipping, s.unended = true, atEOF
			return len(data), rest, nil
		default:
			return advance, nil, nil
		}
	}
	return advance, nil, nil
}
