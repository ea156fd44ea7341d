package svg

import (
	"math"
	"strings"
)

// transform returns the element's CSS transform, or else that of the attribute, around its origin.
func (e *instance) transform(attribute string, bounds box) matrix {
	css, list := e.get("transform"), e.attr(attribute)
	if css == "" && list == "" {
		return identity()
	}
	origin := e.get("transform-origin")
	var frame box // what percentages and the origin refer to
	if e.keyword("transform-box", "view-box", "fill-box") == "fill-box" {
		frame = bounds
	} else if origin != "" || strings.Contains(css, "%") {
		frame.max = e.viewportSize()
	}
	if !frame.exists() {
		return identity()
	}
	m, ok := parseTransform(list)
	if css != "" {
		list = css
		m, ok = parseCSSTransform(strings.ToLower(css), frame.size())
	}
	if !ok {
		refuse("transform %.40q", list)
	}
	return m.around(frame.min.plus(parseOrigin(origin, frame.size())))
}

func parseOrigin(text string, size point) point {
	words := listItems(strings.ToLower(text))
	switch len(words) {
	case 0:
		return point{}
	case 1:
		words = append(words, "center")
	}
	if words[0] == "top" || words[0] == "bottom" || words[1] == "left" || words[1] == "right" {
		words[0], words[1] = words[1], words[0]
	}
	x, okX := parseShare(percentageFor(words[0], "left", "right"), size.x, lengthUnits)
	y, okY := parseShare(percentageFor(words[1], "top", "bottom"), size.y, lengthUnits)
	if !okX || !okY || len(words) > 2 {
		refuse("transform-origin %.40q", text)
	}
	return point{x, y}
}

func percentageFor(word, start, end string) string {
	switch word {
	case start:
		return "0%"
	case "center":
		return "50%"
	case end:
		return "100%"
	}
	return word
}

// multiplyFunctions reads a list such as "scale(2) rotate(9)".
func multiplyFunctions(list string, parse func(name, arguments string) (matrix, bool)) (matrix, bool) {
	product := identity()
	for list != "" && list != "none" {
		call, rest, closed := strings.Cut(list, ")")
		name, arguments, _ := strings.Cut(call, "(")
		m, ok := parse(trim(name), arguments)
		if !ok || !closed {
			return product, false
		}
		product, list = product.times(m), skipSeparator(rest)
	}
	return product, true
}

func parseTransform(list string) (matrix, bool) {
	return multiplyFunctions(list, func(name, arguments string) (matrix, bool) {
		v, ok := parseNumbers(arguments)
		if !ok || len(v) == 0 {
			return matrix{}, false
		}
		if name == "rotate" || name == "skewX" || name == "skewY" {
			v[0] *= angleUnits["deg"]
		}
		if name == "rotate" && len(v) == 3 {
			return rotation(v[0]).around(point{v[1], v[2]}), true
		}
		return transformFunction(name, v)
	})
}

// parseCSSTransform differs from the attribute in that lengths and angles need units.
func parseCSSTransform(list string, size point) (matrix, bool) {
	return multiplyFunctions(list, func(name, arguments string) (matrix, bool) {
		var v []float64
		for text := range strings.SplitSeq(arguments, ",") {
			text = trim(text)
			value, ok := plainUnits.parse(text)
			needsUnit := ok && value != 0
			switch {
			case strings.HasPrefix(name, "translate"):
				whole := size.x
				if len(v) > 0 || name == "translatey" {
					whole = size.y
				}
				value, ok = parseShare(text, whole, lengthUnits)
				ok = ok && !needsUnit
			case name == "rotate", strings.HasPrefix(name, "skew"):
				value, ok = angleUnits.parse(text)
				ok = ok && !needsUnit
			}
			if v = append(v, value); !ok {
				return matrix{}, false
			}
		}
		switch {
		case name == "translate3d" && len(v) == 3:
			return translation(point{v[0], v[1]}), true
		case len(v) > 1:
		case name == "translatex":
			return translation(point{x: v[0]}), true
		case name == "translatey":
			return translation(point{y: v[0]}), true
		case name == "scalex":
			return scaling(v[0], 1), true
		case name == "scaley":
			return scaling(1, v[0]), true
		case name == "skewx", name == "skewy":
			name = "skew" + strings.ToUpper(name[4:])
		}
		return transformFunction(name, v)
	})
}

func transformFunction(name string, v []float64) (matrix, bool) {
	switch n := len(v); {
	case name == "matrix" && n == 6:
		return matrix{v[0], v[1], v[2], v[3], v[4], v[5]}, true
	case name == "translate" && n == 1:
		return translation(point{x: v[0]}), true
	case name == "translate" && n == 2:
		return translation(point{v[0], v[1]}), true
	case name == "scale" && n <= 2:
		return scaling(v[0], v[n-1]), true
	case name == "rotate" && n == 1:
		return rotation(v[0]), true
	case name == "skewX" && n == 1:
		return matrix{a: 1, c: math.Tan(v[0]), d: 1}, true
	case name == "skewY" && n == 1:
		return matrix{a: 1, b: math.Tan(v[0]), d: 1}, true
	}
	return matrix{}, false
}
