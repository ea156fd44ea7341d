package scenarios

import (
	"bytes"
	"fmt"
	"math"
	"net/http"
	"sync"
	"testing"
	"time"
)

// spell answers the requests for path with bad, from the first one on and for so long. With 0, it is just that one.
func spell(path string, lasting time.Duration, bad web) web {
	var mu sync.Mutex
	var began time.Time
	return func(req *http.Request) (*http.Response, error) {
		mu.Lock()
		hit := req.URL.Path == path && (began.IsZero() || time.Since(began) < lasting)
		if hit && began.IsZero() {
			began = time.Now()
		}
		mu.Unlock()
		if hit {
			return bad(req)
		}
		return healthy(req)
	}
}

// A site has a bad moment just as it is rechecked. Its sharp logo does not give way to its blurry /favicon.ico.
func TestHiccupKeepsTheLogo(t *testing.T) {
	for name, bad := range map[string]web{"timeout": hang, "503": reply(503, nil), "429": reply(429, nil)} {
		for part, path := range map[string]string{"icon": "/logo.png", "page": "/", "robots": "/robots.txt"} {
			for _, lasting := range []time.Duration{0, 3 * time.Hour} {
				for _, s := range schedules {
					t.Run(fmt.Sprintf("%s/%s/%v/%s", name, part, lasting, s.name), func(t *testing.T) {
						simulate(t, s, func(w *world) {
							w.hold(append(names("old", 10), "subject.com")...)
							w.serve(only("subject", spell(path, lasting, bad), healthy))
							w.pass(w.period + 3*day)
							atMost(w, "icons replaced, hidden or erased", w.harmed(), 0)
						})
					})
				}
			}
		}
	}
}

// For two minutes a site sends its visitors to a status page elsewhere, whose icon is never shown as the site's.
func TestShortRedirectToAThirdParty(t *testing.T) {
	simulate(t, monthly, func(w *world) {
		w.hold(append(names("old", 10), "subject.com")...)
		away := spell("/", 2*time.Minute, reply(http.StatusFound, nil, "Location", "https://status.com/"))
		w.serve(only("subject", away, only("status", site("/status.png", foreign), healthy)))
		w.pass(33 * day)
		atMost(w, "icons replaced, hidden or erased", w.harmed(), 0)
	})
}

// A site changes its logo just after a check. The new one follows the old, with no globe between.
func TestNewLogoShows(t *testing.T) {
	for name, path := range map[string]string{"same address": "/logo.png", "new address": "/logo-2.png"} {
		t.Run(name, func(t *testing.T) {
			simulate(t, monthly, func(w *world) {
				w.hold(append(names("old", 10), "subject.com")...)
				w.watch(func(shown []byte) bool { return bytes.Equal(shown, logo) || bytes.Equal(shown, newLogo) }, "subject.com")
				w.serve(only("subject", site(path, newLogo), healthy))
				w.pass(30 * day)
				atMost(w, "sites without the new logo after 30 days", 1-w.showing(newLogo, "subject.com"), 0)
				atMost(w, "icons hidden or erased", w.harmed(), 0)
			})
		})
	}
}

// A site's page is broken for good, but its /favicon.ico works. Either icon will do, and the globe will not.
func TestBrokenPageWithAWorkingFavicon(t *testing.T) {
	for _, status := range []int{http.StatusServiceUnavailable, http.StatusInternalServerError} {
		for _, s := range schedules {
			t.Run(fmt.Sprintf("%d/%s", status, s.name), func(t *testing.T) {
				simulate(t, s, func(w *world) {
					w.hold(append(names("old", 10), "subject.com")...)
					w.watch(func(shown []byte) bool { return shown != nil }, "subject.com")
					w.serve(only("subject", spell("/", math.MaxInt64, reply(status, nil)), healthy))
					w.Track("subject-new.com")
					w.pass(day)
					atMost(w, "new sites that show the globe after a day", w.showing(nil, "subject-new.com"), 0)
					w.pass(364 * day)
					atMost(w, "old sites that showed the globe", w.harmed(), 0)
				})
			})
		}
	}
}

// breakSubject has one site among healthy ones answer badly, and lets time pass until it shows the globe.
// It returns when the site was asked meanwhile.
func breakSubject(w *world, bad web) []time.Time {
	w.Helper()
	var requests tally
	w.serve(only("subject", requests.count("", bad), healthy))
	w.until(120*day, func() bool { return w.showing(nil, "subject.com") == 1 })
	times := requests.of("subject.com")
	if len(times) == 0 {
		w.Fatal("the site was never asked")
	}
	return times
}

// A dead site keeps its icon through retries after about 1, 7, 14 and 30 days, and then loses it.
func TestMonthlyRetriesThenRemoves(t *testing.T) {
	for name, bad := range map[string]web{"dead": noSuchHost, "503": reply(503, nil), "404": reply(404, nil)} {
		t.Run(name, func(t *testing.T) {
			simulate(t, monthly, func(w *world) {
				w.hold(append(names("old", 10), "subject.com")...)
				times := breakSubject(w, bad)
				var gaps []float64 // between attempts, each of which may take several visits
				for i := 1; i < len(times); i++ {
					if gap := times[i].Sub(times[i-1]); gap > 18*time.Hour {
						gaps = append(gaps, gap.Hours()/24)
					}
				}
				want := []float64{1, 7, 14, 30}
				if len(gaps) != len(want) {
					w.Fatalf("retries after %.1f days", gaps)
				}
				for i := range want {
					if math.Abs(gaps[i]-want[i]) > want[i]/10 {
						w.Errorf("retries after %.1f days", gaps)
					}
				}
				atMost(w, "days from the first failure to the globe", time.Since(times[0]).Hours()/24, 56)
				if rec, _ := w.Record(w.Context(), "subject.com"); rec.Icon != nil {
					w.Error("the icon is still stored")
				}
			})
		})
	}
}

// A site that blocks the bot shows the globe within a day of the check.
func TestBlockHides(t *testing.T) {
	simulate(t, monthly, func(w *world) {
		w.hold(append(names("old", 10), "subject.com")...)
		times := breakSubject(w, reply(http.StatusForbidden, nil))
		atMost(w, "hours from the check to the globe", time.Since(times[0]).Hours(), 24)
	})
}

// Under Weekly a failing site shows the globe within a day, and its icon again at its next check.
func TestWeeklyHidesAndShowsAgain(t *testing.T) {
	for name, bad := range map[string]web{"dead": noSuchHost, "503": reply(503, nil), "404": reply(404, nil)} {
		t.Run(name, func(t *testing.T) {
			simulate(t, weekly, func(w *world) {
				w.hold(append(names("old", 10), "subject.com")...)
				w.pass(22 * day)
				times := breakSubject(w, bad)
				atMost(w, "hours from the first failure to the globe", time.Since(times[0]).Hours(), 24)
				w.serve(healthy)
				w.pass(8 * day)
				atMost(w, "sites without their logo 8 days after the repair", 1-w.showing(logo, "subject.com"), 0)
			})
		})
	}
}

// Sites without https are served as well as any, and are not visited more for it.
func TestPlainHTTPSites(t *testing.T) {
	for _, tt := range []struct {
		name          string
		plain, others int
	}{{"one among others", 1, 10}, {"one alone", 1, 0}, {"no others", 20, 0}} {
		for name, secure := range map[string]web{"bad certificate": badCertificate, "timeout": hang} {
			t.Run(tt.name+"/"+name, func(t *testing.T) {
				simulate(t, monthly, func(w *world) {
					w.hold(names("old", tt.others)...)
					w.serve(only("plain", byScheme(secure, healthy), healthy))
					sites := names("plain", tt.plain)
					for _, site := range sites {
						w.arrive(w.Catalog, site)
					}
					w.pass(2 * day)
					atMost(w, "% of sites that wait over a minute", w.late(time.Minute), 0)

					var visits tally
					rest := only("plain", byScheme(secure, visits.count("/", healthy)), healthy)
					w.serve(only(sites[0], byScheme(secure, visits.count("/", site("/logo-2.png", newLogo))), rest))
					w.pass(30 * day)
					atMost(w, "sites without the new logo after 30 days", 1-w.showing(newLogo, sites[0]), 0)
					before := len(visits.of(sites...))
					w.pass(180 * day)
					atMost(w, "visits a month", float64(len(visits.of(sites...))-before)/6/float64(len(sites)), 2)
					atMost(w, "sites that show the globe", w.showing(nil, sites...), 0)
				})
			})
		}
	}
}

// 2,000 shops share a server that allows 20 requests a second. They get their icons, and it gets its rest.
func TestManySitesOnOneServer(t *testing.T) {
	simulate(t, monthly, func(w *world) {
		var mu sync.Mutex
		var second time.Time
		var used, rude int
		refused := map[string]time.Time{}
		w.serve(func(req *http.Request) (*http.Response, error) {
			time.Sleep(50 * time.Millisecond)
			mu.Lock()
			defer mu.Unlock()
			if time.Since(refused[domain(req)]) < time.Minute {
				rude++
			}
			if time.Since(second) >= time.Second {
				second, used = time.Now(), 0
			}
			if used++; used > 20 {
				refused[domain(req)] = time.Now()
				return reply(http.StatusTooManyRequests, nil, "Retry-After", "60")(req)
			}
			return healthy(req)
		})
		sites := names("shop", 2000)
		w.must(w.Add(w.Context(), sites...))
		w.pass(3 * time.Hour)
		atMost(w, "% of sites that show the globe after 3 hours", float64(w.showing(nil, sites...))/20, 5)
		mu.Lock()
		defer mu.Unlock()
		atMost(w, "requests to a site that has just said 429", rude, 0)
	})
}

// 600 sites die together. The living are not pestered for it, and new sites do not wait.
func TestMassDeath(t *testing.T) {
	for name, dead := range map[string]web{"no such host": noSuchHost, "timeout": hang} {
		t.Run(name, func(t *testing.T) {
			simulate(t, weekly, func(w *world) {
				for _, site := range names("old", 20) {
					w.hold(site)
					w.pass(8 * time.Hour)
				}
				doomed := names("doomed", 600)
				w.must(w.Add(w.Context(), doomed...))
				w.pass(6 * day)
				var requests tally
				w.serve(only("doomed", dead, requests.count("", healthy)))
				for _, site := range names("new", 14) {
					w.pass(day)
					w.arrive(w.Catalog, site)
				}
				w.pass(time.Hour)
				atMost(w, "requests to one healthy site in a day", requests.peak(day), 55)
				atMost(w, "% of new sites that wait over 15 minutes", w.late(15*time.Minute), 0)
				atMost(w, "icons of healthy sites replaced, hidden or erased", w.harmed(), 0)
				atMost(w, "% of dead sites still shown after 2 weeks", float64(w.showing(logo, doomed...))/6, 5)
			})
		})
	}
}
