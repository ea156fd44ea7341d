package svg

import "strings"

// A paint colours the pixels of a mark.
type paint interface {
	// shader is given the matrix from user space to pixels. What it holds is released with the mark.
	shader(r *renderer, m matrix) shader
	workPerPixel() float64
}

// A shader returns the colour at a place in the picture.
type shader func(at point) pixel

type solid color

var opaque paint = solid{a: 1}

func (solid) workPerPixel() float64 { return 0 } // the rasterizer's price covers it

func (s solid) shader(*renderer, matrix) shader {
	p := color(s).premultiplied().pixel()
	return func(point) pixel { return p }
}

// paint reads fill or stroke. It returns nil for none.
func (e *instance) paint(property string, bounds box) paint {
	value := e.get(property)
	if address, fallback, ok := cutURL(value); ok {
		var p paint
		switch server := e.find(address); {
		case server == nil:
		case isGradient(server):
			p = e.definition(server).gradient(bounds)
		case server.name == "pattern":
			p = e.definition(server).pattern(bounds)
		}
		if p != nil || fallback == "" {
			return p
		}
		value = fallback
	}
	if strings.EqualFold(value, "none") {
		return nil
	}
	return solid(e.color(property, value))
}
