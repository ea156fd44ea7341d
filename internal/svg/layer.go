package svg

import (
	"encoding/binary"
	"image"
)

// A layer is the pixels of a part of the picture.
type layer struct {
	rect image.Rectangle
	pix  []pixel
}

func (r *renderer) newLayer(rect image.Rectangle) *layer {
	r.spend(1, workPerNode+float64(rect.Dx())*float64(rect.Dy())*workPerPlainPixel)
	r.hold(4 * rect.Dx() * rect.Dy())
	return &layer{rect, make([]pixel, rect.Dx()*rect.Dy())}
}

func (r *renderer) free(l *layer) { r.release(4 * len(l.pix)) }

// row returns the pixels of row y from column left up to right.
func (l *layer) row(y, left, right int) []pixel {
	return l.pix[(y-l.rect.Min.Y)*l.rect.Dx()+left-l.rect.Min.X:][:right-left]
}

func (l *layer) clearOutside(keep image.Rectangle) {
	keep = keep.Intersect(l.rect)
	for y := l.rect.Min.Y; y < l.rect.Max.Y; y++ {
		if row := l.row(y, l.rect.Min.X, l.rect.Max.X); y < keep.Min.Y || y >= keep.Max.Y {
			clear(row)
		} else {
			clear(row[:keep.Min.X-l.rect.Min.X])
			clear(row[keep.Max.X-l.rect.Min.X:])
		}
	}
}

func (l *layer) shade(area image.Rectangle, shade shader) {
	for y := area.Min.Y; y < area.Max.Y; y++ {
		row := l.row(y, area.Min.X, area.Max.X)
		for i := range row {
			row[i] = shade(point{float64(area.Min.X+i) + 0.5, float64(y) + 0.5})
		}
	}
}

func layerOf(img *image.NRGBA) *layer {
	l := &layer{img.Rect, make([]pixel, len(img.Pix)/4)}
	for i := range l.pix {
		p := pixel(binary.LittleEndian.Uint32(img.Pix[4*i:]))
		l.pix[i] = (p | 0xff<<24).faded(p.alpha())
	}
	return l
}

func (l *layer) copyTo(img *image.NRGBA) {
	for y := l.rect.Min.Y; y < l.rect.Max.Y; y++ {
		out := img.Pix[img.PixOffset(l.rect.Min.X, y):]
		for x, p := range l.row(y, l.rect.Min.X, l.rect.Max.X) {
			if a := p.alpha(); a != 0 && a != 255 {
				c := p.color().unpremultiplied()
				p = pixel(toByte(c.r) | toByte(c.g)<<8 | toByte(c.b)<<16 | a<<24)
			}
			binary.LittleEndian.PutUint32(out[4*x:], uint32(p))
		}
	}
}

// composite draws src on dst where the two overlap.
func (r *renderer) composite(dst, src *layer, opacity float32, mode blendMode) {
	area, k := dst.rect.Intersect(src.rect), toByte(opacity)
	r.spend(area.Dx()*area.Dy(), workPerPlainPixel)
	if mode != nil {
		r.spend(area.Dx()*area.Dy(), 2*workPerShadedPixel)
	}
	for y := area.Min.Y; y < area.Max.Y; y++ {
		below := dst.row(y, area.Min.X, area.Max.X)
		for x, p := range src.row(y, area.Min.X, area.Max.X) {
			switch {
			case p == 0:
			case mode == nil:
				below[x] = p.faded(k).over(below[x])
			default:
				below[x] = mode.apply(p.faded(k), below[x])
			}
		}
	}
}
