package imaging_test

import (
	"image"
	"image/color"
	"testing"

	"github.com/favicon/favicon/internal/imaging"
)

func TestColor(t *testing.T) {
	row := func(colors ...color.NRGBA) *image.NRGBA {
		img := image.NewNRGBA(image.Rect(0, 0, len(colors), 1))
		for x, c := range colors {
			img.SetNRGBA(x, 0, c)
		}
		return img
	}
	brand, hidden, white := color.NRGBA{0x1d, 0xa1, 0xf2, 255}, color.NRGBA{G: 255}, inks['w']
	for name, c := range map[string]struct {
		img  *image.NRGBA
		want color.NRGBA
	}{
		"not a blend":          {sketch("rrb rgb"), inks['r']},
		"transparent pixels":   {row(hidden, hidden, hidden, brand), brand},
		"faint pixels":         {sketch("hhh bb."), inks['b']},
		"only faint pixels":    {sketch("h."), inks['r']},
		"black":                {sketch("kk. w.."), inks['k']},
		"shades count as one":  {row(white, white, white, brand, brand, color.NRGBA{0x21, 0xa1, 0xf2, 255}, color.NRGBA{0x1d, 0x9e, 0xee, 255}), brand},
		"part of a picture":    {sketch("bbbb bggb bbbb").SubImage(image.Rect(1, 1, 3, 2)).(*image.NRGBA), inks['g']},
		"a tie":                {sketch("rb"), inks['b']},
		"the same tie, turned": {sketch("br"), inks['b']},
		"nothing":              {row(hidden), color.NRGBA{}},
	} {
		if got := imaging.Color(c.img); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
