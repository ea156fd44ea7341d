package svg

import (
	"math"
	"slices"
	"strings"
)

// An instance is an element in the place where it is used, from which it inherits. Its methods read
// attributes and properties, and refuse any value that they do not know.
type instance struct {
	*builder
	*element
	parent       *instance
	top          *element // the root, or what the nearest use refers to
	declarations []declaration
}

const instanceBytes = 64

func (b *builder) instantiate(e *element, parent *instance, top *element) *instance {
	b.spend(1, workPerElement+float64(len(e.attrs)*8*workPerComparison))
	if e.declarations == nil || e.declaredUnder != top {
		e.declarations, e.declaredUnder = b.cascade(e, top), top
	}
	return &instance{builder: b, element: e, parent: parent, top: top, declarations: e.declarations}
}

// checked refuses an element that has a property which we do not draw.
func (e *instance) checked() *instance {
	e.spend(len(e.declarations), 4*workPerComparison)
	for _, d := range e.declarations {
		checkDeclaration(d, e.element)
	}
	return e
}

func (e *instance) child(c *element) *instance { return e.instantiate(c, e, e.top) }

// whereDefined returns e in its own place in the file, as gradients, masks and the like are styled.
func (b *builder) whereDefined(e *element, depth int) *instance {
	checkDepth(depth)
	if e.inPlace == nil {
		var parent *instance
		if e.parent != nil {
			parent = b.whereDefined(e.parent, depth+1)
		}
		b.hold(instanceBytes)
		e.inPlace = b.instantiate(e, parent, b.tree.root).checked()
	}
	return e.inPlace
}

func (e *instance) attr(name string) string {
	value, _ := e.lookup("", name)
	e.spend(len(e.attrs)/4, workPerComparison)
	e.spend(len(value), workPerValueByte)
	if value = trim(value); isNoValue(value) {
		return ""
	}
	return value
}

func (e *element) has(name string) bool {
	_, found := e.lookup("", name)
	return found
}

func (e *element) href() string {
	value, found := e.lookup("", "href")
	if !found {
		value, _ = e.lookup(xlinkNamespace, "href")
	}
	return value
}

// choice reads an attribute that has one of some values. The first is the default.
func (e *instance) choice(name string, values ...string) string {
	value := e.attr(name)
	if value == "" {
		return values[0]
	}
	if !slices.Contains(values, value) {
		refuse("%s %.40q", name, value)
	}
	return value
}

// keyword reads a property that has one of some values, given in lower case.
func (e *instance) keyword(name string, values ...string) string {
	value := strings.ToLower(e.get(name))
	if !slices.Contains(values, value) {
		refuse("%s %.40q", name, value)
	}
	return value
}

func (u units) read(name, text string) float64 {
	value, ok := u.parse(text)
	if !ok {
		refuse("%s %.40q", name, text)
	}
	return value
}

// fraction reads a property such as opacity.
func (e *instance) fraction(name string) float32 {
	return float32(unit(fractionUnits.read(name, e.get(name))))
}

// numbers reads an attribute that lists as many numbers as one of counts says, if any are given.
func (e *instance) numbers(name string, fallback []float64, counts ...int) []float64 {
	text := e.attr(name)
	if text == "" {
		return fallback
	}
	e.hold(4 * len(text))
	list, ok := parseNumbers(text)
	if !ok || len(counts) > 0 && !slices.Contains(counts, len(list)) {
		refuse("%s %.40q", name, text)
	}
	return list
}

func (e *instance) number(name string, fallback float64) float64 {
	return e.numbers(name, []float64{fallback}, 1)[0]
}

// An axis picks what a percentage refers to.
type axis func(size point) float64

func horizontal(size point) float64 { return size.x }
func vertical(size point) float64   { return size.y }
func diagonal(size point) float64   { return size.length() / math.Sqrt2 }

func (e *instance) parseLength(name, text string, along axis) float64 {
	if strings.HasSuffix(text, "%") {
		return fractionUnits.read(name, text) * along(e.viewportSize())
	}
	return lengthUnits.read(name, text)
}

// A ruler reads an element's lengths, in user units or in fractions of a bounding box.
type ruler struct {
	*instance
	fractions bool
}

func (e *instance) inUserUnits() ruler { return ruler{instance: e} }

// inUnitsOf follows an attribute such as maskUnits. The matrix leads from those units to user space.
func (e *instance) inUnitsOf(attribute string, fallback string, bounds box) (ruler, matrix) {
	if e.choice(attribute, fallback, userSpace, boundingBox) == userSpace {
		return e.inUserUnits(), identity()
	}
	if !bounds.hasArea() {
		return ruler{e, true}, matrix{}
	}
	return ruler{e, true}, bounds.fromUnit()
}

const (
	userSpace   = "userSpaceOnUse"
	boundingBox = "objectBoundingBox"
)

func (r ruler) length(name, fallback string, along axis) float64 {
	text := r.attr(name)
	if text == "" && (fallback == "0" || !r.has(name)) { // browsers take some lengths without a value as 0, and some as missing
		text = fallback
	}
	if r.fractions && strings.HasSuffix(text, "%") {
		return fractionUnits.read(name, text)
	}
	return r.parseLength(name, text, along)
}

func (r ruler) point(x, y, fallback string) point {
	return point{r.length(x, fallback, horizontal), r.length(y, fallback, vertical)}
}

// rectangle reads x, y, width and height.
func (r ruler) rectangle(corner, size string) box {
	return boxAt(r.point("x", "y", corner), r.point("width", "height", size))
}
