package page

import "strings"

// screen has the values of the media features by which a page picks another icon for some readers.
var screen = map[string]string{
	"prefers-color-scheme": "light", "prefers-contrast": "no-preference", "forced-colors": "none", "inverted-colors": "none",
}

// MatchesScreen reports whether a list of media queries may hold on a screen with a light theme.
// Any other feature, such as a width, holds on some screen.
func MatchesScreen(media string) bool {
	for query := range strings.SplitSeq(strings.ToLower(media), ",") {
		words := strings.FieldsFunc(query, func(r rune) bool { return r <= ' ' || r == '(' || r == ')' || r == ':' })
		var negated, fails, open bool
		for i, word := range words {
			switch value, known := screen[word]; {
			case word == "not":
				negated = !negated
			case known && i+1 < len(words):
				fails = fails || words[i+1] != value
			case word == "print" || word == "speech" || word == "none" && i == 0:
				fails = true
			case strings.ContainsAny(word, "0123456789"):
				open = true
			}
		}
		if fails == negated || negated && open {
			return true
		}
	}
	return false
}
