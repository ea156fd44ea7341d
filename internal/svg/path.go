package svg

import "math"

// A path is subpaths of lines and cubic curves.
type path struct {
	budget   *budget
	segments []segment
	bounds   box
	current  point
	start    point // of the subpath
}

// A segment is a step of a path. A curve is two controls and then its end.
type segment struct {
	kind segmentKind
	to   point
}

type segmentKind uint8

const (
	move segmentKind = iota
	line
	control
	curve
	closing
)

const segmentBytes = 24

func newPath(b *budget) *path { return &path{budget: b, bounds: noBox()} }

func (p *path) add(kind segmentKind, to point) {
	if kind != move && p.segments[len(p.segments)-1].kind == closing {
		p.moveTo(p.start)
	}
	p.budget.spend(1, workPerVertex)
	p.segments = grow(p.budget, p.segments, segment{kind, to}, segmentBytes)
	if kind == line || kind == curve {
		p.bounds = p.bounds.with(p.current).with(to)
	}
	if kind != control {
		p.current = to
	}
}

func (p *path) moveTo(to point) {
	p.add(move, to)
	p.start = to
}

func (p *path) lineTo(to point) { p.add(line, to) }

func (p *path) close() {
	p.add(closing, p.start)
	p.bounds = p.bounds.with(p.start)
}

func (p *path) curveTo(first, second, to point) {
	c := cubic{p.current, first, second, to}
	p.add(control, first)
	p.add(control, second)
	p.add(curve, to)
	if p.bounds.with(first).with(second) == p.bounds {
		return
	}
	for _, along := range [...]axis{horizontal, vertical} {
		for _, t := range turningPoints(along(c[0]), along(c[1]), along(c[2]), along(c[3])) {
			p.bounds = p.bounds.with(c.at(unit(t)))
		}
	}
}

type cubic [4]point

func (c *cubic) at(t float64) point {
	u := 1 - t
	return c[0].times(u * u * u).plus(c[1].times(3 * u * u * t)).plus(c[2].times(3 * u * t * t)).plus(c[3].times(t * t * t))
}

// turningPoints returns where one coordinate of a cubic has no slope; NaN or infinity for nowhere.
func turningPoints(p0, p1, p2, p3 float64) [2]float64 {
	a, b, c := p3-p0+3*(p1-p2), p0-2*p1+p2, p1-p0
	q := -(b + math.Copysign(math.Sqrt(b*b-a*c), b))
	return [2]float64{q / a, c / q}
}

// arcTo adds an elliptical arc, given by its end as in path data.
func (p *path) arcTo(radii point, tilt float64, large, clockwise bool, to point) {
	if to == p.current {
		return
	}
	if radii.x == 0 || radii.y == 0 {
		p.lineTo(to)
		return
	}
	p.budget.spend(4, workPerVertex)
	// Work where the ellipse is the unit circle.
	fromCircle := rotation(tilt).times(scaling(math.Abs(radii.x), math.Abs(radii.y)))
	half := fromCircle.inverse().apply(to.minus(p.current).times(0.5))
	if reach := half.length(); reach > 1 {
		fromCircle, half = fromCircle.times(scaling(reach, reach)), half.times(1/reach)
	}
	reach := unit(half.length())
	center := point{-half.y, half.x}.times(math.Sqrt(1-reach*reach) / reach)
	sweep := 2 * math.Asin(reach)
	if large == clockwise {
		center = center.times(-1)
	}
	if large {
		sweep = 2*math.Pi - sweep
	}
	pieces := max(1, int(math.Ceil(sweep/(math.Pi/2)-1e-6)))
	if !clockwise {
		sweep = -sweep
	}
	fromCircle = translation(p.current.towards(to, 0.5)).times(fromCircle).times(translation(center))
	turn, handle := rotation(sweep/float64(pieces)), 4./3*math.Tan(sweep/float64(4*pieces))
	from := half.plus(center).times(-1)
	for i := range pieces {
		next := turn.apply(from)
		end := fromCircle.apply(next)
		if i == pieces-1 {
			end = to
		}
		p.curveTo(fromCircle.apply(from.plus(point{-from.y, from.x}.times(handle))), fromCircle.apply(next.minus(point{-next.y, next.x}.times(handle))), end)
		from = next
	}
}

// rectanglePath starts and runs as the specification says, which dashes show.
func rectanglePath(b *budget, r box, radii point) *path {
	p := newPath(b)
	left, top, right, bottom := r.min.x, r.min.y, r.max.x, r.max.y
	p.moveTo(point{left + radii.x, top})
	for _, corner := range [...][2]point{
		{{right - radii.x, top}, {right, top + radii.y}},
		{{right, bottom - radii.y}, {right - radii.x, bottom}},
		{{left + radii.x, bottom}, {left, bottom - radii.y}},
		{{left, top + radii.y}, {left + radii.x, top}},
	} {
		p.lineTo(corner[0])
		p.arcTo(radii, 0, false, true, corner[1])
	}
	p.close()
	return p
}

func ellipsePath(b *budget, center, radii point) *path {
	p := newPath(b)
	p.moveTo(center.plus(point{x: radii.x}))
	for _, to := range [...]point{{y: radii.y}, {x: -radii.x}, {y: -radii.y}, {x: radii.x}} {
		p.arcTo(radii, 0, false, true, center.plus(to))
	}
	p.close()
	return p
}
