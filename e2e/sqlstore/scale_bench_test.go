package sqlstore_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/catalog/sqlstore"
	"github.com/favicon/favicon/internal/imagetest"
)

var (
	syllables = strings.Fields("an ber co da el fi go hub in jo ka li mo net or pa ra shop tu ve web xi yo zen")
	endings   = strings.Fields(".com .com .com .org .net .de .io .co.uk")
)

// siteName returns a different name for each n.
func siteName(n int) string {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	name := ""
	for range 3 {
		name += syllables[random.IntN(len(syllables))]
	}
	return name + "-" + strconv.FormatInt(int64(n), 36) + endings[random.IntN(len(endings))]
}

// A filled store holds size sites with icons, half of them due.
type filled struct {
	*sqlstore.Store
	size  int
	index func() // builds the search index, once
}

func fill(b *testing.B, dialect sqlstore.Dialect, size int) filled {
	store, icon := open(b, emptyDB(b, dialect), dialect), &favicon.Icon{Format: favicon.FormatPNG, Data: imagetest.PNG(32, "")}
	recs := make([]catalog.Record, 10_000)
	for first := 0; first < size; first += len(recs) {
		for i := range recs {
			next := time.Now().Add(rand.N(48*time.Hour) - 24*time.Hour)
			recs[i] = catalog.Record{Site: siteName(first + i), Version: 1, State: catalog.Added, Icon: icon, Queue: catalog.QueueRecheck, NextCheck: next}
		}
		must(store.Create(b.Context(), recs))
	}
	return filled{store, size, sync.OnceFunc(func() { check(b, store.Index(b.Context())) })}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2])
}

// BenchmarkScale reports how much longer the median call takes at a million records
// than at 100,000. Filling the stores takes minutes.
func BenchmarkScale(b *testing.B) {
	for _, dialect := range dialects {
		b.Run(string(dialect), func(b *testing.B) {
			ctx, stores := b.Context(), [2]filled{fill(b, dialect, 100_000), fill(b, dialect, 1_000_000)}
			compare := func(name string, call func(filled)) {
				b.Run(name, func(b *testing.B) {
					// Until the operating system has cached what the call reads of either store.
					for start := time.Now(); time.Since(start) < 3*time.Second; {
						call(stores[0])
						call(stores[1])
					}
					var spent [2][]time.Duration
					for b.Loop() {
						for _, i := range rand.Perm(len(stores)) {
							start := time.Now()
							call(stores[i])
							spent[i] = append(spent[i], time.Since(start))
						}
					}
					b.ReportMetric(median(spent[1]), "ns/op")
					b.ReportMetric(median(spent[1])/median(spent[0]), "x-100k")
				})
			}
			anySite := func(s filled) string { return siteName(rand.N(s.size)) }
			compare("Get", func(s filled) { must(s.Get(ctx, anySite(s))) })
			compare("Due", func(s filled) { must(s.Due(ctx, catalog.QueueRecheck, time.Now(), 256)) })
			compare("DueNothing", func(s filled) { must(s.Due(ctx, catalog.QueueTracked, time.Now(), 256)) })
			compare("PageAfter", func(s filled) { must(s.List(ctx, sqlstore.Query{After: anySite(s)})) })
			compare("PageBefore", func(s filled) { must(s.List(ctx, sqlstore.Query{Before: anySite(s)})) })
			compare("PagePinned", func(s filled) { must(s.List(ctx, sqlstore.Query{State: catalog.Pinned})) })
			compare("PageFailing", func(s filled) { must(s.List(ctx, sqlstore.Query{Failing: true})) })
			compare("Random", func(s filled) { must(s.Random(ctx, 50)) })

			search := func(s filled, term, after string) sqlstore.Page {
				s.index()
				return must(s.List(ctx, sqlstore.Query{Search: term, After: after}))
			}
			// "zenzenzen" is the worst case: a few names in one store, and a full page in the other.
			for _, term := range []string{"a", "co", ".com", "shopweb", "zenzenzen", "nomatch", `%_'`} {
				compare("Search="+term, func(s filled) { search(s, term, "") })
			}
			compare("SearchWholeName", func(s filled) { search(s, anySite(s), "") })
			compare("SearchSecondPage", func(s filled) { search(s, "o", search(s, "o", "").Next) })
		})
	}
}
