package sitelist

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxHeadings is how many rows with no site may come before the first site.
const maxHeadings = 10

// readHeading reports whether a row above the first site is a title, the header or a spreadsheet's sep= line.
func (t *table) readHeading(number int, text string) bool {
	if sep, ok := strings.CutPrefix(strings.ToLower(strings.Trim(text, `"`)), "sep="); ok && sep != "" {
		if t.Separator == 0 {
			t.Separator, _ = utf8.DecodeRuneInString(sep)
		}
		return true
	}
	fields, _ := t.split(text)
	holdsSite := slices.ContainsFunc(fields, isLikeSite)
	if !holdsSite || t.lacksHeading() {
		if t.readHeader(text) {
			return true
		}
	}
	// A mistyped site is a bad line, and a local name may be a site.
	word := len(fields) == 1 && !strings.Contains(text, " ")
	if holdsSite || t.columns != nil && t.header != "" || t.titles == maxHeadings || strings.Contains(text, ":/") || word && t.mayBeSite(fields[0]) {
		return false
	}
	if t.titles++; t.OnTitle != nil {
		t.OnTitle(fmt.Errorf("line %d: %q holds no site, and is taken for a heading", number, excerpt(text)))
	}
	return true
}

func (t *table) mayBeSite(word string) bool {
	return strings.Contains(word, ".") || t.header != "" || t.Policy.AllowPrivate && word == strings.ToLower(word)
}

func (t *table) readHeader(text string) bool {
	_, err := strconv.Atoi(t.Column)
	numbered, isHeading := err == nil, isSiteHeading
	if t.Column != "" && !numbered {
		isHeading = func(field string) bool { return strings.EqualFold(field, t.Column) }
	}
	for _, sep := range t.separators(text) {
		fields := splitAt(text, sep)
		var columns []int
		for i, field := range fields {
			if isHeading(field) {
				columns = append(columns, i)
			}
		}
		if columns != nil {
			t.header, t.width, t.usual = text, len(fields), sep
			if !numbered && (len(fields) > 1 || t.Column != "") { // one word may be the title of a wider table
				t.columns = columns
			}
			return true
		}
	}
	return false
}

var siteHeading = regexp.MustCompile(
	`(?i)^(root|registered|referring|web)?[ _-]?(domain|site|host|url|origin|link|homepage|fqdn)([ _-]?(name|url))?s?$`)

func isSiteHeading(field string) bool {
	// "Site name" is what people call it.
	return siteHeading.MatchString(field) && !strings.EqualFold(strings.NewReplacer(" ", "", "_", "").Replace(field), "sitename")
}
