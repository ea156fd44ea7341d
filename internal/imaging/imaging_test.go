package imaging_test

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/favicon/favicon/internal/imagetest"
	"github.com/favicon/favicon/internal/imaging"
)

func rasterFiles(size int, seed string) map[string][]byte {
	return map[string][]byte{
		imaging.PNG:  imagetest.PNG(size, seed),
		imaging.ICO:  imagetest.ICO(seed, size),
		imaging.GIF:  imagetest.GIF(size, seed),
		imaging.JPEG: imagetest.JPEG(size, seed),
		imaging.WebP: imagetest.WebP(size, seed),
		imaging.BMP:  imagetest.BMP(size, seed),
	}
}

func TestEachFormat(t *testing.T) {
	others := rasterFiles(32, "b")
	for format, data := range rasterFiles(32, "a") {
		t.Run(format, func(t *testing.T) {
			info, err := new(imaging.Budget).Check(t.Context(), data)
			if want := (imaging.Info{Format: format, Width: 32, Height: 32}); info != want || err != nil {
				t.Fatalf("Check = %+v, %v; want %+v", info, err, want)
			}
			tolerance := uint32(0)
			if format == imaging.JPEG {
				tolerance = 100 // chroma is smeared along the mark's edge
			}
			for _, size := range []int{32, 16, 2} {
				wantPixels(t, decode(t, data, size), imagetest.Picture(size, "a"), tolerance)
			}
			if bytes.Equal(data, others[format]) {
				t.Error("another seed gave the same file")
			}
		})
	}
}

func TestTruncatedFilesAreRefused(t *testing.T) {
	// What follows the last pixel may be missing: checksums, end markers, or a mask that alpha overrules.
	optional := map[string]int{imaging.PNG: 12 + 4 + 4, imaging.GIF: 2, imaging.JPEG: 2, imaging.ICO: 4 * 8}
	for format, data := range rasterFiles(8, "a") {
		for n := 1; n <= len(data); n++ {
			if _, err := new(imaging.Budget).Check(t.Context(), cut(data, n)); err == nil {
				wantPixels(t, decode(t, cut(data, n), 0), decode(t, data, 0), 0)
			} else if n <= optional[format] || !errors.Is(err, imaging.ErrFormat) {
				t.Errorf("%s less %d bytes: Check = %v", format, n, err)
			}
		}
	}
}

func TestWhatIsNoIcon(t *testing.T) {
	for _, data := range rasterFiles(1, "a") {
		wantRefusal(t, data, imaging.ErrFormat, "single pixel")
	}
	runFileCases(t, []fileCase{
		{name: "empty", refusal: "empty"},
		{name: "page", data: []byte("<!doctype html><title>Not found</title>"), refusal: "not PNG"},
		{name: "blank", data: imagetest.Blank(32), refusal: "transparent"},
		{name: "only the last pixel shows", data: encodePNG(t, sketch("... ..h")), shows: "... ..h"},
	})
}

func TestEdgeLimit(t *testing.T) {
	if _, err := new(imaging.Budget).Check(t.Context(), imagetest.Bomb(imaging.MaxEdge)); err != nil {
		t.Error(err)
	}
	for name, data := range map[string][]byte{
		"PNG":  imagetest.Bomb(imaging.MaxEdge + 1),
		"ICO":  imagetest.ICOOfFrames(imagetest.Frame{Size: 16, Data: imagetest.Bomb(imaging.MaxEdge + 1)}),
		"GIF":  patched(imagetest.GIF(8, "a"), 6, 0x01, 0x10),
		"BMP":  patched(imagetest.BMP(8, "a"), 22, 0, 0, 0, 0x40),
		"WebP": patched(imagetest.WebP(8, "a"), 21, 0xff, 0x3f),
		"JPEG": bytes.Replace(imagetest.JPEG(8, "a"), []byte{8, 0, 8, 0, 8, 3}, []byte{8, 0xff, 8, 0, 8, 3}, 1),
	} {
		t.Run(name, func(t *testing.T) {
			wantRefusal(t, data, imaging.ErrTooLarge, "a side")
			if _, err := imaging.NewSource(data).Image(32); !errors.Is(err, imaging.ErrTooLarge) {
				t.Errorf("Image = %v", err)
			}
		})
	}
}

func TestCostliestFiles(t *testing.T) {
	if testing.Short() {
		t.Skip("decodes pictures of 16 million pixels")
	}
	for name, data := range imagetest.Costliest() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := new(imaging.Budget).Check(t.Context(), data)
			if (err != nil) != strings.HasPrefix(name, "refused") || len(data) > 102400 {
				t.Errorf("%d bytes: Check = %v", len(data), err)
			}
			if strings.HasPrefix(name, "refused") && strings.HasSuffix(name, "JPEG") && !errors.Is(err, imaging.ErrTooLarge) {
				t.Errorf("Check = %v, want ErrTooLarge", err)
			}
		})
	}
}

func TestCheckHeedsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, data := range [][]byte{imagetest.PNG(8, "a"), imagetest.ICO("a", 8, 16), imagetest.SVG("a")} {
		if _, err := new(imaging.Budget).Check(ctx, data); !errors.Is(err, context.Canceled) || errors.Is(err, imaging.ErrFormat) {
			t.Errorf("Check = %v", err)
		}
	}
}

func TestDecodeRefusesBadRequests(t *testing.T) {
	for _, size := range []int{-1, imaging.MaxEdge + 1} {
		if img, err := imaging.NewSource(imagetest.PNG(8, "a")).Image(size); img != nil || err == nil || !strings.Contains(err.Error(), "out of range") {
			t.Errorf("size %d: Image = %v", size, err)
		}
	}
}

func TestEncodePNG(t *testing.T) {
	pictures := []image.Image{logo(40), sketch("rh. gbw")}
	var files [][]byte
	for _, img := range pictures {
		data, err := imaging.EncodePNG(img)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, data)
	}
	for i, data := range files {
		got, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		wantPixels(t, got, pictures[i], 0)
	}
	if _, err := imaging.EncodePNG(new(image.NRGBA)); err == nil {
		t.Error("an empty image was encoded")
	}
}

func TestSniff(t *testing.T) {
	long := strings.Repeat("licence ", 100)
	for text, want := range map[string]string{
		"":                                "",
		"BMW dealers near you, and more":  "",
		"RIFF\x04\x00\x00\x00WAVE":        "",
		"<!DOCTYPE html><svg></svg>":      "",
		"<html><svg>" + long:              "",
		"<!-- a --><html><!-- b --><svg>": "",
		"<?xml version='1.0'?><Error>":    "",
		"<?xml version='1.0'?>":           "",
		"<svgs>":                          "",
		long:                              "",
		"<?xml version='1.0'?>\n<!DOCTYPE html PUBLIC '" + long: "",

		"\x00\x00\x02\x00\x01\x00": imaging.ICO,
		"\ufeff\n<svg\n":           imaging.SVG,
		"<s:svg>":                  imaging.SVG,
		"<!-- " + long:             imaging.SVG,
		"<?xml version='1.0'?><!-- <html> --><!DOCTYPE svg [": imaging.SVG,
	} {
		if got := imaging.Sniff([]byte(text)); got != want {
			t.Errorf("Sniff(%.60q) = %q, want %q", text, got, want)
		}
	}
}
