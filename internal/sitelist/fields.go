package sitelist

import (
	"encoding/csv"
	"net/netip"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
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
	if rank, _, ok := strings.Cut(text, " "); ok && seps == nil && isNumber(rank) { // as uniq -c prints
		return []rune{' '}
	}
	if seps == nil {
		return []rune{NoSeparator}
	}
	return seps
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

// splitAt returns at least one field. They have no quotes, outer spaces or trailing comment.
func splitAt(text string, sep rune) []string {
	fields := strings.Split(text, string(sep))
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
		fields[i] = strings.TrimFunc(field, func(r rune) bool { return r == '"' || r == '\'' || unicode.IsSpace(r) })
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
	unlike = iota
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
		return likeName
	}
	return unlike
}

func isNumber(field string) bool { return field != "" && strings.Trim(field, "0123456789.") == "" }
