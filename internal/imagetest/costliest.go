package imagetest

import (
	"bytes"
	"maps"
	"math/bits"
	"slices"
	"sync"
)

const maxEdge = 4096

// Costliest returns, by name, files of at most 102,400 bytes that take the most memory and time to
// check. Most are valid icons; the others have names that start with "refused".
// Callers must not change the bytes.
func Costliest() map[string][]byte { return maps.Clone(costliest()) }

var costliest = sync.OnceValue(func() map[string][]byte {
	const gray, grayAlpha = 0, 4
	// Adam7 has 15 rows, each with a filter byte, for every 8 of the picture.
	interlaced := func(bytesPerPixel int) []byte { return zeroPixels(maxEdge*maxEdge*bytesPerPixel + maxEdge/8*15) }
	blankBits := PNGOfChunks(PNGHeader(maxEdge, maxEdge, 1, gray, 0), PNGChunk("tRNS", []byte{0, 0}), zeroPixels(maxEdge*(1+maxEdge/8)))
	repeated := func(picture []byte) []byte {
		frames := slices.Repeat([]Frame{{Size: 256, Depth: 32}}, 6000)
		frames[0].Data = picture
		return ICOOfFrames(frames...)
	}
	return map[string][]byte{
		"16-bit interlaced PNG":       PNGOfChunks(PNGHeader(maxEdge, maxEdge, 16, gray, 1), PNGChunk("tRNS", []byte{0, 1}), interlaced(2)),
		"refused blank PNG":           PNGOfChunks(PNGHeader(maxEdge, maxEdge, 16, grayAlpha, 1), interlaced(4)),
		"GIF":                         GIF(maxEdge, "costly"),
		"lossless WebP":               flatWebP(2048),
		"decoded lossless WebP":       flatWebP(304),
		"WebP of many codes":          manyCodesWebP(),
		"progressive JPEG":            progressiveJPEG(2048, []byte{0x11, 0x11, 0x11, 0x11}, 64),
		"decoded many-scan JPEG":      progressiveJPEG(392, []byte{0x11}, 100),
		"refused many-scan JPEG":      progressiveJPEG(2048, []byte{0x11}, 2500),
		"run-length BMP":              sparseBMP(),
		"many-frame ICO":              repeated(Bomb(maxEdge)),
		"refused ICO of blank frames": repeated(blankBits),
		"deep SVG": slices.Concat([]byte(`<svg xmlns="http://www.w3.org/2000/svg">`),
			bytes.Repeat([]byte("<g>"), 4900), bytes.Repeat([]byte("</g>"), 4900), []byte("</svg>")),
	}
})

// solid writes the five codes of a group whose every pixel is opaque and takes no bits.
func (w *bitWriter) solid() {
	for _, symbol := range []byte{0, 0, 0, 0xff, 0} {
		w.simpleCode(symbol, symbol)
	}
}

// flatWebP has a palette of 16 colours, so that a decoder holds the packed pixels beside the whole ones.
func flatWebP(size int) []byte {
	w := losslessHeader(size)
	w.write(15<<3|0b111, 11) // a colour-indexing transform
	w.write(0, 1)            // with no colour cache
	w.solid()
	w.write(0, 3) // no further transform, no colour cache, one group of codes
	w.solid()
	return WebPOfChunks(WebPChunk("VP8L", w.bytes))
}

// manyCodesWebP has as many groups of codes as decoders accept, and each is built into large trees.
// Its 64 x 64 tiles use the groups in turn.
func manyCodesWebP() []byte {
	const groups, tiles = 2600, 64
	w := losslessHeader(4 * tiles)
	w.write(0, 1)       // no transform
	w.write(11<<1|1, 5) // the largest colour cache
	w.write(1, 5)       // the smallest tiles; their image has no colour cache
	w.evenCode(8, 11)
	w.evenCode(8, 11)
	for range 3 {
		w.simpleCode(0, 0)
	}
	for tile := range tiles * tiles {
		w.write(int(bits.Reverse8(byte(tile%groups))), 8)
		w.write(int(bits.Reverse8(byte(tile%groups>>8))), 8)
	}
	// The trees are paid for before any pixel is read, so the file need not have room for the pixels.
	for range groups {
		w.evenCode(11, 14)
		for range 3 {
			w.evenCode(8, 11)
		}
		w.simpleCode(0, 0)
	}
	return WebPOfChunks(WebPChunk("VP8L", w.bytes))
}

// evenCode writes a prefix code in which every symbol has the given length. Position is that length's
// place in the order that the format gives to code lengths.
func (w *bitWriter) evenCode(length, position int) {
	w.write((position+1-4)<<1, 5)
	w.write(0, 3*position)
	w.write(1, 3)
	w.write(5<<1|1, 4) // the count of symbols follows, in 12 bits
	w.write(1<<length-2, 12)
}

// progressiveJPEG is grey. Its scans take the components in turn and say only that no block has detail.
func progressiveJPEG(size int, sampling []byte, scans int) []byte {
	file := []byte{0xff, 0xd8}
	segment := func(marker byte, body ...byte) {
		file = append(be.AppendUint16(append(file, 0xff, marker), uint16(2+len(body))), body...)
	}
	if len(sampling) == 4 {
		segment(0xee, []byte("Adobe\x00\x64\x00\x00\x00\x00\x00")...)
	}
	segment(0xdb, append([]byte{0}, bytes.Repeat([]byte{1}, 64)...)...)
	header := append(be.AppendUint16(be.AppendUint16([]byte{8}, uint16(size)), uint16(size)), byte(len(sampling)))
	for i, factors := range sampling {
		header = append(header, byte(i+1), factors, 0)
	}
	segment(0xc2, header...)
	// The one code, a zero bit, and the 14 bits after it end 16,384 blocks.
	segment(0xc4, slices.Concat([]byte{0x10, 1}, make([]byte, 15), []byte{0xe0})...)
	runs := (size/8*(size/8) + 16383) / 16384
	for i := range scans {
		refinement := byte(0x10)
		if i < len(sampling) {
			refinement = 0x01
		}
		segment(0xda, 1, byte(i%len(sampling)+1), 0, 1, 63, refinement)
		file = append(file, make([]byte, (15*runs+7)/8)...)
	}
	return append(file, 0xff, 0xd9)
}

// sparseBMP is run-length encoded, and ends after one run.
func sparseBMP() []byte {
	file := make([]byte, 58)
	copy(file, "BM")
	file[10], file[14], file[26], file[28], file[30], file[46] = 58, 40, 1, 8, 1, 1
	le.PutUint32(file[18:], maxEdge)
	le.PutUint32(file[22:], maxEdge)
	return append(file, 255, 0, 0, 1)
}
