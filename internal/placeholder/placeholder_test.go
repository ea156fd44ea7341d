package placeholder

import (
	"image/color"
	"math"
	"testing"
)

// contrast is the ratio that WCAG 2 defines.
func contrast(a, b color.NRGBA) float64 {
	linear := func(v uint8) float64 {
		if v <= 10 {
			return float64(v) / 255 / 12.92
		}
		return math.Pow((float64(v)/255+0.055)/1.055, 2.4)
	}
	level := func(c color.NRGBA) float64 {
		return 0.2126*linear(c.R) + 0.7152*linear(c.G) + 0.0722*linear(c.B) + 0.05
	}
	return max(level(a), level(b)) / min(level(a), level(b))
}

func TestColoursReadOnLightAndDark(t *testing.T) {
	white, dark := color.NRGBA{R: 255, G: 255, B: 255}, color.NRGBA{R: 0x20, G: 0x21, B: 0x24}
	if contrast(grey, white) < 3 || contrast(grey, dark) < 3 {
		t.Errorf("the globe has %.1f on white and %.1f on dark", contrast(grey, white), contrast(grey, dark))
	}
	for _, c := range colours {
		if contrast(c, white) < 4.5 || contrast(c, dark) < 3 {
			t.Errorf("%v has %.1f with white and %.1f with dark", c, contrast(c, white), contrast(c, dark))
		}
	}
}

func TestMonogramOf(t *testing.T) {
	for host, want := range map[string]rune{
		"example.com": 'E', "www.example.com": 'E', "9to5.example": '9', "_x.example": 'X',
		"xn--e1afmkfd.example": 'П', "xn--bc-uia.example": 'Ä', "xn--r8jz45g.example": 0, "": 0,
	} {
		if m, ok := MonogramOf(host); ok != (want != 0) || ok && m.Letter != want {
			t.Errorf("%q: %q, %v; want %q", host, m.Letter, ok, want)
		}
	}
	// CRC-32 of the name, modulo 12. People learn their sites' colours, so no release may change them.
	if m, _ := MonogramOf("example.com"); m.Colour != 0xb6fa4eb9%12 {
		t.Errorf("example.com has colour %d", m.Colour)
	}
}

func TestLettersStayOnTheirTile(t *testing.T) {
	for _, size := range []int{16, 17, 24, 32, 256} {
		for _, letter := range "AIJQW19Ж" {
			img, lit := Monogram{Letter: letter}.Image(size), 0
			for y := range size {
				for x := range size {
					if _, green, _, _ := img.At(x, y).RGBA(); green > 0xc000 {
						if lit++; x == 0 || y == 0 || x == size-1 || y == size-1 {
							t.Fatalf("%c at %d px touches the edge", letter, size)
						}
					}
				}
			}
			if lit < size*size/20 {
				t.Errorf("%c at %d px has %d white pixels", letter, size, lit)
			}
		}
	}
}

func TestGlobeIsASharpOutline(t *testing.T) {
	for _, size := range []int{16, 32, 64} {
		img, solid := Globe(size), 0
		for y := range size {
			switch _, _, _, alpha := img.At(size/2, y).RGBA(); {
			case alpha > 0xe000:
				solid++
			case alpha > 0x6000:
				t.Errorf("%d px: row %d is blurred", size, y)
			}
		}
		if want := 4 * size / 16; solid != want {
			t.Errorf("%d px: the middle column crosses %d solid pixels, want %d: four lines", size, solid, want)
		}
	}
}
