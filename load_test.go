package favicon_test

import (
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/favicon/favicon"
)

// BenchmarkLeftBehind looks up 20,000 hosts, and reports what is left after 2,000 and after all of them.
// The server is in the same process, so its goroutines and heap count too. Run it with -benchtime 1x.
func BenchmarkLeftBehind(b *testing.B) {
	for _, protocol := range protocols {
		for _, name := range []string{"default", "plain", "wrapped"} {
			b.Run(strings.ReplaceAll(protocol, "/", "")+"/"+name, func(b *testing.B) {
				server, client := startServer(b, protocol, mixedSites()), clients[name]()
				for b.Loop() {
					for _, span := range [][2]int{{0, 2000}, {2000, 20000}} {
						if err := server.lookUp(span[0], span[1], 32, favicon.WithClient(client), onLoopback); err != nil {
							b.Fatal(err)
						}
						time.Sleep(6 * time.Second) // the resolver and HTTP/2 keep some timers for five
						runtime.GC()
						runtime.GC() // the second empties the pools
						var stats runtime.MemStats
						runtime.ReadMemStats(&stats)
						at := "@" + strconv.Itoa(span[1])
						b.ReportMetric(float64(runtime.NumGoroutine()), "goroutines"+at)
						b.ReportMetric(float64(server.open.Load()), "conns"+at)
						b.ReportMetric(float64(stats.HeapAlloc)/1e6, "heap-MB"+at)
					}
				}
			})
		}
	}
}
