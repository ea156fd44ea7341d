package plate_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"testing"

	"github.com/favicon/favicon/internal/plate"
)

var (
	none  = color.NRGBA{}
	black = color.NRGBA{A: 255}
	white = color.NRGBA{255, 255, 255, 255}
)

// icon is 32 pixels square: a square of ground, margin from the edge, with a smaller mark in its middle.
func icon(margin int, ground, mark color.NRGBA) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, 32, 32))
	draw.Draw(img, img.Rect.Inset(margin), image.NewUniform(ground), image.Point{}, draw.Src)
	draw.Draw(img, img.Rect.Inset(13), image.NewUniform(mark), image.Point{}, draw.Src)
	return img
}

func TestVanishes(t *testing.T) {
	for name, c := range map[string]struct {
		img             *image.NRGBA
		onDark, onLight bool
	}{
		"black shape":              {icon(6, black, none), true, false},
		"navy shape":               {icon(6, color.NRGBA{0, 0x1e, 0x50, 255}, none), true, false},
		"thin black lines":         {icon(6, color.NRGBA{A: 60}, none), true, false},
		"black shape, small spot":  {icon(4, black, white), true, false},
		"black shape, large spot":  {icon(9, black, white), false, false},
		"white shape":              {icon(6, white, none), false, true},
		"blue shape":               {icon(6, color.NRGBA{B: 255, A: 255}, none), false, false},
		"yellow shape":             {icon(6, color.NRGBA{255, 255, 0, 255}, none), false, false},
		"grey shape":               {icon(6, color.NRGBA{128, 128, 128, 255}, none), false, false},
		"black tile, white mark":   {icon(0, black, white), false, false},
		"white tile, black mark":   {icon(0, white, black), false, false},
		"black tile, mark cut out": {icon(0, black, none), true, false},
		"nothing":                  {icon(0, none, none), false, false},
	} {
		for page, want := range map[plate.Page]bool{plate.Dark: c.onDark, plate.Light: c.onLight} {
			if got := plate.Vanishes(c.img, page); got != want || (plate.Behind(c.img, page) != c.img) != want {
				t.Errorf("%s on %v: Vanishes = %v, want %v and Behind to agree", name, page, got, want)
			}
		}
	}
}

func TestPlateGoesBehind(t *testing.T) {
	for page, ink := range map[plate.Page]color.NRGBA{plate.Dark: {0x10, 0x18, 0x30, 255}, plate.Light: white} {
		for margin, firstInk := range map[int]int{6: 6, 0: 2} {
			img := icon(margin, ink, none)
			before := bytes.Clone(img.Pix)
			got := plate.Behind(img, page)
			switch hole := got.NRGBAAt(16, 16); {
			case got.Rect != img.Rect || !bytes.Equal(img.Pix, before):
				t.Error("the size or the original changed")
			case got.NRGBAAt(firstInk, 16) != ink || got.NRGBAAt(firstInk-1, 16) != hole:
				t.Errorf("margin %d: the icon does not start at column %d in its own colour", margin, firstInk)
			case hole.A != 255 || hole == ink || got.NRGBAAt(0, 0).A != 0:
				t.Errorf("the plate is %v, and its corner %v", hole, got.NRGBAAt(0, 0))
			case plate.Vanishes(got, page):
				t.Error("it still vanishes")
			}
		}
	}
}
