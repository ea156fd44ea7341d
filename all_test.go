package favicon_test

import (
	"context"
	"errors"
	"fmt"
	"image/color"
	"iter"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/favicontest"
)

func richWeb() *favicontest.Web {
	return favicontest.New(favicontest.Pages{
		"https://example.com/": favicontest.HTML(`<link rel=icon sizes=16x16 href=/16.png><link rel=icon sizes=32x32 href=/32.png>
			<link rel=icon href=/favicon.ico><link rel=icon href=/gone.png><link rel=icon href=/moved><link rel=manifest href=/m.json>`),
		"https://example.com/m.json":               favicontest.Text(`{"icons":[{"src":"/32.png"},{"src":"/192.png"}]}`),
		"https://example.com/moved":                favicontest.Redirect("/32.png"),
		"https://example.com/16.png":               favicontest.PNG(16),
		"https://example.com/32.png":               favicontest.PNG(32),
		"https://example.com/192.png":              favicontest.PNG(192),
		"https://example.com/favicon.ico":          favicontest.ICO(48),
		"https://example.com/apple-touch-icon.png": favicontest.PNG(180),
	})
}

func TestAll(t *testing.T) {
	for want, policy := range map[string]favicon.Policy{
		"[32 link 48 link 16 link]":                        {},
		"[48 root 32 link 16 link]":                        favicon.StrictPolicy(),
		"[32 link 48 link 16 link 192 manifest 180 touch]": favicon.BroadPolicy(),
	} {
		var got []any
		for icon, err := range favicon.All(t.Context(), "example.com", favicon.WithClient(richWeb().Client()), favicon.WithPolicy(policy)) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, icon.Width, icon.Source)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestAllEnds(t *testing.T) {
	web := richWeb()
	next, stop := iter.Pull2(favicon.All(t.Context(), "example.com", favicon.WithClient(web.Client())))
	_, err, _ := next()
	if stop(); err != nil || len(web.URLs()) != 3 {
		t.Errorf("a loop that stopped at the first icon asked for %v", web.URLs())
	}
	for site, want := range map[string][]error{"example.net": {favicon.ErrUnreachable}, "": {favicon.ErrInvalidSite}, "example.com": {nil, context.Canceled}} {
		ctx, cancel := context.WithCancel(t.Context())
		var got []error
		for _, err := range favicon.All(ctx, site, favicon.WithClient(web.Client())) {
			got = append(got, err)
			cancel()
		}
		if cancel(); !slices.EqualFunc(got, want, errors.Is) {
			t.Errorf("%q gives %v, want %v", site, got, want)
		}
	}
}

func TestAllSaysThatItWasCutShort(t *testing.T) {
	web := richWeb()
	web.Set("https://example.com/gone.png", favicontest.Status(429))
	var got []error
	for _, err := range favicon.All(t.Context(), "example.com", favicon.WithClient(web.Client())) {
		got = append(got, err)
	}
	if !slices.EqualFunc(got, []error{nil, favicon.ErrUnreachable}, errors.Is) {
		t.Errorf("got %v", got)
	}
}

func TestWithPage(t *testing.T) {
	for html, want := range map[string]string{
		`<link rel=icon href=../32.png>`: "https://example.com/32.png",
		``:                               "https://example.com/favicon.ico",
	} {
		web := richWeb()
		icon := mustDiscover(t, web, favicon.WithPolicy(favicon.BroadPolicy()), favicon.WithPage("https://example.com/blog/post", []byte(html)))
		if icon.URL != want || !slices.Equal(web.URLs(), []string{want}) {
			t.Errorf("%q gives %s, by asking for %v", html, icon.URL, web.URLs())
		}
	}
	web := favicontest.New(favicontest.Pages{"https://example.com/*": favicontest.Status(404)})
	for address, want := range map[string]error{
		"https://example.com/": favicon.ErrNotFound, "https://example.net/": favicon.ErrUnreachable,
		"http://localhost/": favicon.ErrPrivateAddress, "file:///a": favicon.ErrInvalidSite,
	} {
		_, err := favicon.Discover(t.Context(), "example.com", favicon.WithClient(web.Client()), favicon.WithPage(address, nil))
		if checkOneOutcome(t, err); !errors.Is(err, want) {
			t.Errorf("a page at %s gives %v, want %v", address, err, want)
		}
	}
}

func TestUnchangedSVGWithTextStillGivesWay(t *testing.T) {
	web, broad := healthyWeb(), favicon.WithPolicy(favicon.BroadPolicy())
	web.Set("https://example.com/i.png", favicontest.File("image/svg+xml", []byte(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><text y="8">a</text></svg>`)))
	first := mustDiscover(t, web, broad)
	web.Set("https://example.com/favicon.ico", favicontest.ICO(16))
	if second := mustDiscover(t, web, broad, favicon.WithPrevious(first)); first.ETag == "" || second.Format != favicon.FormatICO {
		t.Errorf("%s with ETag %q gave way to %s", first.Format, first.ETag, second.Format)
	}
}

func TestDeadlineKeepsTheIconThatIsHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		web := healthyWeb()
		web.Set("https://example.com/", favicontest.HTML(`<link rel=icon href=/i.png><link rel=apple-touch-icon href=/slow>`))
		web.Set("https://example.com/i.png", favicontest.PNG(16))
		web.Set("https://example.com/slow", favicontest.Hang())
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if icon, err := favicon.Discover(ctx, "example.com", favicon.WithClient(web.Client())); err != nil || icon.Width != 16 || ctx.Err() == nil {
			t.Errorf("got %v, %v", icon, err)
		}
	})
}

func TestErrorNamesBroadPolicyWhereThatHelps(t *testing.T) {
	for page, want := range map[string]bool{
		`<link rel=icon type=image/svg+xml href=/i.svg>`: true, `<link rel=icon href=/heavy>`: true,
		`<link rel=icon type=image/avif href=/i.avif>`: false, `<link rel=icon href=/gone>`: false,
	} {
		web := favicontest.New(favicontest.Pages{
			"https://example.com/":      favicontest.HTML(page),
			"https://example.com/heavy": favicontest.Text("GIF89a" + strings.Repeat("x", 200_000)),
		})
		if _, err := favicon.Discover(t.Context(), "example.com", favicon.WithClient(web.Client())); strings.Contains(fmt.Sprint(err), "BroadPolicy") != want {
			t.Errorf("%s gives %v", page, err)
		}
	}
}

func TestIconColor(t *testing.T) {
	// A red pixel and three transparent ones, as a GIF.
	icon := favicon.Icon{Data: []byte("GIF89a\x02\x00\x02\x00\x80\x00\x00\xff\x00\x00\x00\x00\xff!\xf9\x04\x01\x00\x00\x01\x00,\x00\x00\x00\x00\x02\x00\x02\x00\x00\x02\x03\x44\x12\x05\x00;")}
	if got, err := icon.Color(); got != (color.NRGBA{R: 255, A: 255}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := new(favicon.Icon).Color(); !errors.Is(err, favicon.ErrFormat) {
		t.Errorf("an empty Icon gives %v", err)
	}
}

func TestAllFindsAManifestInTheBody(t *testing.T) {
	web := richWeb()
	web.Set("https://example.com/", favicontest.HTML(`<head><link rel=icon href=/32.png></head><body><link rel=manifest href=/m.json>`))
	var got []favicon.Source
	for icon, err := range favicon.All(t.Context(), "example.com", favicon.WithClient(web.Client()), favicon.WithPolicy(favicon.BroadPolicy())) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, icon.Source)
	}
	if !slices.Contains(got, favicon.SourceManifest) {
		t.Errorf("got icons of %v", got)
	}
}
