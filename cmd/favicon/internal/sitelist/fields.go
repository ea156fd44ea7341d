package sitelist

import (
	"encoding/csv"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"

	"github.com/favicon/favicon/internal/netguard"
)

// separators returns those that a row may use, the likeliest first.
func (t *table) separators(text string) []rune {
	if t.Separator != 0 {
		return []rune{t.Separator}
	}
	var seps []rune
	for _, sep := range []rune{t.usual, '\t'} {
		if sep != 0 && strings.ContainsRune(text, sep) {
			seps = append(seps, sep)
		}
	}
	for _, r := range text {
		if (r == ',' || r == ';' || r == '|') && !slices.Contains(seps, r) {
			seps = append(seps, r)
		}
	}
	if seps == nil && t.isSpaced(text) {
		return []rune{' '}
	}
	if seps == nil {
		return []rune{NoSeparator}
	}
	return seps
}

// isSpaced reports whether spaces part a row's columns: it starts with a count, as uniq -c prints, or with a host and
// then a number or another site. Elsewhere a space is more likely that of a title or a URL's path.
func (t *table) isSpaced(text string) bool {
	first, rest, ok := strings.Cut(text, " ")
	if !ok || isNumber(first) || t.usual == ' ' && isLikeSite(first) {
		return ok
	}
	second, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	hasPath := strings.Contains(strings.TrimSuffix(strings.Replace(first, "//", "", 1), "/"), "/")
	return t.width == 0 && !hasPath && isLikeSite(first) && (isNumber(strings.TrimSuffix(second, "%")) || isLikeSite(second))
}

// split returns a row's fields at the first separator that brings out a site.
func (t *table) split(text string) (fields []string, sep rune) {
	if before, _, ok := strings.Cut(text, " #"); ok && t.width <= 1 && isLikeSite(before) {
		text = before
	}
	seps := t.separators(text)
	if len(seps) > 1 && (t.columns == nil || seps[0] != t.usual) {
		for _, sep := range seps {
			if fields := splitAt(text, sep); slices.ContainsFunc(fields, isLikeSite) {
				return fields, sep
			}
		}
	}
	return splitAt(text, seps[0]), seps[0]
}

var spaces = regexp.MustCompile(` +`)

// splitAt returns at least one field. They have no quotes, outer spaces or trailing comment.
func splitAt(text string, sep rune) []string {
	fields := strings.Split(text, string(sep))
	if sep == ' ' { // columns may be lined up
		row, _, _ := strings.Cut(text, " #")
		fields = spaces.Split(strings.TrimSpace(row), -1)
	}
	if strings.Contains(text, `"`) {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = sep, true, sep != '\t'
		if sep == NoSeparator {
			reader.Comma = '\x1f'
		}
		if quoted, err := reader.Read(); err == nil {
			fields = quoted
		}
	}
	for i, field := range fields {
		field, _, _ = strings.Cut(field, " #")
		field = strings.TrimFunc(field, func(r rune) bool { return r == '"' || unicode.IsSpace(r) })
		if inner, quoted := strings.CutPrefix(field, "'"); quoted { // a URL may end in an apostrophe of its own
			field = strings.TrimSpace(strings.TrimSuffix(inner, "'"))
		}
		fields[i] = field
	}
	return fields
}

// restOfURL returns the row from fields[i] on, if all of that may be one URL, and otherwise "".
func restOfURL(text string, fields []string, i int, sep rune) string {
	inPath := strings.Contains(strings.Replace(fields[i], "//", "", 1), "/")
	inQuery := strings.ContainsAny(fields[i], "?#")
	if !inPath && !inQuery || !isLikeSite(fields[i]) {
		return ""
	}
	if !inQuery && slices.ContainsFunc(fields[i+1:], hasScheme) {
		return ""
	}
	whole := strings.Join(fields[i:], string(sep))
	if strings.ContainsAny(whole, " \t") || !strings.Contains(text, whole) {
		return ""
	}
	return whole
}

// How much a field looks like a site. Beside a name, an address is taken for a fact about it.
const (
	unlike         = iota
	likeDottedWord // index.html or john.doe, but also wiki.corp
	likeAddress
	likeName
)

func isLikeSite(field string) bool { return likeness(field) != unlike }

func hasScheme(field string) bool {
	scheme, _, ok := strings.Cut(field, "://")
	return ok && (strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http"))
}

// likeness is stricter than an address bar, for which any word or number is a host.
func likeness(field string) int {
	if field = strings.TrimSpace(field); hasScheme(field) {
		return likeName
	}
	host := strings.TrimPrefix(field, "//")
	if end := strings.IndexAny(host, "/?#"); end >= 0 {
		host = host[:end]
	}
	name, port, _ := strings.Cut(host, ":")
	if _, err := netip.ParseAddr(name); err == nil || strings.HasPrefix(host, "[") && strings.Contains(host, "::") {
		return likeAddress
	}
	name = strings.TrimSuffix(name, ".")
	dot := strings.LastIndexByte(name, '.')
	first, _ := utf8.DecodeRuneInString(name[dot+1:])
	if name == "localhost" || dot > 0 && len(name) > dot+2 && unicode.IsLetter(first) &&
		!strings.ContainsAny(name, " \t@,;|\"()=") && (port == "" || isNumber(port)) {
		if hasKnownEnding(strings.ToLower(name)) {
			return likeName
		}
		return likeDottedWord
	}
	return unlike
}

func hasKnownEnding(name string) bool {
	if ascii, err := idna.ToASCII(name); err == nil {
		name = ascii
	}
	suffix, icann := publicsuffix.PublicSuffix(name)
	return icann || strings.Contains(suffix, ".") || suffix == "example" || suffix == "test" || netguard.IsLocalName(name)
}

func isNumber(field string) bool { return field != "" && strings.Trim(field, "0123456789.") == "" }
