package scenarios

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/favicon/favicon/catalog"
)

// A spammer sends one dead name a second. Real sites, each seen only once, get their icons all the same.
func TestTrickleOfDeadNames(t *testing.T) {
	for _, times := range []int{1, 4} {
		t.Run(fmt.Sprintf("each sent %d times", times), func(t *testing.T) {
			simulate(t, monthly, func(w *world) {
				w.hold(names("old", 20)...)
				w.serve(only("spam", noSuchHost, healthy))
				const seconds = 600
				for second := range seconds {
					var refs []string
					for k := range times {
						refs = append(refs, "https://spam"+strconv.Itoa(second-7*k)+".com/")
					}
					at := rand.N(len(refs) + 1)
					for i, ref := range append(refs, "") {
						if i == at && second%60 == 0 {
							w.arrive(w.Catalog, fmt.Sprintf("real%d.com", second))
						}
						w.Track(ref)
					}
					time.Sleep(time.Second)
				}
				w.pass(15 * time.Minute)
				atMost(w, "% of real sites that wait over 15 minutes", w.late(15*time.Minute), 1)
				w.pass(3 * day)
				records, _ := w.store.size()
				atMost(w, "records 3 days later", records, 2*(20+len(w.asked)))
			})
		})
	}
}

// Names under a hosting suffix cost a spammer nothing, and each has a large icon. They do not fill the disk.
func TestWildcardNamesWithLargeIcons(t *testing.T) {
	simulate(t, monthly, func(w *world) {
		w.serve(only("spam", site("/large.png", heavy), healthy))
		const limit = 64
		megabytes := 0
		for second := 0; second < 3*3600 && megabytes <= limit; second++ {
			w.Track("https://spam" + strconv.Itoa(second) + ".github.io/")
			if second%600 == 0 {
				w.arrive(w.Catalog, fmt.Sprintf("real%d.com", second))
				w.arrive(w.Catalog, fmt.Sprintf("real%d.netlify.app", second))
			}
			if second > 2*3600 && second%600 == 0 {
				w.Track("https://neighbour.github.io/")
			}
			time.Sleep(time.Second)
			_, megabytes = w.store.size()
		}
		if atMost(w, "megabytes of icons", megabytes, limit); w.Failed() {
			return
		}
		w.pass(15 * time.Minute)
		atMost(w, "% of real sites that wait over 15 minutes", w.late(15*time.Minute), 1)
		atMost(w, "busy referrers under the same suffix without their logo", 1-w.showing(logo, "neighbour.github.io"), 0)
	})
}

// A site that sent one visitor years ago is neither stored nor visited for ever. Those that someone wants stay.
func TestUnwantedSitesAreForgotten(t *testing.T) {
	simulate(t, monthly, func(w *world) {
		once, tracked, viewed := names("once", 20), names("tracked", 5), names("viewed", 5)
		for _, site := range slices.Concat(once, tracked, viewed, []string{"added.com"}) {
			w.Track(site)
		}
		w.must(w.Pin(w.Context(), "pinned.com", logo))
		w.hold("added.com", "pinned.com")
		w.watch(func(shown []byte) bool { return shown != nil }, slices.Concat(tracked, viewed)...)
		handler := w.Handler(catalog.HandlerOptions{})
		var requests tally
		for month := range 27 {
			if month == 24 {
				w.serve(requests.count("", healthy))
				records, _ := w.store.size()
				atMost(w, "unwanted records after 2 years", records-len(tracked)-len(viewed)-2, 0)
			}
			for i := range tracked {
				w.Track("https://www." + tracked[i] + "/story")
				handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/"+viewed[i], nil))
			}
			w.pass(365 * day / 12)
		}
		atMost(w, "requests to unwanted sites in the next 3 months", len(requests.of(once...)), 0)
		atMost(w, "wanted sites that lost their icon", w.harmed(), 0)
	})
}
