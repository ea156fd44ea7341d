package imaging_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"image/png"
	"strings"
	"testing"

	"github.com/favicon/favicon/internal/imaging"
)

var le = binary.LittleEndian

// inks are the letters in which tests write pictures.
var inks = map[rune]color.NRGBA{
	'.': {},
	'k': {0, 0, 0, 255},
	'w': {255, 255, 255, 255},
	'r': {255, 0, 0, 255},
	'g': {0, 255, 0, 255},
	'b': {0, 0, 255, 255},
	'h': {255, 0, 0, 136}, // red, about half transparent
}

// sketch draws rows of inks, separated by spaces.
func sketch(rows string) *image.NRGBA {
	lines := strings.Fields(rows)
	img := image.NewNRGBA(image.Rect(0, 0, len(lines[0]), len(lines)))
	for y, line := range lines {
		for x, ink := range line {
			img.SetNRGBA(x, y, inks[ink])
		}
	}
	return img
}

func encodePNG(t testing.TB, img image.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func decode(t testing.TB, data []byte, size int) image.Image {
	t.Helper()
	img, err := imaging.NewSource(data).Image(size)
	if err != nil {
		t.Fatalf("Image at size %d: %v", size, err)
	}
	return img
}

// wantPixels compares premultiplied channels, to within tolerance of 255.
func wantPixels(t testing.TB, got, want image.Image, tolerance uint32) {
	t.Helper()
	if got.Bounds() != want.Bounds() {
		t.Fatalf("bounds are %v, want %v", got.Bounds(), want.Bounds())
	}
	channels := func(c color.Color) [4]uint32 {
		r, g, b, a := c.RGBA()
		return [4]uint32{r >> 8, g >> 8, b >> 8, a >> 8}
	}
	for y := range want.Bounds().Dy() {
		for x := range want.Bounds().Dx() {
			p, q := channels(got.At(x, y)), channels(want.At(x, y))
			for i := range p {
				if max(p[i], q[i])-min(p[i], q[i]) > tolerance {
					t.Fatalf("pixel %d,%d is %v, want %v", x, y, p, q)
				}
			}
		}
	}
}

// wantPicture holds both Check and Image to a picture.
func wantPicture(t *testing.T, data []byte, want image.Image, tolerance uint32) {
	t.Helper()
	info, err := new(imaging.Budget).Check(t.Context(), data)
	if err != nil || image.Pt(info.Width, info.Height) != want.Bounds().Size() {
		t.Fatalf("Check = %+v, %v; want size %v", info, err, want.Bounds().Size())
	}
	wantPixels(t, decode(t, data, 0), want, tolerance)
}

func wantRefusal(t *testing.T, data []byte, kind error, cause string) {
	t.Helper()
	if info, err := new(imaging.Budget).Check(t.Context(), data); !errors.Is(err, kind) || !strings.Contains(err.Error(), cause) {
		t.Fatalf("Check = %+v, %v; want %q that mentions %q", info, err, kind, cause)
	}
}

// A fileCase is a file and either the sketch that it shows, or words from the ErrFormat that it gets.
type fileCase struct {
	name      string
	data      []byte
	shows     string
	refusal   string
	tolerance uint32
}

func runFileCases(t *testing.T, cases []fileCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if c.shows == "" {
				wantRefusal(t, c.data, imaging.ErrFormat, c.refusal)
			} else {
				wantPicture(t, c.data, sketch(c.shows), c.tolerance)
			}
		})
	}
}

// patched is a copy of data with some bytes overwritten.
func patched(data []byte, at int, with ...byte) []byte {
	data = bytes.Clone(data)
	copy(data[at:], with)
	return data
}

func cut(data []byte, n int) []byte { return data[: len(data)-n : len(data)-n] }
