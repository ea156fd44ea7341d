package svg

import (
	"maps"
	"math"
	"strings"
)

// A viewport is what percentages refer to.
type viewport struct {
	owner *element
	size  point
}

// viewportSize refuses a gradient, mask or the like that is used in another viewport than its own,
// since browsers differ on which of the two counts.
func (e *instance) viewportSize() point {
	for above := e; above != nil; above = above.parent {
		e.spend(1, workPerComparison)
		if above.element == e.viewport.owner {
			return e.viewport.size
		}
		if above != e && (above.name == "svg" || above.name == "symbol") {
			break
		}
	}
	refuse("percentage that is used in another viewport")
	return point{}
}

func (e *instance) viewBox() (view box, found bool) {
	v := e.numbers("viewBox", nil, 4)
	if v == nil {
		return box{}, false
	}
	if view = boxAt(point{v[0], v[1]}, point{v[2], v[3]}); !view.hasArea() {
		refuse("viewBox %.40q", e.attr("viewBox"))
	}
	return view, true
}

// fit maps view into port as the element's preserveAspectRatio says.
func (e *instance) fit(view, port box) matrix {
	text := e.attr("preserveAspectRatio")
	align, mode, _ := strings.Cut(strings.Join(strings.Fields(text), " "), " ")
	if align == "" {
		align = "xMidYMid"
	}
	scale := point{port.size().x / view.size().x, port.size().y / view.size().y}
	var anchor point
	if align != "none" {
		x, y, _ := strings.Cut(align, "Y")
		shares := map[string]float64{"Min": 0, "Mid": 0.5, "Max": 1}
		var knownX, knownY bool
		anchor.x, knownX = shares[strings.TrimPrefix(x, "x")]
		anchor.y, knownY = shares[y]
		if !knownX || !knownY || mode != "" && mode != "meet" && mode != "slice" {
			refuse("preserveAspectRatio %.40q", text)
		}
		uniform := min(scale.x, scale.y)
		if mode == "slice" {
			uniform = max(scale.x, scale.y)
		}
		scale = point{uniform, uniform}
	}
	return translation(port.fromUnit().apply(anchor)).times(scaling(scale.x, scale.y)).times(translation(view.fromUnit().apply(anchor).times(-1)))
}

// content builds the children of an svg or symbol, placed in port.
func (e *instance) content(port box) *node {
	defer e.enter()()
	view, found := e.viewBox()
	if !found {
		view = box{max: port.size()}
	}
	e.viewport = viewport{e.element, view.size()}
	n := e.group()
	n.transform = e.fit(view, port)
	return n
}

func (e *instance) nestedViewport() *node {
	r := e.inUserUnits()
	size := r.point("width", "height", "100%")
	if e.top == e.element { // a use may override the size
		use := e.parent.inUserUnits()
		if use.has("width") {
			size.x = use.length("width", "", horizontal)
		}
		if use.has("height") {
			size.y = use.length("height", "", vertical)
		}
	}
	port := boxAt(r.point("x", "y", "0"), size)
	if !port.hasArea() {
		return nil
	}
	e.refuseEffects()
	n := e.transformed(e.content(port), identity())
	if overflow := e.keyword("overflow", "hidden", "scroll", "clip", "visible", "auto"); overflow != "visible" && overflow != "auto" {
		if n.blendsWithBackdrop(e.budget) { // clipping isolates here, and not in browsers
			refuse("mix-blend-mode within a nested viewport")
		}
		e.clipTo(n, port)
	}
	if e.name == "svg" {
		n.transform = e.transform("transform", n.bounds)
	} else if e.attr("transform") != "" || e.get("transform") != "" || e.has("refX") || e.has("refY") {
		refuse("transform or reference point of a symbol")
	}
	e.addEffects(n)
	return n
}

// refuseEffects is for viewports, on which browsers differ about the space that effects are in.
func (e *instance) refuseEffects() {
	for _, name := range [...]string{"clip-path", "mask", "filter"} {
		if value := e.get(name); !strings.EqualFold(value, "none") {
			refuse("%s %.40q on <%s>", name, value, e.name)
		}
	}
}

func (n *node) blendsWithBackdrop(b *budget) bool {
	for _, child := range n.children {
		if b.spend(1, workPerComparison); child.blend != nil || !child.needsLayer() && child.blendsWithBackdrop(b) {
			return true
		}
	}
	return false
}

func (e *instance) rootScene() *scene {
	size, sized := e.declaredSize()
	if !sized {
		size = point{300, 150} // as in browsers; enough to tell whether it is blank
	}
	port := box{max: size}
	e.viewport = viewport{e.element, size}
	e.refuseEffects()
	root := e.newNode()
	if background := e.get("background-color"); !strings.EqualFold(background, "none") {
		paint := solid(e.color("background", background))
		if paint.a > 0 && e.fraction("opacity") < 1 {
			refuse("opacity of a background")
		}
		e.addRectangle(root, port, paint)
	}
	if e.displayed() && e.passesConditions() {
		content := e.transformed(e.content(port), e.rootTransform(size))
		content.opacity, content.isolated = e.fraction("opacity"), len(root.marks) > 0
		root.add(content)
	}
	if !sized && root.painted.exists() {
		refuse("root without a viewBox, or a width and height")
	}
	return &scene{root, size}
}

// rootTransform turns the whole picture around its middle. A shift would be in the screen's pixels.
func (e *instance) rootTransform(size point) matrix {
	m := e.transform("transform", box{max: size})
	isUpright := math.Abs(m.a*m.b)+math.Abs(m.c*m.d) < 1e-9 && math.Abs(m.stretch().x-1)+math.Abs(m.stretch().y-1) < 1e-9
	if m != identity() && (m.e != 0 || m.f != 0 || !isUpright || e.get("transform-origin") != "") {
		refuse("transform of the root")
	}
	return m.around(size.times(0.5))
}

var rootUnits = func() units {
	u := maps.Clone(lengthUnits)
	u["em"], u["rem"] = 16, 16
	return u
}()

// declaredSize takes from the viewBox what width and height leave open.
func (e *instance) declaredSize() (size point, ok bool) {
	absolute := func(name string) float64 {
		text := e.attr(name)
		if text == "" || text == "auto" || strings.HasSuffix(text, "%") {
			return 0
		}
		length := rootUnits.read(name, text)
		if length < 1e-9 {
			refuse("%s %.40q", name, text)
		}
		return length
	}
	size = point{absolute("width"), absolute("height")}
	view, found := e.viewBox()
	switch ratio := view.size().x / view.size().y; {
	case size.x > 0 && size.y > 0:
		return size, true
	case strings.HasPrefix(e.attr("preserveAspectRatio"), "none"): // it takes the shape of its place, and an icon's is square
		edge := max(view.size().x, view.size().y)
		return point{edge, edge}, found
	case size.x > 0:
		return point{size.x, size.x / ratio}, found
	case size.y > 0:
		return point{size.y * ratio, size.y}, found
	}
	return view.size(), found
}
