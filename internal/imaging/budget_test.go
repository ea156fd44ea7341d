package imaging_test

import (
	"bytes"
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/favicon/favicon/internal/imagetest"
	"github.com/favicon/favicon/internal/imaging"
)

func TestBudgetIsSharedByChecks(t *testing.T) {
	var budget imaging.Budget
	large := imagetest.PNG(1920, "a")
	if _, err := budget.Check(t.Context(), large); err != nil {
		t.Fatal(err)
	}
	if _, err := budget.Check(t.Context(), imagetest.Costliest()["refused ICO of blank frames"]); !errors.Is(err, imaging.ErrTooLarge) {
		t.Fatalf("blank frames: %v", err)
	}
	if _, err := budget.Check(t.Context(), large); !errors.Is(err, imaging.ErrTooLarge) {
		t.Errorf("a large icon on an empty budget: %v", err)
	}
	for format, data := range rasterFiles(64, "a") {
		if _, err := budget.Check(t.Context(), data); err != nil {
			t.Errorf("a small %s on an empty budget: %v", format, err)
		}
	}
	if _, err := new(imaging.Budget).Check(t.Context(), large); err != nil {
		t.Errorf("another caller: %v", err)
	}
}

func TestCheckKeepsNoLargePicture(t *testing.T) {
	for name, data := range imagetest.Costliest() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _ = new(imaging.Budget).Check(t.Context(), data)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 3<<19 && !strings.Contains(name, "SVG") {
			t.Errorf("%s: Check allocated %d bytes", name, allocated)
		}
	}
}

func TestLargeJPEGAndWebP(t *testing.T) {
	for format, encode := range map[string]func(int, string) []byte{"JPEG": imagetest.JPEG, "WebP": imagetest.WebP} {
		t.Run(format, func(t *testing.T) {
			data := encode(1024, "a")
			if info, err := new(imaging.Budget).Check(t.Context(), data); err != nil || info.Width != 1024 || info.Height != 1024 {
				t.Errorf("Check = %+v, %v", info, err)
			}
			wantPixels(t, decode(t, data, 4), imagetest.Picture(4, "a"), 4)
			wantRefusal(t, cut(data, 100), imaging.ErrFormat, "cut short")

			// An icon that was stored under a wider limit still opens.
			data = encode(2049, "a")
			wantRefusal(t, data, imaging.ErrTooLarge, "2048")
			wantPixels(t, decode(t, data, 4), imagetest.Picture(4, "a"), 4)
		})
	}
}

func TestFileLengthAloneIsNoCost(t *testing.T) {
	if _, err := new(imaging.Budget).Check(t.Context(), append(imagetest.JPEG(8, "a"), make([]byte, 8<<20)...)); err != nil {
		t.Error(err)
	}
}

func TestDamagedStartIsRefused(t *testing.T) {
	photo := imagetest.JPEG(1024, "a")
	wantRefusal(t, patched(photo, bytes.Index(photo, []byte{0xff, 0xda})+5, 9), imaging.ErrFormat, "component")
	wantRefusal(t, patched(imagetest.WebP(64, "a"), 25, bytes.Repeat([]byte{0xff}, 40)...), imaging.ErrFormat, "pixel data")
}
