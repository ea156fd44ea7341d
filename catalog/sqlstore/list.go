package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/favicon/favicon/catalog"
)

// ErrCursor means that a Query's After or Before did not come from a Page.
var ErrCursor = errors.New("sqlstore: not a position in this list")

const (
	defaultLimit = 50
	maxLimit     = 1000
)

// Query selects a page of sites: by default, of those whose icon is shown.
type Query struct {
	// State selects the sites in that state instead, with an icon or without.
	State catalog.State
	// Failing selects the sites whose last check failed instead, or those of
	// them that are in State. Neither can be combined with Search.
	Failing bool

	// Search keeps the names that contain it, in any case. It is plain text,
	// less the spaces, scheme, www and last slash around it. If no name contains
	// it, it is read as an address, and finds the sites that it belongs to.
	// Without it, sites come in byte order; with it, in the order of what follows the match.
	Search string
	// After is the Next, or Before the Prev, of a Page for the same selection.
	// With neither, the list starts at its beginning.
	After, Before string
	// Limit is the most sites to return: by default 50, and at most 1,000.
	Limit int
}

// Page is part of a list.
type Page struct {
	Sites      []string
	Prev, Next string // for Query.Before and Query.After; empty at the ends
}

// A hit is a site at its position in a list.
type hit struct{ site, cursor string }

// List returns a page of sites. Its cost does not grow with the store, except
// that the states Tracked and Added have no index: other sites are read past.
//
// A search first indexes a few hundred sites that have changed. After more
// changes than that, it misses some until Index has caught up.
func (s *Store) List(ctx context.Context, q Query) (Page, error) {
	limit := clampLimit(q.Limit)
	backward, cursor := q.Before != "", q.After
	if backward {
		cursor = q.Before
	}
	var hits []hit
	where, err := q.condition()
	if err != nil {
		return Page{}, err
	}
	if term := searchTerm(q.Search); term != "" {
		hits, err = s.search(ctx, term, cursor, backward, limit+1)
		if err == nil && len(hits) == 0 && cursor == "" {
			return s.covering(ctx, q.Search, limit)
		}
	} else {
		hits, err = s.browse(ctx, where, cursor, backward, limit+1)
	}
	if err != nil {
		return Page{}, err
	}
	more := len(hits) > limit
	if backward && !more {
		// A full first page is better than what is left of one.
		q.After, q.Before = "", ""
		return s.List(ctx, q)
	}
	if hits = hits[:min(limit, len(hits))]; len(hits) == 0 {
		return Page{Prev: cursor}, nil
	}

	if backward {
		slices.Reverse(hits)
	}
	var page Page
	for _, h := range hits {
		page.Sites = append(page.Sites, h.site)
	}
	if cursor != "" {
		page.Prev = hits[0].cursor
	}
	if more {
		page.Next = hits[len(hits)-1].cursor
	}
	return page, nil
}

// condition spells the state out, since a parameter would rule out a partial index.
func (q Query) condition() (string, error) {
	var terms []string
	switch q.State {
	case "":
	case catalog.Tracked, catalog.Added, catalog.Pinned, catalog.OptedOut:
		terms = append(terms, `state = '`+string(q.State)+`'`)
	default:
		return "", fmt.Errorf("sqlstore: %q is not a state of a site", q.State)
	}
	if q.Failing {
		terms = append(terms, `last_error <> ''`)
	}
	if len(terms) > 0 && searchTerm(q.Search) != "" {
		return "", errors.New("sqlstore: Search cannot be combined with State or Failing")
	}
	return cmp.Or(strings.Join(terms, " AND "), "shown"), nil
}

func clampLimit(limit int) int {
	if limit <= 0 {
		return defaultLimit
	}
	return min(limit, maxLimit)
}

func (s *Store) browse(ctx context.Context, where, cursor string, backward bool, limit int) ([]hit, error) {
	if !isText(cursor) {
		return nil, ErrCursor
	}
	query := `SELECT site FROM favicon_sites WHERE ` + where + ` AND site > $1 ORDER BY site LIMIT $2`
	if backward {
		query = `SELECT site FROM favicon_sites WHERE ` + where + ` AND site < $1 ORDER BY site DESC LIMIT $2`
	}
	return read(ctx, s, query, []any{cursor, limit}, func(rows *sql.Rows) (hit, error) {
		site, err := scanString(rows)
		return hit{site, site}, err
	})
}

// Random returns up to limit sites whose icon is shown, different ones each
// time. The limit is read as that of Query.
func (s *Store) Random(ctx context.Context, limit int) ([]string, error) {
	limit, start := clampLimit(limit), newShuffle()
	sites, err := read(ctx, s, `SELECT site FROM favicon_sites WHERE shown AND shuffle >= $1 ORDER BY shuffle LIMIT $2`,
		[]any{start, limit}, scanString)
	if err == nil && len(sites) < limit {
		var rest []string
		rest, err = read(ctx, s, `SELECT site FROM favicon_sites WHERE shown AND shuffle < $1 ORDER BY shuffle LIMIT $2`,
			[]any{start, limit - len(sites)}, scanString)
		sites = append(sites, rest...)
	}
	rand.Shuffle(len(sites), func(i, j int) { sites[i], sites[j] = sites[j], sites[i] })
	return sites, err
}

func newShuffle() int64 { return rand.Int64() }
