package svg

import (
	"image"
	"math"
)

// shrunk averages blocks of the given size.
func (l *layer) shrunk(by image.Point) *layer {
	if by == image.Pt(1, 1) {
		return l
	}
	width, height := (l.rect.Dx()+by.X-1)/by.X, (l.rect.Dy()+by.Y-1)/by.Y
	small := &layer{image.Rect(0, 0, width, height), make([]pixel, width*height)}
	for i := range small.pix {
		corner := image.Pt(i%width*by.X, i/width*by.Y)
		block := image.Rectangle{corner, corner.Add(by)}.Intersect(l.rect)
		var red, green, blue, alpha pixel
		for y := block.Min.Y; y < block.Max.Y; y++ {
			for _, p := range l.row(y, block.Min.X, block.Max.X) {
				red, green, blue, alpha = red+p&0xff, green+p>>8&0xff, blue+p>>16&0xff, alpha+p>>24
			}
		}
		sum := color{float32(red), float32(green), float32(blue), float32(alpha)}
		small.pix[i] = sum.times(1 / float32(255*block.Dx()*block.Dy())).pixel()
	}
	return small
}

// An edgeRule turns any row or column into one that exists, of so many.
type edgeRule func(index float64, count int) int

func clamped(index float64, count int) int {
	if index >= 0 {
		return int(min(index, float64(count-1)))
	}
	return 0
}

func wrapped(index float64, count int) int {
	return clamped(index-math.Floor(index/float64(count))*float64(count), count)
}

// sampler interpolates between the four nearest pixels.
func (l *layer) sampler(toLayer matrix, beyond edgeRule) shader {
	toLayer = translation(boxOf(l.rect).min.plus(point{0.5, 0.5}).times(-1)).times(toLayer)
	width, height := l.rect.Dx(), l.rect.Dy()
	return func(at point) pixel {
		p := toLayer.apply(at)
		x, y := math.Floor(p.x), math.Floor(p.y)
		left, right := beyond(x, width), beyond(x+1, width)
		top, bottom := l.pix[beyond(y, height)*width:], l.pix[beyond(y+1, height)*width:]
		across, down := toByte(float32(p.x-x)), toByte(float32(p.y-y))
		return between(between(top[left], top[right], across), between(bottom[left], bottom[right], across), down)
	}
}

func between(p, q pixel, share uint32) pixel { return p.faded(255-share) + q.faded(share) }

func (l *layer) nearestSampler(toLayer matrix) shader {
	return func(at point) pixel {
		p := toLayer.apply(at)
		return l.pix[clamped(p.y, l.rect.Dy())*l.rect.Dx()+clamped(p.x, l.rect.Dx())]
	}
}
