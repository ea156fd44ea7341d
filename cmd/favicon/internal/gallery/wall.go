package gallery

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/favicon/favicon/catalog/sqlstore"
)

// wallSize fills whole rows of 2, 3, 4, 5 or 6 tiles.
const wallSize = 60

type wall struct {
	Tiles      []tile
	Search     string
	Random     bool
	Prev, Next string // links
}

func (g *gallery) browse(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	search := strings.TrimSpace(query.Get("q"))
	if len(search) > maxInputBytes {
		g.problem(w, r, http.StatusBadRequest, "That search is too long", "Search for a part of a site’s name.")
		return
	}
	found, err := g.store.List(r.Context(), sqlstore.Query{
		Search: search, After: query.Get("after"), Before: query.Get("before"), Limit: wallSize,
	})
	if errors.Is(err, sqlstore.ErrCursor) {
		g.problem(w, r, http.StatusBadRequest, "That link is damaged", "It names no page of this list.")
		return
	}
	link := func(direction, cursor string) string {
		if cursor == "" {
			return ""
		}
		values := url.Values{direction: {cursor}}
		if search != "" {
			values.Set("q", search)
		}
		return "./?" + values.Encode()
	}
	g.showWall(w, r, wall{Search: search, Prev: link("before", found.Prev), Next: link("after", found.Next)}, found.Sites, err)
}

func (g *gallery) random(w http.ResponseWriter, r *http.Request) {
	sites, err := g.store.Random(r.Context(), wallSize)
	g.showWall(w, r, wall{Random: true}, sites, err)
}

func (g *gallery) showWall(w http.ResponseWriter, r *http.Request, page wall, sites []string, err error) {
	if err == nil {
		page.Tiles, err = g.tiles(r.Context(), sites)
	}
	if err != nil {
		g.fail(w, r, err)
		return
	}
	g.render(w, r, http.StatusOK, "wall", page)
}
