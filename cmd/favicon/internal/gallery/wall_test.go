package gallery_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/cmd/favicon/internal/gallery"
	"github.com/favicon/favicon/favicontest"
)

func TestPagingAndSearch(t *testing.T) {
	x := newIndex(t, nil)
	x.get("/").says(t, http.StatusOK, "No icons yet")
	var sites []string
	for i := range 130 {
		sites = append(sites, fmt.Sprintf("site%03d.example", i))
	}
	x.list(sites...)

	for _, start := range []string{"/", "/?q=SITE"} {
		var seen []string
		page := x.get(start)
		for ; ; page = x.get(page.all(`rel="next" href="([^"]*)"`)[0]) {
			if seen = append(seen, page.names()...); page.all(`rel="(next)"`) == nil {
				break
			}
		}
		if !slices.Equal(seen, sites) {
			t.Errorf("from %s: %q", start, seen)
		}
		if back := x.get(page.all(`rel="prev" href="([^"]*)"`)[0]).names(); !slices.Equal(back, sites[60:120]) {
			t.Errorf("back from the end of %s: %q", start, back)
		}
	}
	for search, want := range map[string]int{"e01": 10, " https://www.Site007.example/ ": 1, "%": 0, "_": 0, "' OR 1=1 --": 0, "\x00\xff": 0} {
		page := x.get("/?q=" + url.QueryEscape(search))
		if page.Code != http.StatusOK || len(page.names()) != want {
			t.Errorf("search %q: status %d, %q", search, page.Code, page.names())
		}
	}
	if first, second := x.get("/random").names(), x.get("/random").names(); len(first) != 60 || slices.Equal(first, second) {
		t.Errorf("random: %q, then %q", first, second)
	}
	x.get("/?q=a&after=!").says(t, http.StatusBadRequest, "damaged")
	x.get("/?q="+strings.Repeat("a", 5000)).says(t, http.StatusBadRequest, "too long")
}

func TestEachKindOfKeyHasItsOwnIconAndLink(t *testing.T) {
	x := newIndex(t, favicontest.Pages{"http://www.old.example/favicon.ico": favicontest.ICO(32)}, func(c *gallery.Config) { c.Policy.AllowPrivate = true })
	x.list("a.example", "docs.a.example", "https://a.example/~pat/?a=1&b=2", "http://127.0.0.1:8080")
	x.post("/submit", "old.example")
	page := x.get("/")
	want := []string{"https://a.example/", "https://docs.a.example/", "http://127.0.0.1:8080/", "https://a.example/~pat/?a=1&b=2", "http://www.old.example/"}
	if links := page.links(); !slices.Equal(links, want) {
		t.Errorf("links %q, want %q", links, want)
	}
	pictures := map[string]bool{}
	for _, src := range page.all(`<img src="([^"]*)"`) {
		if icon := x.get(src); icon.Code == http.StatusOK && icon.Header().Get("X-Favicon-Fallback") == "" {
			pictures[icon.Body.String()] = true
		}
	}
	if len(pictures) != len(want) {
		t.Errorf("%d different icons, want %d", len(pictures), len(want))
	}
}

func TestSearchAsTypedOrPasted(t *testing.T) {
	x := newIndex(t, nil)
	x.list("example.com", "blog.example.org", "xn--bcher-kva.de", "https://example.edu/~pat/")
	for search, want := range map[string][]string{
		"www.": nil, "https://": nil, "/": {"example.edu/~pat"},
		"https://www.Example.com/": {"example.com"}, "https://example.com/about?utm_source=a#top": {"example.com"},
		"http://blog.example.org/2024/05/post.html": {"blog.example.org"}, "Bücher.de": {"xn--bcher-kva.de"},
		"example.edu/~pat": {"example.edu/~pat"}, "https://example.edu/~pat/index.html": {"example.edu/~pat"},
	} {
		if names := x.get("/?q=" + url.QueryEscape(search)).names(); !slices.Equal(names, want) {
			t.Errorf("search %q: %q, want %q", search, names, want)
		}
	}
}

func TestTileLinksToWhereTheSiteAnswers(t *testing.T) {
	for _, test := range []struct{ typed, page string }{
		{"example.com", "http://example.com/"}, {"example.com", "https://example.com/"}, {"example.com", "http://www.example.com/"},
		{"example.com:8080", "http://example.com:8080/"}, {"example.com/~pat/", "http://example.com/~pat/"}, {"example.com/~pat/", "https://www.example.com/~pat/"},
	} {
		for _, page := range []http.Handler{inline(32), linking("https://static.example.com/i.png")} {
			x := newIndex(t, favicontest.Pages{test.page: page, "https://static.example.com/i.png": favicontest.PNG(32)})
			if links := append(x.post("/submit", test.typed).links(), x.get("/").links()...); !slices.Equal(links, []string{test.page, test.page}) {
				t.Errorf("%s links to %q, want %s", test.typed, links, test.page)
			}
		}
	}
}

func TestResubmittedIconShowsAtOnce(t *testing.T) {
	for _, typed := range []string{"example.com", "example.com/about"} {
		x := newIndex(t, favicontest.Pages{"https://example.com/favicon.ico": favicontest.PNG(32)})
		onWall := func() (address, picture string) {
			x.post("/submit", typed)
			address = x.get("/").all(`<img src="([^"]*)"`)[0]
			return address, x.get(address).Body.String()
		}
		oldAddress, oldPicture := onWall()
		if again, _ := onWall(); again != oldAddress {
			t.Errorf("%s: an unchanged icon moved from %s to %s", typed, oldAddress, again)
		}
		x.web.Set("https://example.com/favicon.ico", favicontest.PNG(48))
		if address, picture := onWall(); address == oldAddress || picture == oldPicture {
			t.Errorf("%s: a browser would show the old icon, from %s", typed, address)
		}
	}
}

func TestForeignTextStaysText(t *testing.T) {
	const markup = `"'><script>alert(1)</script>`
	x := newIndex(t, favicontest.Pages{
		"https://a.example/robots.txt":  favicontest.Text("User-agent: *\nDisallow: /$\nDisallow: /*script"),
		"https://a.example/favicon.ico": favicontest.Redirect("bad:" + markup),
		"https://b.example/*":           favicontest.Redirect("https://c.example/?" + markup),
	})
	x.list("https://a.example/'onfocus='alert(1)?" + markup)
	escaped := url.QueryEscape(markup)
	for i, page := range []answer{
		x.get("/"), x.get("/?q=" + escaped), x.get("/submit?site=" + escaped), x.get("/" + escaped),
		x.post("/submit", markup), x.post("/submit", "a.example"), x.post("/remove", "b.example"), x.post("/remove", "a.example/?"+markup),
	} {
		if body := page.Body.String(); strings.Contains(body, "<script") || strings.Contains(body, "'onfocus") || !strings.Contains(body, "</main>") {
			t.Errorf("page %d: %s", i, page.text())
		}
	}
}

func TestPagesAreSelfContained(t *testing.T) {
	x := newIndex(t, nil)
	for _, path := range []string{"/", "/random", "/submit", "/remove", "/robot", "/no/such/page"} {
		page := x.get(path)
		sum := sha256.Sum256([]byte(page.all(`(?s)<style>(.*)</style>`)[0]))
		if csp := page.Header().Get("Content-Security-Policy"); !strings.HasPrefix(csp, "default-src 'none';") || !strings.Contains(csp, base64.StdEncoding.EncodeToString(sum[:])) {
			t.Errorf("%s: policy %q", path, csp)
		}
		// Behind a proxy that adds a prefix, each link stays under it.
		for _, link := range page.all(`(?:href|src|action)="([^"#]+)"`) {
			target, _ := (&url.URL{Path: "/prefix" + path}).Parse(link)
			if rest, ok := strings.CutPrefix(target.String(), "/prefix/"); !ok || x.get(rest).Code != http.StatusOK {
				t.Errorf("%s links to %s", path, link)
			}
		}
	}
}

func TestRobotPageExamplesWork(t *testing.T) {
	own := func(c *gallery.Config) { c.Policy.Agent = "CampusBot" }
	examples := newIndex(t, nil, own).get("/robot").all(`(?s)<pre>(User-agent:.*?)</pre>`)
	if len(examples) != 3 {
		t.Fatalf("examples: %q", examples)
	}
	for i, want := range []bool{false, true, true} {
		x := newIndex(t, favicontest.Pages{"https://a.example/robots.txt": favicontest.Text(examples[i]), "https://a.example/favicon.ico": favicontest.ICO(32)}, own)
		if got := x.post("/submit", "a.example").names() != nil; got != want {
			t.Errorf("listed: %v, under\n%s", got, examples[i])
		}
	}

	page := newIndex(t, nil, own).get("/robot")
	page.says(t, http.StatusOK, "That shuts out an icon that your home page names")
	for rules, want := range map[string]bool{examples[1]: false, examples[1] + "\n" + page.all(`(?s)<pre>(Allow:.*?)</pre>`)[0]: true, examples[2]: true} {
		x := newIndex(t, favicontest.Pages{
			"https://a.example/robots.txt": favicontest.Text(rules), "https://a.example/": linking("/images/icon.png"), "https://a.example/images/icon.png": favicontest.PNG(32),
		}, own)
		if got := x.post("/submit", "a.example").names() != nil; got != want {
			t.Errorf("a linked icon is listed: %v, under\n%s", got, rules)
		}
	}
}

func TestStoreFailureIsOurs(t *testing.T) {
	x := newIndex(t, favicontest.Pages{"https://a.example/faviconbot.txt": favicontest.Text("remove please")}, func(c *gallery.Config) { c.Policy = favicon.Policy{} })
	x.db.Close()
	for _, page := range []answer{x.get("/"), x.get("/random"), x.post("/submit", "a.example"), x.post("/remove", "a.example")} {
		if page.says(t, http.StatusServiceUnavailable, "on our side"); strings.Contains(page.text(), "sql") {
			t.Errorf("the page quotes the error: %s", page.text())
		}
	}
}
