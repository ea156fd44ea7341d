package imaging_test

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"github.com/favicon/favicon/internal/imagetest"
)

// blackOverWhite is a lossy frame of 16 x 8 pixels, as libwebp writes it at quality 95.
const blackOverWhite = "9001009d012a1000080000800825a40002e69bdb9000feffff16d41fff1708000000"

func webpCases() []fileCase {
	file, chunk := imagetest.WebPOfChunks, imagetest.WebPChunk
	frame, _ := hex.DecodeString(blackOverWhite)
	lossy := chunk("VP8 ", frame)
	alpha := chunk("ALPH", append([]byte{0}, bytes.Repeat([]byte{255, 0}, 8*8)...))
	const hasAlpha, animated = 0x10, 0x02
	canvas := func(flags, height byte) []byte {
		return chunk("VP8X", []byte{flags, 0, 0, 0, 15, 0, 0, height - 1, 0, 0})
	}
	// A frame of the animation, two pixels from the top.
	moved := func(chunks ...[]byte) []byte {
		return chunk("ANMF", append([]byte{0, 0, 0, 1, 0, 0, 15, 0, 0, 7, 0, 0, 9, 0, 0, 0}, slices.Concat(chunks...)...))
	}
	band := func(pair string, rows int) string { return strings.Repeat(strings.Repeat(pair, 8)+" ", rows) }
	solid, striped := band("kk", 4)+band("ww", 4), band("k.", 4)+band("w.", 4)
	loop := chunk("ANIM", make([]byte, 6))
	return []fileCase{
		{name: "lossy black and white are full", data: file(lossy), shows: solid},
		{name: "trailing bytes", data: append(file(lossy), "junk"...), shows: solid},
		{name: "alpha", data: file(canvas(hasAlpha, 8), chunk("ICCP", []byte{1}), alpha, lossy), shows: striped},
		{name: "alpha flag without alpha", data: file(canvas(hasAlpha, 8), lossy), shows: solid},
		{name: "alpha without its flag", data: file(canvas(0, 8), alpha, lossy), shows: solid},
		{name: "animation", data: file(canvas(animated, 11), loop, moved(alpha, lossy), moved(lossy)), shows: band("..", 2) + striped + band("..", 1)},
		{name: "frame outside the canvas", data: file(canvas(animated, 8), loop, moved(lossy)), refusal: "header"},
		{name: "partition longer than the file", data: file(patched(lossy, 10, 0xff)), refusal: "header"},
		{name: "no frames", data: file(canvas(animated, 8), loop), refusal: "no picture"},
		{name: "blank", data: file(canvas(hasAlpha, 8), chunk("ALPH", make([]byte, 1+16*8)), lossy), refusal: "transparent"},
		{name: "too little alpha", data: file(canvas(hasAlpha, 8), chunk("ALPH", make([]byte, 9)), lossy), refusal: "pixel data"},
	}
}

func TestWebP(t *testing.T) {
	for _, c := range webpCases() {
		c.tolerance = 3
		runFileCases(t, []fileCase{c})
	}
}
