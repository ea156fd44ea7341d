// Command bench times favicon beside besticon on generated sites, and prints the tables of docs/performance.md.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"time"

	"github.com/favicon/favicon/internal/dnstest"
)

const roundTrip = 50 * time.Millisecond

func main() {
	serving := flag.Bool("serve", false, "be the server process")
	flag.Parse()
	sites := generateSites()
	if *serving {
		serve(sites)
		return
	}
	// besticon resolves each name itself and refuses loopback. No transport here dials the answer.
	net.DefaultResolver = dnstest.Resolver([4]byte{})
	server, keepOpen, err := startServer()
	if err != nil {
		log.Fatal(err)
	}
	defer keepOpen.Close()

	printCosts(sites, server)
	printFloor(sites[:3], server)
	printRoundTrips(sites[:3], server)
	printRefreshes(sites[1], sites[8])
}

func printCosts(sites []site, server string) {
	fmt.Println("| Site | Our CPU in memory | CPU | Allocation | Bytes read | CPU, HTTP/2 | CPU, HTTP/1.1 |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|")
	for _, s := range sites {
		memory := compare(s, inMemory, ours(nil), peer)
		h2 := compare(s, overTLS(server, true, 0), ours(nil), peer)
		h1 := compare(s, overTLS(server, false, 0), ours(nil), peer)
		fmt.Printf("| %s | %d µs | %.1fx | %.1fx | %.1fx | %.1fx | %.1fx |\n", s.name, memory[0].cpu.Microseconds(),
			cpuRatio(memory), memory[1].allocated/memory[0].allocated, memory[1].read/memory[0].read, cpuRatio(h2), cpuRatio(h1))
	}
}

func cpuRatio(costs []cost) float64 { return costs[1].cpu.Seconds() / costs[0].cpu.Seconds() }

func printFloor(sites []site, server string) {
	fmt.Println("\n| Site | Our CPU over HTTP/2 | Share that the bare requests take |")
	fmt.Println("|---|--:|--:|")
	for _, s := range sites {
		c := compare(s, overTLS(server, true, 0), ours(nil), bare)
		fmt.Printf("| %s | %d µs | %.0f%% |\n", s.name, c[0].cpu.Microseconds(), 100*cpuRatio(c))
	}
}

func printRoundTrips(sites []site, server string) {
	fmt.Println("\n| Site | Protocol | Round trips | Connections | Requests |")
	fmt.Println("|---|---|--:|--:|--:|")
	for _, s := range sites {
		for _, protocol := range []string{"HTTP/2", "HTTP/1.1"} {
			c := compare(s, overTLS(server, protocol == "HTTP/2", roundTrip), ours(nil), peer)
			fmt.Printf("| %s | %s | %.1f (%.1f) | %.0f (%.0f) | %.0f (%.0f) |\n", s.name, protocol,
				c[0].wall.Seconds()/roundTrip.Seconds(), c[1].wall.Seconds()/roundTrip.Seconds(),
				c[0].connections, c[1].connections, c[0].requests, c[1].requests)
		}
	}
}

func printRefreshes(sites ...site) {
	fmt.Println("\n| Site | First lookup's CPU over a refresh's | Bytes read |")
	fmt.Println("|---|--:|--:|")
	for _, s := range sites {
		previous, err := discover(s, inMemory(s, nil), nil)
		if err != nil {
			log.Fatal(err)
		}
		c := compare(s, inMemory, ours(previous), ours(nil))
		fmt.Printf("| %s | %.1fx | %.1fx |\n", s.name, cpuRatio(c), c[1].read/c[0].read)
	}
}
