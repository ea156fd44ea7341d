package catalog_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
)

func TestOptOutCovers(t *testing.T) {
	for _, tt := range []struct {
		scope         favicon.Scope
		optOut        string
		covered, free []string
	}{
		{favicon.ScopeDomain, "https://www.a.com/x", []string{"a.com"}, []string{"ba.com"}},
		{favicon.ScopeDomain, "github.io", []string{"github.io"}, []string{"pat.github.io"}},
		{favicon.ScopeDomain, "10.0.0.1:8080", []string{"http://10.0.0.1:8080", "https://10.0.0.1:8080", "10.0.0.1:8080"}, []string{"http://10.0.0.1:8081"}},
		{favicon.ScopeHost, "d.a.com", []string{"d.a.com", "x.d.a.com", "d.a.com:8443", "http://d.a.com:8080"}, []string{"a.com", "ad.a.com"}},
		{favicon.ScopePage, "a.com", []string{"https://a.com/", "http://a.com/p?q", "https://www.a.com/p"}, []string{"https://b.com/a.com"}},
		{favicon.ScopePage, "https://a.com/~pat/", []string{"https://a.com/~pat/"}, []string{"https://a.com/", "https://a.com/~patricia/"}},
	} {
		t.Run(tt.optOut, func(t *testing.T) {
			policy := favicon.Policy{Scope: tt.scope, AllowPrivate: true}
			simulate(t, catalog.Config{Policy: policy}, func(w *world) {
				for _, ref := range append(tt.covered, tt.free...) {
					w.must(w.Pin(w.ctx, ref, pinnedIcon))
				}
				w.must(w.OptOut(w.ctx, tt.optOut))
				w.run(w.Catalog, 2)
				for _, ref := range tt.covered {
					w.Track(ref)
					w.must(w.Add(w.ctx, ref))
					_, _, err := w.Submit(w.ctx, ref)
					if !errors.Is(err, catalog.ErrOptedOut) || !errors.Is(w.Pin(w.ctx, ref, pinnedIcon), catalog.ErrOptedOut) {
						t.Errorf("%s can be submitted (%v) or pinned", ref, err)
					}
					w.pass(day)
					site, _ := policy.Site(ref)
					if raw, _ := w.store.Get(w.ctx, site); w.shows(ref) || raw.Icon != nil || raw.Queue != "" || w.record(ref).State != catalog.OptedOut {
						t.Errorf("%s is not erased: %+v", ref, raw)
					}
				}
				for _, ref := range tt.free {
					if !w.shows(ref) {
						t.Errorf("%s is covered", ref)
					}
				}
				if n := w.attempts.Load(); n != 0 {
					t.Errorf("%d requests", n)
				}
				w.must(w.Forget(w.ctx, tt.optOut))
				for _, ref := range tt.covered {
					w.must(w.Pin(w.ctx, ref, pinnedIcon))
				}
			})
		})
	}
}

func TestOptOutInAStoreThatCannotList(t *testing.T) {
	simulate(t, catalog.Config{Policy: favicon.Policy{Scope: favicon.ScopePage}}, func(w *world) {
		const page = "https://a.com/p"
		w.Catalog = catalog.New(struct{ catalog.Store }{w.store}, w.cfg)
		w.serve("a.com")
		w.must(errors.Join(w.Add(w.ctx, page), w.Refresh(w.ctx, page)))
		if !w.shows(page) {
			t.Fatal("no icon")
		}
		w.must(w.OptOut(w.ctx, "a.com"))
		if w.shows(page) {
			t.Error("still shown")
		}
		w.pass(30 * day)
		if w.must(w.Refresh(w.ctx, page)); w.stored(page) || w.checked(page) != 1 {
			t.Error("not erased, or visited again")
		}
	})
}

func TestScopesShareAStore(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		const page = "https://www.a.com/~pat/"
		w.cfg.Policy.Scope = favicon.ScopePage
		pages := w.replica()
		w.web.Set(page, favicontest.HTML(`<link rel=icon href=me.png>`))
		w.web.Set(page+"me.png", goodIcon)
		w.must(errors.Join(pages.Add(w.ctx, page), w.Refresh(w.ctx, page)))
		if icon, err := pages.Icon(w.ctx, page); err != nil || icon.URL != page+"me.png" {
			t.Fatalf("got %+v, %v", icon, err)
		}
		if w.must(w.OptOut(w.ctx, "a.com")); w.stored(page) {
			t.Error("the page is not erased")
		}
	})
}

func TestOptOutHoldsThroughOtherSites(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.serve("www.private.com", "links.com")
		w.web.Set("https://moved.com/*", favicontest.Redirect("https://www.private.com/favicon.ico"))
		w.web.Set("https://links.com/", favicontest.HTML(`<link rel=icon href=//www.private.com/favicon.ico>`))
		w.must(errors.Join(w.OptOut(w.ctx, "private.com"), w.Add(w.ctx, "moved.com", "links.com")))
		w.run(w.Catalog, 2)
		w.pass(time.Minute)
		if urls := strings.Join(w.web.URLs(), " "); strings.Contains(urls, "private") {
			t.Errorf("asked %s", urls)
		}
		if text := w.record("moved.com").LastError; !w.shows("links.com") || !strings.Contains(text, "opted out") {
			t.Errorf("the last error is %q", text)
		}
	})
}

func TestOptOutDuringSubmit(t *testing.T) {
	simulate(t, catalog.Config{Policy: favicon.Policy{Scope: favicon.ScopeHost}}, func(w *world) {
		w.web.Set("https://d.a.com/favicon.ico", slowly(2*time.Second, goodIcon))
		time.AfterFunc(time.Second, func() { _ = w.replica().OptOut(w.ctx, "a.com") })
		if _, _, err := w.Submit(w.ctx, "d.a.com"); !errors.Is(err, catalog.ErrOptedOut) || w.stored("d.a.com") {
			t.Errorf("got %v", err)
		}
	})
}
