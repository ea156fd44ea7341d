package svg

import (
	"image"
	"slices"
	"strings"
)

// A scene is what a document draws, with all styles and references resolved.
type scene struct {
	root *node
	size point
}

// pixels returns the bounds of a picture whose longer edge is size.
func (s *scene) pixels(size int) image.Rectangle {
	fit := func(length float64) int { return max(1, int(unit(length/max(s.size.x, s.size.y))*float64(size)+0.5)) }
	return image.Rect(0, 0, fit(s.size.x), fit(s.size.y))
}

// A node draws its marks and its children, and then applies its effects to the two together.
type node struct {
	transform matrix // from its own space, which all else here is in, to its parent's
	bounds    box    // of the geometry: SVG's bounding box
	painted   box    // nothing is drawn outside it
	marks     []mark
	children  []*node

	filter   *filter
	masks    []mask
	opacity  float32
	blend    blendMode // nil for the normal one
	isolated bool
}

const nodeBytes = 240

// A builder turns a tree into a scene.
type builder struct {
	*budget
	tree        *tree
	rules       []rule
	readImage   ImageReader
	imagePixels int // of all embedded images so far

	depth    int
	viewport viewport
	clipping bool // within a clipPath, where only geometry counts
}

func buildScene(t *tree, limits *budget, readImage ImageReader) *scene {
	if t.parts > maxParts {
		exceed("the SVG has too many elements and attributes to draw")
	}
	if t.refused != "" {
		refuse("%s", t.refused)
	}
	b := &builder{budget: limits, tree: t, rules: readSheets(t.sheets, limits), readImage: readImage}
	return b.whereDefined(t.root, 0).rootScene()
}

func (b *builder) newNode() *node {
	b.hold(nodeBytes)
	return &node{transform: identity(), bounds: noBox(), painted: noBox(), opacity: 1}
}

// add takes a finished child, or nil.
func (n *node) add(child *node) {
	if child == nil || child.transform.determinant() == 0 {
		return
	}
	n.bounds = n.bounds.union(child.bounds.transformed(child.transform))
	if child.painted.exists() && child.opacity > 0 {
		n.painted = n.painted.union(child.painted.transformed(child.transform))
		n.children = append(n.children, child)
	}
}

func (b *builder) transformed(child *node, m matrix) *node {
	n := b.newNode()
	n.add(child)
	n.transform = m
	return n
}

// enter counts a level of nesting, until the function that it returns is called.
func (b *builder) enter() (leave func()) {
	depth, viewport, clipping := b.depth, b.viewport, b.clipping
	b.depth++
	checkDepth(b.depth)
	return func() { b.depth, b.viewport, b.clipping = depth, viewport, clipping }
}

var (
	shapes = []string{"path", "rect", "circle", "ellipse", "line", "polyline", "polygon"}

	// Passive elements draw nothing in the place where they stand. Scripts do not run in an image.
	passiveElements = []string{
		"", "defs", "title", "desc", "metadata", "style", "script", "view", "font", "font-face", "color-profile",
		"symbol", "marker", "clipPath", "mask", "filter", "pattern", "linearGradient", "radialGradient", "stop",
	}
)

// group builds the element's children.
func (e *instance) group() *node {
	n := e.newNode()
	for _, c := range e.children {
		if e.spend(len(passiveElements), workPerComparison); slices.Contains(passiveElements, c.name) {
			continue
		}
		child := e.child(c)
		if n.add(child.node()); e.name == "switch" && child.passesConditions() {
			break
		}
	}
	return n
}

// node builds an element, or returns nil if it is not drawn.
func (e *instance) node() *node {
	if !e.displayed() || !e.passesConditions() {
		return nil
	}
	defer e.enter()()
	e.checked()
	var n *node
	switch {
	case slices.Contains(shapes, e.name):
		if n = e.shape(); n == nil {
			return nil
		}
	case e.name == "use":
		n = e.use()
	case e.name == "text" && !e.hasText:
		return nil
	case e.name == "text":
		refuse("text")
	case e.clipping:
		return nil
	case e.name == "g", e.name == "a", e.name == "switch":
		n = e.group()
	case e.name == "svg", e.name == "symbol":
		return e.nestedViewport()
	case e.name == "image":
		n = e.imageNode()
	default:
		refuse("element %.40q", e.name)
	}
	n.transform = e.transform("transform", n.bounds.transformed(n.transform)).times(n.transform)
	e.addEffects(n)
	return n
}

func (e *instance) displayed() bool {
	return e.keyword("display", "none", "inline", "block", "inline-block", "flex", "inline-flex") != "none"
}

func (e *instance) passesConditions() bool {
	if e.has("systemLanguage") {
		refuse("systemLanguage")
	}
	list, found := e.lookup("", "requiredExtensions")
	e.spend(len(list), workPerValueByte)
	for extension := range strings.FieldsSeq(list) {
		if extension != htmlNamespace && extension != mathNamespace {
			return false
		}
	}
	return !found || trim(list) != ""
}

func (e *instance) use() *node {
	var used *node
	target := e.find(e.href())
	switch {
	case target == nil, target.name != "symbol" && slices.Contains(passiveElements, target.name):
	case e.clipping && target.name == "use":
	default:
		used = e.instantiate(target, e, target).node()
	}
	return e.transformed(used, translation(e.inUserUnits().point("x", "y", "0")))
}
