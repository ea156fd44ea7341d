package svg

import (
	"bytes"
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
	maxDoctypeBytes = 64 << 10
	maxEntityBytes  = 1 << 20 // what all uses of a file's own entities may expand to

	piText      = `(?:[^?]|\?+[^?>])*`
	commentText = `(?:[^-]|-[^-]|--+[^->])*`
	xmlPrologue = `(?:\s|<\?` + piText + `\?+>|<!--` + commentText + `--+>)*`
)

var (
	// svgStart matches a prologue followed by the root or its doctype, and cutPrologue one that goes on.
	svgStart    = regexp.MustCompile(`^` + xmlPrologue + `(?:<!DOCTYPE\s+|<)(?:[\w.-]+:)?svg[\s/>\[]`)
	cutPrologue = regexp.MustCompile(`^` + xmlPrologue + `(?:<\?` + piText + `\?*|<!--` + commentText + `-*|<!?-?[\w:]*\s*\w*)?$`)

	xmlDeclaration = regexp.MustCompile(`^<\?xml\s[^>]*?(?:encoding\s*=\s*["']([^"']*)["'][^>]*)?\?>`)
	entityDecl     = regexp.MustCompile(`<!ENTITY\s+([^\s%]+)\s+("[^"]*"|'[^']*')`)
	reference      = regexp.MustCompile(`&[^#;&\s]+;`)
)

// MayStartWith reports whether an SVG file can start with prefix. With more, the file goes on after it.
func MayStartWith(prefix []byte, more bool) bool {
	text := withoutBOM(prefix)
	if !bytes.HasPrefix(bytes.TrimLeft(text, whitespace), []byte("<")) {
		return false
	}
	return svgStart.Match(text) || more && cutPrologue.Match(text)
}

// withoutBOM returns text as UTF-8 if it has a byte order mark, and else unchanged.
func withoutBOM(text []byte) []byte {
	if bytes.HasPrefix(text, []byte("<")) { // saves a copy
		return text
	}
	text, _, _ = transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), text)
	return text
}

// afterDeclaration returns the text behind the XML declaration as UTF-8: encoding/xml knows only version 1.0.
// A byte order mark overrules the declared encoding.
func afterDeclaration(text []byte, hadBOM bool) (io.Reader, error) {
	declaration := xmlDeclaration.FindSubmatch(text)
	if declaration == nil {
		return bytes.NewReader(text), nil
	}
	rest, label := bytes.NewReader(text[len(declaration[0]):]), string(declaration[1])
	if label == "" || hadBOM {
		return rest, nil
	}
	declared, name := charset.Lookup(label)
	switch {
	case declared == nil:
		return nil, fmt.Errorf("the SVG is in an unknown encoding, %.40q", label)
	case strings.HasPrefix(name, "utf-"): // a declaration that could be read as it is cannot be right about UTF-16
		return rest, nil
	}
	return declared.NewDecoder().Reader(rest), nil
}

// declaredEntities returns a doctype's internal entities, as Illustrator writes them. The file may be
// passed on as it is, so any that could blow up in the next reader are refused here.
func declaredEntities(doctype, text []byte) (map[string]string, error) {
	if len(doctype) > maxDoctypeBytes {
		return nil, LimitError(fmt.Sprintf("the SVG's doctype is over %d bytes long", maxDoctypeBytes))
	}
	entities := make(map[string]string)
	matches := entityDecl.FindAllSubmatch(doctype, -1)
	if len(matches) != bytes.Count(doctype, []byte("<!ENTITY")) {
		return nil, errors.New("the SVG declares an external or parameter entity")
	}
	for _, match := range matches {
		name, literal := string(match[1]), match[2][1:len(match[2])-1]
		value := html.UnescapeString(string(literal))
		if reference.Match(literal) || reference.MatchString(value) {
			return nil, fmt.Errorf("the SVG's entity %.40q refers to another", name)
		}
		if _, declared := entities[name]; !declared {
			entities[name] = value
		}
	}
	if len(entities) == 0 {
		return entities, nil
	}
	expanded := 0
	for part := range bytes.SplitSeq(text, []byte("&")) {
		name, _, _ := bytes.Cut(part, []byte(";"))
		if expanded += len(entities[string(name)]); expanded > maxEntityBytes {
			return nil, LimitError(fmt.Sprintf("the SVG's entities expand to over %d bytes", maxEntityBytes))
		}
	}
	return entities, nil
}
