package bulk

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/imagetest"
)

// A web answers requests in memory.
type web func(*http.Request) (*http.Response, error)

const latency = 20 * time.Millisecond

func (w web) RoundTrip(req *http.Request) (*http.Response, error) {
	time.Sleep(latency)
	return w(req)
}

func answer(status int, body string, header ...string) web {
	return func(req *http.Request) (*http.Response, error) {
		out := httptest.NewRecorder()
		for i := 0; i < len(header); i += 2 {
			out.Header().Set(header[i], header[i+1])
		}
		out.WriteHeader(status)
		_, _ = out.WriteString(body)
		resp := out.Result()
		resp.Request = req
		return resp, nil
	}
}

func fail(op string, err error) web {
	return func(*http.Request) (*http.Response, error) { return nil, &net.OpError{Op: op, Net: "tcp", Err: err} }
}

var (
	noSuchHost     = fail("dial", &net.DNSError{Err: "no such host", IsNotFound: true})
	refused        = fail("dial", errors.New("connection refused"))
	badCertificate = fail("dial", &tls.CertificateVerificationError{Err: errors.New("unknown authority")})
	healthy        = serving(string(imagetest.PNG(32, "")), answer(http.StatusNotFound, ""))
	portal         = byScheme(badCertificate, serving(string(imagetest.PNG(48, "")), answer(http.StatusOK, homePage)))
)

const homePage = "<link rel=icon href=/i.png>"

func hang(req *http.Request) (*http.Response, error) {
	<-req.Context().Done()
	return nil, req.Context().Err()
}

func serving(icon string, otherPaths web) web {
	return func(req *http.Request) (*http.Response, error) {
		switch req.URL.Path {
		case "/i.png":
			return answer(http.StatusOK, icon)(req)
		case "/":
			return answer(http.StatusOK, homePage)(req)
		}
		return otherPaths(req)
	}
}

func byScheme(secure, plain web) web {
	return func(req *http.Request) (*http.Response, error) {
		if req.URL.Scheme == "https" {
			return secure(req)
		}
		return plain(req)
	}
}

// byName gives each kind of name, such as dead in dead-7.com, its web. All other sites are healthy.
func byName(kinds map[string]web) web {
	return func(req *http.Request) (*http.Response, error) {
		kind, _, _ := strings.Cut(strings.TrimPrefix(req.URL.Host, "www."), "-")
		if w := kinds[kind]; w != nil {
			return w(req)
		}
		return healthy(req)
	}
}

// during is fault for a time from now, and otherwise usual.
func during(from, to time.Duration, fault, usual web) web {
	start := time.Now()
	return func(req *http.Request) (*http.Response, error) {
		if since := time.Since(start); since >= from && since < to {
			return fault(req)
		}
		return usual(req)
	}
}

// counted notes each request's host.
func counted(w web, hosts map[string]int) web {
	var mu sync.Mutex
	return func(req *http.Request) (*http.Response, error) {
		mu.Lock()
		hosts[req.URL.Host]++
		mu.Unlock()
		return w(req)
	}
}

// names returns n sites whose kinds take turns.
func names(n int, kinds ...string) string {
	var list strings.Builder
	for i := range n {
		fmt.Fprintf(&list, "%s-%d.com\n", kinds[i%len(kinds)], i)
	}
	return list.String()
}

// A trial is what came of a run.
type trial struct {
	err      error
	outcomes map[string]int           // by kind of name and outcome, as in "dead unreachable"
	lastOf   map[string]time.Duration // when each of those last came
	took     time.Duration
}

// try runs job with 64 workers. An icon that is not a healthy site's has the outcome "foreign".
func try(t *testing.T, job Job, list string, w web) trial {
	start, result := time.Now(), trial{outcomes: map[string]int{}, lastOf: map[string]time.Duration{}}
	var stdout strings.Builder
	job.List, job.Workers, job.Client = io.NopCloser(strings.NewReader(list)), 64, &http.Client{Transport: w}
	job.Stdout, job.Stderr, job.Warn = &stdout, io.Discard, func(io.Writer, error) {}
	type line struct {
		Site, Outcome, URL string
		Bytes              int
		At                 time.Duration
	}
	job.Encode = func(r Result) (string, []byte) {
		l := line{Site: r.Site, Outcome: "unreachable", At: time.Since(start)}
		switch {
		case r.Icon != nil && r.Icon.Width == 48:
			l.Outcome = "foreign"
		case r.Icon != nil:
			l.Outcome, l.URL, l.Bytes = "found", r.Icon.URL, len(r.Icon.Data)
		case errors.Is(r.Err, favicon.ErrNotFound):
			l.Outcome = "not-found"
		}
		text, _ := json.Marshal(l)
		return l.Outcome, append(text, '\n')
	}
	result.err, result.took = job.Run(t.Context()), time.Since(start)
	for text := range strings.Lines(stdout.String()) {
		var l line
		if err := json.Unmarshal([]byte(text), &l); err != nil {
			t.Fatal(err)
		}
		kind, _, _ := strings.Cut(strings.TrimPrefix(l.Site, "https://"), "-")
		result.outcomes[kind+" "+l.Outcome]++
		result.lastOf[kind+" "+l.Outcome] = l.At
	}
	return result
}

func (r trial) want(t *testing.T, outcomes string) {
	t.Helper()
	if got := fmt.Sprint(r.outcomes); r.err != nil || got != "map["+outcomes+"]" {
		t.Errorf("got %s and the error %v, want %s", got, r.err, outcomes)
	}
}

func simulate(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		for _, cache := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
			t.Setenv(cache, t.TempDir())
		}
		synctest.Test(t, test)
	})
}
