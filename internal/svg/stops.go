package svg

import "strings"

type gradientStop struct {
	offset float64
	color  color
}

const stopBytes = 24

func (e *instance) readStops() []gradientStop {
	if e.stops != nil {
		return e.stops
	}
	e.stops = []gradientStop{}
	offset, inOklab := 0.0, false
	for _, c := range e.children {
		if c.name != "stop" {
			continue
		}
		stop := e.child(c).checked()
		if text := stop.attr("offset"); text != "" {
			offset = max(offset, unit(fractionUnits.read("offset", text)))
		}
		text := stop.colorText(stop.get("stop-color"))
		inOklab = inOklab || strings.Contains(text, "color(") || strings.Contains(text, "okl")
		shade := stop.wideColor("stop-color", text)
		shade.a *= stop.fraction("stop-opacity")
		e.stops = grow(e.budget, e.stops, gradientStop{offset, shade}, stopBytes)
	}
	if inOklab { // as CSS has it for colours that are not written in one of the old ways
		e.stops = e.throughOklab(e.stops)
	}
	return e.stops
}

// throughOklab adds enough stops that mixing them in sRGB looks like mixing the given ones in Oklab.
func (b *budget) throughOklab(stops []gradientStop) (fine []gradientStop) {
	const steps = 16
	b.spend(len(stops)*steps, 16*workPerShadedPixel)
	for i, to := range stops {
		from := stops[max(i-1, 0)]
		start, end := toOklab(from.color), toOklab(to.color)
		for step := 1; step <= steps; step++ {
			along := func(p, q float64) float64 { return q + (p-q)*float64(steps-step)/steps }
			rgb := fromOklab(triple{along(start[0], end[0]), along(start[1], end[1]), along(start[2], end[2])})
			shade := colorOf(rgb, along(float64(from.color.a), float64(to.color.a))).inGamut()
			fine = grow(b, fine, gradientStop{along(from.offset, to.offset), shade}, stopBytes)
		}
	}
	return fine
}

func colorAt(stops []gradientStop, t float64) color {
	low, high := 0, len(stops)-1
	switch {
	case t >= stops[high].offset:
		return stops[high].color
	case t <= stops[low].offset:
		return stops[low].color
	}
	for high-low > 1 {
		if middle := (low + high) / 2; stops[middle].offset <= t {
			low = middle
		} else {
			high = middle
		}
	}
	from, to := &stops[low], &stops[high]
	share := float32((t - from.offset) / (to.offset - from.offset))
	return from.color.times(1 - share).plus(to.color.times(share))
}
