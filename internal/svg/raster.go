package svg

import (
	"image"
	"math"
	"slices"
)

// x/image/vector adds up signed areas, which has no even-odd rule and is wrong where outlines overlap,
// as those of strokes do. This rasterizer applies the fill rule along sample lines, on which it is exact.
const (
	linesPerPixel = 16
	columnUnit    = 256 // the steps in which a pixel's width is measured

	edgeBytes = 32
)

type rasterizer struct {
	*budget
	clip      image.Rectangle
	toSamples matrix // x in pixels from the clip's left, y in sample lines
	lines     int    // per pixel

	open        bool
	first, last point
	edges       []edge
	changes     []int32 // of coverage, from each pixel of a row to the next
	coverage    []uint8
}

// An edge crosses the sample lines from top up to bottom.
type edge struct {
	x, slope    float64
	top, bottom int32
	winding     int32
}

// reset starts a shape. A crisp one is sampled only in the middle of each pixel.
func (r *rasterizer) reset(clip image.Rectangle, m matrix, crisp bool) {
	r.clip, r.edges, r.lines = clip, r.edges[:0], linesPerPixel
	if crisp {
		r.lines = 1
	}
	r.toSamples = matrix{a: 1, d: float64(r.lines), e: -float64(clip.Min.X), f: -0.5}.times(m)
	if need := clip.Dx() + 2; need > len(r.changes) {
		r.hold(5 * (need - len(r.changes)))
		r.changes, r.coverage = make([]int32, need), make([]uint8, need)
	}
}

// lineTo goes on with an outline, or starts one.
func (r *rasterizer) lineTo(p point) {
	r.spend(1, workPerVertex)
	if p = r.toSamples.apply(p); !(math.Abs(p.x)+math.Abs(p.y) < 1e15) {
		refuse("coordinates, which are out of range")
	}
	if r.open {
		r.addEdge(r.last, p)
	} else {
		r.open, r.first = true, p
	}
	r.last = p
}

func (r *rasterizer) close() {
	if r.open {
		r.addEdge(r.last, r.first)
	}
	r.open = false
}

func (r *rasterizer) addEdge(from, to point) {
	winding := int32(1)
	if from.y > to.y {
		from, to, winding = to, from, -1
	}
	top := max(math.Floor(from.y)+1, float64(r.clip.Min.Y*r.lines))
	bottom := min(math.Floor(to.y)+1, float64(r.clip.Max.Y*r.lines))
	if top >= bottom {
		return
	}
	r.spend(1, workPerEdge+(bottom-top)*workPerCrossing)
	slope := (to.x - from.x) / (to.y - from.y)
	r.edges = grow(r.budget, r.edges, edge{from.x + (top-from.y)*slope, slope, int32(top), int32(bottom), winding}, edgeBytes)
}

// fill yields the coverage of each row that the shape touches.
func (r *rasterizer) fill(evenOdd bool, opacity float32, yield func(x, y int, coverage []uint8)) {
	slices.SortFunc(r.edges, func(a, b edge) int { return int(a.top - b.top) })
	insideBits := int32(-1)
	if evenOdd {
		insideBits = 1
	}
	toCoverage := int64(float64(opacity) * 255 * (1 << 16) / float64(r.lines*columnUnit))
	// The edges on the line at hand are r.edges[done:next].
	done, next := 0, 0
	for y := r.clip.Min.Y; done < len(r.edges); y++ {
		if done == next {
			y = int(math.Floor(float64(r.edges[next].top) / float64(r.lines)))
		}
		left, right := r.clip.Dx(), 0
		for line := int32(y * r.lines); line < int32((y+1)*r.lines); line++ {
			for next < len(r.edges) && r.edges[next].top == line {
				next++
			}
			if active := r.edges[done:next]; len(active) > 0 {
				first, last := r.sampleLine(active, insideBits)
				left, right = min(left, first), max(right, last+2)
				done += advance(active, line+1)
			}
		}
		r.spend(right-left+r.lines, workPerPlainPixel)
		sum := int32(0)
		for x := left; x < right; x++ {
			sum += r.changes[x]
			r.changes[x], r.coverage[x] = 0, uint8((int64(sum)*toCoverage+1<<15)>>16)
		}
		if right = min(right, r.clip.Dx()); left < right {
			yield(r.clip.Min.X+left, y, r.coverage[left:right])
		}
	}
}

// sampleLine adds the spans between edges to r.changes, and returns the first and last column that it touched.
func (r *rasterizer) sampleLine(edges []edge, insideBits int32) (first, last int) {
	// They are still nearly in order from the line before.
	for i := 1; i < len(edges); i++ {
		if e, j := edges[i], i; e.x < edges[i-1].x {
			for ; j > 0 && e.x < edges[j-1].x; j-- {
				edges[j] = edges[j-1]
			}
			edges[j] = e
			r.spend(i-j, workPerSwap)
		}
	}
	winding := int32(0)
	for i := range edges {
		wasInside := winding&insideBits != 0
		if winding += edges[i].winding; wasInside == (winding&insideBits != 0) {
			continue
		}
		position, sign := r.position(edges[i].x), int32(1)
		if wasInside {
			sign = -1
		}
		column, part := position/columnUnit, int32(position%columnUnit)
		r.changes[column] += sign * (columnUnit - part)
		r.changes[column+1] += sign * part
	}
	return int(r.position(edges[0].x) / columnUnit), int(r.position(edges[len(edges)-1].x) / columnUnit)
}

// position turns x into columnUnits within the clip.
func (r *rasterizer) position(x float64) uint {
	switch {
	case !(x > 0):
		return 0
	case x >= float64(r.clip.Dx()):
		return uint(r.clip.Dx() * columnUnit)
	case r.lines == 1:
		return uint(int(x+0.5) * columnUnit)
	}
	return uint(int(x*columnUnit + 0.5))
}

// advance moves edges on to a line. Those that do not reach it are dropped from the front, and counted.
func advance(edges []edge, line int32) (ended int) {
	for i := len(edges) - 1; i >= 0; i-- {
		e := &edges[i]
		if e.bottom <= line {
			ended++
		} else if e.x += e.slope; ended > 0 {
			edges[i+ended] = *e
		}
	}
	return ended
}
