package svg

import (
	"slices"
	"strings"
)

// A mark is a path, filled or stroked with a paint.
type mark struct {
	path    *path
	pen     *pen // nil for a fill
	evenOdd bool
	crisp   bool // without anti-aliasing
	paint   paint
	opacity float32
}

const markBytes = 160 // with its pen or paint

// shape returns nil for one without an outline.
func (e *instance) shape() *node {
	p := e.outline()
	if p == nil || !p.bounds.exists() {
		return nil
	}
	n := e.newNode()
	n.bounds = p.bounds
	if !e.visible() {
		return n
	}
	rendering := e.keyword("shape-rendering", "auto", "geometricprecision", "crispedges", "optimizespeed")
	crisp := rendering == "crispedges" || rendering == "optimizespeed"
	if e.clipping {
		e.addMark(n, mark{path: p, evenOdd: e.keyword("clip-rule", "nonzero", "evenodd") == "evenodd", paint: opaque, opacity: 1})
		return n
	}
	if paint := e.paint("fill", p.bounds); paint != nil {
		evenOdd := e.keyword("fill-rule", "nonzero", "evenodd") == "evenodd"
		e.addMark(n, mark{path: p, evenOdd: evenOdd, crisp: crisp, paint: paint, opacity: e.fraction("fill-opacity")})
	}
	if paint := e.paint("stroke", p.bounds); paint != nil {
		if pen := e.pen(); pen.radius > 0 {
			e.addMark(n, mark{path: p, pen: pen, crisp: crisp, paint: paint, opacity: e.fraction("stroke-opacity")})
		}
		if e.strokesFirst() {
			slices.Reverse(n.marks)
		}
	}
	return n
}

func (b *builder) addMark(n *node, m mark) {
	n.marks = grow(b.budget, n.marks, m, markBytes)
	n.painted = n.painted.union(m.path.bounds.grown(m.pen.reach()))
}

func (b *builder) addRectangle(n *node, area box, p paint) {
	b.addMark(n, mark{path: rectanglePath(b.budget, area, point{}), paint: p, opacity: 1})
}

func (e *instance) visible() bool {
	return e.keyword("visibility", "visible", "hidden", "collapse") == "visible"
}

// outline returns nil for a shape that its size disables.
func (e *instance) outline() *path {
	r := e.inUserUnits()
	switch e.name {
	case "rect":
		if rect := r.rectangle("0", "0"); rect.hasArea() {
			radii, half := e.radii(), rect.size().times(0.5)
			if radii.x == 0 || radii.y == 0 {
				radii = point{}
			}
			return rectanglePath(e.budget, rect, point{min(radii.x, half.x), min(radii.y, half.y)})
		}
	case "circle":
		if radius := r.length("r", "0", diagonal); radius > 0 {
			return ellipsePath(e.budget, r.point("cx", "cy", "0"), point{radius, radius})
		}
	case "ellipse":
		if radii := e.radii(); radii.x > 0 && radii.y > 0 {
			return ellipsePath(e.budget, r.point("cx", "cy", "0"), radii)
		}
	case "line":
		p := newPath(e.budget)
		p.moveTo(r.point("x1", "y1", "0"))
		p.lineTo(r.point("x2", "y2", "0"))
		return p
	default:
		return e.listedOutline()
	}
	return nil
}

// listedOutline reads a path, polyline or polygon, which is the same wherever it is used.
func (e *instance) listedOutline() *path {
	if e.path != nil {
		return e.path
	}
	e.path = newPath(e.budget)
	if e.name == "path" {
		e.path.readData(e.attr("d"))
	} else if e.path.readPoints(e.attr("points")); e.name == "polygon" && len(e.path.segments) > 0 {
		e.path.close()
	}
	if len(e.path.segments) > 0 { // browsers count a last move
		e.path.bounds = e.path.bounds.with(e.path.current)
	}
	return e.path
}

// radii reads rx and ry, of which a missing or negative one is like the other.
func (e *instance) radii() point {
	radii := e.inUserUnits().point("rx", "ry", "-1")
	if radii.x < 0 {
		radii.x = radii.y
	} else if radii.y < 0 {
		radii.y = radii.x
	}
	return point{max(radii.x, 0), max(radii.y, 0)}
}

func (e *instance) pen() *pen {
	e.keyword("vector-effect", "none")
	p := &pen{
		radius:     e.parseLength("stroke-width", e.get("stroke-width"), diagonal) / 2,
		cap:        e.keyword("stroke-linecap", "butt", "round", "square"),
		join:       e.keyword("stroke-linejoin", "miter", "round", "bevel"),
		miterLimit: plainUnits.read("stroke-miterlimit", e.get("stroke-miterlimit")),
	}
	if p.radius < 0 || p.miterLimit < 0 {
		refuse("negative stroke-width or stroke-miterlimit")
	}
	list := e.get("stroke-dasharray")
	if strings.EqualFold(list, "none") {
		return p
	}
	e.hold(16 * len(list))
	for _, item := range listItems(list) {
		length := e.parseLength("stroke-dasharray", item, diagonal)
		if length < 0 {
			refuse("stroke-dasharray %.40q", list)
		}
		p.dashes.lengths = append(p.dashes.lengths, length)
		p.dashes.period += length
	}
	if len(p.dashes.lengths)%2 == 1 {
		p.dashes.lengths, p.dashes.period = slices.Repeat(p.dashes.lengths, 2), 2*p.dashes.period
	}
	p.dashes.offset = e.parseLength("stroke-dashoffset", e.get("stroke-dashoffset"), diagonal)
	if p.dashes.pathLength = e.number("pathLength", -1); p.dashes.pathLength == 0 {
		refuse("pathLength of 0")
	}
	return p
}

func (e *instance) strokesFirst() bool {
	order := strings.ToLower(e.get("paint-order"))
	words := listItems(order)
	for _, word := range words {
		if word != "fill" && word != "stroke" && word != "markers" && order != "normal" {
			refuse("paint-order %.40q", order)
		}
	}
	fill, stroke := slices.Index(words, "fill"), slices.Index(words, "stroke")
	return stroke >= 0 && (fill < 0 || stroke < fill)
}
