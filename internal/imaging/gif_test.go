package imaging_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"slices"
	"testing"
)

func gifCases(t testing.TB) []fileCase {
	colors := color.Palette{inks['r'], inks['g'], inks['.'], inks['b']}
	file := func(frames ...string) []byte {
		g := &gif.GIF{Delay: make([]int, len(frames)), Config: image.Config{ColorModel: colors}}
		for _, rows := range frames {
			src := sketch(rows)
			img := image.NewPaletted(src.Rect, colors)
			draw.Draw(img, img.Rect, src, image.Point{}, draw.Src)
			g.Image, g.Config.Width, g.Config.Height = append(g.Image, img), src.Rect.Dx(), src.Rect.Dy()
		}
		var out bytes.Buffer
		if err := gif.EncodeAll(&out, g); err != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	plain, tall := file("rg b."), file("rr gg bb rg gb")
	const screen = 6
	descriptor := bytes.IndexByte(plain, ',')
	return []fileCase{
		{name: "animation", data: file("r. .g", "bb bb"), shows: "r. .g"},
		{name: "frame smaller than the canvas", data: patched(patched(plain, screen, 4, 0, 3), descriptor+1, 1), shows: ".rg. .b.. ...."},
		{name: "frame overhangs the canvas", data: patched(plain, descriptor+1, 1, 0, 1), shows: "... .rg .b."},
		{name: "canvas of no size", data: patched(plain, screen, 0, 0, 0), shows: "rg b."},
		{name: "extra pixels", data: patched(plain, descriptor+7, 1), shows: "rg .."},
		{name: "interlaced", data: patched(tall, descriptor+9, 0x40), shows: "rr rg bb gb gg"},
		{name: "unknown extension", data: slices.Concat(plain[:descriptor], []byte("!\x33\x01a\x00"), plain[descriptor:]), shows: "rg b."},
		{name: "no terminator", data: cut(plain, 2), shows: "rg b."},
		{name: "trailer without a terminator", data: append(cut(plain, 2), ';'), shows: "rg b."},
		{name: "text in place of the terminator", data: append(cut(plain, 2), "<br>"...), shows: "rg b."},
		{name: "pixels cut off", data: cut(plain, 4), refusal: "cut short"},
		{name: "too few pixels", data: patched(plain, descriptor+7, 3), refusal: "pixel data"},
		{name: "bad code size", data: patched(plain, descriptor+10, 13), refusal: "pixel data"},
		{name: "no picture", data: patched(plain, descriptor, ';'), refusal: "no picture"},
		{name: "blank", data: file(".. .."), refusal: "transparent"},
	}
}

func TestGIF(t *testing.T) { runFileCases(t, gifCases(t)) }
