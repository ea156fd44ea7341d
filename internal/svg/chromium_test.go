package svg_test

import (
	"encoding/base64"
	"flag"
	"fmt"
	"image"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var update = flag.Bool("update", false, "have Chromium draw testdata/drawn.png again")

const (
	sheetFile = "testdata/drawn.png"
	cellEdge  = 64
	columns   = 10
)

func cellCorner(i int) image.Point { return image.Pt(i%columns, i/columns).Mul(cellEdge) }

func TestAsInChromium(t *testing.T) {
	samples := readSamples(t, "drawn.txt")
	if *update {
		drawInChromium(t, samples)
	}
	data, err := os.ReadFile(sheetFile)
	if err != nil {
		t.Fatal(err)
	}
	sheet, err := readPNG(data, math.MaxInt)
	if err != nil {
		t.Fatal(err)
	}
	for i, s := range samples {
		t.Run(s.name, func(t *testing.T) {
			// Edges may be smoothed in another way, but few may be far off, and no area may have another colour.
			if mean, farOff := compare(mustDraw(t, s.data, cellEdge), sheet, cellCorner(i)); mean > 2.5 || farOff > 40 {
				t.Errorf("pixels are off by %.1f of 255 on average, and %d are far off", mean, farOff)
			}
		})
	}
}

// compare holds got against the part of want that starts at corner.
func compare(got, want *image.NRGBA, corner image.Point) (mean float64, farOff int) {
	for y := range got.Rect.Dy() {
		for x := range got.Rect.Dx() {
			p, q := got.RGBA64At(x, y), want.RGBA64At(corner.X+x, corner.Y+y)
			apart := func(a, b uint16) float64 { return math.Abs(float64(a)-float64(b)) / 257 }
			off := max(apart(p.R, q.R), apart(p.G, q.G), apart(p.B, q.B), apart(p.A, q.A))
			if mean += off; off > 64 {
				farOff++
			}
		}
	}
	return mean / float64(got.Rect.Dx()*got.Rect.Dy()), farOff
}

func drawInChromium(t *testing.T, samples []sample) {
	var page []byte
	for i, s := range samples {
		page = fmt.Appendf(page, `<img style="position:absolute;left:%dpx;top:%dpx" width=%d height=%[3]d src="data:image/svg+xml;base64,%s">`,
			cellCorner(i).X, cellCorner(i).Y, cellEdge, base64.StdEncoding.EncodeToString(s.data))
	}
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "page.html"), page, 0o600); err != nil {
		t.Fatal(err)
	}
	flags := []string{
		"--headless", "--disable-gpu", "--disable-background-networking", "--disable-component-update", "--no-first-run",
		"--user-data-dir=" + folder, "--hide-scrollbars", "--force-color-profile=srgb", "--default-background-color=00000000",
		fmt.Sprintf("--window-size=%d,%d", columns*cellEdge, (len(samples)/columns+4)*cellEdge), "--screenshot=" + sheetFile,
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	if out, err := exec.CommandContext(t.Context(), "chromium", append(flags, filepath.Join(folder, "page.html"))...).CombinedOutput(); err != nil {
		t.Fatalf("chromium: %v\n%s", err, out)
	}
}
