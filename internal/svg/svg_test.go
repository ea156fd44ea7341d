package svg_test

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/favicon/favicon/internal/imaging"
	"github.com/favicon/favicon/internal/svg"
)

func TestRefusalsNameTheFeature(t *testing.T) {
	for _, s := range readSamples(t, "refused.txt") {
		doc, err := svg.Parse(s.data, readPNG)
		if err != nil {
			t.Fatalf("%s: %v", s.data, err)
		}
		for range 2 { // a refusal leaves nothing half-built behind
			if err := doc.Check(); err == nil || isPastLimit(err) || !strings.Contains(err.Error(), s.name) {
				t.Errorf("%s: got %v, want a refusal of %q", s.data, err, s.name)
			}
		}
	}
}

func TestWhatIsNotDrawnIsNotRefused(t *testing.T) {
	mustDraw(t, file(`<style>text{zoom:2}</style><defs><text>a</text><filter><feTile/></filter></defs><script>a()</script>
		<a:b xmlns:a="urn:a"><text>a</text></a:b><circle r="9" style="font-size:2em;marker:none;-inkscape-stroke:none"/>`), 16)
}

func TestBlank(t *testing.T) {
	for _, content := range []string{
		``, `<circle r="9" fill="none"/>`, `<circle r="9" opacity="0"/>`, `<circle r="9" cx="99"/>`, `<circle r="9" fill="#0000"/>`,
		`<filter id="a" filterUnits="userSpaceOnUse"><feFlood/></filter><rect filter="url(#a)"/>`,
		`<mask id="a"><circle r="9"/></mask><circle r="9" mask="url(#a)"/>`, `<svg xmlns="http://www.w3.org/2000/svg"/>`,
	} {
		for _, size := range []int{16, 64, 256} {
			if _, err := tryDraw(file(content), size); !errors.Is(err, svg.ErrBlank) {
				t.Errorf("%s at %d: %v", content, size, err)
			}
		}
	}
	mustDraw(t, file(`<rect width=".5" height=".5"/>`), 1) // only too fine for that size
}

func TestProportions(t *testing.T) {
	for attributes, want := range map[string]image.Point{
		`viewBox="0 0 2 1"`:                           {100, 50},
		`width="1in" height="288"`:                    {33, 100},
		`width="100%" height="9" viewBox="0 0 1 4"`:   {25, 100},
		`width="30" height="20" viewBox="0 0 100 99"`: {100, 67},
		`viewBox="0 0 1000 1"`:                        {100, 1},
	} {
		data := file(`<svg xmlns="http://www.w3.org/2000/svg" ` + attributes + `><circle r="999"/></svg>`)
		if got := mustDraw(t, data, 100).Rect.Size(); got != want {
			t.Errorf("%s: got %v, want %v", attributes, got, want)
		}
	}
}

// The picture is large enough to be drawn in four tiles, which must meet without a seam.
func TestLargeIsLikeSmall(t *testing.T) {
	for _, s := range readSamples(t, "drawn.txt") {
		if strings.Contains(s.name, "image") || strings.Contains(s.name, "crisp") { // these depend on the size
			continue
		}
		large := imaging.Fit(mustDraw(t, s.data, 640), 64)
		if mean, farOff := compare(mustDraw(t, s.data, 64), large, image.Point{}); mean > 4 || farOff > 100 {
			t.Errorf("%s: pixels are off by %.1f of 255 on average, and %d are far off", s.name, mean, farOff)
		}
	}
}

func TestLargestIsSharp(t *testing.T) {
	img := mustDraw(t, file(`<clipPath id="a"><rect width="33" height="64"/></clipPath><circle r="99" fill="red" clip-path="url(#a)"/>`), 4096)
	if in, out := img.NRGBAAt(33*64-1, 4000), img.NRGBAAt(33*64, 4000); in != (color.NRGBA{R: 255, A: 255}) || out.A != 0 {
		t.Errorf("the edge goes from %v to %v", in, out)
	}
}

func TestCoverageIsArea(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	place := func() float64 { return 8 + 48*random.Float64() }
	for range 200 {
		ax, ay, bx, by, cx, cy, width := place(), place(), place(), place(), place(), place(), 1+8*random.Float64()
		triangle := fmt.Sprintf("M%f %f %f %f %f %fz", ax, ay, bx, by, cx, cy)
		for content, want := range map[string]float64{
			`<path d="` + triangle + triangle + `"/>`: math.Abs((bx-ax)*(cy-ay)-(cx-ax)*(by-ay)) / 2,
			fmt.Sprintf(`<path d="M%f %f %f %f %[1]f %[2]f" stroke="red" stroke-linejoin="round" stroke-linecap="round" stroke-width="%[5]f"/>`,
				ax, ay, bx, by, width): math.Hypot(bx-ax, by-ay)*width + math.Pi*width*width/4,
		} {
			got, pix := 0.0, mustDraw(t, file(content), 64).Pix
			for i := 3; i < len(pix); i += 4 {
				got += float64(pix[i]) / 255
			}
			if math.Abs(got-want) > 2 {
				t.Errorf("%s covers %.1f pixels, want %.1f", content, got, want)
			}
		}
	}
}
