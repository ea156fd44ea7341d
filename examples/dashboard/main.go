// Dashboard is a small analytics service: it counts where a customer's visits come from, and shows each source
// with its icon.
//
//	go run ./examples/dashboard         # made-up sites; needs no network
//	go run ./examples/dashboard -live   # real sites
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/favicon/favicon/catalog"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "the `host:port` to listen on")
	live := flag.Bool("live", false, "look up real sites instead of the built-in samples")
	flag.Parse()

	customer, visits, client := sampleCustomer, sampleVisits, sampleWeb().Client()
	if *live {
		customer, visits, client = liveCustomer, liveVisits, nil // the default client, which refuses private addresses
	}

	// Package sqlstore keeps the icons in your own database instead.
	icons := catalog.New(new(catalog.MemoryStore), catalog.Config{Client: client, Policy: policy(), Alias: customer.alias})
	go icons.Run(context.Background(), 8) //nolint:errcheck // it returns only when its context ends

	s := &server{customer: customer, icons: icons}
	for referrer, n := range visits {
		s.record(referrer, n)
	}

	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		log.Fatalf("%v (choose another address with -listen)", err)
	}
	log.Printf("open http://%s/", listener.Addr())
	log.Fatal((&http.Server{Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second}).Serve(listener))
}
