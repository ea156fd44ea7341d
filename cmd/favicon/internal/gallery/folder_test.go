package gallery_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/imagetest"
)

// campus is a site on which pat's folder has an icon of its own, and any other page the site's.
func campus(t *testing.T) index {
	pages := favicontest.Pages{}
	for _, origin := range []string{"https://example.edu", "https://www.example.edu"} {
		pages[origin+"/"], pages[origin+"/about"], pages[origin+"/~patrick/"] = inline(32), inline(32), inline(40)
		pages[origin+"/~pat"] = favicontest.Redirect("/~pat/")
		for _, path := range []string{"/~pat/", "/~pat/?a", "/%7Epat/", "/~pat/index.html", "/~pat/about", "/~pat/a/b/c.html"} {
			pages[origin+path] = inline(48)
		}
		pages[origin+"/~pat/?shop"] = inline(64)
	}
	return newIndex(t, pages)
}

// store writes records as they are, such as those of an earlier release.
func (x index) store(state catalog.State, sites ...string) {
	x.t.Helper()
	for _, site := range sites {
		rec := catalog.Record{Site: site, Domain: "example.edu", Version: 1, State: state}
		if state != catalog.OptedOut {
			rec.Icon = &favicon.Icon{URL: "data:image/png", Format: favicon.FormatPNG, Data: imagetest.PNG(16, site)}
		}
		if err := x.db.Store.Put(x.t.Context(), rec, 0); err != nil {
			x.t.Fatal(err)
		}
	}
}

func TestAPageHasOneTileHoweverItIsSpelled(t *testing.T) {
	typed := []string{
		"example.edu/~pat", "example.edu/~pat/", "example.edu/~pat/?utm_source=a&fbclid=b", "example.edu/~pat/?a", "example.edu/~pat/index.html#top",
		"http://example.edu/~pat/", "https://www.example.edu/~pat/", "example.edu/%7Epat/",
	}
	for _, first := range typed {
		x := campus(t)
		name := x.post("/submit", first).names()
		if len(name) != 1 || strings.TrimPrefix(name[0], "www.") != "example.edu/~pat" {
			t.Fatalf("%s is listed as %q", first, name)
		}
		for _, site := range typed {
			x.post("/submit", site).says(t, http.StatusOK, name[0]+" is on the wall")
		}
		x.post("/submit", "example.edu/~pat/about").says(t, http.StatusOK, name[0]+" is on the wall", "same icon as its folder")
		x.post("/submit", "example.edu/~pat/?shop&utm_medium=mail")
		x.shows(t, name[0], "example.edu/~pat/?shop")
	}
}

func TestAStoredTileIsRenewedUnderItsOwnKey(t *testing.T) {
	x := campus(t)
	x.store(catalog.Added, "http://example.edu/~pat")
	x.post("/submit", "example.edu/~pat/").says(t, http.StatusOK, "example.edu/~pat is on the wall")
	x.shows(t, "example.edu/~pat")
	if rec, err := x.db.Store.Get(t.Context(), "http://example.edu/~pat"); err != nil || rec.Icon.Width != 48 {
		t.Errorf("the tile has %+v, %v", rec.Icon, err)
	}
}

func TestAHostHasOneTileHoweverItIsSpelled(t *testing.T) {
	x := newIndex(t, favicontest.Pages{"http://example.com:8080/": inline(32), "https://www.example.org/": inline(32)})
	x.list("www.example.org")
	for _, site := range []string{"http://example.com:8080", "example.com:8080", "https://example.com:8080/", "example.org", "www.example.org"} {
		x.post("/submit", site).says(t, http.StatusOK, "is on the wall")
	}
	x.shows(t, "example.com:8080", "www.example.org")
}

func TestSameIconIsSaidOnlyOfAPageThatWasRead(t *testing.T) {
	x := campus(t)
	x.post("/submit", "example.edu/about").says(t, http.StatusOK, "example.edu is on the wall", "The page has the same icon as its site")
	x.post("/submit", "example.edu/nothing").says(t, http.StatusOK, "No icon was found", "There is no page at that address")

	x.web.Set("https://example.edu/favicon.ico", favicontest.ICO(32))
	page := x.post("/submit", "example.edu/nothing")
	page.says(t, http.StatusOK, "example.edu is on the wall", "did not ask for this one")
	page.lacks(t, "same icon")
	x.shows(t, "example.edu")

	x = newIndex(t, favicontest.Pages{"https://example.edu/apple-touch-icon.png": favicontest.PNG(180)}, broad)
	x.post("/submit", "example.edu/nothing").says(t, http.StatusOK, "example.edu is on the wall", "The page could not be read")
}

func TestAFoldersFileRemovesAllBelowIt(t *testing.T) {
	below := []string{
		"example.edu/~pat", "example.edu/~pat/", "example.edu/~pat/index.html", "example.edu/~pat/?a", "example.edu/~pat?a",
		"example.edu/~pat/about", "http://example.edu/~pat/a/b/c.html", "example.edu/%7Epat/", "example.edu/~pat/faviconbot.txt",
	}
	for _, typed := range below {
		t.Run(typed, func(t *testing.T) {
			x := campus(t)
			x.list("example.edu", "https://example.edu/~patrick/", "https://example.edu/~pat/", "http://example.edu/~pat", "https://example.edu/~pat/a/?b")
			x.web.Set("https://example.edu/~pat/faviconbot.txt", proof)
			x.web.Set("https://example.edu/~pat/about/faviconbot.txt", favicontest.Status(http.StatusInternalServerError))
			page := x.post("/remove", typed)
			page.says(t, http.StatusOK, "example.edu/~pat is removed", "Nothing at or under example.edu/~pat will be")
			page.lacks(t, "still on the wall")
			before := len(x.web.URLs())
			for _, site := range below {
				x.post("/submit", site).says(t, http.StatusOK, "has been removed")
				x.post("/remove", site).says(t, http.StatusOK, "That was done earlier")
			}
			if asked := x.web.URLs()[before:]; len(asked) > 0 {
				t.Errorf("asked afterwards: %q", asked)
			}
			// Nor does another page or site lead the robot there.
			x.web.Set("https://example.edu/go", favicontest.Redirect("/~pat/"))
			x.web.Set("https://pat.example/", favicontest.Redirect("https://example.edu/~pat/"))
			x.post("/submit", "example.edu/go").says(t, http.StatusOK, "its owner had removed")
			x.post("/submit", "pat.example").says(t, http.StatusOK, "its owner had removed")
			if slices.Contains(x.web.URLs()[before:], "https://example.edu/~pat/") {
				t.Error("the folder was asked for")
			}
			x.shows(t, "example.edu", "example.edu/~patrick")
		})
	}
}

func TestAFoldersFileRemovesNothingElse(t *testing.T) {
	for _, typed := range []string{"example.edu", "example.edu/~patrick/", "example.edu/~pat/../~patrick/", "example.edu/~pat%2F..%2F~patrick/", "example.edu/~pat/..;/~patrick/"} {
		x := campus(t)
		x.list("example.edu", "https://example.edu/~patrick/")
		x.web.Set("https://example.edu/~pat/faviconbot.txt", proof)
		x.post("/remove", typed).says(t, http.StatusUnprocessableEntity, "Nothing was removed")
		x.shows(t, "example.edu", "example.edu/~patrick")
	}
}

func TestRemovalSaysWhatIsLeft(t *testing.T) {
	x := campus(t)
	x.post("/submit", "example.edu/~pat/")
	x.web.Set("https://www.example.edu/~pat/faviconbot.txt", proof)
	x.post("/remove", "www.example.edu/~pat").says(t, http.StatusOK, "www.example.edu/~pat is removed", "But example.edu/~pat is still on the wall")
	x.shows(t, "example.edu/~pat")
	x.web.Set("https://example.edu/~pat/faviconbot.txt", proof)
	x.post("/remove", "www.example.edu/~pat").says(t, http.StatusOK, "Nothing at or under example.edu/~pat will be")
	x.shows(t)
}

func TestRemovalAsksFewQuestionsOfADeepPath(t *testing.T) {
	x := campus(t)
	x.post("/remove", "example.edu"+strings.Repeat("/a", 200)).says(t, http.StatusUnprocessableEntity, "https://example.edu/faviconbot.txt")
	if asked := x.web.URLs(); len(asked) > 10 {
		t.Errorf("%d requests", len(asked))
	}
}

func TestStoredOptOutsOfPagesHold(t *testing.T) {
	t.Run("a folder, and a tile listed below it since", func(t *testing.T) {
		x := campus(t)
		x.store(catalog.OptedOut, "https://example.edu/~pat/", "http://example.edu/~pat/")
		x.store(catalog.Added, "https://example.edu/~pat/index.html")
		x.post("/submit", "example.edu/~pat/?a").says(t, http.StatusOK, "has been removed")
		x.shows(t)
	})
	t.Run("a folder without its slash, and its tile", func(t *testing.T) {
		x := campus(t)
		x.store(catalog.OptedOut, "https://example.edu/~pat", "http://example.edu/~pat")
		x.store(catalog.Added, "https://example.edu/~pat/")
		x.post("/submit", "example.edu/~pat/").says(t, http.StatusOK, "has been removed")
		x.shows(t)
		x.web.Set("https://example.edu/~pat/faviconbot.txt", proof)
		x.post("/remove", "example.edu/~pat").says(t, http.StatusOK, "example.edu/~pat is removed")
		x.post("/submit", "example.edu/~pat/about").says(t, http.StatusOK, "has been removed")
	})
}
