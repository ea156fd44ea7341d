package svg

import (
	"bytes"
	"encoding/xml"
	"strings"
)

// A tree's size is counted in parts: attributes, texts and comments, and several for an element.
const (
	maxParts        = 50_000
	partsPerElement = 4
)

// An element is one of the file's. What was worked out from it is kept for its next use.
type element struct {
	name     string // empty outside the SVG namespace
	attrs    []xml.Attr
	parent   *element
	children []*element
	index    int    // among its parent's children
	hasText  bool   // in it or below it
	content  []byte // of a style element

	declarations  []declaration
	declaredUnder *element // the top of the tree that the selectors saw
	inPlace       *instance
	path          *path
	stops         []gradientStop
	image         *layer
}

func (e *element) lookup(space, name string) (string, bool) {
	for i := range e.attrs {
		if a := &e.attrs[i]; a.Name.Local == name && a.Name.Space == space {
			return a.Value, true
		}
	}
	return "", false
}

// A tree is a file's elements.
type tree struct {
	root    *element
	ids     map[string]*element
	sheets  []*element
	parts   int
	open    *element
	refused string // a feature that acts on the whole document
}

func newTree() *tree { return &tree{ids: make(map[string]*element)} }

// add takes the file's next token. Past maxParts the tree is of no use, and is let go.
func (t *tree) add(token xml.Token) {
	switch token := token.(type) {
	case xml.EndElement:
	case xml.StartElement:
		t.parts += partsPerElement + len(token.Attr)
	default:
		t.parts++
	}
	if t.parts > maxParts {
		*t = tree{parts: t.parts}
		return
	}
	switch token := token.(type) {
	case xml.StartElement:
		t.start(token)
	case xml.EndElement:
		if t.open.hasText && t.open.parent != nil {
			t.open.parent.hasText = true
		}
		t.open = t.open.parent
	case xml.CharData:
		if t.open == nil {
			return
		}
		t.open.hasText = t.open.hasText || len(bytes.Trim(token, whitespace)) > 0
		if t.open.name == "style" {
			t.open.content = append(t.open.content, token...)
		}
	case xml.ProcInst:
		if token.Target == "xml-stylesheet" {
			t.refused = "xml-stylesheet instruction"
		}
	}
}

func (t *tree) start(token xml.StartElement) {
	e := &element{attrs: token.Attr, parent: t.open}
	switch name := token.Name; {
	case name.Space == svgNamespace:
		e.name = name.Local
	case name.Space == htmlNamespace && (name.Local == "style" || name.Local == "link"):
		t.refused = "HTML style sheet"
	}
	switch e.name {
	case "style":
		t.sheets = append(t.sheets, e)
	case "animate", "animateMotion", "animateTransform", "set":
		t.refused = "animation"
	}
	if id, _ := e.lookup("", "id"); id != "" && t.ids[id] == nil {
		t.ids[id] = e
	}
	if t.open == nil {
		t.root = e
	} else {
		e.index = len(t.open.children)
		t.open.children = append(t.open.children, e)
	}
	t.open = e
}

// noteDoctype looks for what encoding/xml reads otherwise than a browser does.
func (t *tree) noteDoctype(doctype []byte, entities map[string]string) {
	if bytes.Contains(doctype, []byte("<!ATTLIST")) {
		t.refused = "attribute defaults in the doctype"
	}
	for _, value := range entities {
		if strings.Contains(value, "<") {
			t.refused = "entity that holds markup"
		}
	}
}
