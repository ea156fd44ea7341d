package imaging_test

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"slices"
	"testing"

	"github.com/favicon/favicon/internal/imagetest"
	"github.com/favicon/favicon/internal/imaging"
)

func encodeJPEG(t testing.TB, img image.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := jpeg.Encode(&file, img, &jpeg.Options{Quality: 100}); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func withExif(file []byte, orientation byte) []byte {
	body := append([]byte("Exif\x00\x00"), exif(orientation)...)
	return slices.Concat(file[:2], []byte{0xff, 0xe1, 0, byte(2 + len(body))}, body, file[2:])
}

func TestJPEGOrientation(t *testing.T) {
	gray := &image.Gray{Pix: []byte{255, 0, 0, 0, 0, 255}, Stride: 3, Rect: image.Rect(0, 0, 3, 2)}
	wantPicture(t, withExif(encodeJPEG(t, gray), 6), sketch("kw kk wk"), 3)
}

// Repeated chroma would be a half pixel's slope off in each direction.
func TestJPEGChromaIsInterpolated(t *testing.T) {
	img := image.NewNRGBA(image.Rect(0, 0, 16, 16))
	for i := range 16 * 16 {
		img.SetNRGBA(i%16, i/16, color.NRGBA{byte(i % 16 * 16), 128, byte(i / 16 * 16), 255})
	}
	got := decode(t, encodeJPEG(t, img), 0).(*image.NRGBA)
	inner := func(m *image.NRGBA) image.Image {
		return &image.NRGBA{Pix: m.Pix[m.PixOffset(1, 1):], Stride: m.Stride, Rect: image.Rect(0, 0, 14, 14)}
	}
	wantPixels(t, inner(got), inner(img), 3)
}

func TestJPEGScanLimit(t *testing.T) {
	file := imagetest.JPEG(8, "a")
	start := bytes.Index(file, []byte{0xff, 0xda})
	scans := func(n int) []byte {
		return slices.Concat(file[:start], bytes.Repeat(cut(file[start:], 2), n), []byte{0xff, 0xd9})
	}
	wantPicture(t, scans(100), decode(t, file, 0), 0)
	wantRefusal(t, scans(101), imaging.ErrTooLarge, "101 scans")
}

func TestJPEGArithmeticCodingIsNamed(t *testing.T) {
	data := bytes.Replace(imagetest.JPEG(8, "a"), []byte{0xff, 0xc0}, []byte{0xff, 0xc9}, 1)
	wantRefusal(t, data, imaging.ErrFormat, "arithmetic")
}
