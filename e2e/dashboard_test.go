package e2e

import (
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// dashboardRowsWhere lists the rows whose picture, as the page shows it, passes a test. The test is a JavaScript
// expression of the image, img, and of answer, the response for a URL.
func dashboardRowsWhere(b *tab, test string) []string {
	b.t.Helper()
	return eval[[]string](b, `Promise.all([...document.querySelectorAll("td img")].map(async img => {
		const answer = url => fetch(url, {cache: "no-store"})
		return (`+test+`) ? [img.closest("td").textContent] : []
	})).then(rows => rows.flat())`)
}

func TestDashboard(t *testing.T) {
	b := newTab(t)
	origin := start(t, "./examples/dashboard")
	const markup = "<img src=x>"
	for _, referrer := range []string{"https://news.example.com/story", markup} {
		resp, err := http.PostForm(origin+"/event", url.Values{"referrer": {referrer}})
		b.check(err)
		resp.Body.Close()
	}
	expect := func(what string, got []string, want ...string) {
		t.Helper()
		if !slices.Equal(got, want) {
			t.Errorf("%s: %q, want %q", what, got, want)
		}
	}

	b.open(origin)
	expect("rows", b.texts("td:has(img)"), "search.example", "(direct)", "morningpost.example", "blog.acme.example",
		"newsletter", "chatter.example", "nightowl.example", "videos.acme.example", "paperkite.example",
		"old-forum.example", "shut-down.example", "(other)", "example.com")
	expect("globes in the first view", dashboardRowsWhere(b, `(await fetch(img.currentSrc, {cache: "force-cache"})).headers.has("X-Favicon-Fallback")`),
		"(direct)", "old-forum.example", "shut-down.example", "(other)")

	for scheme, needsPlate := range map[string]string{"dark": "nightowl.example", "light": "paperkite.example"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		b.check(err)
		b.open(origin)
		expect("plates on the "+scheme+" page", dashboardRowsWhere(b,
			`(await answer(img.currentSrc)).headers.get("ETag") != (await answer(img.currentSrc.replace(/theme=\w+/, ""))).headers.get("ETag")`), needsPlate)
	}

	b.fill("input", markup)
	b.says(markup, "No icon was found.")
	b.fill("input", "wiki.example")
	b.says("image/png", "from https://wiki.example/favicon.ico")
	if counts := b.texts("dd"); len(counts) != 4 || slices.Contains(counts, "0") {
		t.Errorf("counters %q", counts)
	}
	b.inspect("dashboard")
	b.stayedOn(origin)

	expect("widths of the JSON report's pictures", eval[[]string](b, `fetch("/report.json").then(r => r.json()).then(rows => Promise.all(rows.map(async row => {
		const img = new Image()
		img.src = row.icon
		await img.decode()
		return String(img.naturalWidth)
	}))).then(widths => [...new Set(widths)])`), "32")
}
