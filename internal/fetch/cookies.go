package fetch

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"

	"golang.org/x/net/publicsuffix"
)

const maxCookieBytes = 64 << 10

// cookies holds what sites set during one task, up to maxCookieBytes.
type cookies struct {
	jar   *cookiejar.Jar
	bytes int
}

func (c *cookies) keep(u *url.URL, resp *http.Response) {
	lines := resp.Header["Set-Cookie"]
	for _, line := range lines {
		c.bytes += len(line) + 128 // what the jar spends on each
	}
	if len(lines) == 0 || c.bytes > maxCookieBytes {
		return
	}
	if c.jar == nil {
		c.jar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it never fails
	}
	c.jar.SetCookies(u, resp.Cookies())
}

func (c *cookies) addTo(req *http.Request) {
	if c.jar != nil {
		for _, cookie := range c.jar.Cookies(req.URL) {
			req.AddCookie(cookie)
		}
	}
}

// HasCookies reports whether any site has set one.
func (f *Fetcher) HasCookies() bool { return f.cookies.jar != nil }
