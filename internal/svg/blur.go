package svg

import "math"

const colorBytes = 16

// A lineFilter turns one row or column into another, and may use either slice for its result.
type lineFilter func(line, scratch []color) []color

// filterLines runs a filter along each row or column. Lines have a transparent margin at both ends.
func (r *renderer) filterLines(l *layer, alongRows bool, margin, pricePerPixel float64, filter lineFilter) {
	count, length, lineStep, step := l.rect.Dy(), l.rect.Dx(), l.rect.Dx(), 1
	if !alongRows {
		count, length, lineStep, step = length, count, step, lineStep
	}
	r.spend(count, (float64(length)+2*margin)*pricePerPixel) // before the margin becomes an int
	start, padded := int(margin), length+2*int(margin)
	r.hold(2 * padded * colorBytes)
	defer r.release(2 * padded * colorBytes)
	line, scratch := make([]color, padded), make([]color, padded)
	for n := range count {
		pix, seen := l.pix[n*lineStep:], pixel(0)
		clear(line)
		for i := range length {
			line[start+i] = pix[i*step].color()
			seen |= pix[i*step]
		}
		if seen == 0 {
			continue
		}
		for i, c := range filter(line, scratch)[start:][:length] {
			pix[i*step] = c.pixel()
		}
	}
}

// gaussianBlur is three box blurs along each axis. Each box takes in a part of the pixels next to it,
// so that it has the right variance also when it is less than a pixel wide.
func gaussianBlur(deviation point) operation {
	return func(r *renderer, l, _ *layer, scale point) {
		for axis, pixels := range [...]float64{deviation.x * scale.x, deviation.y * scale.y} {
			variance := pixels * pixels / 3
			if variance < 0.01 {
				continue
			}
			radius := math.Floor((math.Sqrt(12*variance+1) - 1) / 2)
			part := (2*radius + 1) * (variance - radius*(radius+1)/3) / (2 * ((radius+1)*(radius+1) - variance))
			r.filterLines(l, axis == 0, radius+1, 1.5*workPerShadedPixel, func(line, scratch []color) []color {
				for range 3 {
					boxBlur(scratch, line, int(radius), float32(part))
					line, scratch = scratch, line
				}
				return line
			})
		}
	}
}

func boxBlur(out, in []color, radius int, part float32) {
	weight := 1 / (float32(2*radius+1) + 2*part)
	var sum, before color // of the box, and the pixel before it
	for _, c := range in[:radius+1] {
		sum = sum.plus(c)
	}
	for i := range out {
		var after color
		if i+radius+1 < len(in) {
			after = in[i+radius+1]
		}
		out[i] = sum.plus(before.plus(after).times(part)).times(weight)
		if i >= radius {
			before = in[i-radius]
		}
		sum = sum.plus(after).plus(before.times(-1))
	}
}

// morphology takes the least or the greatest of each channel within a radius.
func morphology(radius point, dilate bool) operation {
	pick := func(c, d color) color { return color{min(c.r, d.r), min(c.g, d.g), min(c.b, d.b), min(c.a, d.a)} }
	if dilate {
		pick = func(c, d color) color { return color{max(c.r, d.r), max(c.g, d.g), max(c.b, d.b), max(c.a, d.a)} }
	}
	return func(r *renderer, l, _ *layer, scale point) {
		for axis, pixels := range [...]float64{radius.x * scale.x, radius.y * scale.y} {
			pixels = math.Round(math.Abs(pixels))
			r.filterLines(l, axis == 0, pixels, workPerShadedPixel*(2+math.Log2(1+pixels)/2), func(line, scratch []color) []color {
				// Each round doubles the run of pixels that line[i] stands for, from i on.
				for run, window := 1, 2*int(pixels)+1; run < window; run += min(run, window-run) {
					for i, c := range line[min(run, window-run):] {
						line[i] = pick(line[i], c)
					}
				}
				copy(scratch[int(pixels):], line)
				return scratch
			})
		}
	}
}
