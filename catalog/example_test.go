package catalog_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"runtime/trace"
	"time"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
)

// An analytics backend tracks each referrer, and its pages show <img src="/icons/example.com">.
func Example() {
	cat := catalog.New(new(catalog.MemoryStore), catalog.Config{})
	go cat.Run(context.Background(), 32) //nolint:errcheck // it is that of the context

	http.Handle("GET /icons/", cat.Handler(catalog.HandlerOptions{}))
	http.HandleFunc("POST /event", func(_ http.ResponseWriter, req *http.Request) {
		cat.Track(req.FormValue("referrer"))
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
}

func ExampleCatalog_Record() {
	web := favicontest.New(favicontest.Pages{"https://example.com/*": favicontest.Status(http.StatusForbidden)})
	ctx, cat := context.Background(), catalog.New(new(catalog.MemoryStore), catalog.Config{Client: web.Client()})
	if err := cat.Add(ctx, "example.com"); err != nil {
		log.Fatal(err)
	}
	if err := cat.Refresh(ctx, "example.com"); err != nil {
		log.Fatal(err)
	}

	rec, err := cat.Record(ctx, "https://www.example.com/news")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rec.Site, rec.State, rec.Shown(), rec.LastError != "")
	// Output: example.com added false true
}

func ExampleCatalog_Get() {
	web := favicontest.New(favicontest.Pages{"https://example.com/favicon.ico": favicontest.PNG(32)})
	cfg := catalog.Config{Client: web.Client()}
	cfg.CheckContext = func(ctx context.Context, site string) (context.Context, func(error)) {
		ctx, task := trace.NewTask(ctx, "favicon "+site)
		return ctx, func(error) { task.End() }
	}
	cat := catalog.New(new(catalog.MemoryStore), cfg)

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	icon, err := cat.Get(ctx, "https://example.com/feed.xml")
	fmt.Println(icon.URL, err, cat.Stats().Found)
	// Output: https://example.com/favicon.ico <nil> 1
}
