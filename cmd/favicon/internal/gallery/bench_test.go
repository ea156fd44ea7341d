package gallery_test

import (
	"bytes"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/internal/imagetest"
)

// madeUpName returns a different name for each n.
func madeUpName(n int) string {
	const consonants, vowels = "bcdfghklmnprstvz", "aeiou"
	random := rand.New(rand.NewPCG(uint64(n), 1))
	var name strings.Builder
	for range 2 {
		name.WriteByte(consonants[random.IntN(len(consonants))])
		name.WriteByte(vowels[random.IntN(len(vowels))])
	}
	return name.String() + strconv.FormatInt(int64(n), 36) + ".test"
}

func filledIndex(b *testing.B, size int) index {
	x, data := newIndex(b, nil), imagetest.PNG(32, "")
	recs := make([]catalog.Record, 20_000)
	for first := 0; first < size; first += len(recs) {
		for i := range recs {
			site := madeUpName(first + i)
			recs[i] = catalog.Record{Site: site, Version: 1, State: catalog.Pinned, Icon: &favicon.Icon{URL: "https://" + site + "/favicon.ico", Data: data}}
		}
		if _, err := x.db.Store.Create(b.Context(), recs); err != nil {
			b.Fatal(err)
		}
	}
	if err := x.db.Store.Index(b.Context()); err != nil {
		b.Fatal(err)
	}
	return x
}

// BenchmarkPages reports how many times as long each page takes at a million icons as at 100,000, on SQLite.
// Filling the stores takes minutes.
func BenchmarkPages(b *testing.B) {
	indexes := [2]index{filledIndex(b, 100_000), filledIndex(b, 1_000_000)}
	for _, page := range []struct {
		name   string
		target func(site string) string
		tiles  int // at least
	}{
		{"First", func(string) string { return "/" }, 60},
		{"Deep", func(site string) string { return "/?after=" + site[:4] }, 1},
		{"Random", func(string) string { return "/random" }, 60},
		{"SearchEvery", func(string) string { return "/?q=.test" }, 60},
		{"SearchTwoLetters", func(site string) string { return "/?q=" + site[1:3] }, 60},
		{"SearchFourLetters", func(site string) string { return "/?q=" + site[:4] }, 1},
		{"SearchWholeName", func(site string) string { return "/?q=" + site }, 1},
		{"SearchNothing", func(site string) string { return "/?q=" + site[:3] + "_" }, 0},
	} {
		b.Run(page.name, func(b *testing.B) {
			var spent [2]time.Duration
			var tiles [2]int
			for b.Loop() {
				target := page.target(madeUpName(rand.N(100_000)))
				for i, x := range indexes {
					start := time.Now()
					got := x.get(target)
					spent[i] += time.Since(start)
					shown := bytes.Count(got.Body.Bytes(), []byte(`class="tile"`))
					if tiles[i] += shown; got.Code != http.StatusOK || shown < page.tiles {
						b.Fatalf("%s: status %d, %d tiles", target, got.Code, shown)
					}
				}
			}
			b.ReportMetric(float64(spent[1].Nanoseconds())/float64(b.N), "ns/op")
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "x-100k")
			b.ReportMetric(float64(tiles[0])/float64(b.N), "tiles-100k")
			b.ReportMetric(float64(tiles[1])/float64(b.N), "tiles-1M")
		})
	}
}
