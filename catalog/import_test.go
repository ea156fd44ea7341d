package catalog_test

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/internal/imagetest"
)

// A batchingStore makes a BatchStore of any other.
type batchingStore struct{ catalog.Store }

func (s batchingStore) Create(ctx context.Context, recs []catalog.Record) (existing []string, _ error) {
	for _, rec := range recs {
		if err := s.Put(ctx, rec, 0); errors.Is(err, catalog.ErrConflict) {
			existing = append(existing, rec.Site)
		} else if err != nil {
			return nil, err
		}
	}
	return existing, nil
}

func TestImport(t *testing.T) {
	iconOf := func(size int) *favicon.Icon {
		return &favicon.Icon{URL: "https://a.com/i.png", Format: favicon.FormatPNG, Width: size, Height: size, Data: imagetest.PNG(size, "")}
	}
	for name, store := range map[string]catalog.Store{"one by one": new(catalog.MemoryStore), "in batches": batchingStore{new(catalog.MemoryStore)}} {
		t.Run(name, func(t *testing.T) {
			ctx, cat := t.Context(), catalog.New(store, catalog.Config{Policy: favicon.Policy{Scope: favicon.ScopeHost}})
			_, err := cat.Import(ctx, catalog.Finding{Site: "held.com", Icon: iconOf(16)}, catalog.Finding{Site: "old.com", Icon: iconOf(16)})
			if err := errors.Join(err, cat.OptOut(ctx, "shy.com"), cat.Pin(ctx, "pinned.com", iconOf(20).Data)); err != nil {
				t.Fatal(err)
			}
			optedOut, err := cat.Import(ctx, []catalog.Finding{
				{Site: "https://NEW.com/x", Icon: iconOf(32)}, {Site: "new.com", Icon: iconOf(48)}, {Site: "old.com", Icon: iconOf(32)},
				{Site: "pinned.com", Icon: iconOf(32)}, {Site: "shy.com", Icon: iconOf(32)}, {Site: "blog.shy.com", Icon: iconOf(32)},
				{Site: "held.com", Err: favicon.ErrNotFound}, {Site: "bare.com", Err: favicon.ErrNotFound}, {Site: "dead.com", Err: favicon.ErrUnreachable},
			}...)
			if err != nil || !slices.Equal(optedOut, []string{"blog.shy.com", "shy.com"}) {
				t.Errorf("passed over %v: %v", optedOut, err)
			}
			for site, want := range map[string]int{"new.com": 32, "old.com": 32, "pinned.com": 20, "held.com": 16, "bare.com": 0, "dead.com": 0, "shy.com": 0} {
				rec, err := store.Get(ctx, site)
				if err != nil || rec.Shown() != (want > 0) || rec.Shown() && rec.Icon.Width != want {
					t.Errorf("%s: %+v, %v", site, rec, err)
				}
				if rec.Queue != "" && (rec.State != catalog.Added || time.Until(rec.NextCheck) < 5*time.Minute) {
					t.Errorf("%s is %s, and due at %v", site, rec.State, rec.NextCheck)
				}
			}
			_, err = cat.Import(ctx, catalog.Finding{Site: "old.com", Icon: iconOf(16), Unsure: true}, catalog.Finding{Site: "plain.com", Icon: iconOf(16), Unsure: true})
			for site, width := range map[string]int{"old.com": 32, "plain.com": 16} {
				if rec, _ := store.Get(ctx, site); err != nil || !rec.Shown() || rec.Icon.Width != width || rec.Provisional != (width == 16) {
					t.Errorf("after an unsure finding: %+v, %v", rec, err)
				}
			}
			if _, err := store.Get(ctx, "blog.shy.com"); !errors.Is(err, catalog.ErrNoRecord) {
				t.Errorf("a host of a site that has opted out is stored: %v", err)
			}
			if _, err := cat.Import(ctx, catalog.Finding{Site: "a.com"}); err == nil {
				t.Error("an empty finding is taken")
			}
		})
	}
}

func TestCancelledWriteLeavesNothingBelowAnOptOut(t *testing.T) {
	const site = "blog.shy.com"
	for name, write := range map[string]func(context.Context, *catalog.Catalog){
		"Import": func(ctx context.Context, cat *catalog.Catalog) {
			_, _ = cat.Import(ctx, catalog.Finding{Site: site, Icon: &favicon.Icon{Format: favicon.FormatPNG, Data: pinnedIcon}})
		},
		"Pin":    func(ctx context.Context, cat *catalog.Catalog) { _ = cat.Pin(ctx, site, pinnedIcon) },
		"Submit": func(ctx context.Context, cat *catalog.Catalog) { _, _, _ = cat.Submit(ctx, site) },
	} {
		// There is a step before and after each call of the store. The opt-out and the cancellation try them all.
		for cancelAt, more := 1, true; more; cancelAt++ {
			for optOutAt := 1; optOutAt <= cancelAt; optOutAt++ {
				simulate(t, catalog.Config{Policy: favicon.Policy{Scope: favicon.ScopeHost}}, func(w *world) {
					w.serve(site)
					ctx, cancel := context.WithCancel(w.ctx)
					defer cancel()
					step := 0
					w.store.failWith(func(ctx context.Context) error {
						if step++; step == optOutAt {
							w.must(catalog.New(&w.store.MemoryStore, w.cfg).OptOut(w.ctx, "shy.com"))
						}
						if step == cancelAt {
							cancel()
						}
						return ctx.Err()
					})
					write(ctx, catalog.New(batchingStore{w.store}, w.cfg))
					if more = step >= cancelAt; step >= optOutAt && w.stored(site) {
						t.Errorf("%s, with the opt-out at step %d and cancelled at %d: the icon is stored", name, optOutAt, cancelAt)
					}
				})
			}
		}
	}
}

func TestGate(t *testing.T) {
	cat := catalog.New(new(catalog.MemoryStore), catalog.Config{})
	if err := cat.OptOut(t.Context(), "shy.com"); err != nil {
		t.Fatal(err)
	}
	if _, err := cat.Gate(t.Context(), "www.shy.com"); !errors.Is(err, catalog.ErrOptedOut) {
		t.Errorf("the site itself: %v", err)
	}
	permit, err := cat.Gate(t.Context(), "a.com")
	if err != nil {
		t.Fatal(err)
	}
	for host, want := range map[string]error{"a.com": nil, "cdn.net": nil, "cdn.shy.com": catalog.ErrOptedOut} {
		if err := permit(&url.URL{Scheme: "https", Host: host, Path: "/i.png"}); !errors.Is(err, want) {
			t.Errorf("%s: %v", host, err)
		}
	}
}
