package svg

import (
	"image"
	"math"
)

type pattern struct {
	content *node  // in a space where the tile is the unit square
	toUser  matrix // from that space
}

// pattern returns nil if it has no area or no content.
func (e *instance) pattern(bounds box) paint {
	defer e.enter()()
	e.spend(1, workPerElement)
	e, content := e.withTemplates(func(e *element) bool { return len(e.children) > 0 })
	r, toUser := e.inUnitsOf("patternUnits", boundingBox, bounds)
	tile := r.rectangle("0", "0").transformed(toUser)
	if !tile.hasArea() || len(content.children) == 0 {
		return nil
	}
	e.keyword("overflow", "hidden")
	port := box{max: tile.size()}
	_, toTile := e.inUnitsOf("patternContentUnits", userSpace, bounds)
	toTile.e, toTile.f = 0, 0
	if view, found := e.viewBox(); found {
		toTile = e.fit(view, port)
	}
	p := &pattern{
		content: e.transformed(content.group(), port.fromUnit().inverse().times(toTile)),
		toUser:  e.transform("patternTransform", bounds).times(tile.fromUnit()),
	}
	if p.toUser.determinant() == 0 {
		refuse("pattern without extent")
	}
	return p
}

func (*pattern) workPerPixel() float64 { return workPerSampledPixel }

func (p *pattern) shader(r *renderer, m matrix) shader {
	m = m.times(p.toUser)
	stretch := m.stretch()
	width, height := max(1, math.Round(stretch.x)), max(1, math.Round(stretch.y))
	r.spend(1, width*height) // before either becomes an int
	tile := r.newLayer(image.Rect(0, 0, int(width), int(height)))
	r.draw(tile, p.content, scaling(width, height))
	return tile.sampler(scaling(width, height).times(m.inverse()), wrapped)
}
