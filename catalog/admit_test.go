package catalog_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/favicon/favicon/catalog"
)

func TestAdmissionKeepsAShareForRepeatedNames(t *testing.T) {
	for _, tt := range []struct {
		form          string
		names, stored int
	}{{"s%d.com", 9000, 8000}, {"s%d.github.io", 600, 400}, {"s%d.s3.amazonaws.com", 600, 400}} {
		simulate(t, catalog.Config{}, func(w *world) {
			for i := range tt.names {
				w.Track(fmt.Sprintf(tt.form, i))
				if i%200 == 199 { // as a refresher would, make room
					w.pass(200 * time.Millisecond)
					sites, _ := w.store.Due(w.ctx, catalog.QueueTracked, time.Now(), 256)
					for _, site := range sites {
						w.must(w.Pin(w.ctx, site, pinnedIcon))
					}
				}
			}
			if n := int(w.Stats().Admitted); n < tt.stored || n > tt.stored+50 {
				t.Errorf("%s: %d were admitted", tt.form, n)
			}
			busy := fmt.Sprintf(tt.form, -1)
			w.Track(busy)
			w.Track(busy)
			if w.pass(time.Second); !w.stored(busy) {
				t.Errorf("%s is waiting", busy)
			}
		})
	}
}

func TestTrackedSitePassesSingleAdds(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		for _, site := range append(names("s", 200), "new.com") {
			w.web.Set("https://"+site+"/favicon.ico", slowly(time.Second, goodIcon))
			w.must(w.Add(w.ctx, site))
			w.pass(time.Millisecond)
		}
		w.run(w.Catalog, 2)
		w.Track("new.com")
		if w.pass(15 * time.Second); !w.shows("new.com") {
			t.Error("it is waiting")
		}
	})
}
