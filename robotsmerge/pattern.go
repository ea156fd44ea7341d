package robotsmerge

import (
	"strings"

	"github.com/favicon/favicon/internal/robotstxt"
)

// allowedBy returns the patterns of an Allow line. To Google, a folder's index page stands for the folder's URL too.
func allowedBy(line robotstxt.Line) []robotstxt.Pattern {
	pattern := line.Pattern()
	if pattern == "" {
		return nil
	}
	if slash := strings.LastIndexByte(string(pattern), '/'); slash >= 0 && strings.HasPrefix(string(pattern[slash:]), "/index.htm") {
		return []robotstxt.Pattern{pattern, pattern[:slash] + "/$"}
	}
	return []robotstxt.Pattern{pattern}
}

// rootOf returns as much of its first segment as pattern spells out, such as "/~pat".
func rootOf(pattern robotstxt.Pattern) string {
	for i := range len(pattern) {
		if c := pattern[i]; c == '*' || c == '$' || c == '?' || c == '/' && i > 0 {
			return string(pattern[:i])
		}
	}
	return string(pattern)
}

// ends returns what every path that p matches starts and ends with, and whether p matches only that one path.
func ends(p robotstxt.Pattern) (prefix, suffix string, only bool) {
	pattern, anchored := strings.CutSuffix(string(p), "$")
	prefix, _, wild := strings.Cut(pattern, "*")
	if anchored {
		suffix = pattern[strings.LastIndexByte(pattern, '*')+1:]
	}
	return prefix, suffix, anchored && !wild
}

// overlap reports whether some path matches both p and q.
func overlap(p, q robotstxt.Pattern) bool {
	a, y, onlyA := ends(p)
	b, z, onlyB := ends(q)
	switch {
	case onlyA:
		return q.Matches(a)
	case onlyB:
		return p.Matches(b)
	}
	// Each leaves a gap, which can hold whatever the other wants between its ends.
	return (strings.HasPrefix(a, b) || strings.HasPrefix(b, a)) && (strings.HasSuffix(y, z) || strings.HasSuffix(z, y))
}
