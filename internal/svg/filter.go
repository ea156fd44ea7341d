package svg

import (
	"image"
	"math"
	"strings"
)

// A filter is a list of steps. The first stands for the element's own picture, and the last is the result.
type filter struct {
	region box // each primitive's result is cut to it
	source box // what the element paints
	steps  []filterStep
	reach  point // how far away a pixel of the source can change the result
}

// A filterStep changes a copy of an earlier result, possibly with the help of a second one.
type filterStep struct {
	base, other int  // indices of steps, or noInput
	linear      bool // the result is in linear RGB
	isResult    bool // of a primitive
	apply       operation
	lastUse     int // the last step that reads this one
}

// An operation works in place. The scale leads from user units to pixels, and may be negative.
type operation func(r *renderer, base, other *layer, scale point)

const (
	noInput       = -1
	sourceGraphic = 0

	stepBytes = 200
)

// A filterBuilder turns primitives into steps.
type filterBuilder struct {
	*budget
	*filter
	named    map[string]int
	previous int
	linear   bool // the primitive at hand works in linear RGB
}

func (e *instance) filter(n *node) *filter {
	if e.href() != "" {
		refuse("href of a filter")
	}
	e.choice("primitiveUnits", userSpace)
	f := &filterBuilder{budget: e.budget, named: map[string]int{}}
	f.filter = &filter{region: e.region("filterUnits", n.bounds), source: n.painted, steps: make([]filterStep, 1)}
	for _, c := range e.children {
		if e.spend(1, workPerComparison); !strings.HasPrefix(c.name, "fe") {
			continue
		}
		p := e.child(c).checked()
		for _, name := range [...]string{"x", "y", "width", "height"} {
			if p.has(name) {
				refuse("subregion of %.40q", p.name)
			}
		}
		f.linear = p.keyword("color-interpolation-filters", "linearrgb", "srgb", "auto") == "linearrgb"
		f.previous = f.primitive(p)
		f.named[p.attr("result")], f.steps[f.previous].isResult = f.previous, true
	}
	if len(f.named) == 0 {
		f.region = noBox()
	}
	f.linear = false
	f.add(f.previous, noInput, unchanged)
	return f.filter
}

// input returns the step that an attribute such as in names.
func (f *filterBuilder) input(p *instance, attribute string) int {
	switch name := p.attr(attribute); name {
	case "SourceGraphic":
		return sourceGraphic
	case "SourceAlpha":
		return f.append(filterStep{base: sourceGraphic, other: noInput, linear: f.linear, apply: keepAlpha})
	case "BackgroundImage", "BackgroundAlpha", "FillPaint", "StrokePaint":
		refuse("filter input %s", name)
	default:
		if step, found := f.named[name]; found && name != "" {
			return step
		}
	}
	return f.previous
}

// add appends a step that works in the colour space of the primitive at hand.
func (f *filterBuilder) add(base, other int, apply operation) int {
	return f.append(filterStep{base: f.converted(base), other: f.converted(other), linear: f.linear, apply: apply})
}

func (f *filterBuilder) converted(step int) int {
	if step == noInput || f.steps[step].linear == f.linear {
		return step
	}
	return f.append(filterStep{base: step, other: noInput, linear: f.linear, apply: convertColors(f.linear)})
}

func (f *filterBuilder) append(step filterStep) int {
	index := len(f.steps)
	for _, input := range [...]int{step.base, step.other} {
		if input != noInput {
			f.steps[input].lastUse = index
		}
	}
	f.steps = grow(f.budget, f.steps, step, stepBytes)
	return index
}

func (f *filterBuilder) extendReach(by point) {
	f.reach = f.reach.plus(point{math.Abs(by.x), math.Abs(by.y)})
}

// drawFiltered draws n on an empty layer. Steps work along the element's own axes, so a turned or
// skewed one is filtered upright and then put in place.
func (r *renderer) drawFiltered(dst *layer, n *node, m matrix) {
	upright := m
	if m.b != 0 || m.c != 0 {
		upright = scaling(m.stretch().x, m.stretch().y)
		upright = translation(upright.apply(m.inverse().apply(boxOf(dst.rect).min)).times(-1)).times(upright)
	}
	toUpright := upright.times(m.inverse())
	scale := point{upright.a, upright.d}
	margin := point{n.filter.reach.x*math.Abs(scale.x) + 2, n.filter.reach.y*math.Abs(scale.y) + 2}
	region := n.filter.region.transformed(upright).pixels()
	area := boxOf(dst.rect).transformed(toUpright).grown(margin).pixels()
	area = area.Intersect(region.Union(n.filter.source.transformed(upright).pixels()))
	if area.Empty() {
		return
	}
	source := r.newLayer(area)
	r.drawContent(source, n, upright)
	result := r.runSteps(n.filter.steps, source, region, scale)
	if upright == m {
		r.composite(dst, result, 1, nil)
	} else {
		outline := rectanglePath(r.budget, boxOf(area), point{})
		result.rect = area.Sub(area.Min)
		r.drawMark(dst, &mark{path: outline, paint: &picture{pixels: result, toUser: translation(boxOf(area).min)}, opacity: 1}, toUpright.inverse())
		r.release(cap(outline.segments) * segmentBytes)
	}
	r.free(result)
}

// runSteps takes over source, and keeps each result only as long as it is needed.
func (r *renderer) runSteps(steps []filterStep, source *layer, region image.Rectangle, scale point) *layer {
	r.spend(len(steps), workPerNode)
	results := make([]*layer, len(steps))
	results[sourceGraphic] = source
	for i := 1; i < len(steps); i++ {
		step := &steps[i]
		var other *layer
		if step.other != noInput {
			other = results[step.other]
		}
		if step.base != noInput && step.base != step.other && steps[step.base].lastUse == i {
			results[i], results[step.base] = results[step.base], nil
		} else if results[i] = r.newLayer(source.rect); step.base != noInput {
			copy(results[i].pix, results[step.base].pix)
		}
		step.apply(r, results[i], other, scale)
		if step.isResult {
			results[i].clearOutside(region)
		}
		if other != nil && steps[step.other].lastUse == i {
			r.free(other)
			results[step.other] = nil
		}
	}
	last := len(steps) - 1
	for _, unused := range results[:last] {
		if unused != nil {
			r.free(unused)
		}
	}
	return results[last]
}
