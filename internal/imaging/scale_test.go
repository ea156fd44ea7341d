package imaging_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"strings"
	"testing"

	"github.com/favicon/favicon/internal/imaging"
)

func filled(width, height int, c color.Color) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	draw.Draw(img, img.Rect, image.NewUniform(c), image.Point{}, draw.Src)
	return img
}

func TestScalingKeepsProportionsAndColor(t *testing.T) {
	for _, c := range []struct{ width, height, size, wantWidth, wantHeight int }{
		{64, 32, 16, 16, 8},
		{30, 100, 32, 10, 32},
		{4096, 1, 16, 16, 1},
		{2, 1, 101, 101, 51},
		{33, 33, 32, 32, 32},
		{700, 700, 1, 1, 1},
	} {
		for _, ink := range "wh" {
			got := decode(t, encodePNG(t, filled(c.width, c.height, inks[ink])), c.size)
			wantPixels(t, got, filled(c.wantWidth, c.wantHeight, inks[ink]), 0)
		}
	}
}

func TestShrinkingAveragesEveryPixel(t *testing.T) {
	board := sketch(strings.Repeat(strings.Repeat("kw", 50)+" "+strings.Repeat("wk", 50)+" ", 50))
	wantPixels(t, decode(t, encodePNG(t, board), 7), filled(7, 7, color.Gray{128}), 2)
}

func TestEnlargingInterpolates(t *testing.T) {
	want := &image.Gray{Pix: bytes.Repeat([]byte{0, 26, 128, 230, 255}, 3), Stride: 5, Rect: image.Rect(0, 0, 5, 3)}
	wantPixels(t, decode(t, encodePNG(t, sketch("kw")), 5), want, 1)
}

func TestWholeMultiplesAreCrisp(t *testing.T) {
	wantPixels(t, decode(t, encodePNG(t, sketch("kwh .gb")), 6), sketch("kkwwhh kkwwhh ..ggbb ..ggbb"), 0)
	wantPixels(t, decode(t, encodePNG(t, sketch("r b")), 6), sketch("rrr rrr rrr bbb bbb bbb"), 0)
}

func TestHiddenColorsDoNotBleed(t *testing.T) {
	img := sketch("r.. .r. ..r")
	img.SetNRGBA(1, 0, color.NRGBA{0, 255, 255, 0})
	for _, size := range []int{1, 2, 7} {
		got := decode(t, encodePNG(t, img), size).(*image.NRGBA)
		for i := range size * size {
			if c := got.NRGBAAt(i%size, i/size); c.A != 0 && c != (color.NRGBA{255, 0, 0, c.A}) {
				t.Errorf("size %d: pixel %d is %v, want pure red", size, i, c)
			}
		}
		if size == 1 && got.Pix[3] != 255/3 {
			t.Errorf("alpha is %d, want a third", got.Pix[3])
		}
	}
}

func TestFit(t *testing.T) {
	part := sketch("bbbb brrb").SubImage(image.Rect(1, 1, 3, 2))
	wantPixels(t, imaging.Fit(part, 6), filled(6, 3, inks['r']), 0)
	wantPixels(t, imaging.Fit(new(image.Gray), 2), sketch(".. .."), 0)
}
