package e2e

import (
	"bytes"
	"fmt"
	"image/color"
	"image/png"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
)

// tricks are the ways in which an SVG can call out. CANARY stands for a server that notes each connection.
var tricks = map[string]string{
	"script":     `<script>fetch("CANARY")</script>`,
	"handler":    `<set attributeName="x" to="1" onbegin="fetch('CANARY')"/>`,
	"script-src": `<script href="CANARY"/>`,
	"image":      `<image width="1" height="1" href="CANARY"/>`,
	"import":     `<style>@import url(CANARY);</style>`,
	"font":       `<style>@font-face { font-family: f; src: url(CANARY) }</style><text font-family="f">x</text>`,
	"frame":      `<foreignObject width="1" height="1"><h:iframe src="CANARY"/></foreignObject>`,
	"preconnect": `<h:link rel="dns-prefetch" href="CANARY"/><h:link rel="preconnect" href="CANARY"/>`,
	"prefetch":   `<h:link rel="prefetch" href="CANARY"/>`,
	"link":       `<a href="CANARY"><rect width="64" height="64" opacity="0"/></a>`,
}

// A trap is a green SVG with a canary for each trick.
type trap struct {
	file    []byte
	mu      sync.Mutex
	reached map[string]bool
}

func newTrap(t *testing.T) *trap {
	trap := &trap{reached: map[string]bool{}}
	svg := `<svg xmlns="http://www.w3.org/2000/svg" xmlns:h="http://www.w3.org/1999/xhtml" width="64" height="64">` +
		`<style>.green { fill: #00ff00 }</style><rect class="green" width="64" height="64"/>`
	for _, name := range slices.Sorted(maps.Keys(tricks)) {
		canary := httptest.NewUnstartedServer(favicontest.Status(http.StatusNoContent))
		canary.Config.ConnState = func(net.Conn, http.ConnState) { // a preconnect sends no request
			trap.mu.Lock()
			defer trap.mu.Unlock()
			trap.reached[name] = true
		}
		canary.Start()
		t.Cleanup(canary.Close)
		svg += strings.ReplaceAll(tricks[name], "CANARY", canary.URL+"/")
	}
	trap.file = []byte(svg + "</svg>")
	return trap
}

func (trap *trap) sprung() []string {
	trap.mu.Lock()
	defer trap.mu.Unlock()
	return slices.Sorted(maps.Keys(trap.reached))
}

// handlerFor returns the handler of a catalog that found file as the icon of a.example.
func handlerFor(t *testing.T, file []byte) http.Handler {
	web := favicontest.New(favicontest.Pages{"https://a.example/favicon.ico": favicontest.File("image/svg+xml", file)})
	c := catalog.New(new(catalog.MemoryStore), catalog.Config{Client: web.Client(), Policy: favicon.Policy{Formats: []favicon.Format{favicon.FormatSVG}}})
	if _, _, err := c.Submit(t.Context(), "a.example"); err != nil {
		t.Fatal(err)
	}
	return c.Handler(catalog.HandlerOptions{})
}

// resend answers with body, or else with h's own, and with only the named headers of h.
func resend(h http.Handler, body []byte, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		h.ServeHTTP(answer, r)
		for _, name := range headers {
			w.Header()[name] = answer.Header()[name]
		}
		if body != nil {
			answer.Body = bytes.NewBuffer(body)
		}
		_, _ = answer.Body.WriteTo(w)
	}
}

// view shows the icon at 128 px, directly or in a page, waits for its green to show, and clicks on it.
func view(t *testing.T, icon http.Handler, page string) {
	b := newTab(t)
	const path = "/a.example?size=128"
	mux := http.NewServeMux()
	mux.Handle("/a.example", icon)
	mux.Handle("/{$}", favicontest.HTML(`<body style="margin: 0">`+strings.ReplaceAll(page, "ICON", path)))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	if page == "" {
		b.open(server.URL + path)
	} else {
		b.open(server.URL)
	}
	eventually(t, "the icon to be drawn", func() bool {
		shot, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		b.check(err)
		img, err := png.Decode(bytes.NewReader(shot))
		b.check(err)
		return color.RGBAModel.Convert(img.At(50, 50)) == color.RGBA{G: 255, A: 255}
	})
	b.do(chromedp.MouseClickXY(32, 32))
}

func TestSVGCanRunAndLoadNothing(t *testing.T) {
	// The controls show that the canaries work, and that a policy is not enough.
	raw := newTrap(t)
	view(t, favicontest.File("image/svg+xml", raw.file), "")
	defer func() { t.Log("in the site's own file:", raw.sprung()) }()
	eventually(t, "every trick to work in the site's own file", func() bool { return len(raw.sprung()) == len(tricks) })
	policyOnly := newTrap(t)
	view(t, resend(handlerFor(t, policyOnly.file), policyOnly.file, "Content-Type", "Content-Security-Policy"), "")
	eventually(t, "a trick to get past the policy alone", func() bool { return len(policyOnly.sprung()) > 0 })

	for name, page := range map[string]string{
		"directly":     "",
		"as an image":  `<img src="ICON">`,
		"as an object": `<object data="ICON"></object>`,
	} {
		for _, stripped := range []bool{false, true} { // as a proxy may do, or a visitor who saves the file
			trap := newTrap(t)
			icon := handlerFor(t, trap.file)
			if stripped {
				icon = resend(icon, nil, "Content-Type")
			}
			view(t, icon, page)
			time.Sleep(time.Second)
			if sprung := trap.sprung(); len(sprung) > 0 {
				t.Errorf("%s, without the policy: %v: it called out by %q", name, stripped, sprung)
			}
		}
	}
	t.Log("past the policy alone:", policyOnly.sprung())
}

func TestSVGIsScaledToTheSize(t *testing.T) {
	for _, attributes := range []string{`viewBox="0 0 16 16"`, `width="16" height="16"`, `width="512" height="512" viewBox="0 0 16 16"`} {
		for _, text := range []string{"", `<text y="2" font-size="2">a</text>`} { // we draw the first, and the browser the second
			t.Log(attributes, text)
			const svg = `<svg xmlns="http://www.w3.org/2000/svg" %s><rect x="5" y="5" width="3" height="3" fill="#0f0"/>%s</svg>`
			view(t, handlerFor(t, fmt.Appendf(nil, svg, attributes, text)), `<img src="ICON">`)
		}
	}
}
