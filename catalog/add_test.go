package catalog_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/catalog/storetest"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/imagetest"
)

func TestMemoryStore(t *testing.T) {
	storetest.Test(t, func(*testing.T) catalog.Store { return new(catalog.MemoryStore) })
}

func TestAddKeepsTheGoodRefs(t *testing.T) {
	simulate(t, catalog.Config{Policy: favicon.Policy{Scope: favicon.ScopePage}}, func(w *world) {
		w.must(w.Pin(w.ctx, "pinned.com", pinnedIcon))
		err := w.Add(w.ctx, "a.com", "localhost", "A.com.", "b.com/"+strings.Repeat("x", 2000), "pinned.com", "c.com")
		if !errors.Is(err, favicon.ErrInvalidSite) || !strings.Contains(err.Error(), "localhost") || !strings.Contains(err.Error(), "longer than") {
			t.Errorf("got %v", err)
		}
		if w.size() != 2 || w.record("c.com").State != catalog.Added || w.record("pinned.com").State != catalog.Pinned {
			t.Errorf("%d sites wait", w.size())
		}
		if _, err := w.Icon(w.ctx, "localhost"); !errors.Is(err, catalog.ErrNoIcon) || !errors.Is(err, favicon.ErrInvalidSite) {
			t.Errorf("Icon: %v", err)
		}
	})
}

func TestSubmit(t *testing.T) {
	simulate(t, catalog.Config{Schedule: catalog.Weekly}, func(w *world) {
		if _, _, err := w.Submit(w.ctx, "a.com"); !errors.Is(err, favicon.ErrUnreachable) || w.stored("a.com") {
			t.Errorf("got %v", err)
		}
		w.serve("a.com")
		for range 3 {
			if icon, steps, err := w.Submit(w.ctx, "a.com"); err != nil || icon.Width != 32 || len(steps) == 0 {
				t.Fatalf("got %v, %v", steps, err)
			}
		}
		before := w.record("a.com")
		if !before.Shown() || before.State != catalog.Added || before.History.Successes != 1 {
			t.Errorf("got %+v", before)
		}
		w.answer("a.com", favicontest.Status(403))
		if _, steps, err := w.Submit(w.ctx, "a.com"); !errors.Is(err, favicon.ErrBlocked) || len(steps) == 0 || w.record("a.com").Version != before.Version {
			t.Errorf("got %v, and %+v", err, w.record("a.com"))
		}
	})
}

func TestPin(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.serve("a.com")
		w.must(w.Pin(w.ctx, "a.com", pinnedIcon))
		for want, image := range map[error][]byte{favicon.ErrFormat: []byte("<html>"), favicon.ErrTooLarge: make([]byte, 2<<20)} {
			if err := w.Pin(w.ctx, "a.com", image); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
		if err := w.Pin(w.ctx, "a.com", imagetest.SVG("")); !errors.Is(err, favicon.ErrFormat) {
			t.Errorf("an SVG: %v", err)
		}
		w.run(w.Catalog, 1)
		w.Track("a.com")
		if w.pass(40 * day); w.attempts.Load() != 0 {
			t.Error("a pinned site was visited")
		}
		_, _, err := w.Submit(w.ctx, "a.com")
		if icon := w.record("a.com").Icon; err != nil || !bytes.Equal(icon.Data, pinnedIcon) || icon.Format != favicon.FormatPNG || icon.Width != 16 {
			t.Errorf("got %+v, %v", icon, err)
		}
		if w.must(w.Forget(w.ctx, "a.com")); w.shows("a.com") {
			t.Error("still pinned")
		}
	})
}
