// Package plate puts a rounded plate behind an icon that would vanish on a dark or a light page.
package plate

import (
	"image"
	"image/color"
	"image/draw"
	"iter"

	"github.com/favicon/favicon/internal/imaging"
	"github.com/favicon/favicon/internal/placeholder"
)

// A Page is a kind of background, with the plate that stands out on it.
type Page struct{ ground, plate color.NRGBA }

// The pages.
var (
	Dark  = Page{ground: color.NRGBA{0x1c, 0x1c, 0x1e, 0xff}, plate: color.NRGBA{0xe4, 0xe6, 0xea, 0xff}}
	Light = Page{ground: color.NRGBA{0xff, 0xff, 0xff, 0xff}, plate: color.NRGBA{0x4a, 0x4f, 0x58, 0xff}}
)

const (
	minDifference = 48   // of 255: what sets a pixel off from its background
	minSeenShare  = 0.1  // of a shape
	tileCover     = 0.7  // of the picture; a disc covers 0.79
	minMarkShare  = 0.02 // of a tile, which is only the ground for its mark
)

// Vanishes reports whether too little of img can be seen on page, and a plate would show more.
func Vanishes(img *image.NRGBA, page Page) bool {
	var cover, seen, seenOnPlate float64
	for _, c := range pixels(img) {
		alpha := float64(c.A) / 0xff
		cover += alpha
		if differs(c, page.ground) {
			seen += alpha
		}
		if differs(c, page.plate) {
			seenOnPlate += alpha
		}
	}
	needed := minSeenShare
	if cover > tileCover*float64(img.Rect.Dx()*img.Rect.Dy()) {
		needed = minMarkShare
	}
	return seen < needed*cover && seenOnPlate > cover/2
}

// differs leaves alpha out, so that thin lines are judged alike at every size. Hue counts for less than
// brightness, but enough that pure blue shows on black and yellow on white.
func differs(c, ground color.NRGBA) bool {
	y, cb, cr := color.RGBToYCbCr(c.R, c.G, c.B)
	groundY, groundCb, groundCr := color.RGBToYCbCr(ground.R, ground.G, ground.B)
	dy, db, dr := int(y)-int(groundY), int(cb)-int(groundCb), int(cr)-int(groundCr)
	return dy*dy+(db*db+dr*dr)/2 >= minDifference*minDifference
}

// Behind returns img itself unless it Vanishes, and else a picture of the same size with img on a plate.
func Behind(img *image.NRGBA, page Page) *image.NRGBA {
	if !Vanishes(img, page) {
		return img
	}
	size := img.Rect.Size()
	out := placeholder.Tile(size.X, size.Y, page.plate)
	if edge := max(size.X, size.Y); reachesEdge(img) { // where it would merge with the page
		img = imaging.Fit(img, edge-2*(edge/16))
	}
	margin := size.Sub(img.Rect.Size()).Div(2)
	draw.Draw(out, out.Rect.Add(margin), img, img.Rect.Min, draw.Over)
	return out
}

func reachesEdge(img *image.NRGBA) bool {
	inner := img.Rect.Inset(1)
	for at, c := range pixels(img) {
		if c.A >= 0x80 && !at.In(inner) {
			return true
		}
	}
	return false
}

// pixels yields those that are not transparent.
func pixels(img *image.NRGBA) iter.Seq2[image.Point, color.NRGBA] {
	return func(yield func(image.Point, color.NRGBA) bool) {
		for y := img.Rect.Min.Y; y < img.Rect.Max.Y; y++ {
			for x := img.Rect.Min.X; x < img.Rect.Max.X; x++ {
				if c := img.NRGBAAt(x, y); c.A > 0 && !yield(image.Pt(x, y), c) {
					return
				}
			}
		}
	}
}
