package imaging_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"maps"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/favicon/favicon/internal/imagetest"
	"github.com/favicon/favicon/internal/imaging"
)

// logo is a shaded disc with a soft edge, which compresses about as well as a real icon.
func logo(size int) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, size, size))
	for i := range size * size {
		x, y := float64(i%size)/float64(size), float64(i/size)/float64(size)
		if alpha := min((0.5-math.Hypot(x-0.5, y-0.5))*float64(size), 1); alpha > 0 {
			copy(img.Pix[4*i:], []byte{byte(255 * x * y), byte(128 + 127*math.Sin(9*x+5*y)), byte(255 * y), byte(255 * alpha)})
		}
	}
	return img
}

func benchmarkFiles(b *testing.B, run func(b *testing.B, data []byte)) {
	var photo bytes.Buffer
	if err := jpeg.Encode(&photo, logo(512), nil); err != nil {
		b.Fatal(err)
	}
	files := map[string][]byte{
		"png32":   encodePNG(b, logo(32)),
		"png180":  encodePNG(b, logo(180)),
		"png512":  encodePNG(b, logo(512)),
		"jpeg512": photo.Bytes(),
		"gif512":  imagetest.GIF(512, "a"),
		"webp512": imagetest.WebP(512, "a"),
		"ico3":    imagetest.ICO("a", 16, 32, 48),
		"ico9":    imagetest.ICO("a", 16, 20, 24, 30, 40, 48, 72, 96, 256),
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			run(b, files[name])
		})
	}
}

func BenchmarkCheck(b *testing.B) {
	benchmarkFiles(b, func(b *testing.B, data []byte) {
		for b.Loop() {
			if _, err := new(imaging.Budget).Check(b.Context(), data); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// BenchmarkStandardPNG is the baseline for the others: image/png decoding png512, and no more.
func BenchmarkStandardPNG(b *testing.B) {
	data := encodePNG(b, logo(512))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := png.Decode(bytes.NewReader(data)); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkResize(b *testing.B) {
	for _, size := range []int{32, 64} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			benchmarkFiles(b, func(b *testing.B, data []byte) {
				for b.Loop() {
					if _, err := imaging.EncodePNG(decode(b, data, size)); err != nil {
						b.Fatal(err)
					}
				}
			})
		})
	}
}

// BenchmarkPeakMemory makes 256 calls at once, on the costliest files in turn, and reports the most
// memory that the process held.
func BenchmarkPeakMemory(b *testing.B) {
	files := slices.Collect(maps.Values(imagetest.Costliest()))
	for name, call := range map[string]func([]byte){
		"Check":  func(data []byte) { _, _ = new(imaging.Budget).Check(context.Background(), data) },
		"Decode": func(data []byte) { _, _ = imaging.NewSource(data).Image(64) },
	} {
		b.Run(name, func(b *testing.B) { reportPeak(b, func(i int) { call(files[i%len(files)]) }) })
	}
}

func reportPeak(b *testing.B, call func(i int)) {
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		b.Skip("the peak cannot be reset here:", err)
	}
	for b.Loop() {
		var calls sync.WaitGroup
		for i := range 256 {
			calls.Go(func() { call(i) })
		}
		calls.Wait()
	}
	status, _ := os.ReadFile("/proc/self/status")
	_, line, _ := bytes.Cut(status, []byte("VmHWM:"))
	var kilobytes float64
	if _, err := fmt.Sscan(string(line), &kilobytes); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(kilobytes/1024, "peak-MiB")
}
