package catalog_test

import (
	"slices"
	"testing"
	"time"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
)

func TestFloodLosesNoEarlierSite(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		for _, site := range slices.Concat([]string{"real.com"}, names("spam", 50_000)) {
			w.Track(site)
		}
		if w.pass(time.Second); !w.stored("real.com") {
			t.Error("it is lost")
		}
	})
}

func TestRepeatedSpamIsBoundedAndRealSitesAreNot(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.run(w.replica(), 8)
		for _, site := range names("spam", 13_000) {
			w.answer(site, favicontest.Status(404))
			w.Track(site)
			w.Track(site)
		}
		if w.pass(10 * time.Minute); w.size() > 10_130 {
			t.Errorf("%d records", w.size())
		}
		// Spam still waits, and alone the slow rate would admit 180 in this time.
		sites := names("real", 300)
		w.serve(sites...)
		for _, site := range sites {
			w.Track(site)
		}
		w.pass(15 * time.Minute)
		if i := slices.IndexFunc(sites, func(site string) bool { return !w.shows(site) }); i >= 0 {
			t.Errorf("%s is waiting", sites[i])
		}
	})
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
