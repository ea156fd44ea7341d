package sitelist

import (
	"iter"
	"regexp"
	"strings"

	"github.com/favicon/favicon/internal/lines"
)

// maxRowLines is how many lines a quoted field may span.
const maxRowLines = 100

var (
	// A quoted field that is open at the end of the line.
	opensField = regexp.MustCompile(`(^|[,;\t|]) *"([^"]|"")*$`)
	// A line that lies within a quoted field, and one that ends the field.
	continuesField = regexp.MustCompile(`^([^"]|"")*$`)
	closesField    = regexp.MustCompile(`^([^"]|"")*" *([,;\t|]|$)`)
)

// rows joins the lines that a quoted field spans. A quote that is never closed is a slip, and joins nothing.
func rows(source iter.Seq2[lines.Line, error]) iter.Seq2[lines.Line, error] {
	return func(yield func(lines.Line, error) bool) {
		var held []lines.Line
		release := func() bool {
			for _, line := range held {
				if !yield(line, nil) {
					return false
				}
			}
			held = nil
			return true
		}
		for line, err := range source {
			if held != nil && err == nil && len(held) < maxRowLines && !line.TooLong {
				if continuesField.MatchString(line.Text) {
					held = append(held, line)
					continue
				}
				if closesField.MatchString(line.Text) {
					line, held = join(append(held, line)), nil
				}
			}
			if !release() {
				return
			}
			if strings.Count(line.Text, `"`)%2 == 1 && !line.TooLong && !strings.HasPrefix(line.Text, "#") && opensField.MatchString(line.Text) {
				held = append(held, line)
			} else if !yield(line, err) {
				return
			}
		}
		release()
	}
}

func join(parts []lines.Line) lines.Line {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.Text
	}
	text := strings.Join(texts, " ")
	return lines.Line{Number: parts[0].Number, Text: text, TooLong: len(text) > lines.MaxBytes}
}
