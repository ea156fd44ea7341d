package svg_test

import (
	"strings"
	"testing"
	"unicode"
)

// FuzzDraw holds for any bytes: a refusal is short and safe to print, and what passes Check draws at other sizes.
func FuzzDraw(f *testing.F) {
	for _, s := range append(readSamples(f, "drawn.txt"), readSamples(f, "refused.txt")...) {
		f.Add(s.data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := check(data); err != nil {
			if len(err.Error()) > 1500 || strings.ContainsFunc(err.Error(), unicode.IsControl) {
				t.Fatalf("Check = %q", err)
			}
			return
		}
		for _, size := range []int{1, 21, 70} {
			if got := mustDraw(t, data, size).Rect; max(got.Dx(), got.Dy()) != size || got.Empty() {
				t.Fatalf("size %d gives %v", size, got)
			}
		}
	})
}
