package svg_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"strings"
	"testing"

	"github.com/favicon/favicon/internal/svg"
)

// repeated repeats a format, in which %[1]d counts from 0 and %[2]d from 1.
func repeated(format string, times int) string {
	var out strings.Builder
	for i := range times {
		fmt.Fprintf(&out, format+"%.0[3]s", i, i+1, "")
	}
	return out.String()
}

// multiplied draws content 10^levels times.
func multiplied(content string, levels int) string {
	return `<defs><g id="n0">` + content + `</g>` + repeated(`<g id="n%[2]d">`+strings.Repeat(`<use href="#n%[1]d"/>`, 10)+`</g>`, levels) +
		fmt.Sprintf(`</defs><use href="#n%d"/>`, levels)
}

// costly are files of up to 1 MiB that each run one kind of work past the budget.
func costly() []sample {
	fill := func(part string) string { return strings.Repeat(part, 1_000_000/len(part)) }
	const square = `<rect width="64" height="64" `
	filtered := func(primitive string) string {
		return `<filter id="a">` + strings.Repeat(primitive, 20) + `</filter><circle r="9"/>` +
			multiplied(`<rect width="64" height="64" fill="url(#g)" filter="url(#a)"/>`, 2) +
			`<radialGradient id="g"><stop stop-color="red"/><stop offset="1" stop-color="#00f8"/></radialGradient>`
	}
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 300, 300)))
	embedded := `<image width="64" height="64" href="data:image/png;base64,` + base64.StdEncoding.EncodeToString(picture.Bytes()) + `"/>`

	var samples []sample
	for _, s := range [][2]string{
		{"elements", fill(`<g/>`)},
		{"attributes", strings.Repeat(`<g`+repeated(` a%[1]d=""`, 4000)+`/>`, 26)},
		{"attributes of one element", `<g` + repeated(` a%[1]d=""`, 100_000) + `/>`},
		{"namespaces", repeated(`<g xmlns:a="%[1]d"/>`, 45_000)},
		{"long entity", `<!DOCTYPE svg [<!ENTITY a "` + fill(`&b`) + `">]>` + string(file(multiplied(`<g/>`, 9)))},
		{"XML declaration", `<?xml ` + fill(`encoding `) + `?>` + string(file(multiplied(`<g/>`, 9)))},
		{"text between elements", fill(`<g/>a`)},
		{"nesting", strings.Repeat(`<g>`, 4000) + strings.Repeat(`</g>`, 4000)},
		{"nesting of XML", fill(`<g>`)},
		{"uses", multiplied(`<g/>`, 9)},
		{"uses of attributes", multiplied(`<rect`+repeated(` a%[1]d=""`, 4000)+`/>`, 9)},
		{"uses of definitions", multiplied(strings.Repeat(`<stop/>`, 10_000), 9)},
		{"use of itself", `<g id="a"><use href="#a"/></g>`},
		{"mask of itself", `<mask id="a">` + square + `mask="url(#a)"/></mask>` + square + `mask="url(#a)"/>`},
		{"clip of itself", `<clipPath id="a" clip-path="url(#a)"/>` + square + `clip-path="url(#a)"/>`},
		{"template of itself", `<linearGradient id="a" href="#a"` + repeated(` a%[1]d=""`, 4000) + `/>` + square + `fill="url(#a)"/>`},
		{"variable of itself", square + `style="--a:var(--a);fill:var(--a)"/>`},
		{"variables", square + `style="--0:a;` + repeated(`--%[2]d:var(--%[1]d)var(--%[1]d);`, 40) + `fill:var(--40)"/>`},
		{"declarations", square + `style="` + repeated(`--%[1]d:a;`, 90_000) + `"/>`},
		{"inert declarations", `<style>a{` + fill(`z-index:1;`) + `}</style>` + multiplied(`<g/>`, 9)},
		{"rules", `<style>` + strings.Repeat(`.a{fill:red}`, 5000) + `</style>` + strings.Repeat(`<g class="b c"/>`, 5000)},
		{"selectors", `<style>` + fill(`a,`) + `a{fill:red}</style>`},
		{"backtracking", `<style>a ` + strings.Repeat(`g `, 30) + `{fill:red}</style>` + strings.Repeat(`<g>`, 100) + strings.Repeat(`</g>`, 100)},
		{"media", `<style media="` + fill(`print,`) + `print"/>` + multiplied(`<g/>`, 9)},
		{"transforms", multiplied(`<g transform="`+strings.Repeat(`scale(1)`, 5000)+`"/>`, 9)},
		{"arcs", `<path d="M0 0` + fill(`a9 9 9 111 1`) + `"/>`},
		{"lines", `<path d="M0 0` + fill(`h1`) + `"/>`},
		{"edges", multiplied(`<path d="M0 0`+strings.Repeat(`l.1 64 .1-64`, 300)+`"/>`, 3)},
		{"short edges", multiplied(`<path d="M0 0`+repeated(`M%[1]de-2 9v.1h.1z`, 5000)+`"/>`, 3)},
		{"crossing edges", `<path d="M0 0` + repeated(`L%[1]de-3 0L-%[1]de-3 1`, 20_000) + `H9"/>`},
		{"far curves", `<path stroke="red" d="M0 0` + strings.Repeat(`C9e9 0 0 9e9 9 9`, 99) + `"/>`},
		{"round joins", `<path stroke="red" stroke-width="1e9" stroke-linejoin="round" d="M0 0` + strings.Repeat(`h1h-1`, 999) + `"/>`},
		{"dashes", `<path d="M0 0H64" stroke="red" stroke-dasharray="1e-9"/>`},
		{"dash lengths", multiplied(`<path d="M0 0H64" stroke="red" stroke-dasharray="`+fill(`1 `)+`"/>`, 9)},
		{"fills", strings.Repeat(square+`fill="#0008"/>`, 5000)},
		{"gradients", `<radialGradient id="a" spreadMethod="reflect" r=".01">` + repeated(`<stop offset="%[1]de-3"/>`, 1000) + `</radialGradient>` + multiplied(square+`fill="url(#a)"/>`, 3)},
		{"patterns", `<pattern id="p0" width="1" height="1">` + square + `/></pattern>` +
			repeated(`<pattern id="p%[2]d" width="1" height="1">`+square+`fill="url(#p%[1]d)" stroke="url(#p%[1]d)"/></pattern>`, 9) + square + `fill="url(#p9)"/>`},
		{"pattern's tile", `<pattern id="a" width="1e9" height="1e9"><g/></pattern>` + square + `fill="url(#a)"/>`},
		{"images", multiplied(embedded, 3)},
		{"blends", multiplied(square+`fill="#8888" style="mix-blend-mode:soft-light"/>`, 3)},
		{"blurs", filtered(`<feGaussianBlur stdDeviation="2"/>`)},
		{"wide blur", filtered(`<feGaussianBlur stdDeviation="1e9"/>`)},
		{"offsets", filtered(`<feOffset dx=".1"/>`)},
		{"morphology", filtered(`<feMorphology operator="dilate" radius="9"/>`)},
		{"colour matrices", filtered(`<feColorMatrix type="hueRotate" values="9"/>`)},
		{"arithmetic", filtered(`<feComposite operator="arithmetic" k2="1" k1="1e-39"/>`)},
	} {
		samples = append(samples, sample{s[0], file(s[1])})
	}
	return samples
}

func TestCostlyIsRefused(t *testing.T) {
	for _, s := range costly() {
		if _, err := tryDraw(s.data, 4096); !isPastLimit(err) || len(s.data) > 1<<20 {
			t.Errorf("%s (%d bytes): %v", s.name, len(s.data), err)
		}
	}
}

func TestPixelArtIsWithinTheBudget(t *testing.T) {
	var art strings.Builder
	for i := range 64 * 64 {
		fmt.Fprintf(&art, `<rect x="%d" y="%d" width="1" height="1" fill="#%03x"/>`+"\n", i%64, i/64, i)
	}
	if got := mustDraw(t, file(art.String()), 128).NRGBAAt(127, 1); got != (color.NRGBA{0, 0x33, 0xff, 255}) {
		t.Errorf("the last pixel of the first row is %v", got)
	}
}

func TestWorkIsLimitedAndReported(t *testing.T) {
	checkWithin := func(limit int) (int, error) {
		doc, err := svg.Parse(file(typical), nil)
		if err != nil {
			t.Fatal(err)
		}
		doc.LimitWork(limit)
		err = doc.Check()
		return doc.Work(), err
	}
	need, _ := checkWithin(1e9)
	if _, err := checkWithin(need + 1); err != nil {
		t.Errorf("within %d units: %v", need+1, err)
	}
	if used, err := checkWithin(need / 2); !isPastLimit(err) || used == 0 || used > need/2 {
		t.Errorf("within %d units: took %d: %v", need/2, used, err)
	}
}

// Nested layers pass the memory for a tile, though not that for a small picture.
func TestTooCostlyForItsSizeIsResized(t *testing.T) {
	img := mustDraw(t, file(strings.Repeat(`<g style="isolation:isolate">`, 60)+`<path d="M0 0h32v64H0zM63 0h1v1z" fill="red"/>`+strings.Repeat(`</g>`, 60)), 1024)
	inside, edge, outside := img.NRGBAAt(500, 500), img.NRGBAAt(512, 500), img.NRGBAAt(520, 500)
	if img.Rect.Size() != image.Pt(1024, 1024) || inside != (color.NRGBA{R: 255, A: 255}) || edge.A == 0 || outside.A != 0 {
		t.Errorf("got %v, with %v, %v and %v across the edge", img.Rect, inside, edge, outside)
	}
}
