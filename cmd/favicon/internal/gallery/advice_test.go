package gallery_test

import (
	"net/http"
	"testing"

	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/imagetest"
)

var (
	vectorIcon = favicontest.File("image/svg+xml", imagetest.SVG(`<rect width="16" height="16" fill="red"/>`))
	heavyIcon  = favicontest.File("image/png", append(imagetest.PNG(32, ""), make([]byte, 200_000)...))
)

func TestSubmitExplainsEachStep(t *testing.T) {
	x := newIndex(t, favicontest.Pages{
		"https://good.example/robots.txt": favicontest.Text("User-agent: *\nAllow: /"),
		"https://good.example/":           favicontest.Redirect("/en/"),
		"https://good.example/en/":        linking("/i.png"),
		"https://good.example/i.png":      favicontest.PNG(32),
	})
	x.post("/submit", "WWW.Good.example.").says(t, http.StatusOK, "good.example is on the wall", "has a robots.txt", "There is no such file (404 Not Found)",
		"Redirects to https://good.example/en/", "Declares 1 icon", "It is a usable icon: image/png, 32x32")
	x.shows(t, "good.example")
}

func TestAdviceFollowsFromTheCause(t *testing.T) {
	const (
		home, root, icon, robots = "https://a.example/", "https://a.example/favicon.ico", "https://a.example/i", "https://a.example/robots.txt"
		putOne                   = "Put an icon at /favicon.ico"
	)
	type pages = favicontest.Pages
	bare, status := favicontest.HTML("<html><title>Hello</title>"), favicontest.Status
	cutShort := favicontest.File("image/png", imagetest.PNG(32, "")[:45])
	for name, test := range map[string]struct {
		pages        pages
		advice, step string
	}{
		"no icon":              {pages{home: bare}, putOne, "It declares no usable icon"},
		"a page for any path":  {pages{home + "*": bare}, putOne, "it looks like text/html"},
		"a guess is refused":   {pages{home: bare, root: status(403)}, putOne, "403 Forbidden"},
		"a guess is sent away": {pages{home: bare, root: favicontest.Redirect("/lost")}, putOne, "404 Not Found"},
		"empty":                {pages{home: bare, root: favicontest.Text("")}, putOne, "The file is empty"},
		"only www has a page":  {pages{home: status(404), "https://www.a.example/": bare}, putOne, "It declares no usable icon"},
		"only http":            {pages{"http://a.example/": bare}, putOne, "No public server"},

		"too many bytes":     {pages{home: bare, root: heavyIcon}, "Make it 100 KiB or less", "larger than 100 KiB"},
		"too many pixels":    {pages{home: bare, root: favicontest.File("image/gif", []byte("GIF89a\x88\x13\x88\x13\x00\x00\x00,\x00\x00\x00\x00\x88\x13\x88\x13\x00\x02\x00;"))}, "Scale it down", "5000"},
		"damaged":            {pages{home: bare, root: cutShort}, "The icon is damaged", "Not a usable image"},
		"damaged and linked": {pages{home + "*": linking("/i"), icon: cutShort}, "The icon is damaged", "Not a usable image"},
		"SVG":                {pages{home: linking("/i"), icon: vectorIcon}, "Add a copy as PNG, ICO, GIF, JPEG or WebP", "in the SVG format"},
		"declared as SVG":    {pages{home: favicontest.HTML(`<link rel=icon type=image/svg+xml href=i.svg>`)}, "Add a copy as PNG", "in the SVG format"},
		"on a CDN":           {pages{home: linking("//cdn.example/i.png")}, "Serve a copy from the site’s own", "not on the site’s own domain, a.example"},
		"dead link":          {pages{home: linking("/i")}, "no image is at that address", "404 Not Found"},
		"link to a page":     {pages{home: linking("/i"), icon: bare}, "no image is at that address", "it looks like text/html"},
		"link to no server":  {pages{home: linking("//static.a.example/i")}, "Correct that link or redirect", "No public server"},
		"moved to no server": {pages{home: favicontest.Redirect("https://b.example/")}, "Correct that link or redirect", "No public server"},
		"link is refused":    {pages{home: linking("/i"), icon: status(403)}, "bot filter", "403 Forbidden"},

		"sign-in gate":     {pages{home: favicontest.Redirect("https://login.example/?next=https://a.example/"), "https://login.example/?next=https://a.example/": inline(32)}, "Make /favicon.ico open to everyone", "sign-in page"},
		"no page":          {pages{home: status(404)}, "There is no page at that address", "404 Not Found"},
		"redirect loop":    {pages{home: favicontest.Redirect("/")}, "The page could not be read", "redirects"},
		"walled":           {pages{home + "*": status(403)}, "bot filter", "refused the robot (403 Forbidden)"},
		"failing":          {pages{home + "*": status(502)}, "Try again later", "502 Bad Gateway"},
		"robots.txt fails": {pages{robots: status(503), root: favicontest.ICO(32)}, "Try again later", "503 Service Unavailable"},
		"shut out":         {pages{robots: favicontest.Text("User-agent: *\nDisallow: /")}, "robots.txt keeps the robot away", `line 2, "Disallow: /"`},
		"no server":        {nil, "Check the spelling, and that it is open", "No public server"},
	} {
		t.Run(name, func(t *testing.T) {
			x := newIndex(t, test.pages)
			page := x.post("/submit", "a.example")
			page.says(t, http.StatusOK, "No icon was found for a.example", test.advice, test.step)
			if page.lacks(t, "Policy"); test.advice != putOne {
				page.lacks(t, putOne)
			}
			x.shows(t)
		})
	}
}

func TestPagesTellOfTheBroadPolicy(t *testing.T) {
	pages := favicontest.Pages{
		"https://vector.example/favicon.ico": vectorIcon,
		"https://heavy.example/favicon.ico":  heavyIcon,
		"https://huge.example/favicon.ico":   favicontest.File("image/png", append(imagetest.PNG(32, ""), make([]byte, 2<<20)...)),
		"https://example.com/":               inline(32),
		"https://blog.example.com/":          favicontest.HTML("<title>Blog</title>"),
	}
	x, strict := newIndex(t, pages, broad), newIndex(t, pages)
	for _, path := range []string{"/submit", "/robot"} {
		extras := []string{"BMP or SVG files of up to 1 MiB", "manifest", "/apple-touch-icon.png", "If a page has no icon"}
		x.get(path).says(t, http.StatusOK, extras...)
		strict.get(path).lacks(t, extras...)
		strict.get(path).says(t, http.StatusOK, "PNG, ICO, GIF, JPEG or WebP files of up to 100 KiB")
	}
	x.post("/submit", "vector.example").says(t, http.StatusOK, "is on the wall")
	x.post("/submit", "heavy.example").says(t, http.StatusOK, "is on the wall")
	x.post("/submit", "huge.example").says(t, http.StatusOK, "Make it 1 MiB or less")

	// A name with no icon gets no tile, or anyone could make some up.
	for _, site := range []string{"blog.example.com", "run-by-crooks.example.com", "example.com/run-by-crooks", "blog.example.com/post"} {
		page := x.post("/submit", site)
		page.says(t, http.StatusOK, "No icon was found for "+site+", so example.com is listed in its place")
		page.lacks(t, "same icon")
		strict.post("/submit", site).lacks(t, "is on the wall")
	}
	x.shows(t, "vector.example", "heavy.example", "example.com")
}
