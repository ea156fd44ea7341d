package placeholder

import (
	"hash/crc32"
	"image"
	"image/color"
	"math"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/net/idna"
)

// White text has a contrast of at least 4.5:1 on each. A site's colour follows from the order, so keep it.
var colours = [...]color.NRGBA{
	{R: 0xd1, G: 0x3b, B: 0x3b}, {R: 0xc2, G: 0x50, B: 0x0c}, {R: 0x9a, G: 0x6a, B: 0x00}, {R: 0x55, G: 0x7f, B: 0x14},
	{R: 0x1a, G: 0x84, B: 0x45}, {R: 0x0d, G: 0x81, B: 0x78}, {R: 0x0b, G: 0x7b, B: 0xa8}, {R: 0x2f, G: 0x6b, B: 0xe0},
	{R: 0x63, G: 0x5f, B: 0xe3}, {R: 0x91, G: 0x4f, B: 0xd6}, {R: 0xb8, G: 0x3c, B: 0xb0}, {R: 0xcc, G: 0x35, B: 0x78},
}

var typeface = sync.OnceValue(func() *opentype.Font {
	parsed, _ := opentype.Parse(gobold.TTF) // it is compiled in
	return parsed
})

// A Monogram is a letter on a colour.
type Monogram struct {
	Letter rune
	Colour int
}

// MonogramOf returns the first letter or digit of a host name, leaving out "www.", on a colour that depends on
// the name alone. It reports false if the font, which has Latin, Greek and Cyrillic, lacks that letter.
func MonogramOf(host string) (Monogram, bool) {
	host = strings.TrimPrefix(host, "www.")
	m := Monogram{Colour: int(crc32.ChecksumIEEE([]byte(host)) % uint32(len(colours)))}
	if readable, err := idna.ToUnicode(host); err == nil {
		host = readable
	}
	for _, r := range host {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			m.Letter = unicode.ToUpper(r)
			return m, r <= unicode.MaxASCII || hasGlyph(m.Letter)
		}
	}
	return m, false
}

func hasGlyph(r rune) bool {
	index, err := typeface().GlyphIndex(nil, r)
	return err == nil && index != 0
}

// Image returns the letter in white on a rounded square of size pixels.
func (m Monogram) Image(size int) image.Image {
	img := Tile(size, size, colours[m.Colour])

	// Capitals of a whole number of pixels, with equal room above and below, have sharp tops and feet.
	const capitalsPerEm = 0.723
	margin := (size + 2) / 4
	if size < 24 {
		margin = size / 5
	}
	face, _ := opentype.NewFace(typeface(), &opentype.FaceOptions{Size: float64(size-2*margin) / capitalsPerEm, DPI: 72}) // it never fails
	ink, _, _ := face.GlyphBounds(m.Letter)
	dot := fixed.Point26_6{X: (fixed.I(size) - ink.Min.X - ink.Max.X) / 2, Y: fixed.I(size - margin)}
	(&font.Drawer{Dst: img, Src: image.White, Face: face, Dot: dot}).DrawString(string(m.Letter))
	return img
}

// Tile returns a rectangle of ink with rounded corners.
func Tile(width, height int, ink color.NRGBA) *image.NRGBA {
	halfX, halfY, corner := float64(width)/2, float64(height)/2, float64(min(width, height))/5
	return paint(width, height, ink, func(x, y float64) float64 {
		return math.Hypot(max(math.Abs(x)-halfX+corner, 0), max(math.Abs(y)-halfY+corner, 0)) - corner
	})
}
