package fetch

import (
	"net/http"
	"net/url"
)

const maxCookieBytes = 64 << 10

// keepCookies holds what a site sets, for this task and up to maxCookieBytes.
func (f *Fetcher) keepCookies(u *url.URL, resp *http.Response) {
	for _, line := range resp.Header["Set-Cookie"] {
		f.cookieBytes += len(line) + 128 // what the jar spends on each
	}
	if f.cookieBytes <= maxCookieBytes {
		f.jar.SetCookies(u, resp.Cookies())
	}
}

// HasCookies reports whether any site has set one.
func (f *Fetcher) HasCookies() bool { return f.cookieBytes > 0 }
