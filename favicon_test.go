package favicon_test

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/favicontest"
)

func healthyWeb() *favicontest.Web {
	return favicontest.New(favicontest.Pages{
		"https://example.com/":      favicontest.HTML(`<link rel="icon" href="/i.png">`),
		"https://example.com/i.png": favicontest.PNG(32),
	})
}

func mustDiscover(t *testing.T, web *favicontest.Web, opts ...favicon.Option) *favicon.Icon {
	t.Helper()
	icon, err := favicon.Discover(t.Context(), "example.com", append([]favicon.Option{favicon.WithClient(web.Client())}, opts...)...)
	if err != nil {
		t.Fatal(err)
	}
	return icon
}

func TestImportsStayFew(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".").Output()
	if err != nil || len(out) == 0 {
		t.Fatal(err)
	}
	allowed := regexp.MustCompile(`^(golang.org/x/\w+|code.dny.dev/ssrf|github.com/(favicon/favicon|jimsmart/grobotstxt|nlnwa/whatwg-url|bits-and-blooms/bitset))$`)
	for module := range strings.FieldsSeq(string(out)) {
		if !allowed.MatchString(module) {
			t.Errorf("importing the root package builds %s", module)
		}
	}
}

func TestIconPNG(t *testing.T) {
	icon := mustDiscover(t, favicontest.New(favicontest.Pages{"https://example.com/favicon.ico": favicontest.ICO(16, 48)}))
	for size, want := range map[int]int{0: 48, 16: 16, 64: 64} {
		data, err := icon.PNG(size)
		if err != nil {
			t.Fatal(err)
		}
		if img, err := png.Decode(bytes.NewReader(data)); err != nil || img.Bounds() != image.Rect(0, 0, want, want) {
			t.Errorf("PNG(%d) is not %d pixels square: %v", size, want, err)
		}
	}
	if _, err := new(favicon.Icon).PNG(16); !errors.Is(err, favicon.ErrFormat) {
		t.Errorf("an empty Icon gives %v", err)
	}
}

func TestPrevious(t *testing.T) {
	web := healthyWeb()
	web.Set("https://example.com/i.png", favicontest.Redirect("/v1.png"))
	web.Set("https://example.com/v1.png", favicontest.PNG(32))
	first := mustDiscover(t, web)

	if same := mustDiscover(t, web, favicon.WithPrevious(first)); !reflect.DeepEqual(same, first) || &same.Data[0] != &first.Data[0] {
		t.Error("an unchanged icon was downloaded again")
	}
	for _, req := range web.Requests() {
		if req.Header.Get("If-None-Match") != "" && req.URL != first.URL {
			t.Errorf("the ETag went to %s", req.URL)
		}
	}
	_, err := favicon.Fetch(t.Context(), first.URL, favicon.WithClient(web.Client()), favicon.WithPrevious(first), favicon.WithPolicy(favicon.Policy{MaxBytes: 10}))
	if !errors.Is(err, favicon.ErrTooLarge) {
		t.Errorf("a previous icon got past a stricter policy: %v", err)
	}
	web.Set(first.URL, favicontest.PNG(64))
	if changed := mustDiscover(t, web, favicon.WithPrevious(first)); changed.Width != 64 || first.Width != 32 {
		t.Errorf("after a change the icon is %d wide, and the previous one %d", changed.Width, first.Width)
	}
	web.Set(first.URL, favicontest.Status(http.StatusNotModified))
	if _, err := favicon.Fetch(t.Context(), first.URL, favicon.WithClient(web.Client()), favicon.WithPrevious(nil)); !errors.Is(err, favicon.ErrNotFound) {
		t.Errorf("304 without a previous icon gives %v", err)
	}
}

func TestFetchOutcomes(t *testing.T) {
	web := favicontest.New(favicontest.Pages{
		"https://example.com/403": favicontest.Status(403), "https://example.com/503": favicontest.Status(503),
		"https://example.com/away": favicontest.Redirect("https://example.net/"),
	})
	for address, want := range map[string]error{
		"https://example.com/403": favicon.ErrBlocked, "example.com/404": favicon.ErrNotFound, "data:,": favicon.ErrFormat,
		"https://example.com/503": favicon.ErrUnreachable, "https://example.com/away": favicon.ErrUnreachable,
		"https://example.net/": favicon.ErrUnreachable, "http://localhost/": favicon.ErrPrivateAddress,
		"file:///i.png": favicon.ErrInvalidSite, "/i.png": favicon.ErrInvalidSite, "data:": favicon.ErrInvalidSite,
	} {
		_, err := favicon.Fetch(t.Context(), address, favicon.WithClient(web.Client()))
		if checkOneOutcome(t, err); !errors.Is(err, want) {
			t.Errorf("Fetch(%s) = %v, want %v", address, err, want)
		}
	}
}

func TestBadPolicyIsNamed(t *testing.T) {
	for field, policy := range map[string]favicon.Policy{
		"Agent": {Agent: "MyBot/1.0"}, "UserAgent": {UserAgent: "a\r\nb"}, "Robots": {Robots: 9}, "Scope": {Scope: -1},
		"Sources": {Sources: []favicon.Source{"guess"}}, "Formats": {Formats: []favicon.Format{"png"}}, "Timeout": {Timeout: -1},
	} {
		web := healthyWeb()
		_, err := favicon.Discover(t.Context(), "example.com", favicon.WithClient(web.Client()), favicon.WithPolicy(policy))
		if !errors.Is(err, favicon.ErrInvalidSite) || !strings.Contains(err.Error(), "Policy."+field) || len(web.URLs()) > 0 {
			t.Errorf("bad %s: %v, after %v", field, err, web.URLs())
		}
	}
}

func TestCancelReturnsAtOnce(t *testing.T) {
	for _, path := range []string{"/robots.txt", "/", "/i.png"} {
		synctest.Test(t, func(t *testing.T) {
			web := healthyWeb()
			web.Set("https://example.com"+path, favicontest.Hang())
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Second, cancel)
			start := time.Now()
			_, err := favicon.Discover(ctx, "example.com", favicon.WithClient(web.Client()))
			if checkOneOutcome(t, err); !errors.Is(err, context.Canceled) || time.Since(start) != time.Second {
				t.Errorf("cancelled during %s: %v after %v", path, err, time.Since(start))
			}
		})
	}
}

func TestCallersClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		web := healthyWeb()
		web.Set("https://example.com/", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Set-Cookie", "visit=1")
			_, _ = w.Write([]byte(`<link rel=icon href=/i.png><link rel=icon href=/moved><link rel=icon href=/slow>`))
		}))
		web.Set("https://example.com/slow", favicontest.Hang())
		web.Set("https://example.com/moved", favicontest.Redirect("/refused.png"))
		web.Set("https://example.com/refused.png", favicontest.PNG(64))
		site := &url.URL{Scheme: "https", Host: "example.com"}
		client := web.Client()
		client.Timeout = time.Second
		client.CheckRedirect = func(req *http.Request, _ []*http.Request) error { return errors.New(req.Response.Status) }
		client.Jar, _ = cookiejar.New(nil)
		client.Jar.SetCookies(site, []*http.Cookie{{Name: "login", Value: "secret"}})

		start := time.Now()
		if icon := mustDiscover(t, web, favicon.WithClient(client)); icon.Width != 32 || time.Since(start) != time.Second {
			t.Errorf("got %s after %v", icon.URL, time.Since(start))
		}
		for _, req := range web.Requests() {
			if strings.Contains(req.Header.Get("Cookie"), "secret") {
				t.Errorf("the caller's cookie went to %s", req.URL)
			}
		}
		if cookies := client.Jar.Cookies(site); len(cookies) != 1 {
			t.Errorf("the caller's jar holds %v", cookies)
		}
	})
}

func TestRefreshToItselfWithACookie(t *testing.T) {
	web := healthyWeb()
	web.Set("https://example.com/", http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		page := `<link rel=icon href=/i.png>`
		if req.Header.Get("Cookie") == "" {
			w.Header().Set("Set-Cookie", "seen=1")
			page = `<meta http-equiv=refresh content="0;url=/">`
		}
		_, _ = w.Write([]byte(page))
	}))
	if icon := mustDiscover(t, web); icon.URL != "https://example.com/i.png" {
		t.Errorf("got %s", icon.URL)
	}
}
