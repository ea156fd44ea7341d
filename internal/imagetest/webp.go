package imagetest

import (
	"image/color"
	"slices"
)

// WebP is Picture as a lossless WebP file.
func WebP(size int, seed string) []byte {
	ground, mark := colors(seed)
	w := losslessHeader(size)
	w.write(0, 3) // no transform, no colour cache, one group of codes
	channels := func(c color.NRGBA) [4]byte { return [4]byte{c.G, c.R, c.B, c.A} }
	a, b := channels(ground), channels(mark)
	for i := range a {
		w.simpleCode(a[i], b[i])
	}
	w.simpleCode(0, 0) // distances
	img := Picture(size, seed)
	for p := range size * size {
		for i, v := range channels(img.NRGBAAt(p%size, p/size)) {
			switch {
			case a[i] == b[i]:
			case v == min(a[i], b[i]):
				w.write(0, 1)
			default:
				w.write(1, 1)
			}
		}
	}
	return WebPOfChunks(WebPChunk("VP8L", w.bytes))
}

// WebPOfChunks puts the RIFF header before chunks.
func WebPOfChunks(chunks ...[]byte) []byte {
	return WebPChunk("RIFF", append([]byte("WEBP"), slices.Concat(chunks...)...))
}

// WebPChunk gives body its kind, length and padding.
func WebPChunk(kind string, body []byte) []byte {
	return slices.Concat(le.AppendUint32([]byte(kind), uint32(len(body))), body, make([]byte, len(body)%2))
}

// A bitWriter fills each byte from its low bit up.
type bitWriter struct {
	bytes []byte
	count int
}

func (w *bitWriter) write(value, bits int) {
	for ; bits > 0; bits, value, w.count = bits-1, value>>1, w.count+1 {
		if w.count == 8*len(w.bytes) {
			w.bytes = append(w.bytes, 0)
		}
		w.bytes[len(w.bytes)-1] |= byte(value&1) << (w.count & 7)
	}
}

func losslessHeader(size int) *bitWriter {
	w := &bitWriter{bytes: []byte{0x2f}, count: 8}
	w.write((size-1)<<14|(size-1), 32)
	return w
}

// simpleCode writes a prefix code in which the lesser symbol is 0 and the greater 1. If the two are
// the same, the symbol takes no bits.
func (w *bitWriter) simpleCode(a, b byte) {
	if a == b {
		w.write(int(a)<<3|0b101, 11)
		return
	}
	w.write(int(max(a, b))<<11|int(min(a, b))<<3|0b111, 19)
}
