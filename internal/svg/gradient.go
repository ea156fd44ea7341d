package svg

import (
	"math"
	"math/bits"
	"slices"
)

type gradient struct {
	stops  []gradientStop
	spread string
	toUser matrix
	offset func(point) float64 // NaN where nothing is painted
}

const gradientBytes = 200

func isGradient(e *element) bool { return e.name == "linearGradient" || e.name == "radialGradient" }

// gradient returns nil if it cannot apply to something of these bounds.
func (e *instance) gradient(bounds box) paint {
	e.spend(1, workPerElement)
	e.hold(gradientBytes)
	e, content := e.withTemplates(func(e *element) bool {
		return slices.ContainsFunc(e.children, func(c *element) bool { return c.name == "stop" })
	})
	r, toUser := e.inUnitsOf("gradientUnits", boundingBox, bounds)
	g := &gradient{
		stops:  content.readStops(),
		spread: e.choice("spreadMethod", "pad", "reflect", "repeat"),
		toUser: toUser.times(e.transform("gradientTransform", bounds)),
	}
	if e.name == "linearGradient" {
		g.offset = r.linearOffset()
	} else {
		g.offset = r.radialOffset()
	}
	switch {
	case g.toUser.determinant() == 0:
		return nil
	case len(g.stops) == 0:
		return solid{}
	case g.offset == nil && g.spread != "pad":
		refuse("gradient without extent")
	case g.offset == nil:
		return solid(g.stops[len(g.stops)-1].color)
	}
	return g
}

// linearOffset returns nil for a gradient of no length.
func (r ruler) linearOffset() func(point) float64 {
	start := r.point("x1", "y1", "0")
	along := point{r.length("x2", "100%", horizontal), r.length("y2", "0", vertical)}.minus(start)
	if along == (point{}) {
		return nil
	}
	along = along.times(1 / along.dot(along))
	return func(p point) float64 { return p.minus(start).dot(along) }
}

// radialOffset finds the last circle, on the way from the focal one to the outer one, that runs through a point.
func (r ruler) radialOffset() func(point) float64 {
	center, radius := r.point("cx", "cy", "50%"), r.length("r", "50%", diagonal)
	focus, focalRadius := center, r.length("fr", "0", diagonal)
	if r.has("fx") {
		focus.x = r.length("fx", "", horizontal)
	}
	if r.has("fy") {
		focus.y = r.length("fy", "", vertical)
	}
	shift, widening := center.minus(focus), radius-focalRadius
	switch {
	case radius == 0 && focalRadius == 0 && focus == center:
		return nil
	case widening <= 0 || focalRadius < 0:
		refuse("radial gradient that does not widen")
	}
	a := shift.dot(shift) - widening*widening
	return func(p point) float64 {
		p = p.minus(focus)
		b, c := p.dot(shift)+focalRadius*widening, p.dot(p)-focalRadius*focalRadius
		t := c / (2 * b)
		if a != 0 {
			t = (b + math.Copysign(math.Sqrt(b*b-a*c), a)) / a
		}
		if focalRadius+t*widening < 0 {
			return math.NaN()
		}
		return t
	}
}

func (g *gradient) workPerPixel() float64 {
	return workPerShadedPixel * (1 + float64(bits.Len(uint(len(g.stops))))/6)
}

func (g *gradient) shader(_ *renderer, m matrix) shader {
	toGradient := m.times(g.toUser).inverse()
	repeats, reflects := g.spread == "repeat", g.spread == "reflect"
	return func(at point) pixel {
		t := g.offset(toGradient.apply(at))
		switch {
		case math.IsNaN(t):
			return 0
		case repeats:
			t -= math.Floor(t)
		case reflects:
			t = math.Abs(t - 2*math.Floor(t/2+0.5))
		}
		return colorAt(g.stops, t).premultiplied().pixel()
	}
}
