package svg

// A pixel is red, green, blue and alpha, from the low byte up, with the colour multiplied by the alpha.
type pixel uint32

func (p pixel) alpha() uint32 { return uint32(p >> 24) }

// faded multiplies all four channels by k/255, two at a time.
func (p pixel) faded(k uint32) pixel {
	const alternate, halves = 0x00ff00ff, 0x00800080
	low, high := uint32(p)&alternate*k+halves, uint32(p)>>8&alternate*k+halves
	return pixel((low+low>>8&alternate)>>8&alternate | (high+high>>8&alternate)&^alternate)
}

func (p pixel) over(below pixel) pixel { return p + below.faded(255-p.alpha()) }

func (p pixel) luminance() uint32 {
	return uint32(54*(p&0xff)+183*(p>>8&0xff)+19*(p>>16&0xff)+128) >> 8
}

// A color has channels from 0 to 1. It is multiplied by its alpha only on the way to or from a pixel.
type color struct{ r, g, b, a float32 }

func (p pixel) color() color {
	return color{float32(p & 0xff), float32(p >> 8 & 0xff), float32(p >> 16 & 0xff), float32(p >> 24)}.times(1. / 255)
}

// pixel limits each channel to the alpha, without which compositing would overflow.
func (c color) pixel() pixel {
	a := toByte(c.a)
	return pixel(min(toByte(c.r), a) | min(toByte(c.g), a)<<8 | min(toByte(c.b), a)<<16 | a<<24)
}

func toByte(v float32) uint32 { return uint32(unit(v)*255 + 0.5) }

func (c color) plus(d color) color    { return color{c.r + d.r, c.g + d.g, c.b + d.b, c.a + d.a} }
func (c color) times(k float32) color { return color{c.r * k, c.g * k, c.b * k, c.a * k} }
func (c color) premultiplied() color  { return color{c.r * c.a, c.g * c.a, c.b * c.a, c.a} }

func (c color) inGamut() color { return color{unit(c.r), unit(c.g), unit(c.b), unit(c.a)} }

func (c color) unpremultiplied() color {
	if c.a == 0 {
		return color{}
	}
	k := 1 / c.a
	return color{c.r * k, c.g * k, c.b * k, c.a}
}
