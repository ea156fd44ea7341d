package imaging

import "bytes"

// PNG filter types; 0 is none.
const (
	filterSub = 1 + iota
	filterUp
	filterAverage
	filterPaeth
)

// unfilter restores row in place. A pixel is step bytes long.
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
		for i := range step {
			row[i] += above[i] / 2
		}
		for i := step; i < len(row); i++ {
			row[i] += byte((int(row[i-step]) + int(above[i])) / 2)
		}
	case filterPaeth:
		for i := range step {
			row[i] += above[i]
		}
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

// preparePalette turns indexed colours, and greys of up to 8 bits, into one kind of table.
func (p *pngImage) preparePalette() {
	switch {
	case p.colorType == pngIndexed:
		p.palette = newPalette(p.colors, 3, false)
		for i, alpha := range p.transparency[:min(len(p.transparency), len(p.palette))] {
			p.palette[i] &= rgba(0xff, 0xff, 0xff, alpha)
		}
	case p.colorType == pngGray && p.depth <= 8:
		p.palette = new(palette)
		white := 1<<p.depth - 1
		for i := range white + 1 {
			v := byte(i * 0xff / white)
			p.palette[i] = rgba(v, v, v, 0xff)
		}
		if len(p.transparency) == 2 {
			p.palette[p.transparency[1]] &= rgba(0xff, 0xff, 0xff, 0)
		}
	}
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
	key := p.transparentColor()
	for x := range len(dst) / 4 {
		pixel, alpha := row[x*step:][:step], byte(0xff)
		if withAlpha {
			alpha = pixel[step-sample]
		} else if key != nil && bytes.Equal(pixel, key) {
			alpha = 0
		}
		le.PutUint32(dst[4*x:], rgba(pixel[0], pixel[green], pixel[blue], alpha))
	}
	return dst
}

// transparentColor returns the bytes of the one pixel value that tRNS makes transparent, if any.
func (p *pngImage) transparentColor() []byte {
	t := p.transparency
	if p.colorType == pngRGB && p.depth == 8 && len(t) == 6 {
		return []byte{t[1], t[3], t[5]}
	}
	if len(t) == 2*p.channels {
		return t
	}
	return nil
}
