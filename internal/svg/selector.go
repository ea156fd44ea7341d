package svg

import (
	"strconv"
	"strings"
)

// A selector is a list of tests, which is run from its end.
type selector struct {
	tests       []test
	specificity int64
}

// A test is a condition on an element, or a combinator that moves on to another.
type test struct {
	kind        testKind
	name, value string
}

type testKind int

const (
	hasName testKind = iota
	hasClass
	hasAttribute
	hasValue
	isRoot
	isNthChild // counted from 1
	isLastChild
	never
	toAncestor
	toParent
	toPrevious
)

const (
	testBytes = 40

	nameWeight  = 1
	classWeight = 1 << 20
	idWeight    = 1 << 40
)

var pseudoClasses = map[string]test{
	"root": {kind: isRoot}, "first-child": {kind: isNthChild, value: "1"}, "last-child": {kind: isLastChild},
	"hover": {kind: never}, "active": {kind: never}, "focus": {kind: never}, "host": {kind: never},
}

func parseSelector(text string, b *budget) selector {
	var s selector
	for rest := text; ; {
		var more bool
		if rest, more = s.readCompound(rest, b); !more {
			refuse("CSS selector %.40q", text)
		}
		if rest == "" {
			return s
		}
		combinator := toAncestor
		switch rest = trimLeft(rest); rest[0] {
		case '>':
			combinator, rest = toParent, trimLeft(rest[1:])
		case '+':
			combinator, rest = toPrevious, trimLeft(rest[1:])
		}
		s.add(test{kind: combinator}, 0, b)
	}
}

func (s *selector) add(t test, weight int64, b *budget) {
	checkDepth(len(s.tests))
	s.tests = grow(b, s.tests, t, testBytes)
	s.specificity += weight
}

// readCompound reads the conditions on one element.
func (s *selector) readCompound(text string, b *budget) (rest string, ok bool) {
	name, rest := cutName(text)
	if name != "" {
		s.add(test{kind: hasName, name: name}, nameWeight, b)
	} else {
		rest = strings.TrimPrefix(rest, "*")
	}
	for rest != "" && !isSpace(rest[0]) && rest[0] != '>' && rest[0] != '+' {
		sign := rest[0]
		if name, rest = cutName(rest[1:]); name == "" {
			return "", false
		}
		t, weight := test{kind: hasClass, name: name}, int64(classWeight)
		switch ok = true; sign {
		case '.':
		case '#':
			t, weight = test{hasValue, "id", name}, idWeight
		case '[':
			t, rest, ok = attributeTest(name, rest)
		case ':':
			t, rest, ok = pseudoClassTest(strings.ToLower(name), rest)
		default:
			ok = false
		}
		if !ok {
			return "", false
		}
		s.add(t, weight, b)
	}
	return rest, len(rest) < len(text)
}

func attributeTest(name, text string) (t test, rest string, ok bool) {
	condition, end, rest := cutOutside(text, "]")
	value, compared := strings.CutPrefix(trim(condition), "=")
	if !compared {
		return test{kind: hasAttribute, name: name}, rest, end != 0 && value == ""
	}
	value = trim(value)
	_, afterName := cutName(value)
	isPlain := afterName == "" || unquote(value) != value && !strings.Contains(value, `\`)
	return test{hasValue, name, unquote(value)}, rest, end != 0 && isPlain
}

func pseudoClassTest(name, text string) (t test, rest string, ok bool) {
	if argument, isCall := strings.CutPrefix(text, "("); isCall && name == "nth-child" {
		argument, rest, ok = strings.Cut(argument, ")")
		position, err := strconv.Atoi(trim(argument))
		return test{kind: isNthChild, value: strconv.Itoa(position)}, rest, ok && err == nil
	}
	t, ok = pseudoClasses[name]
	return t, text, ok
}

// matches runs tests on e, which is the top element or lies below it.
func matches(tests []test, e, top *element, b *budget) bool {
	for i := len(tests) - 1; i >= 0; i-- {
		t := &tests[i]
		b.spend(1+(len(t.name)+len(t.value))/64, workPerComparison)
		switch {
		case t.kind < toAncestor:
			if !t.passes(e, top, b) {
				return false
			}
		case e == top, t.kind == toPrevious && e.index == 0:
			return false
		case t.kind == toPrevious:
			e = e.parent.children[e.index-1]
		case t.kind == toParent:
			e = e.parent
		default:
			for e != top {
				if e = e.parent; matches(tests[:i], e, top, b) {
					return true
				}
			}
			return false
		}
	}
	return true
}

func (t test) passes(e, top *element, b *budget) bool {
	switch t.kind {
	case hasName:
		return e.name == t.name
	case hasClass:
		classes, _ := e.lookup("", "class")
		b.spend(1+len(e.attrs)/4+len(classes)/4, workPerComparison)
		return hasWord(classes, t.name)
	case hasAttribute, hasValue:
		value, found := e.lookup("", t.name)
		b.spend(1+len(e.attrs)/4, workPerComparison)
		return found && (t.kind == hasAttribute || value == t.value)
	case isRoot:
		return e.parent == nil
	case isNthChild:
		return e == top && t.value == "1" || e != top && strconv.Itoa(e.index+1) == t.value
	case isLastChild:
		return e == top || e.index == len(e.parent.children)-1
	}
	return false
}

func hasWord(list, word string) bool {
	start := 0
	for i := range len(list) + 1 {
		if i == len(list) || isSpace(list[i]) {
			if list[start:i] == word {
				return true
			}
			start = i + 1
		}
	}
	return false
}
