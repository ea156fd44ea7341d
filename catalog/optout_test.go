package catalog_test

import (
	"context"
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
		{favicon.ScopeDomain, "https://www.a.com/", []string{"a.com"}, []string{"ba.com"}},
		{favicon.ScopeDomain, "github.io", []string{"github.io"}, []string{"pat.github.io"}},
		{favicon.ScopeDomain, "10.0.0.1:8080", []string{"http://10.0.0.1:8080", "https://10.0.0.1:8080", "10.0.0.1:8080"}, []string{"http://10.0.0.1:8081"}},
		{favicon.ScopeHost, "d.a.com", []string{"d.a.com", "x.d.a.com", "d.a.com:8443", "http://d.a.com:8080"}, []string{"a.com", "ad.a.com"}},
		{favicon.ScopePage, "a.com", []string{"https://a.com/", "http://a.com/p?q", "https://www.a.com/p"}, []string{"https://b.com/a.com"}},
		{favicon.ScopePage, "https://a.com/~pat/", []string{
			"https://a.com/~pat/", "http://a.com/~pat/", "a.com/~pat", "a.com/~pat?a", "a.com/~pat/?a", "a.com/%7Epat/b/c.html", "a.com//~pat/",
		}, []string{"https://a.com/", "https://a.com/~patricia/", "a.com/x/~pat/", "a.com:8443/~pat/"}},
		{favicon.ScopePage, "http://a.com/%7ekim/é/", []string{"https://a.com/~kim/é/x", "http://a.com/%7ekim/é/"}, []string{"https://a.com/~kim/"}},
		{favicon.ScopePage, "a.com/p", []string{"https://a.com/p"}, []string{"https://a.com/p/", "https://a.com/p/q"}},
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

func TestPartOfASiteIsRefused(t *testing.T) {
	for scope, parts := range map[favicon.Scope][]string{
		favicon.ScopeDomain: {"alice.a.com", "www.alice.a.com", "https://a.com/alice", "a.com/?u=alice", "a.com:8443"},
		favicon.ScopeHost:   {"https://a.com/alice"},
	} {
		simulate(t, catalog.Config{Policy: favicon.Policy{Scope: scope}}, func(w *world) {
			w.must(w.Pin(w.ctx, "HTTP://A.com./#top", pinnedIcon))
			before := w.record("a.com").Version
			for _, part := range parts {
				for _, err := range []error{w.OptOut(w.ctx, part), w.Pin(w.ctx, part, pinnedIcon), w.Forget(w.ctx, part), w.Unpin(w.ctx, part)} {
					if !errors.Is(err, favicon.ErrInvalidSite) || !strings.Contains(err.Error(), "pass a.com") {
						t.Errorf("%s: %v", part, err)
					}
				}
			}
			if w.record("a.com").Version != before {
				t.Error("the site has changed")
			}
		})
	}
}

func TestOptedOutIconGoesAtTheNextCheck(t *testing.T) {
	for _, link := range []string{"/favicon.ico", "https://cdn.com/favicon.ico"} {
		simulate(t, catalog.Config{}, func(w *world) {
			w.serve("private.com", "cdn.com")
			w.web.Set("https://private.com/", favicontest.HTML("<link rel=icon href="+link+">"))
			w.web.Set("https://moved.com/*", favicontest.Redirect("https://private.com/"))
			if w.must(errors.Join(w.Add(w.ctx, "moved.com"), w.Refresh(w.ctx, "moved.com"))); !w.shows("moved.com") {
				t.Fatal("no icon")
			}
			w.must(w.OptOut(w.ctx, "private.com"))
			w.pass(30 * day)
			if w.must(w.Refresh(w.ctx, "moved.com")); w.record("moved.com").Icon != nil {
				t.Errorf("%s lives on", link)
			}
		})
	}
}

func TestOwnIconOutlastsADetourToAnOptedOutSite(t *testing.T) {
	for _, host := range []string{"a.com", "www.a.com", "static.a.com"} {
		simulate(t, catalog.Config{}, func(w *world) {
			w.serve(host)
			w.web.Set("https://a.com/", favicontest.HTML("<link rel=icon href=//"+host+"/favicon.ico>"))
			w.must(errors.Join(w.Add(w.ctx, "a.com"), w.Refresh(w.ctx, "a.com"), w.OptOut(w.ctx, "status.com")))
			w.web.Set("https://a.com/", nil)
			w.answer("a.com", favicontest.Redirect("https://status.com/"))
			w.answer(host, favicontest.Redirect("https://status.com/"))
			w.pass(30 * day)
			if w.must(w.Refresh(w.ctx, "a.com")); !w.shows("a.com") {
				t.Errorf("the icon on %s is gone", host)
			}
		})
	}
}

func TestAliasDoesNotWidenAChange(t *testing.T) {
	alias := func(ref string) string {
		if ref == "newsletter" || ref == "short.com" {
			return "a.com"
		}
		domain, _ := favicon.Domain(ref)
		return domain
	}
	for _, scope := range []favicon.Scope{favicon.ScopeDomain, favicon.ScopeHost, favicon.ScopePage} {
		simulate(t, catalog.Config{Alias: alias, Policy: favicon.Policy{Scope: scope}}, func(w *world) {
			for _, whole := range []string{"a.com", "https://www.a.com/", "newsletter", "short.com"} {
				w.must(w.Pin(w.ctx, whole, pinnedIcon))
			}
			for _, part := range []string{"alice.a.com", "https://a.com/alice"} {
				for _, err := range []error{w.OptOut(w.ctx, part), w.Pin(w.ctx, part, pinnedIcon), w.Forget(w.ctx, part), w.Unpin(w.ctx, part)} {
					if !errors.Is(err, favicon.ErrInvalidSite) || !w.shows("a.com") {
						t.Errorf("%v, %s: %v", scope, part, err)
					}
				}
			}
		})
	}
}

func TestInterruptedOptOutIsFinished(t *testing.T) {
	simulate(t, catalog.Config{Policy: favicon.Policy{Scope: favicon.ScopeHost}}, func(w *world) {
		w.must(w.Pin(w.ctx, "d.a.com", pinnedIcon))
		ctx, cancel := context.WithCancel(w.ctx)
		defer cancel()
		w.store.failWith(func(context.Context) error {
			if w.stored("a.com") {
				cancel()
			}
			return nil
		})
		if err := w.OptOut(ctx, "a.com"); !errors.Is(err, context.Canceled) || !w.stored("d.a.com") {
			t.Fatalf("got %v", err)
		}
		w.run(w.replica(), 1)
		w.pass(time.Minute)
		if w.stored("d.a.com") || w.size() != 0 || w.record("a.com").State != catalog.OptedOut || w.attempts.Load() != 0 {
			t.Errorf("got %+v", w.record("a.com"))
		}
	})
}

func TestFolderOptOutHoldsForACatalogOfHosts(t *testing.T) {
	simulate(t, catalog.Config{Policy: favicon.Policy{Scope: favicon.ScopePage}}, func(w *world) {
		w.serve("edu.com")
		w.web.Set("https://pat.com/*", favicontest.Redirect("https://edu.com/~pat/"))
		w.must(w.OptOut(w.ctx, "edu.com/~pat/"))
		w.cfg.Policy.Scope = favicon.ScopeHost
		_, _ = w.replica().Get(w.ctx, "pat.com")
		if urls := strings.Join(w.web.URLs(), " "); !strings.Contains(urls, "pat.com") || strings.Contains(urls, "~pat") {
			t.Errorf("asked %s", urls)
		}
	})
}

func TestOptOutHoldsThroughFallback(t *testing.T) {
	for _, optOut := range []string{"other.com", "www.a.com", "a.com"} {
		simulate(t, catalog.Config{Policy: favicon.Policy{Scope: favicon.ScopeHost, Fallback: true}}, func(w *world) {
			w.answer("blog.a.com", favicontest.Status(404))
			w.serve("www.a.com")
			w.must(w.OptOut(w.ctx, optOut))
			_, err := w.Get(w.ctx, "blog.a.com")
			asked := strings.Contains(strings.Join(w.web.URLs(), " "), "www.a.com")
			if free := optOut == "other.com"; asked != free || (err == nil) != free {
				t.Errorf("with %s opted out: asked %v, and got %v", optOut, w.web.URLs(), err)
			}
		})
	}
}
