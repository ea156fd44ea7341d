package imaging_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/favicon/favicon/internal/imagetest"
	"github.com/favicon/favicon/internal/imaging"
)

// words are little-endian, so one is a row of up to 32 bits, a colour or a 32-bit pixel.
func words(values ...uint32) (out []byte) {
	for _, v := range values {
		out = le.AppendUint32(out, v)
	}
	return out
}

// dib is a bitmap two pixels wide with the 40-byte header. Colors counts the palette's entries in body.
func dib(height int32, depth, compression, colors uint32, body ...uint32) []byte {
	return append(words(40, 2, uint32(height), depth<<16|1, compression, 0, 0, 0, colors, 0), words(body...)...)
}

func icoOf(bodies ...[]byte) []byte {
	var frames []imagetest.Frame
	for _, body := range bodies {
		frames = append(frames, imagetest.Frame{Size: 2, Data: body})
	}
	return imagetest.ICOOfFrames(frames...)
}

func bmpOf(pixelsAt uint32, body []byte) []byte {
	return slices.Concat([]byte("BM"), words(0, 0, 14+pixelsAt), body)
}

const red, green, blue, opaque = 0xff0000, 0x00ff00, 0x0000ff, 0xff000000

func icoCases() []fileCase {
	good, blank := dib(2, 1, 0, 2, red, green, 0x40, 0), dib(4, 1, 0, 1, red, 0, 0, 0xc0, 0xc0)
	larger := imagetest.PNG(8, "a")
	deepestLast := imagetest.ICOOfFrames(
		imagetest.Frame{Size: 2, Depth: 1, Data: good},
		imagetest.Frame{Size: 2, Depth: 8, Data: dib(2, 8, 0, 1, blue, 0, 0)})
	return []fileCase{
		{name: "1 bit", data: icoOf(dib(4, 1, 0, 0, red, green, 0x40, 0x80, 0x80, 0)), shows: "gr .g"},
		{name: "2 bits", data: icoOf(dib(2, 2, 0, 3, red, green, blue, 0x90, 0)), shows: "bg"},
		{name: "4 bits, index past the palette", data: icoOf(dib(2, 4, 0, 2, red, green, 0x1f, 0)), shows: "gk"},
		{name: "16 bits", data: icoOf(dib(2, 16, 0, 0, 0x001f_7c00, 0)), shows: "rb"},
		{name: "16 bits in fields", data: icoOf(dib(2, 16, 3, 0, 0xf800, 0x07e0, 0x001f, 0x07e0_f800, 0)), shows: "rg"},
		{name: "24 bits", data: icoOf(dib(2, 24, 0, 0, red, green>>8, 0x40)), shows: "r."},
		{name: "alpha overrules the mask", data: icoOf(dib(2, 32, 0, 0, 0x88<<24|red, green, 0x80)), shows: "h."},
		{name: "no alpha, so the mask counts", data: icoOf(dib(2, 32, 0, 0, red, green, 0x80)), shows: ".g"},
		{name: "top down", data: icoOf(dib(-4, 1, 0, 0, red, green, 0x40, 0x80, 0x80, 0)), shows: ".g gr"},
		{name: "mask left out", data: icoOf(cut(good, 4)), shows: "rg"},
		{name: "run-length encoded", data: icoOf(dib(2, 8, 1, 2, red, green, 0x0100_0102, 0x80)), shows: ".g"},
		{name: "cursor's hot spot is no depth", data: patched(deepestLast, 2, 2), shows: "rg"},
		{name: "most colours", data: deepestLast, shows: "bb"},
		{name: "wrong size in the directory", data: patched(icoOf(good), 6, 48, 48), shows: "rg"},
		{name: "length too long", data: patched(icoOf(good), 14, 0xff, 0xff), shows: "rg"},
		{name: "length too short", data: patched(icoOf(good), 14, 1), shows: "rg"},
		{name: "blank frame", data: icoOf(blank, good), shows: "rg"},
		{name: "damaged frame", data: icoOf(patched(larger, 45, 0xff, 0xff), good), shows: "rg"},
		{name: "frame with a wild chunk length", data: icoOf(patched(larger, 33, 0x7f, 0, 0, 0, 't'), good), shows: "rg"},
		{name: "frame of junk", data: icoOf([]byte("not a bitmap header"), good), shows: "rg"},
		{name: "frame too large", data: icoOf(imagetest.Bomb(imaging.MaxEdge+1), good), shows: "rg"},

		{name: "no frames", data: icoOf(), refusal: "no frames"},
		{name: "all masked", data: icoOf(blank), refusal: "transparent"},
		{name: "mask cut off", data: cut(icoOf(good), 4), refusal: "cut short"},
		{name: "largest frame cut off", data: cut(icoOf(good, larger), 30), refusal: "cut short"},
		{name: "largest frame missing", data: imagetest.ICO("a", 2, 16)[:38+64], refusal: "cut short"},
		{name: "7 bits", data: icoOf(dib(2, 7, 0, 1, red, 0, 0)), refusal: "encoding"},
	}
}

func TestICO(t *testing.T) { runFileCases(t, icoCases()) }

func bmpCases() []fileCase {
	withAlphaField := patched(dib(1, 16, 3, 0, 0x0f00, 0x00f0, 0x000f, 0xf000, 0xf00f_8f00), 0, 56)
	return []fileCase{
		{name: "fourth byte is padding", data: bmpOf(40, dib(1, 32, 0, 0, 0x88<<24|red, green)), shows: "rg"},
		{name: "alpha field", data: bmpOf(56, withAlphaField), shows: "hb"},
		{name: "alpha field after the header", data: bmpOf(56, dib(1, 32, 6, 0, blue, green, red, opaque, opaque|blue, red)), shows: "r."},
		{name: "gap before the pixels", data: bmpOf(44, dib(1, 32, 0, 0, blue, red, green)), shows: "rg"},
		{name: "short palette", data: bmpOf(44, dib(1, 8, 0, 0, red, 0x0100)), shows: "rk"},
		{name: "OS/2", data: bmpOf(18, slices.Concat(words(12, 1<<16|2, 1<<16|1), []byte{0, 0, 255, 255, 0, 0}, words(0x40))), shows: "rb"},
		{name: "runs and skips", data: bmpOf(48, dib(2, 8, 1, 2, red, green, 0x0000_0109, 0x0001_0200, 0x0100_0001)), shows: ".r gg"},
		{name: "4-bit runs and literals", data: bmpOf(48, dib(2, 4, 2, 2, red, green, 0x0000_0102, 0x0010_0300, 0x0100)), shows: "gr rg"},
		{name: "runs without an end", data: bmpOf(48, dib(2, 8, 1, 2, red, green, 0x0000_0102)), refusal: "cut short"},
		{name: "pixels inside the header", data: bmpOf(20, dib(1, 32, 0, 0, red, green)), refusal: "header"},
	}
}

func TestBMP(t *testing.T) { runFileCases(t, bmpCases()) }

func TestFrameChoice(t *testing.T) {
	var frames []imagetest.Frame
	for _, size := range []int{32, 300, 16, 48} {
		frames = append(frames, imagetest.Frame{Size: size, Depth: 32, Data: imagetest.PNG(size, fmt.Sprint(size))})
	}
	data := imagetest.ICOOfFrames(append(frames, imagetest.Frame{Size: 24, Depth: 32, Data: imagetest.Blank(24)})...)
	for size, frame := range map[int]int{0: 300, 8: 16, 16: 16, 17: 32, 24: 32, 32: 32, 33: 48, 49: 300, 512: 300} {
		if got, want := decode(t, data, size).At(0, 0), imagetest.Picture(2, fmt.Sprint(frame)).At(0, 0); got != want {
			t.Errorf("size %d did not come from the %d px frame", size, frame)
		}
	}
}

func TestLargestOfManyFrames(t *testing.T) {
	frames := slices.Repeat([]imagetest.Frame{{Size: 8}}, 1000)
	frames[0].Data, frames[999] = imagetest.PNG(8, "a"), imagetest.Frame{Size: 16, Data: imagetest.PNG(16, "b")}
	wantPicture(t, imagetest.ICOOfFrames(frames...), imagetest.Picture(16, "b"), 0)
}
