// Dashboard is a referrer report with an icon in each row, as an analytics backend would serve it.
//
//	go run ./examples/dashboard         # made-up sites; needs no network
//	go run ./examples/dashboard -live   # real sites
package main

import (
	"context"
	_ "embed"
	"flag"
	"html/template"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/favicon/favicon/catalog"
)

//go:embed report.html
var reportHTML string

var report = template.Must(template.New("report").Parse(reportHTML))

// A row is what your analytics database says of one referrer.
type row struct {
	Site   string
	Visits int
}

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "the `host:port` to listen on")
	live := flag.Bool("live", false, "look up real sites instead of the built-in samples")
	flag.Parse()

	rows, client := sampleRows, sampleWeb().Client()
	if *live {
		rows, client = liveRows, nil // the default client, which refuses private addresses
	}

	// Package sqlstore keeps the icons in your own database instead.
	icons := catalog.New(new(catalog.MemoryStore), catalog.Config{Client: client})
	go icons.Run(context.Background(), 8) //nolint:errcheck // it returns only when its context ends

	// A backend does this for each event that it takes in.
	for _, r := range rows {
		icons.Track(r.Site)
	}

	// Both belong behind your authentication: an icon shows that its site is a referrer.
	mux := http.NewServeMux()
	mux.Handle("GET /icons/", icons.Handler(catalog.HandlerOptions{MaxAge: 2 * time.Second})) // short, to watch icons arrive
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		if err := report.Execute(w, rows); err != nil {
			log.Print(err)
		}
	})

	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		log.Fatalf("%v (choose another address with -listen)", err)
	}
	log.Printf("open http://%s/", listener.Addr())
	log.Fatal((&http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}).Serve(listener))
}
