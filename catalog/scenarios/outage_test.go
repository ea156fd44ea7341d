package scenarios

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/favicon/favicon/catalog"
)

// fault breaks our network in the middle of a round of rechecks, while new referrers keep coming.
func fault(w *world, sites int, network web, lasting time.Duration) {
	w.hold(names("old", sites)...)
	w.pass(w.period * 96 / 100)
	w.serve(network)
	fresh := names("new", 20)
	for _, site := range fresh {
		w.Track(site)
		w.pass(lasting / 20)
	}
	w.serve(healthy)
	w.pass(day)
	atMost(w, "new sites without their logo a day after the repair", len(fresh)-w.showing(logo, fresh...), 0)
	atMost(w, "icons replaced, hidden or erased", w.harmed(), 0)
}

// Our gateway breaks https and answers plain http itself. The dashboard looks the same throughout.
func TestOurGatewayAnswers(t *testing.T) {
	for name, plain := range map[string]web{
		"block page": site("/gateway.png", foreign),
		"403":        reply(http.StatusForbidden, nil),
		"407":        reply(http.StatusProxyAuthRequired, nil),
	} {
		for _, s := range schedules {
			for _, days := range []time.Duration{1, 4} {
				t.Run(fmt.Sprintf("%s/%s/%d days", name, s.name, days), func(t *testing.T) {
					simulate(t, s, func(w *world) { fault(w, 20, byScheme(badCertificate, plain), days*day) })
				})
			}
		}
	}
}

// Under Weekly, one failure that counts would erase each of these icons.
func TestLongOutageLosesNothing(t *testing.T) {
	for _, sites := range []int{3, 20} {
		for _, days := range []time.Duration{5, 10} {
			t.Run(fmt.Sprintf("%d sites/%d days", sites, days), func(t *testing.T) {
				simulate(t, weekly, func(w *world) { fault(w, sites, noSuchHost, days*day) })
			})
		}
	}
}

// One mistyped referrer is no outage: nothing is logged, nothing waits and nobody is pestered.
func TestMistypedReferrer(t *testing.T) {
	simulate(t, monthly, func(w *world) {
		sites := names("old", 20)
		w.hold(sites...)
		w.pass(day)
		var requests tally
		w.serve(requests.count("", only("mistyped", noSuchHost, healthy)))
		w.Track("https://mistyped.com/")
		w.pass(5 * day)
		w.arrive(w.Catalog, "new.com")
		w.pass(time.Minute)
		atMost(w, "warnings", w.warnings.Load(), 0)
		atMost(w, "% of new sites that wait over 10 seconds", w.late(10*time.Second), 0)
		atMost(w, "requests for the mistyped name", len(requests.of("mistyped.com")), 50)
		atMost(w, "requests to healthy sites", len(requests.of(sites...)), 12)
	})
}

// A replica that is cut off neither holds up new sites nor spoils what the other keeps.
func TestOneReplicaIsOffline(t *testing.T) {
	simulate(t, weekly, func(w *world) {
		w.hold(names("old", 200)...)
		replicas := []*catalog.Catalog{w.Catalog, w.start(noSuchHost)}
		w.serve(func(req *http.Request) (*http.Response, error) {
			time.Sleep(200 * time.Millisecond) // failing is faster than working
			return healthy(req)
		})
		for i, site := range names("new", 200) {
			w.arrive(replicas[i%2], site)
			w.pass(time.Hour)
		}
		for i, site := range names("burst", 300) {
			w.arrive(replicas[i%2], site)
		}
		w.pass(time.Hour)
		atMost(w, "% of new sites that wait over 15 minutes", w.late(15*time.Minute), 1)
		atMost(w, "icons replaced, hidden or erased", w.harmed(), 0)
	})
}

// While our store cannot take an icon, its site is not downloaded over and over.
func TestStoreRefusesWrites(t *testing.T) {
	for name, refuse := range map[string]func(catalog.Record) bool{
		"all":            func(catalog.Record) bool { return true },
		"those of icons": func(rec catalog.Record) bool { return rec.Icon != nil },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, monthly, func(w *world) {
				var downloads tally
				w.serve(downloads.count("/logo.png", func(req *http.Request) (*http.Response, error) {
					time.Sleep(time.Second)
					return healthy(req)
				}))
				sites := names("new", 10)
				w.must(w.Add(w.Context(), sites...))
				w.store.refuseIf(refuse)
				w.pass(3 * time.Hour)
				atMost(w, "downloads of one icon in an hour", downloads.peak(time.Hour), 6)
				w.store.refuseIf(nil)
				w.pass(6 * time.Hour)
				atMost(w, "sites without their logo 6 hours after the repair", len(sites)-w.showing(logo, sites...), 0)
			})
		})
	}
}
