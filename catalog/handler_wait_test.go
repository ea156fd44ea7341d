package catalog_test

import (
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/imagetest"
)

var waitTwoSeconds = catalog.HandlerOptions{Track: true, Wait: 2 * time.Second}

// webAnsweringAfter has example.com, whose icon takes that long, and bare.example, which has none.
func webAnsweringAfter(delay time.Duration) *favicontest.Web {
	return favicontest.New(favicontest.Pages{
		"https://example.com/favicon.ico": slowly(delay, favicontest.File("image/png", imagetest.PNG(32, "waited"))),
		"https://bare.example/":           favicontest.HTML("<title>No icon</title>"),
	})
}

func TestHandlerWaitGivesAFirstViewItsIcon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		web := webAnsweringAfter(time.Second)
		h := catalog.New(new(catalog.MemoryStore), catalog.Config{Client: web.Client()}).Handler(waitTwoSeconds)
		var wg sync.WaitGroup
		for range 20 {
			wg.Go(func() {
				if answer := askHandler(h, "/example.com"); !servesSeed(t, answer, "waited") {
					t.Errorf("got %d %v", answer.Code, answer.Header())
				}
			})
		}
		wg.Wait()
		if asked := web.URLs(); len(asked) != 3 {
			t.Errorf("requests %q, want those of one lookup", asked)
		}
	})
}

func TestHandlerWaitEndsAndTheLookupGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := catalog.New(new(catalog.MemoryStore), catalog.Config{Client: webAnsweringAfter(3 * time.Second).Client()}).Handler(waitTwoSeconds)
		start := time.Now()
		answer := askHandler(h, "/example.com")
		if header := answer.Header(); time.Since(start) != waitTwoSeconds.Wait || answer.Code != http.StatusOK ||
			header.Get(fallbackMarker) != "globe" || header.Get("Cache-Control") != "no-store" {
			t.Errorf("after %v: %d %v", time.Since(start), answer.Code, header)
		}
		time.Sleep(2 * time.Second)
		start = time.Now()
		if !servesSeed(t, askHandler(h, "/example.com"), "waited") || time.Since(start) != 0 {
			t.Error("the icon was not stored meanwhile")
		}
	})
}

func TestHandlerWaitsOnceForASiteWithNoIcon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		web, store := webAnsweringAfter(0), new(laggingReads)
		h := catalog.New(store, catalog.Config{Client: web.Client()}).Handler(waitTwoSeconds)
		if header := askHandler(h, "/bare.example").Header(); header.Get("Cache-Control") != "private, max-age=60" {
			t.Errorf("headers %v", header)
		}
		synctest.Wait()
		requests, reads := len(web.URLs()), store.reads.Load()
		for range 10 {
			askHandler(h, "/bare.example")
		}
		if store.reads.Load() != reads {
			t.Errorf("%d more reads of the store", store.reads.Load()-reads)
		}
		time.Sleep(10 * time.Minute)
		askHandler(h, "/bare.example")
		if requests == 0 || len(web.URLs()) != requests {
			t.Errorf("%d requests at first, and %q in all", requests, web.URLs())
		}
	})
}

func TestHandlerWaitNeedsTrack(t *testing.T) {
	web := webAnsweringAfter(0)
	h := catalog.New(new(catalog.MemoryStore), catalog.Config{Client: web.Client()}).Handler(catalog.HandlerOptions{Wait: time.Minute})
	if askHandler(h, "/example.com").Header().Get(fallbackMarker) == "" || len(web.URLs()) > 0 {
		t.Errorf("the site was visited: %q", web.URLs())
	}
}

func TestHandlerWaitSeesAnotherProcessFindTheIcon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, cfg := new(catalog.MemoryStore), catalog.Config{Client: webAnsweringAfter(time.Second).Client()}
		go askHandler(catalog.New(store, cfg).Handler(waitTwoSeconds), "/example.com")
		synctest.Wait()
		if answer := askHandler(catalog.New(store, cfg).Handler(waitTwoSeconds), "/example.com"); !servesSeed(t, answer, "waited") {
			t.Errorf("got %d %v", answer.Code, answer.Header())
		}
	})
}
