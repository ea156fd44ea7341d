package catalog_test

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"image"
	"image/color"
	"image/png"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/imagetest"
)

const fallbackMarker = "X-Favicon-Fallback"

// pinnedCatalog holds, for each site, a picture whose colours are seeded by its name. It has no network.
func pinnedCatalog(t testing.TB, store catalog.Store, policy favicon.Policy, sites ...string) *catalog.Catalog {
	t.Helper()
	c := catalog.New(store, catalog.Config{Policy: policy, Client: favicontest.New(nil).Client()})
	for _, site := range sites {
		if err := c.Pin(t.Context(), site, imagetest.PNG(64, site)); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

// askHandler sends a GET, with headers given as name and value in turn.
func askHandler(h http.Handler, target string, headers ...string) *httptest.ResponseRecorder {
	req := httptest.NewRequest(http.MethodGet, target, nil)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Add(headers[i], headers[i+1])
	}
	answer := httptest.NewRecorder()
	h.ServeHTTP(answer, req)
	return answer
}

func servedImage(t *testing.T, answer *httptest.ResponseRecorder) image.Image {
	t.Helper()
	img, err := png.Decode(bytes.NewReader(answer.Body.Bytes()))
	if err != nil || answer.Header().Get("Content-Type") != "image/png" {
		t.Fatalf("status %d, headers %v: not a PNG: %v", answer.Code, answer.Header(), err)
	}
	return img
}

// servesSeed reports whether the answer is the test picture of that seed.
func servesSeed(t *testing.T, answer *httptest.ResponseRecorder, seed string) bool {
	t.Helper()
	return answer.Code == http.StatusOK && answer.Header().Get(fallbackMarker) == "" &&
		color.NRGBAModel.Convert(servedImage(t, answer).At(0, 0)) == imagetest.Picture(64, seed).At(0, 0)
}

func TestHandlerForms(t *testing.T) {
	const local, page, imagePage = "http://127.0.0.1:8080", "https://example.com/~pat/?a=1&b=2", "https://example.com/logo.png"
	domains := pinnedCatalog(t, new(catalog.MemoryStore), favicon.Policy{AllowPrivate: true},
		"example.com", "files.zip", "png.example", "google.com", "münchen.example", local, "http://[::1]:8080")
	pages := pinnedCatalog(t, new(catalog.MemoryStore), favicon.Policy{Scope: favicon.ScopePage}, page, imagePage, "https://example.com/")

	tests := []struct {
		catalog      *catalog.Catalog
		target, seed string
		size         int
	}{
		{domains, "/example.com", "example.com", 32},
		{domains, "/example.com/", "example.com", 32},
		{domains, "/WWW.Example.COM.?size=48", "example.com", 48},
		{domains, "/example.com.png", "example.com", 32},
		{domains, "/example.com.ICO?sz=16", "example.com", 16},
		{domains, "/files.zip", "files.zip", 32},
		{domains, "/png.example.png", "png.example", 32},
		{domains, "/m%C3%BCnchen.example", "münchen.example", 32},
		{domains, "/?domain=example.com&sz=64", "example.com", 64},
		{domains, "/icon?url=" + url.QueryEscape("https://www.example.com/a?size=16&b") + "&theme=", "example.com", 32},
		{domains, "/?sz=&domain=example.com", "example.com", 32},
		{domains, "/s2/favicons?domain_url=https://example.com/a;b%?c", "example.com", 32},
		{domains, "/" + url.PathEscape("https://news.example.com/files.zip"), "example.com", 32},
		{domains, "/https://news.example.com/files.zip", "example.com", 32},
		{domains, "/" + url.PathEscape("android-app://com.google.android.gm/"), "google.com", 32},
		{domains, "/android-app://com.google.android.gm/", "google.com", 32},
		{domains, "/?domain=" + url.QueryEscape(local), local, 32},
		{domains, "/" + url.PathEscape(local) + ".png", local, 32},
		{domains, "/" + local + ".ico", local, 32},
		{domains, "/" + url.PathEscape("http://[::1]:8080"), "http://[::1]:8080", 32},
		{domains, "/example.com?size=0", "example.com", 16},
		{domains, "/example.com?size=-4", "example.com", 16},
		{domains, "/example.com?size=5000", "example.com", 256},
		{domains, "/example.com?size=" + strings.Repeat("9", 30), "example.com", 256},
		{pages, "/?domain=" + url.QueryEscape(page), page, 32},
		{pages, "/" + url.PathEscape(page), page, 32},
		{pages, "/?domain=" + imagePage, imagePage, 32},
		{pages, "/" + url.PathEscape(imagePage), imagePage, 32},
		{pages, "/example.com.png", "https://example.com/", 32},
	}
	for _, test := range tests {
		h := test.catalog.Handler(catalog.HandlerOptions{})
		mux := http.NewServeMux()
		mux.Handle("/", h)
		mux.Handle("/v1.0/icons/", h)
		mux.Handle("/stripped/", http.StripPrefix("/stripped", h))
		mux.Handle("/no-slash/", http.StripPrefix("/no-slash/", h))
		for _, prefix := range []string{"", "/v1.0/icons", "/stripped", "/no-slash"} {
			answer := askHandler(mux, prefix+test.target)
			if location := answer.Header().Get("Location"); location != "" {
				answer = askHandler(mux, location)
			}
			if !servesSeed(t, answer, test.seed) {
				t.Errorf("%s: not the icon of %s; headers %v", prefix+test.target, test.seed, answer.Header())
			} else if got := servedImage(t, answer).Bounds().Size(); got != image.Pt(test.size, test.size) {
				t.Errorf("%s: size %v, want %d", prefix+test.target, got, test.size)
			}
		}
	}
}

func TestHandlerSuffixesAreNotTopLevelDomains(t *testing.T) {
	for suffix, want := range map[string]bool{"png": false, "ico": false, "zip": true} {
		if _, delegated := publicsuffix.PublicSuffix("example." + suffix); delegated != want {
			t.Errorf(".%s is a top-level domain: %v, want %v", suffix, delegated, want)
		}
	}
}

func TestHandlerRefusals(t *testing.T) {
	h := pinnedCatalog(t, new(catalog.MemoryStore), favicon.Policy{}, "example.com").Handler(catalog.HandlerOptions{})
	answer := askHandler(h, "/example.com?size=<b>")
	if answer.Code != http.StatusBadRequest || !strings.Contains(answer.Body.String(), "whole number") ||
		!strings.HasPrefix(answer.Header().Get("Content-Type"), "text/plain") {
		t.Errorf("a bad size: %d %v %q", answer.Code, answer.Header(), answer.Body)
	}
	if answer = askHandler(h, "/example.com?theme=night"); answer.Code != http.StatusBadRequest || !strings.Contains(answer.Body.String(), `"dark"`) {
		t.Errorf("a bad theme: %d %q", answer.Code, answer.Body)
	}
	answer = httptest.NewRecorder()
	h.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/example.com", nil))
	if answer.Code != http.StatusMethodNotAllowed || answer.Header().Get("Allow") != "GET, HEAD" {
		t.Errorf("POST: %d %v", answer.Code, answer.Header())
	}
}

func TestHandlerValidators(t *testing.T) {
	store := new(catalog.MemoryStore)
	h := pinnedCatalog(t, store, favicon.Policy{}, "example.com").Handler(catalog.HandlerOptions{})
	replica := pinnedCatalog(t, store, favicon.Policy{}).Handler(catalog.HandlerOptions{})
	for _, target := range []string{"/example.com", "/unknown.example"} {
		full := askHandler(h, target)
		etag := full.Header().Get("ETag")
		if full.Header().Get("X-Content-Type-Options") != "nosniff" || full.Header().Get("Content-Length") != strconv.Itoa(full.Body.Len()) {
			t.Errorf("%s: headers %v", target, full.Header())
		}
		for _, tags := range []string{etag, "W/" + etag, `"other", ` + etag, "*"} {
			answer := askHandler(replica, target, "If-None-Match", tags)
			if answer.Code != http.StatusNotModified || answer.Body.Len() != 0 || answer.Header().Get("ETag") != etag ||
				answer.Header().Get("Cache-Control") != full.Header().Get("Cache-Control") {
				t.Errorf("%s, If-None-Match %s: %d %v", target, tags, answer.Code, answer.Header())
			}
		}
		if answer := askHandler(h, target+"?size=64", "If-None-Match", etag); answer.Code != http.StatusOK {
			t.Errorf("%s: another size shares the ETag", target)
		}
		head := httptest.NewRecorder()
		h.ServeHTTP(head, httptest.NewRequest(http.MethodHead, target, nil))
		if head.Code != http.StatusOK || head.Body.Len() != 0 || head.Header().Get("Content-Length") != strconv.Itoa(full.Body.Len()) {
			t.Errorf("HEAD %s: %d %v, %d bytes", target, head.Code, head.Header(), head.Body.Len())
		}
	}
}

func TestHandlerCacheControl(t *testing.T) {
	c := pinnedCatalog(t, new(catalog.MemoryStore), favicon.Policy{}, "example.com")
	for _, test := range []struct {
		opts           catalog.HandlerOptions
		icon, fallback string
	}{
		{catalog.HandlerOptions{}, "private, max-age=86400", "private, max-age=60"},
		{catalog.HandlerOptions{Fallback: catalog.FallbackNone}, "private, max-age=86400", "private, max-age=60"},
		{catalog.HandlerOptions{Public: true, MaxAge: 5 * time.Second}, "public, max-age=5", "public, max-age=5"},
		{catalog.HandlerOptions{MaxAge: -1}, "private, max-age=0", "private, max-age=0"},
	} {
		for target, want := range map[string]string{"/example.com": test.icon, "/unknown.example": test.fallback} {
			if got := askHandler(c.Handler(test.opts), target).Header().Get("Cache-Control"); got != want {
				t.Errorf("%+v %s: %q, want %q", test.opts, target, got, want)
			}
		}
	}
}

func TestHandlerSendsOnlyPixelsOnASquare(t *testing.T) {
	var wide bytes.Buffer
	if err := png.Encode(&wide, imagetest.Picture(32, "").SubImage(image.Rect(0, 0, 32, 16))); err != nil {
		t.Fatal(err)
	}
	const stowaway = "<script>alert(1)</script>"
	c := pinnedCatalog(t, new(catalog.MemoryStore), favicon.Policy{})
	if err := c.Pin(t.Context(), "example.com", append(wide.Bytes(), stowaway...)); err != nil {
		t.Fatal(err)
	}
	answer := askHandler(c.Handler(catalog.HandlerOptions{}), "/example.com")
	if strings.Contains(answer.Body.String(), stowaway) {
		t.Error("the site's own bytes were served")
	}
	img := servedImage(t, answer)
	for y := range 32 {
		if _, _, _, alpha := img.At(31, y).RGBA(); (alpha != 0) != (8 <= y && y < 24) {
			t.Errorf("row %d has alpha %d; want the icon in rows 8 to 23", y, alpha)
		}
	}
}

func TestHandlerWrapsAnSVGThatItCannotDraw(t *testing.T) {
	const file = `<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script><text y="9">A</text></svg>`
	web := favicontest.New(favicontest.Pages{"https://example.com/favicon.ico": favicontest.File("image/svg+xml", []byte(file))})
	c := catalog.New(new(catalog.MemoryStore), catalog.Config{Client: web.Client(), Policy: favicon.Policy{Formats: []favicon.Format{favicon.FormatSVG}}})
	if _, _, err := c.Submit(t.Context(), "example.com"); err != nil {
		t.Fatal(err)
	}
	answer := askHandler(c.Handler(catalog.HandlerOptions{}), "/example.com?size=48")
	var doc struct {
		Width    int `xml:"width,attr"`
		Children []struct {
			XMLName xml.Name
			Href    string `xml:"href,attr"`
		} `xml:",any"`
	}
	if err := xml.Unmarshal(answer.Body.Bytes(), &doc); err != nil {
		t.Fatal(err)
	}
	if doc.Width != 48 || len(doc.Children) != 1 || doc.Children[0].XMLName.Local != "image" ||
		doc.Children[0].Href != "data:image/svg+xml;base64,"+base64.StdEncoding.EncodeToString([]byte(file)) {
		t.Errorf("got %s", answer.Body)
	}
	if header := answer.Header(); header.Get("Content-Type") != "image/svg+xml" || !strings.HasSuffix(header.Get("Content-Security-Policy"), "; sandbox") {
		t.Errorf("headers %v", header)
	}
}

func FuzzHandlerURL(f *testing.F) {
	for _, target := range []string{"/example.com.png?size=16", "/a/https:/example.com/%2F", "/:/", "/?domain=%&sz=", "/.png", "/%2F/./"} {
		f.Add(target)
	}
	h := pinnedCatalog(f, new(catalog.MemoryStore), favicon.Policy{}, "example.com").Handler(catalog.HandlerOptions{Fallback: catalog.FallbackLetter})
	f.Fuzz(func(t *testing.T, target string) {
		u, err := url.ParseRequestURI(target)
		if err != nil {
			return
		}
		answer := httptest.NewRecorder()
		if h.ServeHTTP(answer, &http.Request{Method: http.MethodGet, URL: u}); answer.Code == http.StatusBadRequest {
			return
		}
		if size := servedImage(t, answer).Bounds().Size(); size.X != size.Y || size.X < 16 || size.X > 256 {
			t.Errorf("size %v", size)
		}
	})
}
