package svg

import (
	"strconv"
	"strings"

	"golang.org/x/image/colornames"
)

// color reads a colour that the element uses for a property.
func (e *instance) color(property, value string) color {
	return e.wideColor(property, e.colorText(value)).inGamut()
}

func (e *instance) colorText(value string) string {
	if strings.EqualFold(value, "currentColor") {
		value = e.get("color")
	}
	return strings.ToLower(value)
}

// wideColor may lie outside sRGB.
func (b *budget) wideColor(property, text string) color {
	if strings.HasSuffix(text, ")") {
		b.spend(1, workPerElement/2)
	}
	c, ok := parseColor(text)
	if !ok {
		refuse("%s %.40q", property, text)
	}
	return c
}

func parseColor(text string) (color, bool) {
	if digits, isHex := strings.CutPrefix(text, "#"); isHex {
		return parseHexColor(digits)
	}
	if call, isCall := strings.CutSuffix(text, ")"); isCall {
		name, arguments, _ := strings.Cut(call, "(")
		if name == "light-dark" && !strings.Contains(arguments, name) {
			light, _, _ := cutOutside(arguments, ",")
			return parseColor(trim(light))
		}
		return parseColorFunction(name, colorArguments(name, arguments))
	}
	switch text {
	case "transparent":
		return color{}, true
	case "rebeccapurple": // newer than colornames
		return parseHexColor("639")
	}
	named, ok := colornames.Map[text]
	return color{float32(named.R) / 255, float32(named.G) / 255, float32(named.B) / 255, 1}, ok
}

func parseHexColor(digits string) (color, bool) {
	width := 1
	switch len(digits) {
	case 3, 4:
	case 6, 8:
		width = 2
	default:
		return color{}, false
	}
	channels := [4]float32{3: 1}
	for i := range len(digits) / width {
		value, err := strconv.ParseUint(digits[i*width:][:width], 16, 8)
		if err != nil {
			return color{}, false
		}
		channels[i] = float32(value) / float32(int(1)<<(4*width)-1)
	}
	return color{channels[0], channels[1], channels[2], channels[3]}, true
}

// colorArguments returns them with the alpha last, or nil if they are written in a way that CSS does not allow.
func colorArguments(function, text string) []string {
	if !strings.Contains(text, ",") {
		channels, alpha, hasAlpha := strings.Cut(text, "/")
		if !hasAlpha {
			alpha = "1"
		}
		return append(strings.Fields(channels), trim(alpha))
	}
	list := strings.Split(text, ",")
	if len(list) == 3 {
		list = append(list, "1")
	}
	if len(list) != 4 {
		return nil
	}
	var isPercentage [4]bool
	for i := range list {
		list[i] = trim(list[i])
		isPercentage[i] = strings.HasSuffix(list[i], "%")
	}
	if isPercentage[1] != isPercentage[2] {
		return nil
	}
	if strings.HasPrefix(function, "rgb") && isPercentage[0] == isPercentage[1] || strings.HasPrefix(function, "hsl") && isPercentage[1] {
		return list
	}
	return nil
}

func parseColorFunction(name string, arguments []string) (color, bool) {
	switch {
	case name == "color" && len(arguments) > 0:
		name, arguments = "color "+arguments[0], arguments[1:]
	case name == "rgba", name == "hsla":
		name = name[:3]
	}
	space, ok := colorSpaces[name]
	if !ok || len(arguments) != 4 {
		return color{}, false
	}
	var v triple
	for i, whole := range space.whole {
		if whole == 0 {
			v[i], ok = angleUnits.parse(arguments[i])
		} else {
			v[i], ok = parseShare(arguments[i], whole, plainUnits)
		}
		if !ok {
			return color{}, false
		}
	}
	alpha, ok := fractionUnits.parse(arguments[3])
	return colorOf(space.toSRGB(v), alpha), ok
}
