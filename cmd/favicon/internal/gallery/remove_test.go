package gallery_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/favicon/favicon/cmd/favicon/internal/gallery"
	"github.com/favicon/favicon/favicontest"
)

var proof = favicontest.Text("remove please\n")

func TestProofAsPeopleSaveIt(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("remove please\r\n")
	x := newIndex(t, nil)
	for i, test := range []struct {
		file  string
		valid bool
	}{
		{"remove please", true}, {"\ufeffRemove Please\r\n", true}, {"\n  REMOVE\u00a0 please.\r\r", true}, {utf16, true}, {"\"remove please\" \r\n", true},
		{"", false}, {"do not remove please", false}, {"<h1>remove please</h1>", false}, {`{\rtf1 remove please}`, false},
		{"remove please" + strings.Repeat(" ", 2000) + "not", false},
	} {
		site := string(rune('a'+i)) + ".example"
		x.web.Set("https://"+site+"/faviconbot.txt", favicontest.Text(test.file))
		if page := x.post("/remove", site); test.valid {
			page.says(t, http.StatusOK, site+" is removed")
		} else {
			page.says(t, http.StatusUnprocessableEntity, "must be plain text that holds only the words")
		}
	}
}

func TestRemovalReachesOnlyWhatTheFileCovers(t *testing.T) {
	const apex, www, blog, deep, port, pat, sam = "u.example", "www.u.example", "blog.u.example", "a.blog.u.example", "u.example:8443",
		"https://u.example/~pat/", "https://u.example/~sam/"
	all := []string{apex, www, blog, deep, port, pat, sam}
	redirect := favicontest.Redirect
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.RawQuery) })
	for name, test := range map[string]struct {
		typed   string
		pages   favicontest.Pages
		removed []string
	}{
		"domain":           {apex, favicontest.Pages{"https://u.example/faviconbot.txt": proof}, all},
		"typed with www":   {www, favicontest.Pages{"https://u.example/faviconbot.txt": proof}, all},
		"typed as its URL": {"https://u.example/faviconbot.txt", favicontest.Pages{"https://u.example/faviconbot.txt": proof}, all},
		"only http":        {apex, favicontest.Pages{"http://u.example/faviconbot.txt": proof}, all},
		"robot shut out":   {apex, favicontest.Pages{"https://u.example/faviconbot.txt": proof, "https://u.example/robots.txt": favicontest.Text("User-agent: *\nDisallow: /")}, all},
		"redirect to www":  {apex, favicontest.Pages{"https://u.example/faviconbot.txt": redirect("https://www.u.example/faviconbot.txt"), "https://www.u.example/faviconbot.txt": proof}, all},
		"only www":         {apex, favicontest.Pages{"https://www.u.example/faviconbot.txt": proof}, []string{www}},
		"subdomain":        {blog, favicontest.Pages{"https://blog.u.example/faviconbot.txt": proof}, []string{blog, deep}},
		"port":             {port, favicontest.Pages{"https://u.example:8443/faviconbot.txt": proof}, []string{port}},
		"page":             {"http://u.example/~pat/", favicontest.Pages{"http://u.example/~pat/faviconbot.txt": proof}, []string{pat}},

		"no file":            {apex, favicontest.Pages{"https://u.example/": proof}, nil},
		"a subdomain's file": {apex, favicontest.Pages{"https://blog.u.example/faviconbot.txt": proof}, nil},
		"another's page":     {"u.example/~pat/../~sam/", favicontest.Pages{"https://u.example/~pat/faviconbot.txt": proof}, nil},
		"http beside https":  {"http://u.example", favicontest.Pages{"https://u.example/": proof, "http://u.example/faviconbot.txt": proof}, nil},
		"catch-all":          {apex, favicontest.Pages{"https://u.example/*": proof}, nil},
		"echo":               {"u.example/?remove please", favicontest.Pages{"https://u.example/*": echo}, nil},
		"to another domain":  {apex, favicontest.Pages{"https://u.example/faviconbot.txt": redirect("https://x.example/faviconbot.txt"), "https://x.example/faviconbot.txt": proof}, nil},
		"to a subdomain":     {apex, favicontest.Pages{"https://u.example/faviconbot.txt": redirect("https://blog.u.example/faviconbot.txt"), "https://blog.u.example/faviconbot.txt": proof}, nil},
		"to a port":          {apex, favicontest.Pages{"https://u.example/faviconbot.txt": redirect("https://u.example:8443/faviconbot.txt"), "https://u.example:8443/faviconbot.txt": proof}, nil},
		"to a folder":        {apex, favicontest.Pages{"https://u.example/faviconbot.txt": redirect("/~pat/faviconbot.txt"), "https://u.example/~pat/faviconbot.txt": proof}, nil},
		"to itself":          {apex, favicontest.Pages{"https://u.example/faviconbot.txt": redirect("/faviconbot.txt")}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			x := newIndex(t, test.pages)
			x.list(all...)
			shown := func(site string) bool { return x.get("/icons/?domain="+site).Header().Get("X-Favicon-Fallback") == "" }
			if slices.ContainsFunc(all, func(site string) bool { return !shown(site) }) {
				t.Fatal("not all are shown at first")
			}
			if page := x.post("/remove", test.typed); (page.Code == http.StatusOK) != (test.removed != nil) {
				t.Errorf("status %d: %s", page.Code, page.text())
			}
			for _, site := range all {
				if shown(site) == slices.Contains(test.removed, site) {
					t.Errorf("%s is shown: %v", site, shown(site))
				}
			}
			if names := x.get("/").names(); len(names) != len(all)-len(test.removed) {
				t.Errorf("the wall shows %q", names)
			}
			before := x.web.URLs()
			for _, site := range test.removed {
				x.post("/submit", site).says(t, http.StatusOK, "has been removed")
				x.post("/remove", site).says(t, http.StatusOK, "is removed")
			}
			if after := x.web.URLs(); len(after) > len(before) {
				t.Errorf("asked afterwards: %q", after[len(before):])
			}
		})
	}
}

func TestRemovalOfASiteThatLivesAtWWW(t *testing.T) {
	x := newIndex(t, favicontest.Pages{"https://www.a.example/favicon.ico": favicontest.ICO(32), "https://www.a.example/campusbot.txt": proof},
		func(c *gallery.Config) { c.Policy.Agent = "CampusBot" })
	x.post("/submit", "a.example").says(t, http.StatusOK, "a.example is on the wall")
	x.get("/remove").says(t, http.StatusOK, "campusbot.txt")
	x.post("/remove", "a.example").says(t, http.StatusOK, "www.a.example is removed")
	before := len(x.web.URLs())
	x.post("/submit", "www.a.example").says(t, http.StatusOK, "removed")
	if names, asked := x.get("/").names(), x.web.URLs()[before:]; len(names)+len(asked) > 0 {
		t.Errorf("the wall shows %q; asked %q", names, asked)
	}
}

func TestEndlessProofIsCutShort(t *testing.T) {
	var sent atomic.Int64
	x := newIndex(t, favicontest.Pages{"https://a.example/faviconbot.txt": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for n, err := io.WriteString(w, "remove please"); err == nil; n, err = io.WriteString(w, strings.Repeat(" ", 100)) {
			sent.Add(int64(n))
		}
	})})
	if x.post("/remove", "a.example").says(t, http.StatusUnprocessableEntity, "something else"); sent.Load() > 100_000 {
		t.Errorf("%d bytes were taken", sent.Load())
	}
}
