package bulk

import (
	"errors"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/favicon/favicon/internal/imagetest"
)

const forever = 1000 * time.Hour

func TestOurFaultStopsTheRun(t *testing.T) {
	toHTTPS := web(func(req *http.Request) (*http.Response, error) {
		return answer(http.StatusMovedPermanently, "", "Location", "https://"+req.URL.Host+req.URL.Path)(req)
	})
	for name, test := range map[string]struct {
		fault web
		says  string
	}{
		"wrong password":     {byScheme(refused, answer(http.StatusProxyAuthRequired, "")), "407"},
		"dead proxy":         {fail("proxyconnect", errors.New("connection refused")), "proxyconnect"},
		"offline proxy":      {byScheme(refused, answer(http.StatusBadGateway, "")), "502"},
		"proxy inside https": {answer(http.StatusBadGateway, ""), "502"},
		"no route":           {fail("dial", syscall.ENETUNREACH), "unreachable"},
		"no names":           {noSuchHost, "no such host"},
		"black hole":         {hang, "timed out"},
		"portal":             {portal, "portal"},
		"filter":             {byScheme(badCertificate, answer(http.StatusForbidden, "")), "filter"},
		"https blocked":      {byScheme(refused, toHTTPS), "connection refused"},
	} {
		for when, from := range map[string]time.Duration{"at the start": 0, "in mid-run": 10 * latency} {
			simulate(t, name+" "+when, func(t *testing.T) {
				job, list := Job{}, names(400, "live")
				job.Options.Policy.ViaProxy = true
				for _, from := range []time.Duration{from, 0} { // and it lasts through a second run
					got := try(t, job, list, during(from, forever, test.fault, healthy))
					found := got.outcomes["live found"]
					if delete(got.outcomes, "live found"); got.err == nil || !strings.Contains(got.err.Error(), test.says) ||
						len(got.outcomes) > 0 || (found > 0) != (when == "in mid-run") || got.took > 4*time.Minute {
						t.Fatalf("after %v: %d found, %v and the error %v", got.took, found, got.outcomes, got.err)
					}
				}
				try(t, job, list, healthy).want(t, "live found:400")
			})
		}
	}
}

func TestShortList(t *testing.T) {
	for name, test := range map[string]struct {
		web   web
		stops bool
	}{
		"mistyped":       {noSuchHost, false},
		"no https":       {byScheme(refused, healthy), false},
		"no resolver":    {fail("dial", &net.DNSError{Err: "server misbehaving", IsTemporary: true}), true},
		"wrong password": {byScheme(refused, answer(http.StatusProxyAuthRequired, "")), true},
	} {
		simulate(t, name, func(t *testing.T) {
			var job Job
			job.Options.Policy.ViaProxy = true
			if got := try(t, job, names(2, "a"), test.web); (got.err != nil) != test.stops || (len(got.outcomes) == 0) != test.stops {
				t.Errorf("%v and the error %v", got.outcomes, got.err)
			}
		})
	}
}

func TestSitesFaultsAreResults(t *testing.T) {
	kinds := byName(map[string]web{
		"dead": noSuchHost, "slow": hang, "plain": byScheme(refused, healthy), "bare": answer(http.StatusNotFound, ""),
		"odd": byScheme(refused, answer(http.StatusProxyAuthRequired, "")),
		"spa": func(req *http.Request) (*http.Response, error) { // each has its own icon, and a page at every path
			return byScheme(refused, serving(string(imagetest.PNG(32, req.URL.Host)), answer(http.StatusOK, homePage)))(req)
		},
	})
	for name, test := range map[string]struct{ list, want string }{
		"dead names first": {names(1500, "dead") + names(2, "live"), "dead unreachable:1500 live found:2"},
		"dead names last":  {names(2, "live") + names(1500, "dead"), "dead unreachable:1500 live found:2"},
		"all kinds": {names(300, "dead", "slow", "plain", "odd", "bare", "live"),
			"bare not-found:50 dead unreachable:50 live found:50 odd unreachable:50 plain found:50 slow unreachable:50"},
		"one host with no https":  {names(300, "plain", "dead", "dead"), "dead unreachable:200 plain found:100"},
		"many apps with no https": {names(20, "spa"), "spa found:20"},
	} {
		simulate(t, name, func(t *testing.T) { try(t, Job{}, test.list, kinds).want(t, test.want) })
	}
}

func TestHealthyNetworkCostsNoExtraLookups(t *testing.T) {
	simulate(t, "half dead", func(t *testing.T) {
		requests, extra := map[string]int{}, 0
		try(t, Job{}, names(1000, "live", "dead"), counted(byName(map[string]web{"dead": noSuchHost}), requests)).
			want(t, "dead unreachable:500 live found:500")
		for _, n := range requests {
			if n > 3 {
				extra++
			}
		}
		if extra > 1 {
			t.Errorf("%d sites were looked up twice; only a canary at the end may be", extra)
		}
	})
}

func TestOutageThatEndsByItself(t *testing.T) {
	simulate(t, "black hole", func(t *testing.T) {
		try(t, Job{}, names(400, "live"), during(10*latency, 25*time.Second, hang, healthy)).want(t, "live found:400")
	})
	simulate(t, "offline at first", func(t *testing.T) {
		try(t, Job{}, names(1000, "live"), during(0, 25*latency, noSuchHost, healthy)).want(t, "live found:1000")
	})
}

func TestResumingTriesUnreachableSitesAgain(t *testing.T) {
	simulate(t, "still dead, or back", func(t *testing.T) {
		job, list := Job{}, names(300, "dead", "back", "live")
		down := byName(map[string]web{"dead": noSuchHost, "back": noSuchHost})
		first := try(t, job, list+names(1000, "late"), during(40*latency, forever, refused, down))
		if first.err == nil || first.outcomes["back unreachable"] != 100 {
			t.Fatalf("the first run gave %v and the error %v", first.outcomes, first.err)
		}
		// Nothing that is left to look up gives proof, so the canaries must come from the first run.
		try(t, job, list, byName(map[string]web{"dead": noSuchHost, "back": byScheme(refused, answer(http.StatusNotFound, ""))})).
			want(t, "back not-found:100 dead unreachable:100 live found:100")
	})
}
