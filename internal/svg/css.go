package svg

import (
	"cmp"
	"slices"
	"strings"
)

type declaration struct {
	name, value string
	important   bool
}

type rule struct {
	selector     selector
	declarations []declaration
}

const (
	declarationBytes = 40
	ruleBytes        = 56
)

// readSheets returns the rules that hold on a light screen, weakest first.
func readSheets(sheets []*element, b *budget) []rule {
	var rules []rule
	for i, sheet := range sheets {
		if title, _ := sheet.lookup("", "title"); title != "" && i > 0 {
			refuse("alternative style sheet")
		}
		kind, _ := sheet.lookup("", "type")
		media, _ := sheet.lookup("", "media")
		if (kind == "" || strings.EqualFold(kind, "text/css")) && mediaMatches(media) {
			rules = appendRules(rules, withoutComments(string(sheet.content)), 0, b)
		}
	}
	slices.SortStableFunc(rules, func(a, b rule) int { return cmp.Compare(a.selector.specificity, b.selector.specificity) })
	return rules
}

func appendRules(rules []rule, text string, depth int, b *budget) []rule {
	checkDepth(depth)
	b.spend(len(text), workPerValueByte)
	for text = trimLeft(text); text != ""; text = trimLeft(text) {
		ends := "{"
		if text[0] == '@' {
			ends = "{;"
		}
		prelude, end, rest := cutOutside(text, ends)
		var block string
		if text = rest; end == '{' {
			block, _, text = cutOutside(rest, "}")
		}
		atRule, isAtRule := strings.CutPrefix(prelude, "@")
		if !isAtRule {
			declarations := appendDeclarations(nil, block, b)
			for more := len(declarations) > 0; more; {
				var one string
				one, end, prelude = cutOutside(prelude, ",")
				rules, more = grow(b, rules, rule{parseSelector(trim(one), b), declarations}, ruleBytes), end != 0
			}
			continue
		}
		switch name, query := cutName(atRule); strings.ToLower(name) {
		case "media":
			if mediaMatches(query) {
				rules = appendRules(rules, block, depth+1, b)
			}
		case "charset", "font-face", "keyframes", "-webkit-keyframes": // they act only through what is refused
		default:
			refuse("CSS at-rule %.40q", "@"+name)
		}
	}
	return rules
}

// appendDeclarations leaves out those that cannot change a picture.
func appendDeclarations(list []declaration, text string, b *budget) []declaration {
	for text != "" {
		one, end, rest := cutOutside(text, ";{")
		if text = rest; end == '{' {
			refuse("nested CSS rule %.40q", trim(one))
		}
		name, value, _ := strings.Cut(one, ":")
		d := declaration{name: trim(name), value: trim(value)}
		if bang := strings.LastIndexByte(d.value, '!'); bang >= 0 && strings.EqualFold(trim(d.value[bang+1:]), "important") {
			d.value, d.important = trim(d.value[:bang]), true
		}
		if !isVariable(d.name) {
			d.name = strings.ToLower(d.name)
		}
		if d.name == "background" { // only a plain colour is drawn
			d.name = "background-color"
		}
		if !isNoValue(d.value) && !isInert(d.name) {
			list = grow(b, list, d, declarationBytes)
		}
	}
	return list
}

// cutOutside cuts s at the first of ends that is in no string or brackets. Without one, end is 0.
func cutOutside(s, ends string) (before string, end byte, after string) {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case depth == 0 && strings.IndexByte(ends, c) >= 0:
			return s[:i], c, s[i+1:]
		case c == '"', c == '\'':
			i = stringEnd(s, i)
		case c == '(', c == '[', c == '{':
			depth++
		case c == ')', c == ']', c == '}':
			depth = max(depth-1, 0)
		case c == '\\':
			refuse("CSS escape %.10q", s[i:])
		}
	}
	return s, 0, ""
}

// stringEnd returns the index of the quote that closes the one at start.
func stringEnd(s string, start int) int {
	for i := start + 1; i < len(s) && s[i] != '\n'; i++ {
		switch s[i] {
		case '\\':
			i++
		case s[start]:
			return i
		}
	}
	refuse("unclosed CSS string %.40q", s[start:])
	return 0
}

func withoutComments(s string) string {
	if !strings.Contains(s, "/*") {
		return s
	}
	var out strings.Builder
	for s != "" {
		length := 1
		switch {
		case s[0] == '"', s[0] == '\'':
			length = stringEnd(s, 0) + 1
		case strings.HasPrefix(s, "/*"):
			_, s, _ = strings.Cut(s[2:], "*/")
			// A comment ends a word, but is no descendant combinator.
			if _, rest := cutName(s); rest != s {
				out.WriteByte(' ')
			}
			continue
		}
		out.WriteString(s[:length])
		s = s[length:]
	}
	return out.String()
}

// cutName cuts off the CSS identifier that s starts with, if any.
func cutName(s string) (name, rest string) {
	end := 0
	for ; end < len(s); end++ {
		if c := s[end]; (c|0x20 < 'a' || c|0x20 > 'z') && c != '-' && c != '_' && c < 0x80 && (end == 0 || !isDigit(c)) {
			break
		}
	}
	return s[:end], s[end:]
}

func unquote(s string) string {
	if len(s) >= 2 && (s[0] == '"' || s[0] == '\'') && s[len(s)-1] == s[0] {
		return s[1 : len(s)-1]
	}
	return s
}
