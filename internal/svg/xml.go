package svg

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
)

const (
	svgNamespace   = "http://www.w3.org/2000/svg"
	xlinkNamespace = "http://www.w3.org/1999/xlink"
	htmlNamespace  = "http://www.w3.org/1999/xhtml"
	mathNamespace  = "http://www.w3.org/1998/Math/MathML"
	xmlNamespace   = "http://www.w3.org/XML/1998/namespace"
)

// These bound the memory of encoding/xml.
const (
	maxXMLDepth   = 5000
	maxAttributes = 5000
)

func malformed(reason string) error { return fmt.Errorf("the SVG is not well-formed: %.120q", reason) }

// parseXML adds the rules of well-formedness that encoding/xml leaves out.
func parseXML(data []byte) (*tree, error) {
	text := withoutBOM(data)
	source, err := afterDeclaration(text, !bytes.HasPrefix(data, []byte("<")))
	if err != nil {
		return nil, err
	}
	for tag := range bytes.SplitSeq(text, []byte("<")) {
		if len(tag) > maxAttributes && bytes.Count(tag, []byte("=")) > maxAttributes {
			return nil, LimitError(fmt.Sprintf("the SVG has an element with over %d attributes", maxAttributes))
		}
	}
	d, t := xml.NewDecoder(source), newTree()
	depth, rooted := 0, false
	namespaces := map[string]bool{"": true, "xmlns": true, xmlNamespace: true}
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) && rooted {
			return t, nil
		}
		if err != nil {
			return nil, malformed(err.Error())
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth == 0 {
				err = checkRoot(token.Name, rooted)
			}
			err = cmp.Or(err, checkNames(token, namespaces))
			if depth, rooted = depth+1, true; depth > maxXMLDepth {
				err = LimitError(fmt.Sprintf("the SVG's elements are nested over %d deep", maxXMLDepth))
			}
		case xml.EndElement:
			depth--
		case xml.CharData:
			if depth == 0 && len(bytes.Trim(token, whitespace)) > 0 {
				err = malformed("text outside the root element")
			}
		case xml.ProcInst:
			if token.Target == "xml" {
				err = malformed("the XML declaration is not at the very start")
			}
		case xml.Directive:
			if rooted || d.Entity != nil {
				return nil, malformed("a misplaced declaration")
			}
			d.Entity, err = declaredEntities(token, text)
			t.noteDoctype(token, d.Entity)
		}
		if err != nil {
			return nil, err
		}
		t.add(token)
	}
}

func checkRoot(name xml.Name, second bool) error {
	switch {
	case second:
		return malformed("a second root element")
	case name.Local != "svg":
		return fmt.Errorf("the document's root is %.40q, not svg", name.Local)
	case name.Space != svgNamespace:
		return fmt.Errorf("the svg element lacks xmlns=%q, without which browsers draw nothing", svgNamespace)
	}
	return nil
}

// checkNames adds the element's namespaces to those declared. Where a prefix has none, encoding/xml
// gives the prefix itself as the namespace.
func checkNames(element xml.StartElement, declared map[string]bool) error {
	seen := make(map[xml.Name]bool, len(element.Attr))
	for _, attribute := range element.Attr {
		if seen[attribute.Name] {
			return malformed("attribute " + attribute.Name.Local + " is repeated")
		}
		seen[attribute.Name] = true
		if attribute.Name.Space == "xmlns" || attribute.Name.Local == "xmlns" {
			declared[attribute.Value] = true
		}
	}
	space := element.Name.Space
	for _, attribute := range element.Attr {
		if !declared[attribute.Name.Space] {
			space = attribute.Name.Space
		}
	}
	if !declared[space] {
		return malformed("prefix " + space + " is not declared")
	}
	return nil
}
