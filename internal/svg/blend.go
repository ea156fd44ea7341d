package svg

import "math"

// A blendMode mixes one channel of a source with that of its backdrop.
type blendMode func(source, backdrop float32) float32

var blendModes = map[string]blendMode{
	"normal":     nil,
	"multiply":   func(s, b float32) float32 { return s * b },
	"screen":     screen,
	"darken":     func(s, b float32) float32 { return min(s, b) },
	"lighten":    func(s, b float32) float32 { return max(s, b) },
	"difference": func(s, b float32) float32 { return max(s-b, b-s) },
	"exclusion":  func(s, b float32) float32 { return s + b - 2*s*b },
	"hard-light": hardLight,
	"overlay":    func(s, b float32) float32 { return hardLight(b, s) },
	"soft-light": softLight,
	// Dividing 0 by 0 gives NaN, which unit turns into the 0 that these two call for.
	"color-dodge": func(s, b float32) float32 { return unit(b / unit(1-s)) },
	"color-burn":  func(s, b float32) float32 { return 1 - unit((1-b)/s) },
}

func blendModeNamed(name string) blendMode {
	mode, known := blendModes[name]
	if !known {
		refuse("blend mode %.40q", name)
	}
	return mode
}

func screen(s, b float32) float32 { return s + b - s*b }

func hardLight(s, b float32) float32 {
	if s <= 0.5 {
		return 2 * s * b
	}
	return screen(2*s-1, b)
}

func softLight(s, b float32) float32 {
	switch {
	case s <= 0.5:
		return b - (1-2*s)*b*(1-b)
	case b <= 0.25:
		return b + (2*s-1)*(((16*b-12)*b+4)*b-b)
	}
	return b + (2*s-1)*(float32(math.Sqrt(float64(b)))-b)
}

func (mode blendMode) apply(source, backdrop pixel) pixel {
	s, b := source.color().unpremultiplied(), backdrop.color().unpremultiplied()
	mixed := color{mode(s.r, b.r), mode(s.g, b.g), mode(s.b, b.b), 1}
	return source.color().times(1 - b.a).plus(backdrop.color().times(1 - s.a)).plus(mixed.times(s.a * b.a)).pixel()
}
