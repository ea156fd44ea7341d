package svg

import (
	"cmp"
	"math"
)

// primitive adds the steps of one filter primitive, and returns the last.
func (f *filterBuilder) primitive(p *instance) int {
	switch p.name {
	case "feFlood":
		return f.flood(p)
	case "feOffset":
		return f.offset(f.input(p, "in"), p, 0)
	case "feGaussianBlur":
		p.choice("edgeMode", "none")
		return f.blur(f.input(p, "in"), p, 0)
	case "feMorphology":
		radius := p.pair("radius", 0)
		f.extendReach(radius)
		return f.add(f.input(p, "in"), noInput, morphology(radius, p.choice("operator", "erode", "dilate") == "dilate"))
	case "feColorMatrix":
		return f.add(f.input(p, "in"), noInput, p.colorMatrix())
	case "feComponentTransfer":
		return f.add(f.input(p, "in"), noInput, p.componentTransfer())
	case "feBlend":
		return f.add(f.input(p, "in2"), f.input(p, "in"), blending(blendModeNamed(cmp.Or(p.attr("mode"), "normal"))))
	case "feComposite":
		return f.add(f.input(p, "in2"), f.input(p, "in"), p.compositing())
	case "feMerge":
		merged := f.add(noInput, noInput, unchanged)
		for _, c := range p.children {
			if p.spend(1, workPerComparison); c.name == "feMergeNode" {
				merged = f.add(merged, f.input(p.child(c), "in"), blending(nil))
			}
		}
		return merged
	case "feDropShadow":
		source := f.input(p, "in")
		shadow := f.add(f.offset(f.blur(source, p, 2), p, 2), f.flood(p), combining(sourceIn))
		return f.add(shadow, source, blending(nil))
	}
	refuse("filter primitive %.40q", p.name)
	return 0
}

// pair reads one number for both axes, or one for each.
func (e *instance) pair(name string, fallback float64) point {
	v := e.numbers(name, []float64{fallback}, 1, 2)
	if v[0] < 0 || v[len(v)-1] < 0 {
		refuse("negative %s", name)
	}
	return point{v[0], v[len(v)-1]}
}

func (f *filterBuilder) flood(p *instance) int {
	fill := p.color("flood-color", p.get("flood-color")).premultiplied().times(p.fraction("flood-opacity")).pixel()
	return f.append(filterStep{base: noInput, other: noInput, apply: func(_ *renderer, l, _ *layer, _ point) {
		for i := range l.pix {
			l.pix[i] = fill
		}
	}})
}

func (f *filterBuilder) blur(input int, p *instance, fallback float64) int {
	deviation := p.pair("stdDeviation", fallback)
	f.extendReach(deviation.times(3))
	return f.add(input, noInput, gaussianBlur(deviation))
}

func (f *filterBuilder) offset(input int, p *instance, fallback float64) int {
	by := point{p.number("dx", fallback), p.number("dy", fallback)}
	f.extendReach(by)
	return f.append(filterStep{base: noInput, other: input, linear: f.steps[input].linear, apply: func(r *renderer, l, source *layer, scale point) {
		r.spend(len(l.pix), workPerSampledPixel)
		shift := point{by.x * scale.x, by.y * scale.y}
		sample := source.sampler(translation(shift.times(-1)), clamped)
		area := boxOf(l.rect).transformed(translation(point{math.Round(shift.x), math.Round(shift.y)})).pixels().Intersect(l.rect)
		l.shade(area, sample)
	}})
}

func unchanged(*renderer, *layer, *layer, point) {}

func keepAlpha(r *renderer, l, _ *layer, _ point) {
	r.spend(len(l.pix), workPerPlainPixel)
	for i := range l.pix {
		l.pix[i] &= 0xff << 24
	}
}

func blending(mode blendMode) operation {
	return func(r *renderer, backdrop, source *layer, _ point) { r.composite(backdrop, source, 1, mode) }
}

func combining(combine func(source, backdrop color) color) operation {
	return func(r *renderer, backdrop, source *layer, _ point) {
		r.spend(len(source.pix), workPerShadedPixel)
		for i, p := range source.pix {
			backdrop.pix[i] = combine(p.color(), backdrop.pix[i].color()).pixel()
		}
	}
}

func sourceIn(s, b color) color { return s.times(b.a) }

func (e *instance) compositing() operation {
	switch e.choice("operator", "over", "in", "out", "atop", "xor", "lighter", "arithmetic") {
	case "over":
		return blending(nil)
	case "in":
		return combining(sourceIn)
	case "out":
		return combining(func(s, b color) color { return s.times(1 - b.a) })
	case "atop":
		return combining(func(s, b color) color { return s.times(b.a).plus(b.times(1 - s.a)) })
	case "xor":
		return combining(func(s, b color) color { return s.times(1 - b.a).plus(b.times(1 - s.a)) })
	case "lighter":
		return combining(color.plus)
	}
	k1, k2, k3, k4 := float32(e.number("k1", 0)), float32(e.number("k2", 0)), float32(e.number("k3", 0)), float32(e.number("k4", 0))
	return combining(func(s, b color) color {
		product := color{s.r * b.r, s.g * b.g, s.b * b.b, s.a * b.a}
		return product.times(k1).plus(s.times(k2)).plus(b.times(k3)).plus(color{k4, k4, k4, k4})
	})
}
