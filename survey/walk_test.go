package survey_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/survey"
)

func linksTo(hrefs ...string) http.Handler {
	var page strings.Builder
	for _, href := range hrefs {
		fmt.Fprintf(&page, "<a href=%q>link</a>", href)
	}
	return favicontest.HTML(page.String())
}

// A walked is what a walk did, in made-up time.
type walked struct {
	read   string // sorted, without https://
	failed map[string]error
	err    error
	asked  []string
	times  map[string][]time.Duration // of the requests, by host
	took   time.Duration
}

type timedWeb struct {
	*favicontest.Web
	start time.Time
	mu    sync.Mutex
	times map[string][]time.Duration
}

func (w *timedWeb) RoundTrip(req *http.Request) (*http.Response, error) {
	w.mu.Lock()
	w.times[req.URL.Host] = append(w.times[req.URL.Host], time.Since(w.start))
	w.mu.Unlock()
	return w.Web.RoundTrip(req)
}

func walk(t *testing.T, w survey.Walk, pages favicontest.Pages) (got walked) {
	synctest.Test(t, func(t *testing.T) {
		web := &timedWeb{Web: favicontest.New(pages), start: time.Now(), times: map[string][]time.Duration{}}
		w.Client, got.failed = &http.Client{Transport: web}, map[string]error{}
		var read []string
		for page, err := range w.Pages(t.Context()) {
			switch {
			case err != nil:
				got.err = err
			case page.Err != nil:
				got.failed[page.URL] = page.Err
			default:
				read = append(read, strings.TrimPrefix(page.URL, "https://"))
			}
		}
		slices.Sort(read)
		got.read, got.asked, got.times, got.took = strings.Join(read, " "), web.URLs(), web.times, time.Since(web.start)
	})
	return got
}

func TestWalkRules(t *testing.T) {
	pages := favicontest.Pages{
		"https://a.edu/":          favicontest.Redirect("https://www.a.edu/"),
		"https://www.a.edu/":      linksTo("/1#top", "1", "/%7Epat/", "/~pat/", "mailto:x@a.edu", "https://cs.a.edu/", "https://nota.edu/", "/out"),
		"https://www.a.edu/1":     linksTo("/2", "/"),
		"https://www.a.edu/2":     linksTo(),
		"https://www.a.edu/~pat/": linksTo(),
		"https://www.a.edu/out":   favicontest.Redirect("https://far.org/"),
		"https://cs.a.edu/":       linksTo("/1", "https://ee.a.edu/"),
		"https://cs.a.edu/1":      linksTo(),
		"https://ee.a.edu/":       linksTo(),
		"https://nota.edu/":       linksTo("/1"),
		"https://far.org/":        linksTo(),
	}
	for _, test := range []struct {
		depth int
		rule  survey.Rule
		want  string
	}{
		{0, survey.Rule{}, "www.a.edu/"},
		{1, survey.Rule{}, "www.a.edu/ www.a.edu/1 www.a.edu/~pat/"},
		{survey.AnyDepth, survey.Rule{Skip: []string{"*/~"}}, "www.a.edu/ www.a.edu/1 www.a.edu/2"},
		{9, survey.Rule{Follow: []string{"*.A.edu"}, Skip: []string{"www.a.edu"}}, "cs.a.edu/ cs.a.edu/1 ee.a.edu/ www.a.edu/"},
		{9, survey.Rule{Follow: []string{"*.a.edu"}, Skip: []string{"www.a.edu"}, SameHost: true}, "cs.a.edu/ cs.a.edu/1 www.a.edu/"},
		{9, survey.Rule{Visit: []string{"*"}}, "cs.a.edu/ far.org/ nota.edu/ www.a.edu/ www.a.edu/1 www.a.edu/~pat/"},
		{9, survey.Rule{Follow: []string{"https://www.a.edu/~*", "cs.a.edu:8443"}}, "www.a.edu/ www.a.edu/~pat/"},
	} {
		got := walk(t, survey.Walk{Start: []string{"a.edu"}, Depth: test.depth, Rule: test.rule}, pages)
		if got.read != test.want || got.err != nil {
			t.Errorf("depth %d, %+v: read %q, %v; want %q", test.depth, test.rule, got.read, got.err, test.want)
		}
		for i, address := range got.asked {
			if path := strings.TrimPrefix(address, "https://"); slices.Contains(got.asked[:i], address) ||
				!strings.Contains(test.want+" a.edu/ www.a.edu/out ", path+" ") && !strings.HasSuffix(path, "/robots.txt") {
				t.Errorf("%+v: %s was asked for, again or in vain", test.rule, address)
			}
		}
	}
}

func TestWalkRefusesBadSettings(t *testing.T) {
	bad := []survey.Walk{{Start: []string{"localhost"}}, {Depth: -2}, {MaxPages: -1}, {Policy: favicon.Policy{Agent: "a b"}}}
	for _, pattern := range []string{"", "/~pat", "www.*.edu", "a.edu*", "a.edu/*/x", ".a.edu", "a b"} {
		bad = append(bad, survey.Walk{Rule: survey.Rule{Skip: []string{pattern}}})
	}
	for _, w := range bad {
		if got := walk(t, w, nil); got.err == nil {
			t.Errorf("%+v gives no error", w)
		}
	}
}

func TestWalkObeysSites(t *testing.T) {
	w := survey.Walk{Start: []string{"a.edu"}, Depth: 3, Rule: survey.Rule{Follow: []string{"*"}}}
	w.OptedOut = func(_ context.Context, url string) (bool, error) { return strings.Contains(url, "secret.org"), nil }
	pages := favicontest.Pages{
		"https://a.edu/robots.txt": favicontest.Text("User-agent: FaviconBot\nDisallow: /secret"),
		"https://a.edu/":           linksTo("/secret1", "/hop1", "/hop2", "https://secret.org/1", "/meta", "/rel", "/loop", "/file", "http://10.0.0.1/"),
		"https://a.edu/hop1":       favicontest.Redirect("/secret2"),
		"https://a.edu/hop2":       favicontest.Redirect("https://secret.org/2"),
		"https://a.edu/meta":       favicontest.HTML(`<meta name=ROBOTS content="index,nofollow"><a href=/other-secret>`),
		"https://a.edu/rel":        favicontest.HTML(`<a rel="ugc nofollow" href=/other-secret><base href=/in/><frame src=frame>`),
		"https://a.edu/in/frame":   linksTo(),
		"https://a.edu/loop":       favicontest.Redirect("/loop"),
		"https://a.edu/file":       favicontest.Text("<a href=/other-secret>"),
		"https://secret.org/*":     linksTo(),
	}
	got := walk(t, w, pages)
	if want := "a.edu/ a.edu/in/frame a.edu/meta a.edu/rel"; got.read != want || strings.Contains(fmt.Sprint(got.asked), "secret") {
		t.Errorf("read %q, want %q; asked for %v", got.read, want, got.asked)
	}
	for address, want := range map[string]error{
		"https://a.edu/secret1": favicon.ErrDisallowed, "https://a.edu/secret2": favicon.ErrDisallowed,
		"https://secret.org/1": survey.ErrOptedOut, "https://secret.org/2": survey.ErrOptedOut, "http://10.0.0.1/": favicon.ErrPrivateAddress,
	} {
		if !errors.Is(got.failed[address], want) {
			t.Errorf("%s: %v, want %v", address, got.failed[address], want)
		}
	}
	if got.failed["https://a.edu/loop"] == nil {
		t.Error("the loop is not reported")
	}
	broken := errors.New("the store is down")
	w.OptedOut = func(context.Context, string) (bool, error) { return false, broken }
	if got := walk(t, w, pages); !errors.Is(got.err, broken) || len(got.asked) != 0 {
		t.Errorf("without opt-outs: %v, and asked for %v", got.err, got.asked)
	}
}

func TestWalkWaitsForEachHostAlone(t *testing.T) {
	const delay = 5 * time.Minute // far beyond the timeout
	got := walk(t, survey.Walk{Start: []string{"a.edu", "b.edu"}, Depth: 9, Delay: delay}, favicontest.Pages{
		"https://a.edu/robots.txt": favicontest.Redirect("/rules"),
		"https://a.edu/rules":      favicontest.Text(""),
		"https://a.edu/":           linksTo("/1", "/2", "/3"),
		"https://a.edu/1":          favicontest.Redirect("/4"),
		"https://a.edu/*":          linksTo(),
		"https://b.edu/":           linksTo("/1"),
		"https://b.edu/1":          linksTo("/2"),
		"https://b.edu/2":          linksTo("/3"),
		"https://b.edu/3":          linksTo("/4"),
		"https://b.edu/4":          linksTo(),
	})
	for host, requests := range map[string]int{"a.edu": 7, "b.edu": 6} {
		var want []time.Duration
		for i := range requests {
			want = append(want, time.Duration(i)*delay)
		}
		if !slices.Equal(got.times[host], want) || len(got.failed) != 0 {
			t.Errorf("%s was asked at %v, want %v; failures: %v", host, got.times[host], want, got.failed)
		}
	}
}

func TestWalkTimesOutAndBacksOff(t *testing.T) {
	got := walk(t, survey.Walk{Start: []string{"a.edu/busy", "a.edu/hang", "b.edu"}}, favicontest.Pages{
		"https://a.edu/busy": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "20")
			w.WriteHeader(http.StatusTooManyRequests)
		}),
		"https://a.edu/hang":       favicontest.Hang(),
		"https://b.edu/robots.txt": favicontest.Hang(),
	})
	if want := (1 + 20 + 10) * time.Second; got.took != want || !strings.Contains(fmt.Sprint(got.failed["https://a.edu/hang"]), "timed out") {
		t.Errorf("it took %v, want %v; failures: %v", got.took, want, got.failed)
	}
}

func TestWalkFindsTheShorterWayLate(t *testing.T) {
	got := walk(t, survey.Walk{Start: []string{"slow.edu/1", "slow.edu/2", "slow.edu/3", "slow.edu/4", "slow.edu/last", "b.edu"}, Depth: 2},
		favicontest.Pages{
			"https://slow.edu/*":    linksTo(),
			"https://slow.edu/last": linksTo("https://b.edu/2"),
			"https://b.edu/":        linksTo("/1"),
			"https://b.edu/1":       linksTo("/2"),
			"https://b.edu/2":       linksTo("/3"),
			"https://b.edu/3":       linksTo("/4"),
			"https://b.edu/4":       linksTo(),
		})
	if !strings.HasPrefix(got.read, "b.edu/ b.edu/1 b.edu/2 b.edu/3 slow.edu") || len(got.times["b.edu"]) != 5 {
		t.Errorf("read %q by asking for %v", got.read, got.asked)
	}
}

// endless answers each page with n links to new ones, below base.
func endless(n int, base string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		page := fmt.Appendf(nil, "<base href=/%s/>", base)
		for i := range n {
			page = fmt.Appendf(page, "<a href=%s.%d>", req.URL.Path[strings.LastIndexByte(req.URL.Path, '/')+1:]+"p", i)
		}
		_, _ = w.Write(page)
	})
}

func TestWalkIsBounded(t *testing.T) {
	w := survey.Walk{Start: []string{"a.edu"}, Depth: survey.AnyDepth, MaxPages: 7}
	if got := walk(t, w, favicontest.Pages{"https://a.edu/*": endless(3, "x")}); !errors.Is(got.err, survey.ErrLimit) || len(got.asked) != 1+7 {
		t.Errorf("%v after %d requests", got.err, len(got.asked))
	}
	w.Depth, w.MaxPages = 1, 4
	if got := walk(t, w, favicontest.Pages{"https://a.edu/*": endless(3, "x")}); got.err != nil || len(got.asked) != 1+4 {
		t.Errorf("with just enough pages: %v after %d requests", got.err, len(got.asked))
	}
	w.MaxPages = 31
	got := walk(t, w, favicontest.Pages{"https://a.edu/": endless(30, "x"), "https://a.edu/*": endless(200, strings.Repeat("x", 8000))})
	if !errors.Is(got.err, survey.ErrLimit) || !strings.Contains(got.err.Error(), "memory") {
		t.Errorf("with 48 MB of links: %v", got.err)
	}
}

func TestWalkStopsWithItsReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which fails if a goroutine is left
		web := favicontest.New(favicontest.Pages{"https://a.edu/": linksTo("/1"), "https://b.edu/": favicontest.Hang()})
		start := time.Now()
		for _, err := range (survey.Walk{Start: []string{"a.edu", "b.edu"}, Depth: 1, Client: web.Client()}).Pages(t.Context()) {
			if err != nil {
				t.Error(err)
			}
			break
		}
		if took := time.Since(start); took != survey.DefaultDelay {
			t.Errorf("it took %v", took)
		}
	})
}

func TestWalkFindsAStartPageAsALookupDoes(t *testing.T) {
	for _, home := range []string{"http://a.edu/", "https://www.a.edu/", "http://www.a.edu/"} {
		got := walk(t, survey.Walk{Start: []string{"a.edu"}, Depth: 1, MaxPages: 2}, favicontest.Pages{home: linksTo("/1"), home + "1": linksTo()})
		if want := strings.ReplaceAll(home+" "+home+"1", "https://", ""); got.read != want || got.err != nil || len(got.failed) != 0 {
			t.Errorf("read %q, %v, %v; want %q", got.read, got.failed, got.err, want)
		}
	}
	got := walk(t, survey.Walk{Start: []string{"gone.edu", "a.edu/none", "b.edu"}, Depth: 1, Rule: survey.Rule{Visit: []string{"*"}}}, favicontest.Pages{
		"https://a.edu/": linksTo(), "http://a.edu/none": linksTo(), "https://b.edu/": linksTo("https://c.edu/"), "http://c.edu/": linksTo(),
	})
	failed := slices.Sorted(maps.Keys(got.failed))
	if want := []string{"https://a.edu/none", "https://c.edu/", "https://gone.edu/"}; got.read != "b.edu/" || !slices.Equal(failed, want) {
		t.Errorf("a link, or a server that answered, was tried elsewhere: read %q, failed %v", got.read, got.failed)
	}
}

func TestWalkTakesTheLinksOfAStartPageThatALinkReachedFirst(t *testing.T) {
	slowly := func(h http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { time.Sleep(5 * time.Second); h.ServeHTTP(w, r) })
	}
	got := walk(t, survey.Walk{Start: []string{"a.edu", "old.edu"}, Depth: 1, Rule: survey.Rule{Visit: []string{"*"}}}, favicontest.Pages{
		"https://a.edu/": linksTo("https://new.edu/"), "https://old.edu/": slowly(favicontest.Redirect("https://new.edu/")),
		"https://new.edu/": linksTo("/1"), "https://new.edu/1": linksTo(),
	})
	if want := "a.edu/ new.edu/ new.edu/1"; got.read != want {
		t.Errorf("read %q, want %q", got.read, want)
	}
}
