package imaging_test

import (
	"encoding/base64"
	"errors"
	"image"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/favicon/favicon/internal/imagetest"
	"github.com/favicon/favicon/internal/imaging"
)

func svgOf(content string) string {
	return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 40 20"><circle r="9"/>` + content + `</svg>`
}

func goodSVGs() map[string]string {
	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + svgOf("é"))
	return map[string]string{
		"byte order mark":    "\ufeff<?xml version='1.0' encoding='iso-8859-1'?>\r\n" + svgOf("é") + "\r\n",
		"Latin-1":            `<?xml version="1.0" encoding="ISO-8859-1" standalone="no"?>` + svgOf("\xe9"),
		"Shift JIS":          `<?xml version="1.0" encoding="Shift_JIS"?>` + svgOf("\x93\xfa"),
		"UTF-16":             utf16,
		"UTF-16 in name":     `<?xml version="1.0" encoding="utf-16"?>` + svgOf(""),
		"XML 1.1":            `<?xml version="1.1"?>` + svgOf(""),
		"doctype":            `<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "http://www.w3.org/Graphics/SVG/1.1/DTD/svg11.dtd">` + svgOf(""),
		"entities":           `<!DOCTYPE svg [ <!ENTITY ns_svg "http://www.w3.org/2000/svg"> <!ENTITY c '&#169;'> ]><svg xmlns="&ns_svg;" viewBox="0 0 9 9"><circle r="9"/>&c;</svg>`,
		"prefixes":           `<s:svg xmlns:s="http://www.w3.org/2000/svg" xml:space="preserve" viewBox="0 0 9 9"><s:circle r="9"/><s:use l:href="#a" xmlns:l="http://www.w3.org/1999/xlink"/></s:svg>`,
		"style and comments": `<?editor version="1"?>` + svgOf("<style><![CDATA[a>b{}]]></style>") + "<!-- end -->",
	}
}

func TestSVG(t *testing.T) {
	for name, text := range goodSVGs() {
		if info, err := new(imaging.Budget).Check(t.Context(), []byte(text)); err != nil || info != (imaging.Info{Format: imaging.SVG}) {
			t.Errorf("%s: Check = %+v, %v", name, info, err)
		}
	}
}

func TestSVGWhereverThePrefixEnds(t *testing.T) {
	for n := imaging.SniffLen - 100; n < imaging.SniffLen; n++ {
		text := "<!--" + strings.Repeat("x", n) + "-->\n<?a b?><!-- c - d --><!DOCTYPE svg>" + svgOf("")
		if _, err := new(imaging.Budget).Check(t.Context(), []byte(text)); err != nil {
			t.Errorf("after a comment of %d bytes: %v", n, err)
		}
	}
}

func badSVGs() []fileCase {
	var cases []fileCase
	for _, c := range [][3]string{
		{"cut short", strings.TrimSuffix(svgOf(""), "</svg>"), "well-formed"},
		{"crossed tags", svgOf("<g><a></g></a>"), "well-formed"},
		{"HTML entity", svgOf("&nbsp;"), "nbsp"},
		{"undeclared Latin-1", svgOf("\xe9"), "UTF-8"},
		{"unknown encoding", `<?xml version="1.0" encoding="morse"?>` + svgOf(""), "morse"},
		{"late declaration", "\n<?xml version='1.0'?>" + svgOf(""), "very start"},
		{"two roots", svgOf("") + svgOf(""), "second root"},
		{"trailing text", svgOf("") + "ok", "outside"},
		{"repeated attribute", svgOf(`<g id="a" id="b"/>`), "repeated"},
		{"undeclared prefix", svgOf(`<use xlink:href="#a"/>`), "xlink"},
		{"no namespace", "<svg/>", "xmlns"},
		{"no root", "<!DOCTYPE svg>", "well-formed"},
		{"page after a long comment", "<!--" + strings.Repeat(" ", 600) + "--><html><svg/></html>", "not svg"},
		{"nested entities", `<!DOCTYPE svg [<!ENTITY copy "x"><!ENTITY b "&copy;&copy;">]>` + svgOf("&b;"), "refers to another"},
		{"escaped nested entities", `<!DOCTYPE svg [<!ENTITY a "x"><!ENTITY b "&#38;a;">]>` + svgOf("&b;"), "refers to another"},
		{"external entity", `<!DOCTYPE svg [<!ENTITY a SYSTEM "a.txt">]>` + svgOf(""), "external"},
		{"blank", `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><circle r="9" fill="none"/></svg>`, "draws nothing"},
		{"late doctype", svgOf("<!DOCTYPE svg>"), "misplaced"},
	} {
		cases = append(cases, fileCase{name: c[0], data: []byte(c[1]), refusal: c[2]})
	}
	return cases
}

func TestBadSVG(t *testing.T) {
	runFileCases(t, badSVGs())
	swelling := `<!DOCTYPE svg [<!ENTITY a "` + strings.Repeat("x", 2000) + `">]>` + svgOf(strings.Repeat("&a;", 2000))
	wantRefusal(t, []byte(swelling), imaging.ErrTooLarge, "expand")
}

func TestSVGSizes(t *testing.T) {
	for _, c := range []struct {
		viewBox string
		size    int
		want    image.Point
	}{
		{"0 0 40 20", 0, image.Pt(40, 20)},
		{"0 0 1 1", 0, image.Pt(16, 16)},
		{"0 0 9000 90", 0, image.Pt(1024, 10)},
		{"0 0 40 20", 1, image.Pt(1, 1)},
		{"0 0 1 64", imaging.MaxEdge, image.Pt(64, imaging.MaxEdge)},
	} {
		data := `<svg xmlns="http://www.w3.org/2000/svg" viewBox="` + c.viewBox + `"><circle r="999"/></svg>`
		if got := decode(t, []byte(data), c.size).Bounds().Size(); got != c.want {
			t.Errorf("viewBox %s at size %d: got %v, want %v", c.viewBox, c.size, got, c.want)
		}
	}
}

func embedding(file []byte) string {
	return `<image width="100%" height="100%" href="data:image/png;base64,` + base64.StdEncoding.EncodeToString(file) + `"/>`
}

func TestUndrawableSVGPassesCheck(t *testing.T) {
	for _, c := range []struct {
		content string
		kind    error
		cause   string
	}{
		{`<text>a</text>`, imaging.ErrFormat, "text"},
		{`<use id="a" href="#a"/>`, imaging.ErrTooLarge, "itself"},
		{embedding(imagetest.PNG(8, "a")[:50]), imaging.ErrFormat, "cut short"},
		{embedding(imagetest.Blank(2049)), imaging.ErrTooLarge, "pixels"},
	} {
		data := []byte(svgOf(c.content))
		info, err := new(imaging.Budget).Check(t.Context(), data)
		if err != nil || info.Format != imaging.SVG {
			t.Errorf("%s: Check = %+v, %v", c.cause, info, err)
		}
		_, err = imaging.NewSource(data).Image(32)
		for _, err := range []error{info.Undrawable, err} {
			if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.cause) {
				t.Errorf("got %v, want %v and %q", err, c.kind, c.cause)
			}
		}
	}
}

func TestSVGAroundARaster(t *testing.T) {
	data := []byte(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1">` + embedding(imagetest.PNG(32, "a")) + `</svg>`)
	if info, err := new(imaging.Budget).Check(t.Context(), data); err != nil || info.Undrawable != nil {
		t.Fatalf("Check = %+v, %v", info, err)
	}
	wantPixels(t, decode(t, data, 32), imagetest.Picture(32, "a"), 0)
}

func TestSVGsShareALookupsBudget(t *testing.T) {
	var budget imaging.Budget
	heavy := []byte(svgOf(strings.Repeat(`<rect width="40" height="20"/>`, 1500)))
	drawable := 0
	for range 12 {
		if info, err := budget.Check(t.Context(), heavy); err == nil && info.Undrawable == nil {
			drawable++
		}
	}
	if info, err := budget.Check(t.Context(), imagetest.SVG("a")); drawable == 0 || drawable == 12 || err != nil || info.Undrawable != nil {
		t.Errorf("%d of 12 heavy files are drawable, and then a plain one gives %+v, %v", drawable, info, err)
	}
}
