package robotsmerge

import (
	"errors"
	"fmt"
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/favicon/favicon/internal/page"
	"github.com/favicon/favicon/internal/robotstxt"
)

// maxLineBytes is short of where robots cut a line, or take the rest of it for a new one.
const maxLineBytes = 1000

var (
	errNotText     = errors.New("it is not UTF-8 text; save the file as UTF-8")
	errSeveral     = errors.New("it holds a second directive; put each on its own line, and write a colon in a path as %3A")
	errNotDisallow = errors.New(`it does not start with "disallow:", and no other kind of line is merged`)
	errLong        = fmt.Errorf("it is longer than %d bytes", maxLineBytes)
	errUnprintable = errors.New("it holds a control or invisible character")
	errNoPath      = errors.New("it names no path")
	errSpace       = errors.New("its path holds a space; give one path a line, and write a space as %20")
	errBackslash   = errors.New("its path holds a backslash; folders are separated by /")
	errDollar      = errors.New("its path holds a $ before the end; write that as %24")
	errDots        = errors.New(`its path holds "..", which can lead out of its owner's tree`)
)

// A rule is a user's disallow line.
type rule struct {
	text    string // as written, but for its comment
	pattern robotstxt.Pattern
}

// directives yields the number of each line of fragment that is more than a comment, and the directives on it.
func directives(fragment []byte) iter.Seq2[int, []robotstxt.Line] {
	return func(yield func(int, []robotstxt.Line) bool) {
		for lines := slices.Collect(robotstxt.Lines(fragment)); len(lines) > 0; {
			n := 1
			for n < len(lines) && lines[n].Number == lines[0].Number {
				n++
			}
			if withoutComment(lines[0]) != "" && !yield(lines[0].Number, lines[:n]) {
				return
			}
			lines = lines[n:]
		}
	}
}

func withoutComment(line robotstxt.Line) string {
	text, _, _ := strings.Cut(string(line.Text), "#")
	return strings.TrimSpace(text)
}

// parseRule accepts only a line that every robot reads in the same way, which is stricter than the parser.
func parseRule(line []robotstxt.Line, user string) (rule, error) {
	r := rule{text: withoutComment(line[0])}
	key, path, colon := strings.Cut(r.text, ":")
	path = strings.TrimSpace(path)
	switch {
	case !utf8.ValidString(r.text) || strings.Contains(r.text, "\x00"):
		return r, errNotText
	case strings.ContainsFunc(r.text, func(c rune) bool { return c != '\t' && !unicode.IsPrint(c) }):
		return r, errUnprintable
	case len(line) > 1:
		return r, errSeveral
	case !colon || !strings.EqualFold(strings.TrimSpace(key), "disallow") || line[0].Key != robotstxt.Disallow:
		return r, errNotDisallow
	case len(r.text) > maxLineBytes:
		return r, errLong
	case path == "":
		return r, errNoPath
	case strings.Contains(path, ":") && directiveName.MatchString(path):
		return r, errSeveral
	case strings.ContainsAny(path, " \t"):
		return r, errSpace
	case strings.Contains(path, `\`):
		return r, errBackslash
	case strings.Contains(path[:len(path)-1], "$"):
		return r, errDollar
	}
	r.pattern = line[0].Pattern()
	return r, checkTree(r.pattern, user)
}

var directiveName = regexp.MustCompile(`(?i)(agent|allow|sitemap|crawl-delay):`)

// checkTree returns why pattern could match a URL that is not user's.
func checkTree(pattern robotstxt.Pattern, user string) error {
	root := rootOf(pattern)
	rest := string(pattern[len(root):])
	if page.Unescape(root) != "/~"+user || root[0] != '/' { // %2F is no slash
		return fmt.Errorf("its path does not start with %s/", ownRoot(user))
	}
	if rest == "" || rest[0] == '*' {
		return fmt.Errorf("it would also cover longer user names; write %[1]s/ for the tree, and %[1]s$ for that one URL", ownRoot(user))
	}
	rest, _, _ = strings.Cut(strings.TrimSuffix(rest, "$"), "?")
	decoded := page.Unescape(rest) // some servers decode %2F before they resolve dots
	if slices.Contains(strings.FieldsFunc(decoded, func(c rune) bool { return strings.ContainsRune(`/\;*`, c) }), "..") {
		return errDots
	}
	return nil
}

func ownRoot(user string) string { return "/~" + strings.ReplaceAll(url.PathEscape(user), "$", "%24") }
