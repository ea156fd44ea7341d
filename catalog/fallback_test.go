package catalog_test

import (
	"image"
	"image/color"
	"net/http"
	"net/url"
	"testing"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/internal/imagetest"
)

func TestFallbackKinds(t *testing.T) {
	c := pinnedCatalog(t, new(catalog.MemoryStore), favicon.Policy{AllowPrivate: true})
	letter, none := catalog.HandlerOptions{Fallback: catalog.FallbackLetter}, catalog.HandlerOptions{Fallback: catalog.FallbackNone}
	for _, test := range []struct {
		opts      catalog.HandlerOptions
		ref, kind string
	}{
		{catalog.HandlerOptions{}, "example.com", "globe"},
		{catalog.HandlerOptions{}, "", "globe"},
		{catalog.HandlerOptions{}, "android-app://org.example.app", "globe"},
		{letter, "example.com", "letter"},
		{letter, "http://localhost:8080", "letter"},
		{letter, "пример.example", "letter"},
		{letter, "例え.example", "globe"},
		{letter, "http://127.0.0.1:8080", "globe"},
		{letter, "[::1]", "globe"},
		{letter, "", "globe"},
		{none, "example.com", "none"},
		{none, "", "none"},
		{catalog.HandlerOptions{Picture: image.NewNRGBA(image.Rect(0, 0, 1, 1))}, "example.com", "picture"},
	} {
		answer := askHandler(c.Handler(test.opts), "/?sz=24&domain="+url.QueryEscape(test.ref))
		switch kind := answer.Header().Get(fallbackMarker); {
		case kind != test.kind:
			t.Errorf("%q: fallback %q, want %q", test.ref, kind, test.kind)
		case kind == "none":
			if answer.Code != http.StatusNotFound || answer.Body.Len() != 0 {
				t.Errorf("%q: status %d, %d bytes", test.ref, answer.Code, answer.Body.Len())
			}
		case answer.Code != http.StatusOK || servedImage(t, answer).Bounds() != image.Rect(0, 0, 24, 24):
			t.Errorf("%q: status %d, bounds %v", test.ref, answer.Code, servedImage(t, answer).Bounds())
		}
	}
}

func TestFallbackPictureIsTheCallers(t *testing.T) {
	own := imagetest.Picture(100, "own")
	h := pinnedCatalog(t, new(catalog.MemoryStore), favicon.Policy{}).Handler(catalog.HandlerOptions{Picture: own})
	img := servedImage(t, askHandler(h, "/example.com"))
	if color.NRGBAModel.Convert(img.At(0, 0)) != own.At(0, 0) || color.NRGBAModel.Convert(img.At(31, 31)) != own.At(99, 99) {
		t.Errorf("corners %v and %v, want %v and %v", img.At(0, 0), img.At(31, 31), own.At(0, 0), own.At(99, 99))
	}
}

func TestFallbackLetterFollowsTheName(t *testing.T) {
	etag := func(scope favicon.Scope, ref string) string {
		h := pinnedCatalog(t, new(catalog.MemoryStore), favicon.Policy{Scope: scope}).Handler(catalog.HandlerOptions{Fallback: catalog.FallbackLetter})
		return askHandler(h, "/?domain="+ref).Header().Get("ETag")
	}
	want := etag(favicon.ScopeDomain, "example.com")
	if etag(favicon.ScopeHost, "www.example.com") != want || etag(favicon.ScopePage, "https://example.com/page") != want {
		t.Error("one name has several pictures")
	}
	if etag(favicon.ScopeDomain, "other.example") == want {
		t.Error("two letters have one picture")
	}
}
