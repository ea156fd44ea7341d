package svg_test

import (
	"bytes"
	"errors"
	"image"
	"image/draw"
	"image/png"
	"os"
	"strings"
	"testing"

	"github.com/favicon/favicon/internal/svg"
)

// file gives content a 64 x 64 root, unless it starts with its own.
func file(content string) []byte {
	if strings.HasPrefix(content, "<svg") || strings.HasPrefix(content, "<?") || strings.HasPrefix(content, "<!") {
		return []byte(content)
	}
	return []byte(`<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" viewBox="0 0 64 64">` + content + `</svg>`)
}

type sample struct {
	name string
	data []byte
}

func readSamples(t testing.TB, name string) (samples []sample) {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if name, content, found := strings.Cut(line, ": <"); found {
			samples = append(samples, sample{name, file("<" + strings.TrimSpace(content))})
		}
	}
	return samples
}

func readPNG(data []byte, maxPixels int) (*image.NRGBA, error) {
	if config, err := png.DecodeConfig(bytes.NewReader(data)); err != nil || config.Width > maxPixels/config.Height {
		return nil, errors.New("no PNG of a usable size")
	}
	img, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	out := image.NewNRGBA(img.Bounds())
	draw.Draw(out, out.Rect, img, image.Point{}, draw.Src)
	return out, nil
}

func check(data []byte) error {
	doc, err := svg.Parse(data, readPNG)
	if err != nil {
		return err
	}
	return doc.Check()
}

func tryDraw(data []byte, size int) (*image.NRGBA, error) {
	doc, err := svg.Parse(data, readPNG)
	if err != nil {
		return nil, err
	}
	return doc.Draw(size)
}

func mustDraw(t testing.TB, data []byte, size int) *image.NRGBA {
	t.Helper()
	img, err := tryDraw(data, size)
	if err != nil {
		t.Fatalf("at size %d: %v", size, err)
	}
	return img
}

func isPastLimit(err error) bool {
	_, is := errors.AsType[svg.LimitError](err)
	return is
}
