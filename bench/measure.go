package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/cookiejar"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mat/besticon/v3/besticon"

	"github.com/favicon/favicon"
)

// A finder fails unless it gets an icon that the page declares.
type finder func(s site, transport http.RoundTripper) error

// discover passes AllowPrivate, since the server is on loopback.
func discover(s site, transport http.RoundTripper, previous *favicon.Icon) (*favicon.Icon, error) {
	return favicon.Discover(context.Background(), s.host(), favicon.WithClient(&http.Client{Transport: transport}),
		favicon.WithPolicy(favicon.Policy{AllowPrivate: true}), favicon.WithPrevious(previous))
}

func ours(previous *favicon.Icon) finder {
	return func(s site, transport http.RoundTripper) error {
		icon, err := discover(s, transport, previous)
		if err == nil && icon.Source != favicon.SourceLink {
			return errors.New("favicon found no declared icon")
		}
		return err
	}
}

// peer gives besticon the cookie jar that its own client has.
func peer(s site, transport http.RoundTripper) error {
	jar, _ := cookiejar.New(nil)
	b := besticon.New(besticon.WithHTTPClient(&http.Client{Transport: transport, Jar: jar}), besticon.WithLogger(besticon.NewDefaultLogger(io.Discard)))
	icons, err := b.NewIconFinder().FetchIcons("https://" + s.host())
	if len(icons) <= 2 { // it guesses two without reading the page
		return errors.Join(errors.New("besticon found no declared icon"), err)
	}
	return nil
}

// bare makes a healthy lookup's three requests and does nothing with the answers: no finder could cost less.
func bare(s site, transport http.RoundTripper) error {
	for _, path := range []string{"/robots.txt", "/", "/32.png"} {
		req, _ := http.NewRequest(http.MethodGet, "https://"+s.host()+path, nil)
		req.Header.Set("Accept-Encoding", "gzip")
		resp, err := transport.RoundTrip(req)
		if err != nil {
			return err
		}
		_, _ = io.CopyN(io.Discard, resp.Body, 4<<10)
		_ = resp.Body.Close()
	}
	return nil
}

// A cost is that of one lookup.
type cost struct {
	cpu, wall                              time.Duration
	allocated, read, requests, connections float64
}

// compare runs the finders in turn, and returns the median round of each.
func compare(s site, over network, finders ...finder) []cost {
	const rounds = 5
	all := make([][]cost, len(finders))
	for range rounds {
		for i, find := range finders {
			all[i] = append(all[i], measure(s, over, find))
		}
	}
	var medians []cost
	for _, costs := range all {
		slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.cpu, b.cpu) })
		medians = append(medians, costs[rounds/2])
	}
	return medians
}

func measure(s site, over network, find finder) cost {
	var read, requests, connections atomic.Int64
	runtime.GC()
	cpuBefore, allocatedBefore := used()
	start, lookups := time.Now(), 0
	for ; time.Since(start) < 150*time.Millisecond; lookups++ {
		transport := over(s, &connections)
		if err := find(s, roundTripFunc(func(req *http.Request) (*http.Response, error) {
			requests.Add(1)
			resp, err := transport.RoundTrip(req)
			if err == nil {
				resp.Body = countedBody{resp.Body, &read}
			}
			return resp, err
		})); err != nil {
			log.Fatalf("%s: %v", s.name, err)
		}
		(&http.Client{Transport: transport}).CloseIdleConnections()
	}
	wall := time.Since(start)
	cpu, allocated := used()
	each := func(total int64) float64 { return float64(total) / float64(lookups) }
	return cost{
		(cpu - cpuBefore) / time.Duration(lookups), wall / time.Duration(lookups),
		each(allocated - allocatedBefore), each(read.Load()), each(requests.Load()), each(connections.Load()),
	}
}

func used() (cpu time.Duration, allocated int64) {
	var usage syscall.Rusage
	var stats runtime.MemStats
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	runtime.ReadMemStats(&stats)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), int64(stats.TotalAlloc)
}

type countedBody struct {
	io.ReadCloser
	count *atomic.Int64
}

func (b countedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.count.Add(int64(n))
	return n, err
}
