package scenarios

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
)

// flapping is a network that is up and down by turns, and on which each answer takes a moment.
func flapping(up, down time.Duration, broken web) web {
	start := time.Now()
	return func(req *http.Request) (*http.Response, error) {
		time.Sleep(100 * time.Millisecond)
		if time.Since(start)%(up+down) < up {
			return healthy(req)
		}
		return broken(req)
	}
}

// Under Weekly, one failure that counts would erase each of these icons.
func TestFlappingNetwork(t *testing.T) {
	for name, broken := range map[string]web{
		"no such host": noSuchHost, "timeout": hang, "block page": byScheme(badCertificate, site("/gateway.png", foreign)),
		"timeout and 403": byScheme(hang, reply(http.StatusForbidden, nil)),
	} {
		for _, turns := range [][2]time.Duration{{time.Minute, time.Minute}, {2 * time.Minute, 8 * time.Minute}, {time.Hour, 5 * time.Hour}} {
			t.Run(fmt.Sprintf("%s/up %v, down %v", name, turns[0], turns[1]), func(t *testing.T) {
				simulate(t, weekly, func(w *world) { fault(w, 50, flapping(turns[0], turns[1], broken), 3*day) })
			})
		}
	}
}

// A portal breaks https and sends plain http to its own page, which has a good certificate and an icon.
func TestCaptivePortal(t *testing.T) {
	for name, secure := range map[string]web{"bad certificate": badCertificate, "timeout": hang} {
		for _, s := range schedules {
			t.Run(name+"/"+s.name, func(t *testing.T) {
				login := reply(http.StatusFound, nil, "Location", "https://portal.com/")
				simulate(t, s, func(w *world) {
					fault(w, 20, only("portal", site("/portal.png", foreign), byScheme(secure, login)), 5*day)
				})
			})
		}
	}
}

// A proxy that we trust with https has lost its uplink.
func TestProxyAnswersInsideHTTPS(t *testing.T) {
	for _, status := range []int{http.StatusBadGateway, http.StatusGatewayTimeout, http.StatusProxyAuthRequired} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			simulate(t, weekly, func(w *world) { fault(w, 20, reply(status, nil), 5*day) })
		})
	}
}

// A process that starts in the middle of an outage remembers nothing, and the store must tell it enough.
func TestRestartsInAnOutage(t *testing.T) {
	for name, broken := range map[string]web{"offline": noSuchHost, "block page": byScheme(badCertificate, site("/gateway.png", foreign))} {
		for _, sites := range []int{2, 20} {
			t.Run(fmt.Sprintf("%s/%d sites", name, sites), func(t *testing.T) {
				simulate(t, weekly, func(w *world) {
					w.hold(names("old", sites)...)
					w.pass(6 * day)
					w.serve(broken)
					fresh := names("new", 300) // more than are ever read from a queue at once
					if sites > 2 {
						fresh = fresh[:5]
					}
					w.must(w.Add(w.Context(), fresh...))
					for range 22 {
						w.pass(5 * time.Hour)
						w.restart()
					}
					w.serve(healthy)
					w.pass(7 * time.Hour)
					atMost(w, "new sites without their logo after the repair", len(fresh)-w.showing(logo, fresh...), 0)
					atMost(w, "icons replaced, hidden or erased", w.harmed(), 0)
				})
			})
		}
	}
}

// Spam of every kind comes at once. Real sites get their icons, and most of the spam is gone in two days.
func TestMixedSpam(t *testing.T) {
	simulate(t, monthly, func(w *world) {
		w.hold(names("old", 20)...)
		w.serve(only("dead", noSuchHost, only("slow", hang, only("bare", reply(http.StatusNotFound, nil), only("wild", site("/large.png", heavy), healthy)))))
		random := rand.New(rand.NewPCG(1, 2))
		forms := strings.Fields("dead%d.com dead%d.com dead%d.com dead%d.net dead%d.org dead%d.io wild%d.github.io wild%d.github.io bare%d.com slow%d.com")
		for second := range 900 {
			ref := fmt.Sprintf(forms[random.IntN(len(forms))], second)
			for range 1 + random.IntN(5) {
				w.Track(ref)
			}
			if second%30 == 0 {
				w.arrive(w.Catalog, fmt.Sprintf("real%d.com", second))
			}
			time.Sleep(time.Second)
		}
		w.pass(2 * day)
		atMost(w, "% of real sites that wait over 5 minutes", w.late(5*time.Minute), 0)
		records, _ := w.store.size()
		atMost(w, "records 2 days later", records, 400)
		atMost(w, "icons replaced, hidden or erased", w.harmed(), 0)
	})
}

// A new site's logo fails just as it is first asked for. Its blurry /favicon.ico stands in for minutes, and not for a month.
func TestHiccupAtTheFirstCheck(t *testing.T) {
	for name, bad := range map[string]web{"no connection": noSuchHost, "timeout": hang, "503": reply(http.StatusServiceUnavailable, nil)} {
		t.Run(name, func(t *testing.T) {
			simulate(t, monthly, func(w *world) {
				w.serve(spell("/logo.png", 0, bad))
				w.Track("new.com")
				w.pass(time.Minute)
				atMost(w, "sites that show no stand-in", 1-w.showing(tiny, "new.com"), 0)
				w.pass(15 * time.Minute)
				atMost(w, "sites without their logo", 1-w.showing(logo, "new.com"), 0)
			})
		})
	}
}
