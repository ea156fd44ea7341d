package catalog_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/imagetest"
)

func pictureOf(t testing.TB, c *catalog.Catalog, ref string, opts catalog.PictureOptions) catalog.Picture {
	t.Helper()
	picture, err := c.Picture(t.Context(), ref, opts)
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

func TestPictureIsTheHandlersAnswer(t *testing.T) {
	store := new(laggingReads)
	c := pinnedCatalog(t, store, favicon.Policy{Size: 48}, "example.com")
	for _, test := range []struct {
		ref, query string
		opts       catalog.PictureOptions
		fallback   bool
	}{
		{"https://www.example.com/story", "", catalog.PictureOptions{}, false},
		{"example.com", "size=20&theme=dark", catalog.PictureOptions{Size: 20, Theme: catalog.ThemeDark}, false},
		{"example.com", "size=256", catalog.PictureOptions{Size: 9000}, false},
		{"unknown.example", "", catalog.PictureOptions{}, true},
		{"unknown.example", "", catalog.PictureOptions{Fallback: catalog.FallbackLetter}, true},
		{"(direct)", "theme=light", catalog.PictureOptions{Theme: catalog.ThemeLight}, true},
	} {
		picture := pictureOf(t, c, test.ref, test.opts)
		store.reads.Store(0)
		answer := askHandler(c.Handler(catalog.HandlerOptions{Fallback: test.opts.Fallback}), "/?url="+test.ref+"&"+test.query)
		if !bytes.Equal(picture.Data, answer.Body.Bytes()) || picture.Type != "image/png" ||
			picture.ETag != answer.Header().Get("ETag") || picture.Fallback != test.fallback {
			t.Errorf("%+v: type %q, ETag %s, fallback %v; the handler gave %v", test, picture.Type, picture.ETag, picture.Fallback, answer.Header())
		}
		if store.reads.Load() != 0 {
			t.Errorf("%+v: the handler has a cache of its own", test)
		}
	}
}

func TestPictureErrors(t *testing.T) {
	store := new(laggingReads)
	c := catalog.New(store, catalog.Config{Logger: slog.New(slog.DiscardHandler)})
	none := catalog.PictureOptions{Fallback: catalog.FallbackNone}
	for _, ref := range []string{"unknown.example", ""} {
		if picture, err := c.Picture(t.Context(), ref, none); !errors.Is(err, catalog.ErrNoIcon) || picture.DataURI() != "" {
			t.Errorf("%q with FallbackNone: %q, %v", ref, picture.DataURI(), err)
		}
	}
	if _, err := c.Picture(t.Context(), "example.com", catalog.PictureOptions{Theme: "night"}); err == nil || !strings.Contains(err.Error(), `"night"`) {
		t.Errorf("an unknown theme: %v", err)
	}
	store.failing.Store(true)
	if picture, err := c.Picture(t.Context(), "example.com", catalog.PictureOptions{}); err == nil || !picture.Fallback || len(picture.Data) == 0 {
		t.Errorf("a failing store: fallback %v, %v", picture.Fallback, err)
	}
	if _, err := c.Picture(t.Context(), "example.com", none); err == nil || errors.Is(err, catalog.ErrNoIcon) {
		t.Errorf("a failing store, with FallbackNone: %v", err)
	}
}

func TestPictureBelongsToTheCaller(t *testing.T) {
	c := pinnedCatalog(t, new(catalog.MemoryStore), favicon.Policy{}, "example.com")
	picture := pictureOf(t, c, "example.com", catalog.PictureOptions{})
	want := "data:image/png;base64," + base64.StdEncoding.EncodeToString(picture.Data)
	clear(picture.Data)
	if got := pictureOf(t, c, "example.com", catalog.PictureOptions{}).DataURI(); got != want {
		t.Errorf("got %.60s, want %.60s", got, want)
	}
}

func TestPictureFollowsThePolicysFormats(t *testing.T) {
	const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><circle r="9"/></svg>`
	files := map[favicon.Format][]byte{favicon.FormatSVG: []byte(svg), favicon.FormatBMP: imagetest.BMP(32, ""), favicon.FormatPNG: imagetest.PNG(32, "")}
	for _, test := range []struct {
		format   favicon.Format
		state    catalog.State
		accepted []favicon.Format
		shown    bool
	}{
		{favicon.FormatSVG, catalog.Added, nil, false},
		{favicon.FormatSVG, catalog.Pinned, nil, false},
		{favicon.FormatSVG, catalog.Added, []favicon.Format{favicon.FormatSVG}, true},
		{favicon.FormatBMP, catalog.Added, nil, false},
		{favicon.FormatBMP, catalog.Pinned, nil, true},
		{favicon.FormatPNG, catalog.Added, nil, true},
		{favicon.FormatPNG, catalog.Added, []favicon.Format{favicon.FormatICO}, false},
	} {
		store := new(catalog.MemoryStore)
		rec := catalog.Record{Site: "example.com", Version: 1, State: test.state, Icon: &favicon.Icon{Format: test.format, Data: files[test.format]}}
		if err := store.Put(t.Context(), rec, 0); err != nil {
			t.Fatal(err)
		}
		c := pinnedCatalog(t, store, favicon.Policy{Formats: test.accepted})
		_, err := c.Icon(t.Context(), "example.com")
		if fallback := pictureOf(t, c, "example.com", catalog.PictureOptions{}).Fallback; fallback == test.shown || (err == nil) != test.shown {
			t.Errorf("%+v: fallback %v; Icon: %v", test, fallback, err)
		}
	}
}

func TestPictureReadsOnceForAllSizes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := new(laggingReads)
		c := pinnedCatalog(t, store, favicon.Policy{}, "example.com")
		pictureOf(t, c, "example.com", catalog.PictureOptions{})
		store.failing.Store(true)
		for size := 16; size <= 256; size *= 2 {
			if pictureOf(t, c, "example.com", catalog.PictureOptions{Size: size, Theme: catalog.ThemeDark}).Fallback {
				t.Errorf("no icon at %d px", size)
			}
		}
	})
}

func TestPicturesInMemoryDoNotWaitForAHungStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sites := make([]string, 100)
		for i := range sites {
			sites[i] = fmt.Sprintf("site%d.example", i)
		}
		store := new(laggingReads)
		there := pinnedCatalog(t, store, favicon.Policy{}, sites...)
		c := catalog.New(store, catalog.Config{Logger: slog.New(slog.DiscardHandler)})
		report := func() (icons int) {
			for _, site := range sites {
				if !pictureOf(t, c, site, catalog.PictureOptions{}).Fallback {
					icons++
				}
			}
			return icons
		}
		report()

		store.lag.Store(int64(time.Hour))
		time.Sleep(time.Hour)
		start := time.Now()
		if icons := report(); icons != len(sites) || time.Since(start) > 50*time.Millisecond {
			t.Errorf("%d icons in %v", icons, time.Since(start))
		}
		if got := askHandler(c.Handler(catalog.HandlerOptions{}), "/"+sites[0]).Header().Get("Cache-Control"); got != "private, max-age=60" {
			t.Errorf("an icon that the store did not confirm has Cache-Control %q", got)
		}

		// With the store back, not even the first view shows what is out of date.
		store.lag.Store(0)
		if err := there.OptOut(t.Context(), sites[0]); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute)
		if icons := report(); icons != len(sites)-1 {
			t.Errorf("%d icons after another process's opt-out", icons)
		}
	})
}

func TestPictureStopsWaitingWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := new(laggingReads)
		c := pinnedCatalog(t, store, favicon.Policy{}, "example.com")
		store.lag.Store(int64(2 * time.Second))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		if _, err := c.Picture(ctx, "example.com", catalog.PictureOptions{}); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Second {
			t.Errorf("%v after %v", err, time.Since(start))
		}
		time.Sleep(time.Minute)
	})
}

func TestPictureShowsANewIconAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const site = "example.com"
		web := favicontest.New(nil)
		c := catalog.New(new(catalog.MemoryStore), catalog.Config{Client: web.Client()})
		h := c.Handler(catalog.HandlerOptions{})
		submit := func([]byte) error { _, _, err := c.Submit(t.Context(), site); return err }
		for _, change := range []struct {
			name string
			do   func(file []byte) error
		}{
			{"a check", func([]byte) error { return errors.Join(c.Add(t.Context(), site), c.Refresh(t.Context(), site)) }},
			{"Submit", submit},
			{"Recheck", func([]byte) error { return errors.Join(c.Recheck(t.Context(), site), c.Refresh(t.Context(), site)) }},
			{"Pin", func(file []byte) error { return c.Pin(t.Context(), site, file) }},
		} {
			askHandler(h, "/"+site)
			file := imagetest.PNG(32, change.name)
			web.Set("https://"+site+"/favicon.ico", favicontest.File("image/png", file))
			if err := change.do(file); err != nil {
				t.Fatal(err)
			}
			for _, target := range []string{"/" + site, "/" + site + "?v=2", "/?domain=" + site + "&v=2"} {
				if !servesSeed(t, askHandler(h, target), change.name) {
					t.Errorf("%s is out of date after %s", target, change.name)
				}
			}
		}
	})
}

func TestPictureOfAPageGoesWithItsHostsOptOut(t *testing.T) {
	const page = "https://blog.example.com/~pat/"
	c := pinnedCatalog(t, new(catalog.MemoryStore), favicon.Policy{Scope: favicon.ScopePage}, page)
	if pictureOf(t, c, page, catalog.PictureOptions{}).Fallback {
		t.Fatal("no icon")
	}
	if err := c.OptOut(t.Context(), "example.com"); err != nil {
		t.Fatal(err)
	}
	if !pictureOf(t, c, page, catalog.PictureOptions{}).Fallback {
		t.Error("the icon is still shown")
	}
}

func TestStatsCountCacheHits(t *testing.T) {
	c := pinnedCatalog(t, new(catalog.MemoryStore), favicon.Policy{}, "example.com")
	for _, size := range []int{16, 16, 16, 32, 32} {
		pictureOf(t, c, "example.com", catalog.PictureOptions{Size: size})
	}
	if stats := c.Stats(); stats.CacheHits != 3 || stats.CacheMisses != 2 {
		t.Errorf("%d hits and %d misses, want 3 and 2", stats.CacheHits, stats.CacheMisses)
	}
}
