package imaging

import (
	"image"
	"image/draw"
	"math"
)

// Scaling is done here because x/image/draw's filters keep 32 bytes for each pixel of a half-scaled
// copy, up to 512 MB. This one keeps a row.

// wholeWeight is what a span's weights add up to. Times a colour and an alpha, it fits in 32 bits.
const wholeWeight = 1 << 16

// A span is the run of source pixels, along one axis, that make one scaled pixel.
type span struct {
	first   int
	weights []uint32
}

// Fit returns a copy of img with its longer edge made size.
func Fit(img image.Image, size int) *image.NRGBA {
	bounds := img.Bounds()
	src := image.NewNRGBA(image.Rect(0, 0, max(bounds.Dx(), 1), max(bounds.Dy(), 1)))
	draw.Draw(src, src.Rect, img, bounds.Min, draw.Src)
	return scale(src, size)
}

// scale returns src with its longer edge made size, or src itself if size is 0 or it has that size.
// Colours are weighted by their alpha, so those of transparent pixels do not bleed.
func scale(src *image.NRGBA, size int) *image.NRGBA {
	width, height := src.Rect.Dx(), src.Rect.Dy()
	edge := max(width, height)
	if size == 0 || size == edge {
		return src
	}
	fit := func(n int) int { return max(1, (n*size+edge/2)/edge) }
	dst := image.NewNRGBA(image.Rect(0, 0, fit(width), fit(height)))
	if size%edge == 0 {
		repeatPixels(dst, src, size/edge)
		return dst
	}
	columns := spans(width, dst.Rect.Dx())
	sums := make([][4]uint32, width)
	for y, rows := range spans(height, dst.Rect.Dy()) {
		clear(sums)
		for i, weight := range rows.weights {
			addRow(sums, src.Pix[(rows.first+i)*src.Stride:], weight)
		}
		out := dst.Pix[y*dst.Stride:]
		for x, column := range columns {
			le.PutUint32(out[4*x:], blendPixel(sums[column.first:], column.weights))
		}
	}
	return dst
}

// repeatPixels keeps a small icon crisp at a whole multiple of its size, as Chromium's tabs do.
func repeatPixels(dst, src *image.NRGBA, times int) {
	for y := range dst.Rect.Dy() {
		row := dst.Pix[y*dst.Stride:][:dst.Stride]
		if y%times > 0 {
			copy(row, dst.Pix[(y-1)*dst.Stride:])
			continue
		}
		for x := range dst.Rect.Dx() {
			le.PutUint32(row[4*x:], le.Uint32(src.Pix[y/times*src.Stride+x/times*4:]))
		}
	}
}

func addRow(sums [][4]uint32, row []byte, weight uint32) {
	for x := range sums {
		pixel, sum := le.Uint32(row[4*x:]), &sums[x]
		alpha := pixel >> 24 * weight
		sum[0] += pixel & 0xff * alpha
		sum[1] += pixel >> 8 & 0xff * alpha
		sum[2] += pixel >> 16 & 0xff * alpha
		sum[3] += alpha
	}
}

func blendPixel(sums [][4]uint32, weights []uint32) uint32 {
	var r, g, b, a float64
	for i, weight := range weights {
		w, sum := float64(weight), &sums[i]
		r, g, b, a = r+w*float64(sum[0]), g+w*float64(sum[1]), b+w*float64(sum[2]), a+w*float64(sum[3])
	}
	alpha := byte(a/wholeWeight/wholeWeight + 0.5)
	if alpha == 0 {
		return 0
	}
	unit := 1 / a
	return rgba(byte(r*unit+0.5), byte(g*unit+0.5), byte(b*unit+0.5), alpha)
}

// spans maps from source pixels onto to scaled ones. Each takes the average of a window as wide as
// itself or one source pixel, whichever is more: area averaging to shrink, linear interpolation to enlarge.
func spans(from, to int) []span {
	ratio := float64(from) / float64(to)
	reach := max(ratio, 1) / 2
	all := make([]span, to)
	weights := make([]uint32, 0, from+2*to)
	for i := range all {
		center := (float64(i) + 0.5) * ratio
		low, high := max(center-reach, 0), min(center+reach, float64(from))
		start, given := len(weights), uint32(0)
		for pixel := math.Floor(low); pixel < high; pixel++ {
			// Rounding the running total keeps the sum exact.
			total := uint32((min(pixel+1, high)-low)/(high-low)*wholeWeight + 0.5)
			weights, given = append(weights, total-given), total
		}
		all[i] = span{int(low), weights[start:]}
	}
	return all
}
