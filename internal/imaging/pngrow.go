package imaging

import "bytes"

// PNG filter types; 0 is none.
const (
	filterSub = 1 + iota
	filterUp
	filterAverage
	filterPaeth
)

// unfilter restores row in place. A pixel is step bytes long, and both rows start with an extra one of zeros.
func unfilter(filter byte, row, above []byte, step int) {
	above = above[:len(row)]
	switch filter {
	case filterSub:
		for i := step; i < len(row); i++ {
			row[i] += row[i-step]
		}
	case filterUp:
		for i, up := range above {
			row[i] += up
		}
	case filterAverage:
		for i := step; i < len(row); i++ {
			row[i] += byte((int(row[i-step]) + int(above[i])) / 2)
		}
	case filterPaeth:
		for i := step; i < len(row); i++ {
			row[i] += byte(paeth(int(row[i-step]), int(above[i]), int(above[i-step])))
		}
	}
}

// paeth returns the neighbour that is nearest to left + up - corner, the earliest on a tie.
func paeth(left, up, corner int) int {
	best, gap := left, max(up-corner, corner-up)
	if upGap := max(left-corner, corner-left); upGap < gap {
		best, gap = up, upGap
	}
	if d := left + up - 2*corner; max(d, -d) < gap {
		best = corner
	}
	return best
}

// prepareColors turns indexed colours, and greys of up to 8 bits, into one kind of table. For other pixels,
// it finds the one value that tRNS makes transparent, if any.
func (p *pngImage) prepareColors() error {
	switch t := p.transparency; {
	case p.colorType == pngIndexed && len(p.colors) < 3:
		return unusable("the PNG has no palette")
	case p.colorType == pngIndexed:
		p.palette = newPalette(p.colors, 3, false)
		for i, alpha := range t[:min(len(t), len(p.palette))] {
			p.palette[i] &= rgba(0xff, 0xff, 0xff, alpha)
		}
	case p.colorType == pngGray && p.depth <= 8:
		p.palette = new(palette)
		white := 1<<p.depth - 1
		for i := range white + 1 {
			v := byte(i * 0xff / white)
			p.palette[i] = rgba(v, v, v, 0xff)
		}
		if len(t) == 2 {
			p.palette[t[1]] &= rgba(0xff, 0xff, 0xff, 0)
		}
	case p.depth == 16:
		p.key = t
	case len(t) == 6:
		p.key = []byte{t[1], t[3], t[5]}
	}
	return nil
}

// toRGBA returns the pixels of an unfiltered row, in dst unless they need no conversion.
func (p *pngImage) toRGBA(dst, row []byte) []byte {
	if p.colorType == pngRGBA && p.depth == 8 {
		return row
	}
	if p.palette != nil {
		p.palette.expand(dst, row, p.depth)
		return dst
	}
	// Of a 16-bit sample, the high byte is enough.
	sample := p.depth / 8
	step, green, blue := sample*p.channels, 0, 0
	if p.channels >= 3 {
		green, blue = sample, 2*sample
	}
	withAlpha := p.colorType == pngGrayAlpha || p.colorType == pngRGBA
	for x := range len(dst) / 4 {
		pixel, alpha := row[x*step:][:step], byte(0xff)
		if withAlpha {
			alpha = pixel[step-sample]
		} else if bytes.Equal(pixel, p.key) {
			alpha = 0
		}
		le.PutUint32(dst[4*x:], rgba(pixel[0], pixel[green], pixel[blue], alpha))
	}
	return dst
}
