package imaging

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	svgNamespace = "http://www.w3.org/2000/svg"
	xmlSpace     = " \t\r\n"

	maxEntityBytes = 1 << 20 // what all uses of a file's own entities may expand to
)

var (
	// svgStart matches a prologue followed by the root or its doctype, and cutPrologue one that goes on.
	svgStart    = regexp.MustCompile(`^` + xmlPrologue + `(?:<!DOCTYPE\s+|<)(?:[\w.-]+:)?svg[\s/>\[]`)
	cutPrologue = regexp.MustCompile(`^` + xmlPrologue + `(?:<\?` + piText + `\?*|<!--` + commentText + `-*|<!?-?[\w:]*\s*\w*)?$`)

	xmlDeclaration = regexp.MustCompile(`^<\?xml\s[^>]*?(?:encoding\s*=\s*["']([^"']*)["'][^>]*)?\?>`)
	entityDecl     = regexp.MustCompile(`<!ENTITY\s+([^\s%]+)\s+("[^"]*"|'[^']*')`)
	reference      = regexp.MustCompile(`&[^#;&\s]+;`)
)

const (
	piText      = `(?:[^?]|\?+[^?>])*`
	commentText = `(?:[^-]|-[^-]|--+[^->])*`
	xmlPrologue = `(?:\s|<\?` + piText + `\?+>|<!--` + commentText + `--+>)*`
)

// withoutBOM returns text as UTF-8 if it has a byte order mark, and else unchanged.
func withoutBOM(text []byte) []byte {
	text, _, _ = transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), text)
	return text
}

func mayBeSVG(prefix []byte) bool {
	text := withoutBOM(prefix)
	if !hasPrefix(bytes.TrimLeft(text, xmlSpace), "<") {
		return false
	}
	return svgStart.Match(text) || len(prefix) == SniffLen && cutPrologue.Match(text)
}

func checkSVG(data []byte) error {
	text := withoutBOM(data)
	var source io.Reader = bytes.NewReader(text)
	// encoding/xml knows only version 1.0, and a byte order mark overrules the declared encoding.
	if declaration := xmlDeclaration.FindSubmatch(text); declaration != nil {
		source = bytes.NewReader(text[len(declaration[0]):])
		if label := string(declaration[1]); label != "" && hasPrefix(data, "<") {
			declared, name := charset.Lookup(label)
			if declared == nil {
				return unusable("the SVG is in an unknown encoding, %.40q", label)
			}
			// A declaration that could be read as it is cannot be right about UTF-16.
			if !strings.HasPrefix(name, "utf-") {
				source = declared.NewDecoder().Reader(source)
			}
		}
	}
	err := checkXML(xml.NewDecoder(source), text)
	if err != nil && !errors.Is(err, ErrFormat) && !errors.Is(err, ErrTooLarge) {
		return unusable("the SVG is not well-formed: %.120q", err)
	}
	return err
}

// checkXML adds the rules of well-formedness that encoding/xml leaves out.
func checkXML(d *xml.Decoder, text []byte) error {
	depth, rooted := 0, false
	namespaces := map[string]bool{"": true, "xmlns": true, "http://www.w3.org/XML/1998/namespace": true}
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) && rooted {
			return nil
		}
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth == 0 {
				err = checkRoot(token.Name, rooted)
			}
			err = cmp.Or(err, checkNames(token, namespaces))
			depth, rooted = depth+1, true
		case xml.EndElement:
			depth--
		case xml.CharData:
			if depth == 0 && len(bytes.Trim(token, xmlSpace)) > 0 {
				err = errors.New("text outside the root element")
			}
		case xml.ProcInst:
			if token.Target == "xml" {
				err = errors.New("the XML declaration is not at the very start")
			}
		case xml.Directive:
			if rooted || d.Entity != nil {
				return errors.New("a misplaced declaration")
			}
			d.Entity, err = declaredEntities(token, text)
		}
		if err != nil {
			return err
		}
	}
}

func checkRoot(name xml.Name, second bool) error {
	switch {
	case second:
		return errors.New("a second root element")
	case name.Local != "svg":
		return unusable("the document's root is %.40q, not svg", name.Local)
	case name.Space != svgNamespace:
		return unusable("the svg element lacks xmlns=%q, without which browsers draw nothing", svgNamespace)
	}
	return nil
}

// checkNames adds the element's namespaces to those declared. Where a prefix has none, encoding/xml
// gives the prefix itself as the namespace.
func checkNames(element xml.StartElement, declared map[string]bool) error {
	names := make(map[xml.Name]bool)
	for _, attribute := range element.Attr {
		if names[attribute.Name] {
			return fmt.Errorf("attribute %s is repeated", attribute.Name.Local)
		}
		names[attribute.Name] = true
		if attribute.Name.Space == "xmlns" || attribute.Name.Local == "xmlns" {
			declared[attribute.Value] = true
		}
	}
	names[element.Name] = true
	for name := range names {
		if !declared[name.Space] {
			return fmt.Errorf("prefix %s is not declared", name.Space)
		}
	}
	return nil
}

// declaredEntities returns a doctype's internal entities, as Illustrator writes them. The file is
// passed on as it is, so any that could blow up in the next reader are refused here.
func declaredEntities(doctype, text []byte) (map[string]string, error) {
	entities := make(map[string]string)
	matches := entityDecl.FindAllSubmatch(doctype, -1)
	if len(matches) != bytes.Count(doctype, []byte("<!ENTITY")) {
		return nil, unusable("the SVG declares an external or parameter entity")
	}
	for _, match := range matches {
		name, literal := string(match[1]), match[2][1:len(match[2])-1]
		value := html.UnescapeString(string(literal))
		if reference.Match(literal) || reference.MatchString(value) {
			return nil, unusable("the SVG's entity %.40q refers to another", name)
		}
		if _, declared := entities[name]; !declared {
			entities[name] = value
		}
	}
	if len(entities) == 0 {
		return entities, nil
	}
	expanded := 0
	for _, use := range reference.FindAll(text, -1) {
		if expanded += len(entities[string(use[1:len(use)-1])]); expanded > maxEntityBytes {
			return nil, fmt.Errorf("%w: the SVG's entities expand to over %d bytes", ErrTooLarge, maxEntityBytes)
		}
	}
	return entities, nil
}
