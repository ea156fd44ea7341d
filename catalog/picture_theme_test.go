package catalog_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"log/slog"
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

func TestSVGBecomesAPNGUnlessTooCostly(t *testing.T) {
	c := catalog.New(new(catalog.MemoryStore), catalog.Config{Policy: favicon.BroadPolicy(), Logger: slog.New(slog.DiscardHandler)})
	for site, content := range map[string]string{
		"black.example": `<circle cx="8" cy="8" r="4"/>`,
		"cycle.example": `<g id="a"><circle r="4"/><use href="#a"/><use href="#a"/></g>`,
	} {
		if err := c.Pin(t.Context(), site, []byte(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">`+content+`</svg>`)); err != nil {
			t.Fatal(err)
		}
	}
	h := c.Handler(catalog.HandlerOptions{})
	img := servedImage(t, askHandler(h, "/black.example?size=64&theme=dark"))
	if _, _, _, alpha := img.At(8, 32).RGBA(); alpha == 0 || color.NRGBAModel.Convert(img.At(32, 32)) != (color.NRGBA{A: 255}) {
		t.Errorf("%v beside the disc and %v in it; want black on a plate", img.At(8, 32), img.At(32, 32))
	}
	if header := askHandler(h, "/cycle.example").Header(); header.Get(fallbackMarker) != "globe" {
		t.Errorf("an SVG past our budget is left to the browser: %v", header)
	}
}
