package catalog

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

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
		time.Sleep(time.Minute)
		<-c.pictures.renders
		wg.Wait()
		synctest.Wait()
		if rendered := c.pictures.files.keys(); len(rendered) != 1 {
			t.Errorf("rendered %v, want only the one that was waited for", rendered)
		}
	})
}
