package imaging

// rgba packs a pixel so that le.PutUint32 stores it as a canvas wants it.
func rgba(r, g, b, a byte) uint32 {
	return uint32(r) | uint32(g)<<8 | uint32(b)<<16 | uint32(a)<<24
}

// A palette holds packed pixels.
type palette [256]uint32

// newPalette reads colours that are stride bytes apart and start with red, green and blue, or the reverse.
// Indexes past them are black.
func newPalette(colors []byte, stride int, blueFirst bool) *palette {
	p := new(palette)
	for i := range p {
		var r, g, b byte
		if at := i * stride; at+2 < len(colors) {
			r, g, b = colors[at], colors[at+1], colors[at+2]
		}
		if blueFirst {
			r, b = b, r
		}
		p[i] = rgba(r, g, b, 0xff)
	}
	return p
}

// expand fills dst with the colours of the indexes in src, which are 1, 2, 4 or 8 bits wide.
func (p *palette) expand(dst, src []byte, depth int) {
	for x := range len(dst) / 4 {
		le.PutUint32(dst[4*x:], p[sampleAt(src, x, depth)])
	}
}

// sampleAt returns the xth value of a row packed from the high bits down.
func sampleAt(row []byte, x, depth int) byte {
	bit := x * depth
	return row[bit>>3] << (bit & 7) >> ((8 - depth) & 7)
}
