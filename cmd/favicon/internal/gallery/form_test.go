package gallery_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"testing"

	"github.com/favicon/favicon/cmd/favicon/internal/gallery"
	"github.com/favicon/favicon/favicontest"
)

func TestCrossSitePostsAreRefused(t *testing.T) {
	x := newIndex(t, favicontest.Pages{"https://a.example/faviconbot.txt": proof}, func(c *gallery.Config) {
		c.PublicURL = &url.URL{Scheme: "https", Host: "icons.example"}
	})
	for _, form := range []string{"/submit", "/remove"} {
		x.post(form, "a.example", "Sec-Fetch-Site", "cross-site").says(t, http.StatusForbidden, "another site")
		x.post(form, "a.example", "Origin", "https://evil.example").says(t, http.StatusForbidden, "another site")
		x.get(form+"?site=a.example").says(t, http.StatusOK)
	}
	if asked := x.web.URLs(); asked != nil {
		t.Errorf("asked %q", asked)
	}
	x.post("/remove", "a.example", "Origin", "https://icons.example").says(t, http.StatusOK, "is removed")
}

// The peers are only strings in requests that never leave memory.
func TestRateLimitKnowsItsVisitors(t *testing.T) {
	const forwarded = "X-Forwarded-For"
	for name, test := range map[string]struct {
		first, second []string
		same          bool
	}{
		"two ports":        {[]string{"from", "192.0.2.1:1"}, []string{"from", "[::ffff:192.0.2.1]:2"}, true},
		"two addresses":    {[]string{"from", "192.0.2.1:1"}, []string{"from", "192.0.2.2:1"}, false},
		"one IPv6 network": {[]string{"from", "[2001:db8:0:1::1]:1"}, []string{"from", "[2001:db8:0:2::2]:1"}, true},
		"two IPv6":         {[]string{"from", "[2001:db8:1::1]:1"}, []string{"from", "[2001:db8:2::1]:1"}, false},
		"forged header":    {[]string{"from", "192.0.2.1:1"}, []string{"from", "192.0.2.1:1", forwarded, "192.0.2.9", "X-Real-Ip", "192.0.2.9"}, true},
		"two by a proxy":   {[]string{"from", "127.0.0.1:1", forwarded, "192.0.2.1"}, []string{"from", "127.0.0.1:1", forwarded, "192.0.2.2"}, false},
		"forged by proxy":  {[]string{"from", "192.0.2.1:1"}, []string{"from", "127.0.0.1:1", forwarded, "192.0.2.9, 127.0.0.3, 192.0.2.1:77"}, true},
		"two proxies":      {[]string{"from", "192.0.2.1:1"}, []string{"from", "127.0.0.1:1", forwarded, "junk", forwarded, "192.0.2.1,127.0.0.2"}, true},
	} {
		x := newIndex(t, nil, func(c *gallery.Config) {
			c.Rate, c.TrustedProxies = 1, []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
		})
		for _, form := range []string{"/submit", "/remove"} {
			first, second := x.post(form, "a.example", test.first...), x.post(form, "b.example", test.second...)
			limited := second.Code == http.StatusTooManyRequests && second.Header().Get("Retry-After") != ""
			if first.Code == http.StatusTooManyRequests || limited != test.same {
				t.Errorf("%s, %s: statuses %d and %d", name, form, first.Code, second.Code)
			}
		}
	}
}

func TestManyVisitorsCannotFloodOneSite(t *testing.T) {
	x := newIndex(t, favicontest.Pages{"https://a.example/faviconbot.txt": proof}, func(c *gallery.Config) { c.Rate = 2 })
	for i, want := range []int{http.StatusOK, http.StatusOK, http.StatusTooManyRequests} {
		x.post("/submit", fmt.Sprintf("host%d.a.example", i), "from", fmt.Sprintf("192.0.2.%d:1", i)).says(t, want)
	}
	x.post("/remove", "a.example").says(t, http.StatusOK, "is removed")
}

func TestSlowSitesCannotPileUp(t *testing.T) {
	var arrived, done sync.WaitGroup
	release := make(chan struct{})
	x := newIndex(t, favicontest.Pages{
		"https://slow.example/robots.txt":  http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived.Done(); <-release }),
		"https://a.example/faviconbot.txt": proof,
	})
	for range 64 {
		arrived.Add(1)
		done.Go(func() { x.post("/submit", "slow.example") })
	}
	arrived.Wait()
	x.post("/submit", "b.example").says(t, http.StatusTooManyRequests, "busy")
	x.post("/remove", "a.example").says(t, http.StatusOK, "is removed")
	close(release)
	done.Wait()
	x.post("/submit", "b.example").says(t, http.StatusOK)
}
