package catalog_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"testing"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
)

func TestThemePutsAPlateBehindWhatWouldVanish(t *testing.T) {
	c := pinnedCatalog(t, new(catalog.MemoryStore), favicon.Policy{})
	h := c.Handler(catalog.HandlerOptions{})
	for ink, needsPlate := range map[color.NRGBA]catalog.Theme{
		{0, 0, 0, 255}: catalog.ThemeDark, {255, 255, 255, 255}: catalog.ThemeLight, {220, 60, 60, 255}: "never",
	} {
		glyph, file := image.NewNRGBA(image.Rect(0, 0, 32, 32)), new(bytes.Buffer)
		draw.Draw(glyph, glyph.Rect.Inset(8), image.NewUniform(ink), image.Point{}, draw.Src)
		if err := png.Encode(file, glyph); err != nil {
			t.Fatal(err)
		}
		if err := c.Pin(t.Context(), "example.com", file.Bytes()); err != nil {
			t.Fatal(err)
		}
		for _, theme := range []catalog.Theme{catalog.ThemeDark, "", catalog.ThemeLight} {
			img := servedImage(t, askHandler(h, "/example.com?theme="+string(theme)))
			if _, _, _, alpha := img.At(4, 16).RGBA(); (alpha != 0) != (theme == needsPlate) {
				t.Errorf("%v, theme %q: alpha %d beside the glyph", ink, theme, alpha)
			}
			if got := color.NRGBAModel.Convert(img.At(16, 16)); got != ink {
				t.Errorf("%v, theme %q: recoloured to %v", ink, theme, got)
			}
		}
	}
}

func TestThemeLeavesOurFallbacksAlone(t *testing.T) {
	c := pinnedCatalog(t, new(catalog.MemoryStore), favicon.Policy{})
	for _, fallback := range []catalog.Fallback{catalog.FallbackGlobe, catalog.FallbackLetter} {
		plain := pictureOf(t, c, "example.com", catalog.PictureOptions{Fallback: fallback})
		for _, theme := range []catalog.Theme{catalog.ThemeDark, catalog.ThemeLight} {
			if pictureOf(t, c, "example.com", catalog.PictureOptions{Fallback: fallback, Theme: theme}).ETag != plain.ETag {
				t.Errorf("theme %q changes fallback %d", theme, fallback)
			}
		}
	}
}
