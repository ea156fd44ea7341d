package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/placeholder"
)

func logoOf(t *testing.T, site string) http.Handler {
	monogram, _ := placeholder.MonogramOf(site)
	return pngOf(t, monogram.Image(64))
}

func pngOf(t *testing.T, img image.Image) http.Handler {
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		t.Fatal(err)
	}
	return favicontest.File("image/png", file.Bytes())
}

// proxyTo serves web as an egress proxy, so that the command can visit made-up names without leaving loopback.
// It has no https.
func proxyTo(t *testing.T, web *favicontest.Web) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		resp, err := web.RoundTrip(r)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer resp.Body.Close()
		w.Header().Set("Content-Type", resp.Header.Get("Content-Type"))
		w.WriteHeader(resp.StatusCode)
		_, _ = io.Copy(w, resp.Body)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// tilePixel returns the red, green, blue and alpha of a point in the middle row of the first tile's 32-pixel icon.
func tilePixel(b *tab, x int) []int {
	return eval[[]int](b, fmt.Sprintf(`(() => {
		const canvas = new OffscreenCanvas(32, 32).getContext("2d");
		canvas.drawImage(document.querySelector(".tile img"), 0, 0, 32, 32);
		return [...canvas.getImageData(%d, 16, 1, 1).data];
	})()`, x))
}

func TestGallery(t *testing.T) {
	b := newTab(t)
	web := favicontest.New(favicontest.Pages{
		"http://kites.example/robots.txt": favicontest.Text("User-agent: *\nDisallow: /private/"),
		"http://kites.example/":           favicontest.HTML(`<link rel="icon" href="/logo.png">`),
		"http://kites.example/logo.png":   logoOf(t, "kites.example"),
		"http://plain.example/":           favicontest.HTML(`<link rel="icon" href="/missing.png">`),
	})
	origin := start(t, "./cmd/favicon", "surf", "--proxy", proxyTo(t, web), "--rate", "1000")
	flow := func(name string, run func(*testing.T)) {
		ok := t.Run(name, func(t *testing.T) { b.t = t; run(t) })
		if b.t = t; !ok {
			t.FailNow() // each flow builds on the last
		}
	}

	flow("submit", func(t *testing.T) {
		b.open(origin)
		b.says("No icons yet")
		b.inspect("empty")
		b.tabTo(".empty a")
		b.enter()
		b.inspect("submit")
		if status := b.fill("#site", "<b>no address</b>"); status != http.StatusBadRequest {
			t.Errorf("status %d", status)
		}
		b.says("That is not a web address")
		b.inspect("submit-refused")
		b.fill("#site", "plain.example")
		b.says("No icon was found for plain.example", "http://plain.example/missing.png", "There is no such file")
		b.inspect("submit-failed")
		b.fill("#site", "Kites.example")
		b.says("kites.example is on the wall", "It is a usable icon")
		b.inspect("submit-found")
	})

	flow("browse", func(t *testing.T) {
		for first := range strings.FieldsSeq("amber blue copper daily early fern granite harbour iron juniper lunar maple north") {
			for _, second := range []string{"books", "-cycling-club", "fm", "lab", "works"} {
				site := first + second + ".example"
				web.Set("http://"+site+"/favicon.ico", logoOf(t, site))
				resp, err := http.PostForm(origin+"/submit", url.Values{"site": {site}})
				b.check(err)
				resp.Body.Close()
			}
		}
		b.open(origin)
		first := b.texts(".tile")
		b.inspect("wall")
		b.tabTo(".skip")
		b.tabTo(".tile")
		if link := eval[string](b, "document.activeElement.href"); link != "http://amber-cycling-club.example/" {
			t.Errorf("the first tile links to %s", link)
		}
		b.tabTo("[rel=next]")
		b.enter()
		if second := b.texts(".tile"); len(first) != 60 || len(second) != 6 || slices.Contains(first, second[0]) {
			t.Errorf("pages %q and %q", first, second)
		}
		b.inspect("wall-last")
		if b.load(chromedp.Click(chromedp.CSS("[rel=prev]"))); !slices.Equal(b.texts(".tile"), first) {
			t.Errorf("back: %q", b.texts(".tile"))
		}
		b.load(chromedp.Click(chromedp.CSS(`nav [href$="random"]`)))
		if random := b.texts(".tile"); len(random) != 60 || slices.IsSorted(random) {
			t.Errorf("random: %q", random)
		}
		b.load(chromedp.Click(chromedp.CSS(`nav [href$="robot"]`)))
		b.says("User-agent: FaviconBot")
		b.inspect("robot")
	})

	flow("search", func(t *testing.T) {
		b.open(origin)
		b.fill("[name=q]", "LAB")
		if found := b.texts(".tile"); len(found) != 13 || slices.ContainsFunc(found, func(name string) bool { return !strings.Contains(name, "lab") }) {
			t.Errorf("found %q", found)
		}
		b.inspect("search")
		b.fill("[name=q]", "<i>"+strings.Repeat("z", 40))
		b.says("No name matches", "<i>zz")
		b.inspect("search-nothing")
	})

	flow("themes", func(t *testing.T) {
		dot := image.NewNRGBA(image.Rect(0, 0, 32, 32))
		draw.Draw(dot, image.Rect(10, 10, 22, 22), image.Black, image.Point{}, draw.Src)
		web.Set("http://ink.example/favicon.ico", pngOf(t, dot))
		b.open(origin + "/submit")
		b.fill("#site", "ink.example")
		b.open(origin + "/?q=ink.example")
		for scheme, plated := range map[string]bool{"dark": true, "light": false} {
			if b.prefer(scheme); (tilePixel(b, 5)[3] > 0) != plated {
				t.Errorf("%s: beside a black icon is %v", scheme, tilePixel(b, 5))
			}
		}
	})

	flow("new icon", func(t *testing.T) {
		before := tilePixel(b, 16)
		web.Set("http://ink.example/favicon.ico", logoOf(t, "ink.example"))
		b.open(origin + "/submit")
		b.fill("#site", "ink.example")
		if b.open(origin + "/?q=ink.example"); slices.Equal(tilePixel(b, 16), before) {
			t.Error("the wall shows the old icon")
		}
	})

	flow("folder", func(t *testing.T) {
		web.Set("http://plain.example/~pat/", favicontest.HTML(`<link rel="icon" href="pat.png">`))
		web.Set("http://plain.example/~pat/pat.png", logoOf(t, "pat.example"))
		b.open(origin + "/submit")
		b.fill("#site", "plain.example/~pat/?utm_source=mail")
		b.says("plain.example/~pat is on the wall")
		if link := eval[string](b, `document.querySelector(".tile").href`); link != "http://plain.example/~pat/" {
			t.Errorf("the tile links to %s", link)
		}
		b.inspect("folder-found")
		b.open(origin + "/remove")
		b.fill("#site", "plain.example/~pat/about")
		b.says("Nothing was removed", "plain.example/~pat/faviconbot.txt")
		b.inspect("folder-failed")
		web.Set("http://plain.example/~pat/faviconbot.txt", favicontest.Text("remove please"))
		b.fill("#site", "plain.example/~pat")
		b.says("plain.example/~pat is removed")
		b.open(origin + "/?q=pat")
		b.says("No name matches")
	})

	flow("remove", func(t *testing.T) {
		b.tabTo(`nav [href$="remove"]`)
		b.enter()
		b.inspect("remove")
		b.fill("#site", "kites.example")
		b.says("Nothing was removed", "kites.example/faviconbot.txt")
		b.inspect("remove-failed")
		web.Set("http://kites.example/faviconbot.txt", favicontest.Text("\ufeffRemove please\r\n"))
		b.load(chromedp.Click(chromedp.CSS("form button")))
		b.says("kites.example is removed")
		b.inspect("remove-done")

		before := len(web.URLs())
		b.open(origin + "/?q=kites")
		b.says("No name matches")
		b.open(origin + "/submit")
		b.fill("#site", "kites.example")
		b.says("has been removed")
		if asked := web.URLs()[before:]; len(asked) > 0 {
			t.Errorf("asked afterwards: %q", asked)
		}
	})
	b.stayedOn(origin)

	flow("cross-site post", func(t *testing.T) {
		other := httptest.NewServer(favicontest.HTML(fmt.Sprintf(
			`<form method=post action="%s/submit"><button name=site value=plain.example>Win a prize</button></form>`, origin)))
		defer other.Close()
		b.open(other.URL)
		if status := b.load(chromedp.Click(chromedp.CSS("button"))); status != http.StatusForbidden {
			t.Errorf("status %d", status)
		}
		b.inspect("cross-site")
	})
}
