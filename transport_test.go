package favicon_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/hook"
)

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// following returns a client whose transport follows redirects itself, as go-retryablehttp's does.
func following(web *favicontest.Web) *http.Client {
	return &http.Client{Transport: transportFunc(web.Client().Do)}
}

func TestTransportThatFollowsRedirects(t *testing.T) {
	errOptedOut := errors.New("opted out")
	for target, want := range map[string]error{
		"https://example.net/open/":                       nil,
		"https://example.net/closed/":                     favicon.ErrDisallowed,
		"https://example.net/through-closed":              favicon.ErrDisallowed,
		"https://example.org/open/":                       errOptedOut,
		"http://wiki.lan/open/":                           favicon.ErrPrivateAddress,
		"https://example.net/open/?back=//example.com/in": hook.ErrSignIn,
	} {
		page := favicontest.HTML("<link rel=icon href=i.png>")
		web := favicontest.New(favicontest.Pages{
			"https://example.com/":               http.RedirectHandler(target, http.StatusFound),
			"https://example.net/robots.txt":     favicontest.Text("User-agent: *\nDisallow: /closed"),
			"https://example.net/through-closed": favicontest.Redirect("/closed/door"),
			"https://example.net/closed/door":    favicontest.Redirect("/open/"),
			"https://example.net/*":              page, "https://example.org/*": page, "http://wiki.lan/*": page,
		})
		for _, folder := range []string{"https://example.net/open/", "https://example.net/closed/", "https://example.org/open/", "http://wiki.lan/open/"} {
			web.Set(folder+"i.png", favicontest.PNG(32))
		}
		hooks := hook.Hooks{Veto: func(u *url.URL) error {
			if u.Host == "example.org" {
				return errOptedOut
			}
			return nil
		}}
		icon, err := favicon.Discover(t.Context(), "example.com", favicon.WithClient(following(web)), hook.Option[favicon.Option](&hooks))
		if !errors.Is(err, want) || err == nil && icon.URL != target+"i.png" {
			t.Errorf("a redirect to %s gives %v, %v; want %v", target, icon, err, want)
		}
		if errors.Is(want, favicon.ErrDisallowed) || errors.Is(want, favicon.ErrPrivateAddress) {
			if _, err := get(favicon.Policy{}.Client(following(web)), "https://example.com/"); !errors.Is(err, want) {
				t.Errorf("Policy.Client takes a redirect to %s: %v", target, err)
			}
		}
	}
}

func TestTransportThatRewritesTheAddress(t *testing.T) {
	server := httptest.NewServer(mixedSites())
	defer server.Close()
	client := &http.Client{Transport: transportFunc(func(req *http.Request) (*http.Response, error) {
		req = req.Clone(req.Context())
		req.URL.Scheme, req.URL.Host, req.URL.RawQuery = "http", server.Listener.Addr().String(), "key=1"
		return server.Client().Transport.RoundTrip(req)
	})}
	icon, err := favicon.Discover(t.Context(), "example.com", favicon.WithClient(client), favicon.WithPolicy(favicon.Policy{ViaProxy: true}))
	if err != nil || icon.URL != "https://example.com/i.png" {
		t.Errorf("got %v, %v", icon, err)
	}
}

func TestTransportThatAsksAGateway(t *testing.T) {
	web := healthyWeb()
	client := &http.Client{Transport: transportFunc(func(req *http.Request) (*http.Response, error) {
		resp, err := web.RoundTrip(req)
		if err == nil {
			resp.Request = httptest.NewRequest(http.MethodGet, "https://gateway.example.net/fetch?url="+url.QueryEscape(req.URL.String()), nil)
		}
		return resp, err
	})}
	if icon, err := favicon.Discover(t.Context(), "example.com", favicon.WithClient(client)); err != nil || icon.URL != "https://example.com/i.png" {
		t.Errorf("got %v, %v", icon, err)
	}
}

func TestConditionDoesNotHoldForAnotherFile(t *testing.T) {
	web := healthyWeb()
	previous := mustDiscover(t, web)
	web.Set(previous.URL, favicontest.Redirect("/new.png"))
	web.Set("https://example.com/new.png", http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("If-None-Match") != "" {
			w.WriteHeader(http.StatusNotModified)
		} else {
			favicontest.PNG(48).ServeHTTP(w, req)
		}
	}))
	if icon := mustDiscover(t, web, favicon.WithClient(following(web)), favicon.WithPrevious(previous)); icon.Width != 48 {
		t.Errorf("%s is %d wide", icon.URL, icon.Width)
	}
}

func TestOwnRedirectIsNotTakenForTheTransports(t *testing.T) {
	web := healthyWeb()
	web.Set("https://example.com/i.png", favicontest.Redirect("/new.png"))
	web.Set("https://example.com/new.png", favicontest.PNG(32))
	client := web.Client()
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return nil }
	var moves []favicon.Step
	mustDiscover(t, web, favicon.WithClient(client), favicon.WithTrace(func(step favicon.Step) {
		if step.Status/100 == 3 {
			moves = append(moves, step)
		}
	}))
	if len(moves) != 1 {
		t.Errorf("one redirect is traced as %v", moves)
	}
}
