package catalog

import (
	"context"
	"errors"
	"fmt"
	"image"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/imagetest"
)

func TestRendersTakeTurnsAndAreDroppedUnwanted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(new(MemoryStore), Config{})
		for i := range 3 {
			site := fmt.Sprintf("site%d.example", i)
			if err := c.Pin(t.Context(), site, imagetest.PNG(64, site)); err != nil {
				t.Fatal(err)
			}
		}
		for range cap(c.pictures.renders) {
			c.pictures.renders <- struct{}{}
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		var wg sync.WaitGroup
		for i := range 30 {
			wg.Go(func() {
				_, err := c.Picture(ctx, fmt.Sprintf("site%d.example", i%3), PictureOptions{Size: 16 + i, Fallback: FallbackNone})
				if !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("with every turn taken: %v", err)
				}
			})
		}
		for range 5 {
			wg.Go(func() {
				if picture, err := c.Picture(t.Context(), "site0.example", PictureOptions{Size: 16}); err != nil || picture.Fallback {
					t.Errorf("a caller who stayed: fallback %v, %v", picture.Fallback, err)
				}
			})
		}
		gone, leave := context.WithCancel(t.Context())
		wg.Go(func() { _, _ = c.Picture(gone, "site1.example", PictureOptions{Size: 100}) })
		wg.Go(func() {
			c.Handler(HandlerOptions{}).ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(gone, http.MethodGet, "/site2.example", nil))
		})
		time.Sleep(time.Minute)
		leave()
		synctest.Wait()
		<-c.pictures.renders
		wg.Wait()
		synctest.Wait()
		if rendered := c.pictures.files.keys(); len(rendered) != 1 {
			t.Errorf("rendered %v, want only the one that was waited for", rendered)
		}
	})
}

func TestAnIconIsDecodedOnceForAllSizes(t *testing.T) {
	for _, edge := range []int{64, 1500} {
		icon := &favicon.Icon{Format: favicon.FormatPNG, Data: imagetest.PNG(edge, "once")}
		imageAt, kept := decodeOnce(icon)
		if kept > 2<<20 {
			t.Errorf("%d px: keeps %d bytes", edge, kept)
		}
		for _, size := range []int{16, 256, 33} {
			img, err := imageAt(size)
			if err != nil || img.Rect != image.Rect(0, 0, size, size) || img.At(0, 0) != imagetest.Picture(16, "once").At(0, 0) {
				t.Fatalf("%d px at %d: not the icon: %v", edge, size, err)
			}
			clear(icon.Data) // so a second decoding would fail
		}
	}
}

func TestALargeICOKeepsItsSmallFrames(t *testing.T) {
	file := imagetest.ICOOfFrames(imagetest.Frame{Size: 256, Data: imagetest.PNG(1024, "large")}, imagetest.Frame{Size: 16, Data: imagetest.PNG(16, "small")})
	imageAt, kept := decodeOnce(&favicon.Icon{Format: favicon.FormatICO, Data: file})
	if img, err := imageAt(16); err != nil || kept > 2<<20 || img.At(0, 0) != imagetest.Picture(16, "small").At(0, 0) {
		t.Errorf("not the small frame, or keeps %d bytes: %v", kept, err)
	}
}
