package imaging

import "math"

// What may follow a zero count in a run-length encoded bitmap; any other value counts literal pixels.
const (
	rleEndOfRow   = 0
	rleEndOfImage = 1
	rleSkip       = 2
)

// A runReader reads a run-length encoded bitmap. Pixels that it skips are transparent, and those past
// the end of a row are dropped.
type runReader struct {
	rest        []byte
	colors      *palette
	depth, x, y int
	ended       bool
}

// runLengthRows is plainRows for such a bitmap. Only reading it through shows where it ends.
func (b *bitmap) runLengthRows(m *meter) (readRow func(dst []byte, y int), rest []byte, whole bool) {
	r := runReader{rest: b.pixels, colors: newPalette(b.colors, b.colorLen, true), depth: 8 / int(b.compression)}
	ahead := r
	ahead.readThrough(nil, math.MaxInt)
	return r.readThrough, ahead.rest, m.spend(20*(len(r.rest)-len(ahead.rest))) && ahead.ended
}

// readThrough draws on dst until row y is done.
func (r *runReader) readThrough(dst []byte, y int) {
	clear(dst)
	for r.y <= y && !r.ended && len(r.rest) >= 2 {
		count, code, samples := int(r.rest[0]), r.rest[1], r.rest[1:2]
		length, period := 2, 8/r.depth
		switch {
		case count > 0:
		case code == rleEndOfRow:
			r.x, r.y = 0, r.y+1
		case code == rleEndOfImage:
			r.ended = true
		case code == rleSkip:
			if length = 4; length <= len(r.rest) {
				r.x, r.y = r.x+int(r.rest[2]), r.y+int(r.rest[3])
			}
		default:
			count, samples, period = int(code), r.rest[2:], 256
			length += (count*r.depth + 15) / 16 * 2
		}
		if length > len(r.rest) {
			return
		}
		for i := range min(count, len(dst)/4-r.x) {
			le.PutUint32(dst[4*(r.x+i):], r.colors[sampleAt(samples, i&(period-1), r.depth)])
		}
		r.x, r.rest = r.x+count, r.rest[length:]
	}
}
