package svg

import (
	"math"
	"slices"
)

type pen struct {
	radius     float64 // half the stroke's width
	cap, join  string
	miterLimit float64
	dashes     dashes
}

// reach is how far from its path a pen can paint. A fill has a nil pen.
func (p *pen) reach() point {
	if p == nil {
		return point{}
	}
	factor := math.Sqrt2
	if p.join == "miter" {
		factor = max(factor, p.miterLimit)
	}
	return point{p.radius, p.radius}.times(factor)
}

// A stroker gives the rasterizer the outlines of strokes, to be filled by the nonzero rule.
type stroker struct {
	*pen
	out       *rasterizer
	tolerance float64 // flatness, in user units
	shortest  float64 // a shorter line has no direction to speak of
}

func (r *renderer) stroke(p *path, pen *pen, m matrix) {
	scale := magnification(m)
	s := stroker{pen, &r.raster, flatness / scale, 1e-4 / scale}
	// A wide pen shows each line's direction, so it needs more of them.
	tolerance := s.tolerance / min(1+pen.radius*scale/2, 16)
	yield := s.outline
	if d := pen.dashes; d.period > 0 {
		if d.pathLength > 0 {
			length := 0.0
			r.flatten(p, tolerance, false, func(line []vertex, _ bool) { length += lengthOf(line) })
			d.stretch = length / d.pathLength
		} else {
			d.stretch = 1
		}
		yield = func(line []vertex, closed bool) { r.cutDashes(line, closed, d, s) }
	}
	r.flatten(p, tolerance, true, yield)
}

// outline goes down one side of line and back up the other. It changes line.
func (s stroker) outline(line []vertex, closed bool) {
	line = s.withoutRepeats(line)
	if len(line) == 1 { // only its caps show
		s.addCap(line[0].point, point{x: 1})
		s.addCap(line[0].point, point{x: -1})
		s.out.close()
		return
	}
	for range 2 {
		last := len(line) - 1
		for i := 1; i < last; i++ {
			s.addJoin(line[i-1].point, line[i], line[i+1].point)
		}
		if closed {
			s.addJoin(line[last-1].point, line[last], line[1].point)
			s.out.close()
		} else {
			end := line[last].minus(line[last-1].point)
			s.addCap(line[last].point, end.times(1/end.length()))
		}
		slices.Reverse(line)
	}
	s.out.close()
}

func (s stroker) withoutRepeats(line []vertex) []vertex {
	kept := line[:1]
	for _, v := range line[1:] {
		if last := &kept[len(kept)-1]; v.minus(last.point).length() > s.shortest {
			kept = append(kept, v)
		} else {
			last.smooth = last.smooth && v.smooth
		}
	}
	return kept
}

// side leads from the path to the stroke's edge, for a direction of length 1.
func (s stroker) side(direction point) point { return point{direction.y, -direction.x}.times(s.radius) }

func (s stroker) addJoin(before point, at vertex, after point) {
	in, out := at.minus(before), after.minus(at.point)
	inLength, outLength := in.length(), out.length()
	in, out = in.times(1/inLength), out.times(1/outLength)
	sin, cos := in.cross(out), in.dot(out)
	miter := s.side(in.plus(out)).times(1 / (1 + cos))
	miterLength := s.radius * math.Sqrt(2/(1+cos))
	isInner := sin < 0

	switch {
	case isInner && s.radius*-sin < (1+cos)*min(inLength, outLength)/2,
		!isInner && miterLength-s.radius < s.tolerance,
		!isInner && !at.smooth && s.join == "miter" && miterLength <= s.radius*s.miterLimit:
		s.out.lineTo(at.plus(miter))
		return
	}
	s.out.lineTo(at.plus(s.side(in)))
	switch {
	case isInner: // by way of the path, so that a short line's stroke is not cut off
		s.out.lineTo(at.point)
	case at.smooth || s.join == "round":
		s.addArc(at.point, s.side(in), math.Abs(math.Atan2(sin, cos)))
	}
	s.out.lineTo(at.plus(s.side(out)))
}

func (s stroker) addCap(end, direction point) {
	side := s.side(direction)
	if s.cap == "square" {
		end = end.plus(direction.times(s.radius))
	}
	s.out.lineTo(end.plus(side))
	if s.cap == "round" {
		s.addArc(end, side, math.Pi)
	}
	s.out.lineTo(end.minus(side))
}

// addArc adds the points between the ends of an arc.
func (s stroker) addArc(center, spoke point, angle float64) {
	steps := math.Ceil(angle * math.Sqrt(max(s.radius/s.tolerance/8, 2)))
	turn := rotation(angle / steps)
	for step := 1.0; step < steps; step++ {
		spoke = turn.apply(spoke)
		s.out.lineTo(center.plus(spoke))
	}
}
