package svg

import (
	"image"
	"math"
)

type point struct{ x, y float64 }

func (p point) plus(q point) point    { return point{p.x + q.x, p.y + q.y} }
func (p point) minus(q point) point   { return point{p.x - q.x, p.y - q.y} }
func (p point) times(k float64) point { return point{p.x * k, p.y * k} }
func (p point) dot(q point) float64   { return p.x*q.x + p.y*q.y }
func (p point) cross(q point) float64 { return p.x*q.y - p.y*q.x }
func (p point) length() float64       { return math.Sqrt(p.dot(p)) }

// towards returns the point that lies a share t of the way from p to q.
func (p point) towards(q point, t float64) point { return p.plus(q.minus(p).times(t)) }

// A matrix maps (x, y) to (ax + cy + e, bx + dy + f).
type matrix struct{ a, b, c, d, e, f float64 }

func identity() matrix            { return scaling(1, 1) }
func scaling(x, y float64) matrix { return matrix{a: x, d: y} }
func translation(p point) matrix  { return matrix{1, 0, 0, 1, p.x, p.y} }

func rotation(radians float64) matrix {
	sin, cos := math.Sincos(radians)
	return matrix{a: cos, b: sin, c: -sin, d: cos}
}

// times returns the matrix that applies n, then m.
func (m matrix) times(n matrix) matrix {
	return matrix{
		m.a*n.a + m.c*n.b, m.b*n.a + m.d*n.b,
		m.a*n.c + m.c*n.d, m.b*n.c + m.d*n.d,
		m.a*n.e + m.c*n.f + m.e, m.b*n.e + m.d*n.f + m.f,
	}
}

func (m matrix) around(origin point) matrix {
	return translation(origin).times(m).times(translation(origin.times(-1)))
}

func (m matrix) apply(p point) point { return point{m.a*p.x + m.c*p.y + m.e, m.b*p.x + m.d*p.y + m.f} }

func (m matrix) determinant() float64 { return m.a*m.d - m.b*m.c }

func (m matrix) inverse() matrix {
	k := 1 / m.determinant()
	return matrix{m.d * k, -m.b * k, -m.c * k, m.a * k, (m.c*m.f - m.d*m.e) * k, (m.b*m.e - m.a*m.f) * k}
}

// stretch is how much longer m makes each axis.
func (m matrix) stretch() point { return point{point{m.a, m.b}.length(), point{m.c, m.d}.length()} }

// A box is an upright rectangle. It may be a line or a point; noBox holds nothing at all.
type box struct{ min, max point }

func noBox() box { return box{point{math.Inf(1), math.Inf(1)}, point{math.Inf(-1), math.Inf(-1)}} }

func boxAt(corner, size point) box { return box{corner, corner.plus(size)} }

func boxOf(r image.Rectangle) box {
	return box{point{float64(r.Min.X), float64(r.Min.Y)}, point{float64(r.Max.X), float64(r.Max.Y)}}
}

func (b box) size() point   { return b.max.minus(b.min) }
func (b box) exists() bool  { return b.min.x <= b.max.x && b.min.y <= b.max.y }
func (b box) hasArea() bool { return b.min.x < b.max.x && b.min.y < b.max.y }

func (b box) with(p point) box { return b.union(box{p, p}) }

func (b box) union(c box) box {
	return box{point{min(b.min.x, c.min.x), min(b.min.y, c.min.y)}, point{max(b.max.x, c.max.x), max(b.max.y, c.max.y)}}
}

func (b box) intersection(c box) box {
	return box{point{max(b.min.x, c.min.x), max(b.min.y, c.min.y)}, point{min(b.max.x, c.max.x), min(b.max.y, c.max.y)}}
}

func (b box) grown(by point) box { return box{b.min.minus(by), b.max.plus(by)} }

// fromUnit maps the unit square onto b.
func (b box) fromUnit() matrix { return translation(b.min).times(scaling(b.size().x, b.size().y)) }

func (b box) transformed(m matrix) box {
	if !b.exists() {
		return noBox()
	}
	return noBox().with(m.apply(b.min)).with(m.apply(b.max)).with(m.apply(point{b.min.x, b.max.y})).with(m.apply(point{b.max.x, b.min.y}))
}

// pixels returns the pixels that b touches, as far out as any picture could reach.
func (b box) pixels() image.Rectangle {
	const far, roundingError = 1 << 14, 1e-6
	if !b.exists() {
		return image.Rectangle{}
	}
	down := func(v float64) int { return int(math.Floor(min(max(v+roundingError, -far), far))) }
	return image.Rectangle{image.Pt(down(b.min.x), down(b.min.y)), image.Pt(-down(-b.max.x), -down(-b.max.y))}
}

// unit limits v to the range from 0 to 1. NaN becomes 0.
func unit[F float32 | float64](v F) F {
	switch {
	case v > 1:
		return 1
	case v > 0:
		return v
	}
	return 0
}
