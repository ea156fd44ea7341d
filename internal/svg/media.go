package svg

import "strings"

// lightScreen answers the media conditions that do not depend on a picture's size.
var lightScreen = map[string]bool{
	"all": true, "screen": true, "print": false,
	"(prefers-color-scheme:light)": true, "(prefers-color-scheme:dark)": false, "(prefers-color-scheme:no-preference)": false,
	"(prefers-reduced-motion:no-preference)": true, "(prefers-reduced-motion:reduce)": false, "(prefers-reduced-motion)": false,
	"(prefers-contrast:no-preference)": true, "(prefers-contrast:more)": false, "(prefers-contrast:less)": false,
	"(forced-colors:none)": true, "(forced-colors:active)": false,
}

func mediaMatches(queries string) bool {
	if trim(queries) == "" {
		return true
	}
	for query := range strings.SplitSeq(strings.ToLower(queries), ",") {
		query, negated := strings.CutPrefix(strings.TrimPrefix(strings.Join(strings.Fields(query), " "), "only "), "not ")
		matches := true
		for condition := range strings.SplitSeq(query, " and ") {
			holds, known := lightScreen[strings.ReplaceAll(condition, " ", "")]
			if matches && !known {
				refuse("media query %.40q", condition)
			}
			matches = matches && holds
		}
		if matches != negated {
			return true
		}
	}
	return false
}
