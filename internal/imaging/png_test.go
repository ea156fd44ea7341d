package imaging_test

import (
	"bytes"
	"fmt"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/favicon/favicon/internal/imagetest"
	"github.com/favicon/favicon/internal/imaging"
)

func pngCases() []fileCase {
	file, chunk := imagetest.PNGOfChunks, imagetest.PNGChunk
	spoiled := func(chunk []byte) []byte { return patched(chunk, len(chunk)-1, ^chunk[len(chunk)-1]) }
	header, colors := imagetest.PNGHeader(2, 2, 8, 3, 0), chunk("PLTE", []byte{255, 0, 0, 0, 255, 0})
	row := []byte{0, 0, 1}
	pixels := imagetest.PNGPixels(row, 2)
	stream := pixels[8 : len(pixels)-4]
	return []fileCase{
		{name: "trailing bytes", data: append(file(header, colors, pixels), "<br>"...), shows: "rg rg"},
		{name: "damaged text chunk", data: file(header, spoiled(chunk("tEXt", []byte("a\x00b"))), colors, pixels), shows: "rg rg"},
		{name: "pixels in pieces", data: file(header, colors, chunk("IDAT", stream[:1]), chunk("IDAT", nil), chunk("IDAT", stream[1:])), shows: "rg rg"},
		{name: "wrong zlib checksum", data: file(header, colors, chunk("IDAT", spoiled(stream))), shows: "rg rg"},
		{name: "wrong pixel checksum", data: file(header, colors, spoiled(pixels)), shows: "rg rg"},
		{name: "wrong checksum on the last pixels", data: file(header, colors, chunk("IDAT", stream[:4]), spoiled(chunk("IDAT", stream[4:]))), shows: "rg rg"},
		{name: "wrong transparency checksum", data: file(header, colors, spoiled(chunk("tRNS", []byte{0})), pixels), shows: "rg rg"},
		{name: "wrong Exif checksum", data: file(header, colors, spoiled(chunk("eXIf", exif(6))), pixels), shows: "rg rg"},
		{name: "wrong end checksum", data: spoiled(file(header, colors, pixels)), shows: "rg rg"},
		{name: "checksums cut off", data: cut(file(header, colors, pixels), 20), shows: "rg rg"},
		{name: "extra rows", data: file(header, colors, imagetest.PNGPixels(row, 3)), shows: "rg rg"},
		{name: "more alphas than colours", data: file(header, colors, chunk("tRNS", []byte{136, 0, 9}), pixels), shows: "h. h."},
		{name: "Exif", data: file(header, colors, chunk("eXIf", exif(6)), pixels), shows: "rr gg"},
		{name: "only the first Exif", data: file(header, colors, chunk("eXIf", nil), chunk("eXIf", exif(6)), pixels), shows: "rg rg"},
		{name: "Exif inside an ICO", data: icoOf(file(header, colors, chunk("eXIf", exif(6)), pixels)), shows: "rg rg"},
		{name: "transparent colour", data: file(imagetest.PNGHeader(2, 1, 8, 2, 0), chunk("tRNS", []byte{0, 255, 0, 0, 0, 0}),
			imagetest.PNGPixels([]byte{0, 255, 0, 0, 0, 0, 255}, 1)), shows: ".b"},

		{name: "missing row", data: file(header, colors, imagetest.PNGPixels(row, 1)), refusal: "pixel data"},
		{name: "bad filter after a visible row", data: file(header, colors, imagetest.PNGPixels([]byte{0, 0, 1, 5, 0, 1}, 1)), refusal: "pixel data"},
		{name: "wrong checksum before the last pixels", data: file(header, colors, spoiled(chunk("IDAT", stream[:4])), chunk("IDAT", stream[4:])), refusal: "checksum"},
		{name: "wrong palette checksum", data: file(header, spoiled(colors), pixels), refusal: "checksum"},
		{name: "damaged header", data: file(spoiled(header), colors, pixels), refusal: "header"},
		{name: "16-bit indexes", data: file(imagetest.PNGHeader(2, 2, 16, 3, 0), colors, pixels), refusal: "encoding"},
		{name: "no width", data: file(imagetest.PNGHeader(0, 2, 8, 3, 0), colors, pixels), refusal: "no pixels"},
		{name: "no palette", data: file(header, pixels), refusal: "palette"},
		{name: "no pixels", data: file(header, colors), refusal: "IEND"},
		{name: "only unused colours show", data: file(header, colors, chunk("tRNS", []byte{0}), imagetest.PNGPixels([]byte{0, 0, 0}, 2)), refusal: "transparent"},
	}
}

func TestPNG(t *testing.T) { runFileCases(t, pngCases()) }

// pngEncodings lists each colour type with its count of channels and a bit depth.
var pngEncodings = [][3]byte{
	{0, 1, 1}, {0, 1, 2}, {0, 1, 4}, {0, 1, 8}, {0, 1, 16}, {2, 3, 8}, {2, 3, 16},
	{3, 1, 1}, {3, 1, 2}, {3, 1, 4}, {3, 1, 8}, {4, 2, 8}, {4, 2, 16}, {6, 4, 8}, {6, 4, 16},
}

// randomPNG has rows of every filter type, of bytes up to top.
func randomPNG(random *rand.Rand, encoding [3]byte, interlace byte, top int) []byte {
	noise := func(n, top int) []byte {
		out := make([]byte, n)
		for i := range out {
			out[i] = byte(random.IntN(top + 1))
		}
		return out
	}
	colorType, channels, depth := encoding[0], int(encoding[1]), int(encoding[2])
	width, height := 1+random.IntN(19), 2+random.IntN(18)
	passes := [][4]int{{0, 0, 1, 1}}
	if interlace == 1 {
		passes = [][4]int{{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}}
	}
	var rows, extra []byte
	for _, p := range passes {
		for y := p[1]; y < height && p[0] < width; y += p[3] {
			pixels := (width-p[0]-1)/p[2] + 1
			rows = slices.Concat(rows, noise(1, 4), noise((pixels*channels*depth+7)/8, top))
		}
	}
	switch colorType {
	case 0, 2:
		extra = imagetest.PNGChunk("tRNS", make([]byte, 2*channels))
	case 3:
		extra = append(imagetest.PNGChunk("PLTE", noise(3<<depth, 255)), imagetest.PNGChunk("tRNS", noise(2, 255))...)
	}
	return imagetest.PNGOfChunks(imagetest.PNGHeader(width, height, byte(depth), colorType, interlace), extra, imagetest.PNGPixels(rows, 1))
}

func FuzzPNGAgreesWithStandardLibrary(f *testing.F) {
	for i := range 8 * len(pngEncodings) {
		f.Add(uint64(i), byte(i), i%2 == 1, []byte{255, 1}[i/2%2])
	}
	f.Fuzz(func(t *testing.T, seed uint64, encoding byte, interlaced bool, top byte) {
		interlace := map[bool]byte{true: 1}[interlaced]
		data := randomPNG(rand.New(rand.NewPCG(seed, 0)), pngEncodings[int(encoding)%len(pngEncodings)], interlace, int(top))
		want, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		for i := range want.Bounds().Dx() * want.Bounds().Dy() {
			if _, _, _, alpha := want.At(i%want.Bounds().Dx(), i/want.Bounds().Dx()).RGBA(); alpha>>8 != 0 {
				wantPicture(t, data, want, 2) // the low bytes of 16-bit samples are dropped
				return
			}
		}
		wantRefusal(t, data, imaging.ErrFormat, "transparent")
	})
}

// exif is a big-endian TIFF header and a directory with one entry.
func exif(orientation byte) []byte {
	return fmt.Appendf(nil, "MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00%c\x00\x00\x00\x00\x00\x00", orientation)
}

func TestOrientation(t *testing.T) {
	stored := encodePNG(t, sketch("rgb kwh"))
	const afterHeader = 33
	for i, shows := range []string{"rgb kwh", "rgb kwh", "bgr hwk", "hwk bgr", "kwh rgb", "rk gw bh", "kr wg hb", "hb wg kr", "bh gw rk", "rgb kwh"} {
		data := slices.Concat(stored[:afterHeader], imagetest.PNGChunk("eXIf", exif(byte(i))), stored[afterHeader:])
		t.Run(fmt.Sprint(i), func(t *testing.T) { wantPicture(t, data, sketch(shows), 0) })
	}
}
