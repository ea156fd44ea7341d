package imaging_test

import (
	"bytes"
	"errors"
	"image"
	"strings"
	"testing"
	"unicode"

	"github.com/favicon/favicon/internal/imagetest"
	"github.com/favicon/favicon/internal/imaging"
)

func addCases(f *testing.F, lists ...[]fileCase) {
	for _, cases := range lists {
		for _, c := range cases {
			f.Add(c.data)
		}
	}
}

// agree holds for any bytes: a refusal is of one kind and safe to print, Image as served says what
// Check says, and what passes decodes at other sizes.
func agree(t *testing.T, data []byte) {
	data = cut(data, 0) // so that no slice can reach into unused capacity
	info, err := new(imaging.Budget).Check(t.Context(), data)
	if err != nil {
		if errors.Is(err, imaging.ErrFormat) == errors.Is(err, imaging.ErrTooLarge) || strings.ContainsFunc(err.Error(), unicode.IsControl) {
			t.Fatalf("Check = %q", err)
		}
		// Check has tighter limits, and wants a large JPEG's end marker.
		stricter := errors.Is(err, imaging.ErrTooLarge) || imaging.Sniff(data) == imaging.JPEG && !bytes.HasSuffix(data, []byte{0xff, 0xd9})
		if stricter {
			return
		}
		if _, decodeErr := imaging.NewSource(data).Image(0); decodeErr == nil {
			t.Fatalf("Image accepts what Check refuses: %v", err)
		}
		return
	}
	if sniffed := imaging.Sniff(data[:min(len(data), imaging.SniffLen)]); sniffed != info.Format {
		t.Fatalf("Sniff = %q, Check = %+v", sniffed, info)
	}
	// Larger pictures take the same paths, at a cost that would stall the fuzzer.
	if info.Format == imaging.SVG || info.Width*info.Height > 1<<18 {
		return
	}
	// Check reads only the start of some JPEG and WebP files.
	partial := info.Format == imaging.WebP && len(data) > 200 ||
		(info.Format == imaging.WebP || info.Format == imaging.JPEG) && max(info.Width, info.Height) > 160
	if _, err := imaging.NewSource(data).Image(0); partial && errors.Is(err, imaging.ErrFormat) {
		return
	}
	if got := decode(t, data, 0).Bounds(); got != image.Rect(0, 0, info.Width, info.Height) {
		t.Fatalf("Image gives %v, Check %+v", got, info)
	}
	for _, size := range []int{1, 21} {
		if got := decode(t, data, size).Bounds(); max(got.Dx(), got.Dy()) != size || got.Empty() {
			t.Fatalf("Image at size %d gives %v", size, got)
		}
	}
}

func FuzzCheckAgreesWithDecode(f *testing.F) {
	addCases(f, pngCases(), gifCases(f), bmpCases())
	f.Add(withExif(imagetest.JPEG(9, "a"), 6))
	f.Fuzz(agree)
}

func FuzzICO(f *testing.F) {
	addCases(f, icoCases())
	f.Fuzz(agree)
}

func FuzzWebP(f *testing.F) {
	addCases(f, webpCases())
	f.Add(imagetest.WebP(5, "a"))
	f.Fuzz(agree)
}

func FuzzSVG(f *testing.F) {
	addCases(f, badSVGs())
	for _, text := range goodSVGs() {
		f.Add([]byte(text))
	}
	f.Fuzz(agree)
}
