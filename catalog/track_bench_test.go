package catalog_test

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/url"
	"testing"

	"github.com/favicon/favicon/catalog"
)

// BenchmarkTrack tracks known referrers, each with a path of its own, in turns
// with url.Parse of the same. Over 1.0, Track is the faster.
func BenchmarkTrack(b *testing.B) {
	for _, tt := range []struct {
		name, form string
		sites      int
	}{
		{"one short referrer", "https://%[1]s/", 1},
		{"300,000 domains, no path", "https://%[1]s/", 300_000},
		{"300,000 domains", "https://www.%[1]s/posts/%[2]d?utm_source=feed", 300_000},
	} {
		b.Run(tt.name, func(b *testing.B) {
			cat, sites, random := catalog.New(new(catalog.MemoryStore), catalog.Config{}), names("site", tt.sites), rand.New(rand.NewPCG(1, 2))
			if err := cat.Add(b.Context(), sites...); err != nil {
				b.Fatal(err)
			}
			refs := make([]string, 1<<20)
			for i := range refs {
				refs[i] = fmt.Sprintf(tt.form, sites[random.IntN(len(sites))], i)
			}
			catalog.LearnSites(cat, sites)
			for _, ref := range refs {
				cat.Track(ref)
			}
			var tracked, parsed int
			track := func() { cat.Track(refs[tracked%len(refs)]); tracked++ }
			allocs := testing.AllocsPerRun(100_000, track)
			rateOfBase(b, "x-url.Parse", 10_000, track, func() { _, _ = url.Parse(refs[parsed%len(refs)]); parsed++ })
			b.ReportMetric(allocs, "allocs/Track")
		})
	}
}

// BenchmarkTrackSpam tracks names that it has never seen.
func BenchmarkTrackSpam(b *testing.B) {
	cat, refs := catalog.New(new(catalog.MemoryStore), catalog.Config{Logger: slog.New(slog.DiscardHandler)}), names("https://spam", 1<<21)
	var tracked, parsed int
	rateOfBase(b, "x-url.Parse", 10_000,
		func() { cat.Track(refs[tracked%len(refs)]); tracked++ },
		func() { _, _ = url.Parse(refs[parsed%len(refs)]); parsed++ })
}
