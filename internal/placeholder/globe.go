// Package placeholder draws the pictures that stand in for a missing icon.
package placeholder

import (
	"image"
	"image/color"
	"math"
)

// grey has a contrast of over 3:1 with white and with the usual dark page colours.
var grey = color.NRGBA{R: 0x7d, G: 0x86, B: 0x94}

// Globe returns a globe in outline, size pixels square, that reads on light and dark pages.
func Globe(size int) image.Image {
	// The lines are whole pixels wide and the straight ones lie on the pixel grid, which keeps small sizes sharp.
	centre := float64(size) / 2
	stroke := math.Round(float64(size) / 16)
	radius := centre - math.Floor(float64(size)/16) - stroke/2
	parallel := math.Round(centre+radius/3-stroke/2) + stroke/2 - centre

	return paint(size, size, grey, func(x, y float64) float64 {
		fromCentre := math.Hypot(x, y)
		distance := math.Abs(fromCentre - radius)
		if fromCentre < radius {
			distance = min(distance, math.Abs(math.Abs(y)-parallel), fromEllipse(x, y, 0.42*radius, radius))
		}
		return distance - stroke/2
	})
}

// fromEllipse estimates the distance from a point to the ellipse with half-axes a and b.
func fromEllipse(x, y, a, b float64) float64 {
	level := math.Hypot(x/a, y/b)
	if level == 0 {
		return a
	}
	return math.Abs(level-1) * level / math.Hypot(x/(a*a), y/(b*b))
}

// paint fills a shape with ink. The shape gives a point's distance from its edge, in pixels and negative
// inside, with the origin at the centre.
func paint(width, height int, ink color.NRGBA, shape func(x, y float64) float64) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	midX, midY := float64(width-1)/2, float64(height-1)/2
	for y := range height {
		for x := range width {
			if cover := min(0.5-shape(float64(x)-midX, float64(y)-midY), 1); cover > 0 {
				ink.A = uint8(255*cover + 0.5)
				img.SetNRGBA(x, y, ink)
			}
		}
	}
	return img
}
