package bulk

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/favicon/favicon"
)

// A busyServer serves the requests that allow permits, and refuses the others.
type busyServer struct {
	allow      func() bool
	retryAfter time.Duration

	mu             sync.Mutex
	refused, early int // early: before a site's Retry-After was over
	notBefore      map[string]time.Time
}

func (s *busyServer) answer(req *http.Request) (*http.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().Before(s.notBefore[req.URL.Host]) {
		s.early++
	}
	if s.allow() {
		return healthy(req)
	}
	if s.refused++; s.retryAfter == 0 {
		return answer(http.StatusTooManyRequests, "")(req)
	}
	s.notBefore[req.URL.Host] = time.Now().Add(s.retryAfter)
	return answer(http.StatusTooManyRequests, "", "Retry-After", fmt.Sprint(s.retryAfter.Seconds()))(req)
}

func newBusyServer(allow func() bool, retryAfter time.Duration) *busyServer {
	return &busyServer{allow: allow, retryAfter: retryAfter, notBefore: map[string]time.Time{}}
}

// perSecond counts every request against its second, those that it refuses too.
func perSecond(limit int) func() bool {
	var second int64
	var n int
	return func() bool {
		if now := time.Now().Unix(); now != second {
			second, n = now, 0
		}
		n++
		return n <= limit
	}
}

func never() bool { return false }

func TestSitesOnABusyServerAreFound(t *testing.T) {
	for name, server := range map[string]func() *busyServer{
		"token bucket":   func() *busyServer { return newBusyServer(rate.NewLimiter(100, 10).Allow, 0) },
		"fixed window":   func() *busyServer { return newBusyServer(perSecond(100), 0) },
		"Retry-After 1":  func() *busyServer { return newBusyServer(perSecond(100), time.Second) },
		"Retry-After 60": func() *busyServer { return newBusyServer(rate.NewLimiter(100, 100).Allow, time.Minute) },
		"no https":       func() *busyServer { return newBusyServer(perSecond(100), 0) },
	} {
		simulate(t, name, func(t *testing.T) {
			s := server()
			busy := web(s.answer)
			if name == "no https" {
				busy = byScheme(refused, busy)
			}
			got := try(t, Job{}, names(2500, "busy", "busy", "busy", "busy", "live"), byName(map[string]web{"busy": busy}))
			t.Logf("%v in %v, with %d refusals; the others took %v", got.outcomes, got.took, s.refused, got.lastOf["live found"])
			if got.err != nil || got.outcomes["busy found"] < 1990 || got.took > 2*time.Minute+3*s.retryAfter {
				t.Errorf("too few, or too late: %v", got.err)
			}
			if s.refused > 2400 || s.early > 0 { // each site must be asked once to learn of its server
				t.Errorf("not polite: %d requests came early", s.early)
			}
			if healthyList := 2500 / 64 * 3 * latency; got.outcomes["live found"] != 500 || got.lastOf["live found"] > healthyList {
				t.Error("the other sites were held up")
			}
		})
	}
}

func TestThePaceFallsForASlowServer(t *testing.T) {
	simulate(t, "15 requests a second", func(t *testing.T) {
		s := newBusyServer(perSecond(15), 0)
		got := try(t, Job{}, names(500, "busy"), s.answer)
		t.Logf("%v in %v, with %d refusals", got.outcomes, got.took, s.refused)
		if got.err != nil || got.outcomes["busy found"] < 475 || s.refused > 1200 {
			t.Errorf("too few, or not polite: %v", got.err)
		}
	})
}

func TestPagesOfABusyHostWaitUnasked(t *testing.T) {
	simulate(t, "one host", func(t *testing.T) {
		s, list := newBusyServer(perSecond(100), 0), ""
		for i := range 1000 {
			list += fmt.Sprintf("https://busy-1.com/?%d\n", i)
		}
		var job Job
		job.Options.Policy.Scope = favicon.ScopePage
		if try(t, job, list, s.answer).want(t, "busy found:1000"); s.refused > 300 {
			t.Errorf("%d requests were refused", s.refused)
		}
	})
}

func TestEndlessRefusalEnds(t *testing.T) {
	for _, test := range []struct {
		list       string
		retryAfter time.Duration
		want       string
		within     time.Duration
	}{
		{names(1, "never"), 0, "never unreachable:1", 70 * time.Second},
		{names(1, "never"), time.Minute, "never unreachable:1", 3 * time.Minute},
		{names(1, "never"), time.Hour, "never unreachable:1", time.Second},
		{names(2000, "never"), 0, "never unreachable:2000", 100 * time.Second},
		{names(100, "never") + names(500, "busy"), 0, "busy found:500 never unreachable:100", 5 * time.Minute},
	} {
		simulate(t, strings.ReplaceAll(test.want, ":", " "), func(t *testing.T) {
			s := newBusyServer(never, test.retryAfter)
			got := try(t, Job{}, test.list, byName(map[string]web{"never": s.answer, "busy": newBusyServer(perSecond(100), 0).answer}))
			if got.want(t, test.want); got.took > test.within || s.early > 0 || s.refused > maxRefusals*got.outcomes["never unreachable"] {
				t.Errorf("it took %v and %d requests, %d of them early", got.took, s.refused, s.early)
			}
		})
	}
}
