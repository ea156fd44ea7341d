package svg

import "math"

// flatness is how far, in pixels, a line may be from the curve that it stands for.
const flatness = 0.04

type vertex struct {
	point
	smooth bool // within a curve, where a stroke has no join
}

const vertexBytes = 24

func magnification(m matrix) float64 {
	stretch := m.stretch()
	return max(stretch.x, stretch.y)
}

func (r *renderer) addVertex(line []vertex, v vertex) []vertex {
	r.spend(1, workPerVertex)
	return grow(r.budget, line, v, vertexBytes)
}

// flatten yields each subpath as straight lines. A closed one ends where it starts. With tangents,
// a curve starts and ends with a short line in its true direction, which caps and joins follow.
func (r *renderer) flatten(p *path, tolerance float64, tangents bool, yield func(line []vertex, closed bool)) {
	add := func(at point, smooth bool) { r.polyline = r.addVertex(r.polyline, vertex{at, smooth}) }
	finish := func(closed bool) {
		if len(r.polyline) > 1 {
			yield(r.polyline, closed)
		}
		r.polyline = r.polyline[:0]
	}
	for i, s := range p.segments {
		switch s.kind {
		case control:
			continue
		case move:
			finish(false)
		case curve:
			c := cubic{p.segments[i-3].to, p.segments[i-2].to, p.segments[i-1].to, s.to}
			bend := max(c[0].plus(c[2]).minus(c[1].times(2)).length(), c[1].plus(c[3]).minus(c[2].times(2)).length())
			steps := max(1, math.Ceil(math.Sqrt(0.75*bend/tolerance)))
			if tangents {
				add(c.at(0.05/steps), true)
			}
			for step := 1.0; step < steps; step++ {
				add(c.at(step/steps), true)
			}
			if tangents {
				add(c.at(1-0.05/steps), true)
			}
		}
		if add(s.to, false); s.kind == closing {
			finish(true)
		}
	}
	finish(false)
}

func lengthOf(line []vertex) (length float64) {
	for i := 1; i < len(line); i++ {
		length += line[i].minus(line[i-1].point).length()
	}
	return length
}
