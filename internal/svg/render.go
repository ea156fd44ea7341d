package svg

import (
	"image"
	"slices"
)

// Large pictures are drawn in tiles, which keeps layers small.
const tileEdge = 512

// A renderer draws a scene at one size.
type renderer struct {
	*budget
	raster   rasterizer
	polyline []vertex // room for the subpath at hand
	dash     []vertex // and for one dash of it
}

func newRenderer(b *budget) *renderer { return &renderer{budget: b, raster: rasterizer{budget: b}} }

// drawScene fills img, and reports whether any of it can be seen.
func (r *renderer) drawScene(img *image.NRGBA, s *scene) (visible bool) {
	toPixels := scaling(float64(img.Rect.Dx())/s.size.x, float64(img.Rect.Dy())/s.size.y)
	for y := 0; y < img.Rect.Dy(); y += tileEdge {
		for x := 0; x < img.Rect.Dx(); x += tileEdge {
			tile := r.newLayer(image.Rect(x, y, x+tileEdge, y+tileEdge).Intersect(img.Rect))
			r.draw(tile, s.root, toPixels)
			if slices.ContainsFunc(tile.pix, func(p pixel) bool { return p.alpha() != 0 }) {
				tile.copyTo(img)
				visible = true
			}
			r.free(tile)
		}
	}
	return visible
}

// draw paints n on dst. The matrix leads from the space of n's parent to pixels.
func (r *renderer) draw(dst *layer, n *node, m matrix) {
	r.spend(1, workPerNode)
	m = m.times(n.transform)
	area := n.painted.transformed(m).pixels().Intersect(dst.rect)
	for _, mask := range n.masks {
		area = area.Intersect(mask.content.painted.transformed(m.times(mask.content.transform)).pixels())
	}
	if area.Empty() || m.determinant() == 0 {
		return
	}
	if !n.needsLayer() {
		r.drawContent(dst, n, m)
		return
	}
	own := r.newLayer(area)
	if n.filter != nil {
		r.drawFiltered(own, n, m)
	} else {
		r.drawContent(own, n, m)
	}
	for _, mask := range n.masks {
		r.applyMask(own, mask, m)
	}
	r.composite(dst, own, n.opacity, n.blend)
	r.free(own)
}

func (r *renderer) drawContent(dst *layer, n *node, m matrix) {
	for i := range n.marks {
		r.drawMark(dst, &n.marks[i], m)
	}
	for _, child := range n.children {
		r.draw(dst, child, m)
	}
}

func (r *renderer) applyMask(l *layer, mask mask, m matrix) {
	shown := r.newLayer(l.rect)
	r.draw(shown, mask.content, m)
	r.spend(len(l.pix), workPerPlainPixel)
	for i, p := range shown.pix {
		share := p.alpha()
		if mask.byLuminance {
			share = p.luminance()
		}
		l.pix[i] = l.pix[i].faded(share)
	}
	r.free(shown)
}

func (r *renderer) drawMark(dst *layer, k *mark, m matrix) {
	// The shader comes first, since a pattern's needs the rasterizer.
	before := r.memory
	shade := k.paint.shader(r, m)
	defer r.release(int(before - r.memory))

	r.raster.reset(dst.rect, m, k.crisp)
	if k.pen != nil {
		r.stroke(k.path, k.pen, m)
	} else {
		r.flatten(k.path, flatness/magnification(m), false, func(line []vertex, _ bool) {
			for _, v := range line {
				r.raster.lineTo(v.point)
			}
			r.raster.close()
		})
	}
	r.raster.fill(k.evenOdd, k.opacity, func(x, y int, coverage []uint8) {
		row := dst.row(y, x, x+len(coverage))
		if _, isSolid := k.paint.(solid); isSolid {
			paintSolid(row, coverage, shade(point{}))
			return
		}
		r.spend(len(row), k.paint.workPerPixel())
		for i, share := range coverage {
			if share != 0 {
				row[i] = shade(point{float64(x+i) + 0.5, float64(y) + 0.5}).faded(uint32(share)).over(row[i])
			}
		}
	})
}

func paintSolid(row []pixel, coverage []uint8, p pixel) {
	for i, share := range coverage {
		switch {
		case share == 0:
		case share == 255 && p.alpha() == 255:
			row[i] = p
		default:
			row[i] = p.faded(uint32(share)).over(row[i])
		}
	}
}
