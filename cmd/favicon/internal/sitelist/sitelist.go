// Package sitelist reads lists of sites as people save them: one to a line, or a column of a table.
// It yields each row as it comes, so a list may be a slow pipe, unless it needs more rows to tell which column to take.
package sitelist

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/lines"
)

// NoSeparator is the Separator of a list in which each whole line is a site.
const NoSeparator = '\n'

// Options say how a list is read.
type Options struct {
	Policy    favicon.Policy     // names each site
	Column    string             // its heading, or its number from 1; by default it is worked out
	Separator rune               // by default it is worked out
	OnTitle   func(notice error) // hears of rows that are passed over above the first site
}

// An Entry is a row's site, or why it has none.
type Entry struct {
	Line int
	Site string // as Policy.Site names it; with Err, the start of what the row holds
	Err  error
}

// Problem returns Err with the line's number and text.
func (e Entry) Problem() error {
	if errors.Is(e.Err, favicon.ErrInvalidSite) { // which quotes the site itself
		return fmt.Errorf("line %d: %s", e.Line, strings.TrimPrefix(e.Err.Error(), "favicon: "))
	}
	return fmt.Errorf("line %d: %q: %w", e.Line, e.Site, e.Err)
}

// Read yields the entries of a list. An error is the last item: the list cannot be read, or is ambiguous.
func Read(r io.Reader, opts Options) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		t := table{Options: opts}
		if n, err := strconv.Atoi(opts.Column); err == nil {
			if n < 1 {
				yield(Entry{}, errors.New("--column counts from 1"))
				return
			}
			t.columns = []int{n - 1}
		}
		source, stop := iter.Pull2(rows(lines.Read(r)))
		defer stop()
		var sample []lines.Line // read ahead, and yet to be yielded
		for {
			var row lines.Line
			var entry Entry
			var err error
			var more bool
			if len(sample) > 0 {
				row, sample = sample[0], sample[1:]
			} else if row, err, more = source(); !more {
				break
			}
			if err == nil {
				entry, err = t.read(row)
			}
			if errors.Is(err, errNeedSample) {
				if sample, err = readSample(row, source); err == nil {
					err = t.chooseColumn(sample)
				}
			}
			if err != nil {
				yield(Entry{}, err)
				return
			}
			if entry.Line != 0 && !yield(entry, nil) {
				return
			}
		}
		if t.lacksHeading() {
			yield(Entry{}, t.errNoHeading())
		}
	}
}

// A table is what the rows so far have shown of a list.
type table struct {
	Options
	started  bool // the headings are over
	titles   int
	header   string // so that it is known when files were joined
	width    int    // of the header or the first row
	columns  []int  // where sites are, by the header or Options.Column
	inferred int    // otherwise, the column that the first rows show
	usual    rune   // the separator of the header or the first row
}

func (t *table) lacksHeading() bool { return t.Column != "" && t.columns == nil }

func (t *table) errNoHeading() error {
	return fmt.Errorf("no header row has a column %q; give --column a heading, or a number from 1", t.Column)
}

// read returns the zero Entry for a row that is not meant to hold a site.
func (t *table) read(row lines.Line) (Entry, error) {
	text := trim(row)
	switch {
	case isComment(text), text == t.header, strings.Trim(text, " \t\u00a0,;\"\x1a") == "":
		return Entry{}, nil
	case row.TooLong:
		return bad(row, text, fmt.Errorf("longer than %d bytes", lines.MaxBytes)), nil
	case !t.started && t.readHeading(row.Number, text):
		return Entry{}, nil
	case t.lacksHeading():
		return Entry{}, t.errNoHeading()
	}
	field, err := t.pick(text)
	if errors.Is(err, errNeedSample) {
		return Entry{}, err
	}
	if _, ambiguous := errors.AsType[ambiguity](err); ambiguous && !t.started {
		return Entry{}, fmt.Errorf("line %d: %w", row.Number, err)
	}
	if err != nil {
		return bad(row, text, err), nil
	}
	site, err := t.name(field)
	t.started = t.started || err == nil
	if err != nil {
		return bad(row, field, err), nil
	}
	return Entry{Line: row.Number, Site: site}, nil
}

func trim(row lines.Line) string { return strings.Trim(row.Text, " \ufeff") }

// spreadsheetError matches a first cell such as #N/A or #REF!.
var spreadsheetError = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?])"?([,;\t|]|$)`)

func isComment(text string) bool {
	text = strings.TrimLeft(text, " \t\"")
	return strings.HasPrefix(text, "#") && !spreadsheetError.MatchString(text) || strings.HasPrefix(text, "// ")
}

func (t *table) name(field string) (string, error) {
	switch {
	case isNumber(field) && likeness(field) == unlike: // a browser would read 1.5 as the address 1.0.0.5
		return "", errors.New("a number, not a site")
	case !utf8.ValidString(field):
		return "", errors.New("not UTF-8; save the list as UTF-8")
	}
	return t.Policy.Site(field)
}

func bad(row lines.Line, text string, err error) Entry {
	return Entry{Line: row.Number, Site: excerpt(text), Err: err}
}

// excerpt leaves out what comes before an @, which may be a password.
func excerpt(text string) string {
	if at := strings.LastIndexByte(text, '@'); at >= 0 {
		text = "..." + text[at:]
	}
	if short := fmt.Sprintf("%.100s", text); short != text {
		return short + "..."
	}
	return text
}

// An ambiguity is a row that can be read in two ways.
type ambiguity struct{ error }

// pick returns the field of a row that stands for its site.
func (t *table) pick(text string) (string, error) {
	fields, sep := t.split(text)
	if len(fields) == 1 && t.Column == "" && (t.columns == nil || isLikeSite(fields[0])) {
		if t.width == 0 && isLikeSite(fields[0]) {
			t.width = 1
		}
		return fields[0], nil
	}
	// In a URL's path, a comma or semicolon needs no quotes.
	if last := max(t.width, 1) - 1; len(fields) > last+1 && t.Separator == 0 && (t.columns == nil || t.width > 0) {
		// On a first row, "https://a.com/,5" is a table.
		if whole := restOfURL(text, fields, last, sep); whole != "" && (t.width > 0 || !strings.HasSuffix(fields[0], "/")) {
			if t.width == 0 && !t.same(whole, fields[0]) {
				return "", ambiguity{fmt.Errorf("the %q may be part of a URL or start a column; choose with --separator none or --column 1", sep)}
			}
			fields = append(fields[:last], whole)
		}
	}
	column, err := t.columnOf(fields)
	if err != nil {
		return "", err
	}
	if t.width == 0 {
		t.width, t.inferred, t.usual = len(fields), column, sep
	}
	return fields[column], nil
}
