package favicon_test

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/favicontest"
)

func get(client *http.Client, address string) (string, error) {
	resp, err := client.Get(address)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func TestClientIsPoliteOnEachHop(t *testing.T) {
	web := favicontest.New(favicontest.Pages{
		"https://example.com/open":       favicontest.Redirect("https://user:secret@example.net/page"),
		"https://example.com/closed":     favicontest.Redirect("https://EXAMPLE.net:443/a/%2e%2e/closed"),
		"https://example.com/inward":     favicontest.Redirect("http://127.1/"),
		"https://example.net/robots.txt": favicontest.Text("User-agent: AcmeBot\nDisallow: /closed"),
		"https://example.net/*":          favicontest.Text("hello"),
		"http://127.1/*":                 favicontest.Text("private"),
	})
	client := favicon.Policy{Agent: "AcmeBot"}.Client(web.Client())
	if body, err := get(client, "https://example.com/open"); body != "hello" {
		t.Errorf("got %q, %v", body, err)
	}
	for path, want := range map[string]error{"/closed": favicon.ErrDisallowed, "/inward": favicon.ErrPrivateAddress} {
		if _, err := get(client, "https://example.com"+path); !errors.Is(err, want) {
			t.Errorf("%s gives %v, want %v", path, err, want)
		}
	}
	want := []string{
		"https://example.com/closed", "https://example.com/inward", "https://example.com/open", "https://example.com/robots.txt",
		"https://example.net/page", "https://example.net/robots.txt",
	}
	if got := slices.Sorted(slices.Values(web.URLs())); !slices.Equal(got, want) {
		t.Errorf("asked %v", got)
	}
	for _, req := range web.Requests() {
		if h := req.Header; !strings.Contains(h.Get("User-Agent"), "AcmeBot/1.0") || h.Get("Referer")+h.Get("Authorization") != "" {
			t.Errorf("sent %v to %s", h, req.URL)
		}
	}
}

func TestClientRemembersRobots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const robots = "https://example.com/robots.txt"
		web := healthyWeb()
		web.Set(robots, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(time.Second)
			w.WriteHeader(http.StatusServiceUnavailable)
		}))
		client := favicon.Policy{}.Client(web.Client())
		expect := func(want error) {
			if _, err := get(client, "https://example.com/"); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
		var together sync.WaitGroup
		for range 5 {
			together.Go(func() { expect(favicon.ErrDisallowed) })
		}
		if together.Wait(); len(web.URLs()) != 1 {
			t.Errorf("asked %v", web.URLs())
		}

		web.Set(robots, nil)
		time.Sleep(time.Minute)
		expect(nil)
		web.Set(robots, favicontest.Text("User-agent: *\nDisallow: /"))
		expect(nil)
		time.Sleep(time.Hour)
		expect(favicon.ErrDisallowed)
	})
}
