package imaging

// What may follow a zero count in a run-length encoded bitmap; any other value counts literal pixels.
const (
	rleEndOfRow   = 0
	rleEndOfImage = 1
	rleSkip       = 2
)

// expandRuns returns the RGBA rows of a run-length encoded bitmap, and the bytes after it.
// Pixels that it skips are transparent, and those past the end of a row are dropped.
func (b *bitmap) expandRuns() (pixels, rest []byte, err error) {
	depth := 8
	if b.compression == bitmapRLE4 {
		depth = 4
	}
	colors := newPalette(b.colors, b.colorLen, true)
	pixels = make([]byte, 4*b.width*b.height)
	x, y := 0, 0
	put := func(index byte) {
		if x < b.width && y < b.height {
			le.PutUint32(pixels[4*(y*b.width+x):], colors[index])
			x++
		}
	}
	for rest = b.pixels; len(rest) >= 2; {
		count, value := int(rest[0]), rest[1:2]
		rest = rest[2:]
		switch {
		case count > 0:
			for i := range count {
				put(sampleAt(value, i%(8/depth), depth))
			}
		case value[0] == rleEndOfRow:
			x, y = 0, y+1
		case value[0] == rleEndOfImage:
			return pixels, rest, nil
		case value[0] == rleSkip:
			if len(rest) < 2 {
				return nil, nil, errCutShort
			}
			x, y, rest = x+int(rest[0]), y+int(rest[1]), rest[2:]
		default:
			count = int(value[0])
			padded := (count*depth + 15) / 16 * 2
			if len(rest) < padded {
				return nil, nil, errCutShort
			}
			for i := range count {
				put(sampleAt(rest, i, depth))
			}
			rest = rest[padded:]
		}
	}
	return nil, nil, errCutShort
}
