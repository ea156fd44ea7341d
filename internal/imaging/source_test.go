package imaging_test

import (
	"bytes"
	"image"
	"sync"
	"testing"

	"github.com/favicon/favicon/internal/imagetest"
	"github.com/favicon/favicon/internal/imaging"
)

func TestSharedSourceAgreesWithAFreshOne(t *testing.T) {
	data := imagetest.ICOOfFrames(
		imagetest.Frame{Size: 16, Data: imagetest.PNG(16, "a")},
		imagetest.Frame{Size: 24, Data: imagetest.Blank(24)},
		imagetest.Frame{Size: 48, Data: encodePNG(t, logo(48))})
	source := imaging.NewSource(data)
	if got, want := source.MaxBytes(), int64(len(data)+4*(16*16+24*24+48*48)); got != want {
		t.Errorf("MaxBytes = %d, want %d", got, want)
	}
	var calls sync.WaitGroup
	for size := range 100 {
		want := decode(t, data, size).(*image.NRGBA)
		calls.Go(func() {
			if got, err := source.Image(size); err != nil || got.Rect != want.Rect || !bytes.Equal(got.Pix, want.Pix) {
				t.Errorf("size %d differs from a fresh Source's (%v)", size, err)
			}
		})
	}
	calls.Wait()
}

func TestSourceDecodesOnce(t *testing.T) {
	data := imagetest.PNG(64, "a")
	source := imaging.NewSource(data)
	if _, err := source.Image(32); err != nil {
		t.Fatal(err)
	}
	clear(data)
	got, err := source.Image(16)
	if err != nil {
		t.Fatal(err)
	}
	wantPixels(t, got, imagetest.Picture(16, "a"), 0)
}
