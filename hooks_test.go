package favicon_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/hook"
)

func TestReport(t *testing.T) {
	icon, busy := favicontest.ICO(32), withHeader(favicontest.Status(http.StatusTooManyRequests), "Retry-After", "90")
	elsewhere := favicontest.HTML("<link rel=icon href=https://example.net/i.png>")
	for want, pages := range map[string]favicontest.Pages{
		"http, page <nil>, temporary false, limited false for 0s":                   {"http://example.com/favicon.ico": icon},
		"https, page <nil>, temporary true, limited true for 1m30s":                 {"https://example.com/*": busy},
		"https, page https://example.com/, temporary true, limited false for 0s":    {"https://example.com/": elsewhere, "https://example.com/favicon.ico": icon},
		"https, page https://example.com/, temporary true, limited false for 1m30s": {"https://example.com/": elsewhere, "https://example.com/favicon.ico": icon, "https://example.net/*": busy},
	} {
		var hooks hook.Hooks
		_, _ = favicon.Discover(t.Context(), "example.com", favicon.WithClient(favicontest.New(pages).Client()), hook.Option[favicon.Option](&hooks))
		r := hooks.Report
		if got := fmt.Sprintf("%s, page %v, temporary %v, limited %v for %v", r.FirstAnswer.Scheme, r.Page, r.Temporary != nil, r.RateLimited, r.RetryAfter); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
