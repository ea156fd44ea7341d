package scenarios

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"testing"
	"time"
)

// delayed is a web on which each answer takes a moment, so that no two checks share an instant.
func delayed(next web) web {
	return func(req *http.Request) (*http.Response, error) {
		time.Sleep(100 * time.Millisecond)
		return next(req)
	}
}

// An operator sees trouble and has every site rechecked, while the trouble is our own network.
func TestRecheckOfAllInAnOutage(t *testing.T) {
	for name, broken := range map[string]web{"offline": noSuchHost, "block page": byScheme(badCertificate, site("/gateway.png", foreign))} {
		t.Run(name, func(t *testing.T) {
			simulate(t, weekly, func(w *world) {
				sites := names("old", 20)
				w.hold(sites...)
				w.serve(delayed(broken))
				for _, site := range sites {
					w.must(w.Recheck(w.Context(), site))
				}
				w.pass(day)
				atMost(w, "icons replaced, hidden or erased", w.harmed(), 0)
			})
		})
	}
}

// Dead names have used up what the canaries may be asked, so nothing shows that the network has gone since.
func TestRecheckWhileCanariesRest(t *testing.T) {
	simulate(t, weekly, func(w *world) {
		w.hold("old.com", "subject.com")
		w.serve(only("dead", noSuchHost, healthy))
		for _, name := range names("dead", 5) {
			w.Track(name)
			w.pass(6 * time.Minute)
		}
		w.serve(noSuchHost)
		w.must(w.Recheck(w.Context(), "subject.com"))
		w.pass(day)
		atMost(w, "icons replaced, hidden or erased", w.harmed(), 0)
	})
}

// Many sites die, and few are left to show that our network works.
func TestDeathsWithFewCanaries(t *testing.T) {
	for _, living := range []int{1, 3} {
		for name, dead := range map[string]web{"no such host": noSuchHost, "timeout": hang} {
			t.Run(fmt.Sprintf("%s/%d living", name, living), func(t *testing.T) {
				simulate(t, weekly, func(w *world) {
					w.hold(names("old", living)...)
					doomed := names("doomed", 100)
					w.must(w.Add(w.Context(), doomed...))
					w.pass(time.Hour)
					var requests tally
					w.serve(delayed(only("doomed", dead, requests.count("", healthy))))
					w.pass(14 * day)
					atMost(w, "dead sites still shown a week after their check", w.showing(logo, doomed...), 5)
					atMost(w, "requests to one healthy site in a day", requests.peak(day), 55)
				})
			})
		}
	}
}

// A dying server says 503 on one visit and nothing on the next. That is one kind of failure.
func TestSiteFailsInTwoWays(t *testing.T) {
	simulate(t, weekly, func(w *world) {
		w.hold(append(names("old", 10), "subject.com")...)
		var last time.Time
		var silent bool
		times := breakSubject(w, func(req *http.Request) (*http.Response, error) {
			if time.Since(last) > time.Minute {
				last, silent = time.Now(), !silent
			}
			if silent {
				return noSuchHost(req)
			}
			return reply(http.StatusServiceUnavailable, nil)(req)
		})
		atMost(w, "hours from the first failure to the globe", time.Since(times[0]).Hours(), 24)
	})
}

// A page that also links to a dead image host gets its new logo as soon as any other.
func TestNewLogoBesideADeadLink(t *testing.T) {
	withIcon := func(icon []byte) web {
		page := reply(http.StatusOK, []byte("<link rel=icon sizes=64x64 href=//gone.com/a.png><link rel=icon href=/logo.png>"), "Content-Type", "text/html")
		return only("gone", noSuchHost, only("subject", func(req *http.Request) (*http.Response, error) {
			if req.URL.Path == "/" {
				return page(req)
			}
			return site("/logo.png", icon)(req)
		}, healthy))
	}
	simulate(t, monthly, func(w *world) {
		w.serve(withIcon(logo))
		w.hold(append(names("old", 10), "subject.com")...)
		w.pass(day)
		var requests tally
		w.serve(requests.count("", withIcon(newLogo)))
		w.until(40*day, func() bool { return w.showing(newLogo, "subject.com") == 1 })
		atMost(w, "hours from the check to the new logo", time.Since(requests.of("subject.com")[0]).Hours(), 12)
	})
}

// A site with neither https nor an icon says so once a month, and is believed.
func TestPlainHTTPSiteWithNoIcon(t *testing.T) {
	simulate(t, monthly, func(w *world) {
		w.hold(names("old", 10)...)
		var visits tally
		w.serve(only("bare", byScheme(badCertificate, visits.count("/", reply(http.StatusNotFound, nil))), healthy))
		w.must(w.Add(w.Context(), "bare.com"))
		w.pass(3 * day)
		atFirst := len(visits.of("bare.com"))
		w.pass(180 * day)
		atMost(w, "requests for its page in a month", float64(len(visits.of("bare.com"))-atFirst)/6, 3)
	})
}

// However a domain that redirects is served, and wherever the icon lay, an opt-out of the target reaches it.
func TestOptOutReachesADomainThatRedirects(t *testing.T) {
	away := reply(http.StatusMovedPermanently, nil, "Location", "https://private.com/")
	for name, moved := range map[string]web{
		"https": away, "bad certificate": byScheme(badCertificate, away), "no https": byScheme(noSuchHost, away), "https hangs": byScheme(hang, away),
	} {
		for place, href := range map[string]string{
			"own": "/logo.png", "image host": "https://images.com/logo.png", "inline": "data:image/png;base64," + base64.StdEncoding.EncodeToString(logo),
		} {
			t.Run(name+"/"+place, func(t *testing.T) {
				simulate(t, monthly, func(w *world) {
					target := site(`"`+href+`"`, nil)
					w.serve(only("moved", moved, only("private", func(req *http.Request) (*http.Response, error) {
						if req.URL.Path == "/" {
							return target(req)
						}
						return healthy(req)
					}, healthy)))
					w.hold("old.com", "moved.com")
					w.pass(day)
					w.must(w.OptOut(w.Context(), "private.com"))
					rec, err := w.Record(w.Context(), "moved.com")
					w.must(err)
					w.pass(time.Until(rec.NextCheck) + 5*time.Minute)
					atMost(w, "sites that show the icon after their next check", w.showing(logo, "moved.com"), 0)
				})
			})
		}
	}
}
