package svg

import (
	"math"
	"slices"
)

// recoloring applies change to each pixel's own colour. Most pixels are like the one before.
func recoloring(change func(color) color) operation {
	return func(r *renderer, l, _ *layer, _ point) {
		r.spend(len(l.pix), 1.5*workPerShadedPixel)
		var from, to pixel
		for i, p := range l.pix {
			if p != from || i == 0 {
				from, to = p, change(p.color().unpremultiplied()).inGamut().premultiplied().pixel()
			}
			l.pix[i] = to
		}
	}
}

// A channelTable gives a new value for each byte of a channel.
type channelTable [256]float32

func tabulate(f func(float64) float64) *channelTable {
	var t channelTable
	for i := range t {
		t[i] = float32(f(float64(i) / 255))
	}
	return &t
}

var identityTable, toLinearTable, fromLinearTable = tabulate(unit), tabulate(toLinear), tabulate(fromLinear)

func lookingUp(t [4]*channelTable) operation {
	return recoloring(func(c color) color {
		return color{t[0][toByte(c.r)], t[1][toByte(c.g)], t[2][toByte(c.b)], t[3][toByte(c.a)]}
	})
}

func convertColors(linear bool) operation {
	t := fromLinearTable
	if linear {
		t = toLinearTable
	}
	return lookingUp([4]*channelTable{t, t, t, identityTable})
}

func (e *instance) componentTransfer() operation {
	tables := [4]*channelTable{identityTable, identityTable, identityTable, identityTable}
	for _, c := range e.children {
		e.spend(1, workPerComparison)
		if channel := slices.Index([]string{"feFuncR", "feFuncG", "feFuncB", "feFuncA"}, c.name); channel >= 0 {
			e.spend(len(channelTable{}), 4*workPerShadedPixel)
			e.hold(4 * len(channelTable{}))
			tables[channel] = tabulate(e.child(c).transferFunction())
		}
	}
	return lookingUp(tables)
}

func (e *instance) transferFunction() func(float64) float64 {
	values := e.numbers("tableValues", nil)
	last := len(values) - 1
	switch kind := e.choice("type", "identity", "linear", "gamma", "table", "discrete"); {
	case kind == "linear":
		slope, intercept := e.number("slope", 1), e.number("intercept", 0)
		return func(v float64) float64 { return slope*v + intercept }
	case kind == "gamma":
		amplitude, exponent, offset := e.number("amplitude", 1), e.number("exponent", 1), e.number("offset", 0)
		return func(v float64) float64 { return amplitude*math.Pow(v, exponent) + offset }
	case kind == "table" && last >= 0:
		return func(v float64) float64 {
			whole, part := math.Modf(v * float64(last))
			return values[int(whole)]*(1-part) + values[min(int(whole)+1, last)]*part
		}
	case kind == "discrete" && last >= 0:
		return func(v float64) float64 { return values[min(int(v*float64(last+1)), last)] }
	}
	return unit
}

func (e *instance) colorMatrix() operation {
	var m [4][5]float32
	switch e.choice("type", "matrix", "saturate", "hueRotate", "luminanceToAlpha") {
	case "matrix":
		values := e.numbers("values", nil, 20)
		if values == nil {
			return unchanged
		}
		for i, v := range values {
			m[i/5][i%5] = float32(v)
		}
	case "saturate":
		m = hueMatrix(e.number("values", 1), 0)
	case "hueRotate":
		sin, cos := math.Sincos(e.number("values", 0) * angleUnits["deg"])
		m = hueMatrix(cos, sin)
	case "luminanceToAlpha":
		m[3] = [5]float32{0.2125, 0.7154, 0.0721}
	}
	return recoloring(func(c color) color {
		row := func(k *[5]float32) float32 { return k[0]*c.r + k[1]*c.g + k[2]*c.b + k[3]*c.a + k[4] }
		return color{row(&m[0]), row(&m[1]), row(&m[2]), row(&m[3])}
	})
}

// hueMatrix keeps a colour's grey. Of the rest it takes one share as it is, and one turned by a right angle.
func hueMatrix(kept, turned float64) (m [4][5]float32) {
	grey := triple{0.213, 0.715, 0.072}
	turn := [3]triple{{-0.213, -0.715, 0.928}, {0.143, 0.140, -0.283}, {-0.787, 0.715, 0.072}}
	for row := range 3 {
		for column := range 3 {
			m[row][column] = float32((1-kept)*grey[column] + turned*turn[row][column])
		}
		m[row][row] += float32(kept)
	}
	m[3][3] = 1
	return m
}
