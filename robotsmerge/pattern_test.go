package robotsmerge

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/favicon/favicon/internal/robotstxt"
)

// words returns "/" followed by each string of up to n letters.
func words(letters string, n int) []string {
	all := []string{"/"}
	for i := 0; len(all[i]) <= n; i++ {
		for _, letter := range letters {
			all = append(all, all[i]+string(letter))
		}
	}
	return all
}

func TestEveryShortPatternAgreesWithRegexp(t *testing.T) {
	paths := words("ab", 6)
	matched := map[robotstxt.Pattern][]bool{}
	for _, word := range words("ab*", 3) {
		for _, text := range []string{word, word + "$"} {
			p, oracle := robotstxt.Pattern(text), regexp.MustCompile("^"+strings.ReplaceAll(text, "*", ".*"))
			for _, path := range paths {
				want := oracle.MatchString(path)
				if matched[p] = append(matched[p], want); p.Matches(path) != want {
					t.Errorf("%q matches %q = %v", p, path, !want)
				}
			}
		}
	}
	for p := range matched {
		for q := range matched {
			both := slices.Clone(matched[p])
			for i := range both {
				both[i] = both[i] && matched[q][i]
			}
			if want := slices.Contains(both, true); overlap(p, q) != want {
				t.Errorf("%q overlaps %q = %v", p, q, !want)
			}
		}
	}
}
