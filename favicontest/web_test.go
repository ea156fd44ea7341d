package favicontest_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/favicon/favicon/favicontest"
)

func get(ctx context.Context, web *favicontest.Web, address string) (status int, body string, err error) {
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	resp, err := web.Client().Do(req)
	if err != nil {
		return 0, "", err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(data), err
}

func TestRoutes(t *testing.T) {
	web := favicontest.New(favicontest.Pages{
		"https://Example.com:443":   favicontest.Redirect("/a?b"),
		"https://example.com/a?b":   favicontest.Text("exact"),
		"https://example.net/*":     favicontest.Text("any"),
		"https://example.net/empty": favicontest.Status(http.StatusGone),
	})
	for _, test := range []struct {
		address, body string
		status        int
	}{
		{"https://example.com/", "exact", 200}, {"https://example.com/a", "404 page not found\n", 404},
		{"https://example.net/x", "any", 200}, {"https://example.net/empty", "", 410},
	} {
		if status, body, err := get(t.Context(), web, test.address); status != test.status || body != test.body {
			t.Errorf("%s: %d %q, %v", test.address, status, body, err)
		}
	}
	web.Set("https://example.net/*", nil)
	web.Set("https://example.net/empty", nil)
	for _, address := range []string{"http://example.com/", "https://example.net/x"} {
		if _, _, err := get(t.Context(), web, address); !errors.As(err, new(*net.DNSError)) {
			t.Errorf("%s: %v", address, err)
		}
	}
	want := []string{"https://example.com/", "https://example.com/a?b", "https://example.com/a", "https://example.net/x", "https://example.net/empty"}
	if !slices.Equal(web.URLs(), want) {
		t.Errorf("recorded %v", web.URLs())
	}
}

func TestBrokenTransfers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		web := favicontest.New(favicontest.Pages{
			"https://example.com/hang":  favicontest.Hang(),
			"https://example.com/reset": http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
			"https://example.com/cut": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				_, _ = w.Write([]byte("half"))
				panic(http.ErrAbortHandler)
			}),
		})
		for path, want := range map[string]error{"hang": context.DeadlineExceeded, "reset": io.ErrUnexpectedEOF, "cut": io.ErrUnexpectedEOF} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			if _, _, err := get(ctx, web, "https://example.com/"+path); !errors.Is(err, want) {
				t.Errorf("%s: %v, want %v", path, err, want)
			}
			cancel()
		}
	})
}
