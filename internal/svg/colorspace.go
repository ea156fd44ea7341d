package svg

import "math"

type triple = [3]float64

// A colorSpace turns the three arguments of a colour function into sRGB.
type colorSpace struct {
	whole  triple // what 100% stands for; 0 marks a hue
	toSRGB func(triple) triple
}

var colorSpaces = map[string]colorSpace{
	"rgb":               {triple{255, 255, 255}, func(v triple) triple { return each(triple{v[0] / 255, v[1] / 255, v[2] / 255}, unit) }},
	"hsl":               {triple{0, 100, 100}, fromHSL},
	"oklab":             {triple{1, 0.4, 0.4}, fromOklab},
	"oklch":             {triple{1, 0.4, 0}, fromOklch},
	"color srgb":        {triple{1, 1, 1}, func(v triple) triple { return v }},
	"color srgb-linear": {triple{1, 1, 1}, func(v triple) triple { return each(v, fromLinear) }},
	"color display-p3":  {triple{1, 1, 1}, fromDisplayP3},
}

func each(v triple, f func(float64) float64) triple { return triple{f(v[0]), f(v[1]), f(v[2])} }

func mix(v triple, rows [3]triple) (out triple) {
	for i, row := range rows {
		out[i] = row[0]*v[0] + row[1]*v[1] + row[2]*v[2]
	}
	return out
}

func toLinear(v float64) float64 {
	if v <= 0.04045 {
		return v / 12.92
	}
	return math.Pow((v+0.055)/1.055, 2.4)
}

func fromLinear(v float64) float64 {
	if v <= 0.0031308 {
		return v * 12.92
	}
	return 1.055*math.Pow(v, 1/2.4) - 0.055
}

func fromHSL(v triple) triple {
	saturation, lightness := unit(v[1]/100), unit(v[2]/100)
	return each(triple{0, 8, 4}, func(start float64) float64 {
		k := start + v[0]*6/math.Pi
		k -= 12 * math.Floor(k/12)
		return lightness - saturation*min(lightness, 1-lightness)*max(-1, min(k-3, 9-k, 1))
	})
}

func fromOklch(v triple) triple {
	sin, cos := math.Sincos(v[2])
	return fromOklab(triple{v[0], max(v[1], 0) * cos, max(v[1], 0) * sin})
}

func fromOklab(v triple) triple {
	v[0] = unit(v[0])
	cones := mix(v, [3]triple{{1, 0.3963378, 0.2158038}, {1, -0.1055613, -0.0638542}, {1, -0.0894842, -1.2914855}})
	cones = each(cones, func(c float64) float64 { return c * c * c })
	return each(mix(cones, [3]triple{{4.0767417, -3.3077116, 0.2309699}, {-1.2684380, 2.6097574, -0.3413194}, {-0.0041961, -0.7034186, 1.7076147}}), fromLinear)
}

func fromDisplayP3(v triple) triple {
	return each(mix(each(v, toLinear), [3]triple{{1.2249402, -0.2249402, 0}, {-0.0420570, 1.0420570, 0}, {-0.0196376, -0.0786360, 1.0982736}}), fromLinear)
}

func toOklab(c color) triple {
	linear := each(triple{float64(c.r), float64(c.g), float64(c.b)}, toLinear)
	cones := mix(linear, [3]triple{{0.4122215, 0.5363325, 0.0514460}, {0.2119035, 0.6806995, 0.1073970}, {0.0883025, 0.2817188, 0.6299787}})
	return mix(each(cones, math.Cbrt), [3]triple{{0.2104543, 0.7936178, -0.0040720}, {1.9779985, -2.4285922, 0.4505937}, {0.0259040, 0.7827718, -0.8086758}})
}

func colorOf(rgb triple, alpha float64) color {
	return color{float32(rgb[0]), float32(rgb[1]), float32(rgb[2]), float32(unit(alpha))}
}
