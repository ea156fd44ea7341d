package imaging

import (
	"image"
	"image/color"
)

// Color returns the opaque colour that covers most of img, or the zero colour if nothing shows.
// A pixel counts as much as its alpha. Near shades count together, so that a shaded or noisy area wins over
// a smaller flat one, and the answer is the commonest of those shades, not a blend of them.
func Color(img *image.NRGBA) color.NRGBA {
	// Cells of 16 levels a channel, with an empty border so that each has all its neighbours.
	const side = 16 + 2
	type cell struct{ r, g, b, weight uint64 }
	cells := make([]cell, side*side*side)
	for y := range img.Rect.Dy() {
		for row := img.Pix[y*img.Stride:][:4*img.Rect.Dx()]; len(row) >= 4; row = row[4:] {
			r, g, b, a := uint64(row[0]), uint64(row[1]), uint64(row[2]), uint64(row[3])
			c := &cells[((r/16+1)*side+g/16+1)*side+b/16+1]
			*c = cell{c.r + r*a, c.g + g*a, c.b + b*a, c.weight + a}
		}
	}
	var best cell
	var most uint64
	for i := range cells {
		if cells[i].weight == 0 {
			continue
		}
		total, heaviest := uint64(0), cells[i]
		for n := range 27 {
			near := cells[i+((n/9-1)*side+n/3%3-1)*side+n%3-1]
			if total += near.weight; near.weight > heaviest.weight {
				heaviest = near
			}
		}
		if total > most {
			best, most = heaviest, total
		}
	}
	if most == 0 {
		return color.NRGBA{}
	}
	mean := func(sum uint64) byte { return byte((sum + best.weight/2) / best.weight) }
	return color.NRGBA{R: mean(best.r), G: mean(best.g), B: mean(best.b), A: 0xff}
}
