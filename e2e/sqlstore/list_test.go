package sqlstore_test

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/catalog/sqlstore"
)

func shown(site string) catalog.Record {
	return catalog.Record{Site: site, Version: 1, State: catalog.Pinned, Icon: &favicon.Icon{Data: []byte("x")}}
}

func count(t *testing.T, db *sql.DB, from string) (n int) {
	check(t, db.QueryRow(`SELECT count(*) FROM `+from).Scan(&n))
	return n
}

// walk reads a whole list forward, and checks that reading it back gives the same pages.
func walk(t *testing.T, store *sqlstore.Store, q sqlstore.Query) (sites []string) {
	t.Helper()
	list := func(after, before string) sqlstore.Page {
		q.After, q.Before, q.Limit = after, before, 7
		return must(store.List(t.Context(), q))
	}
	var pages []sqlstore.Page
	for after := ""; len(pages) == 0 || after != ""; after = pages[len(pages)-1].Next {
		page := list(after, "")
		if (page.Prev == "") != (after == "") || page.Next != "" && len(page.Sites) != 7 {
			t.Fatalf("%+v: page %d is %+v", q, len(pages), page)
		}
		pages, sites = append(pages, page), append(sites, page.Sites...)
	}
	for i := 1; i < len(pages); i++ {
		got, want := list("", pages[i].Prev), pages[i-1]
		if !slices.Equal(got.Sites, want.Sites) || got.Prev != want.Prev || got.Next != want.Next {
			t.Fatalf("%+v: before page %d comes %+v, want %+v", q, i, got, want)
		}
	}
	return sites
}

func TestListAgreesWithContains(t *testing.T) {
	eachDialect(t, func(t *testing.T, db *sql.DB, dialect sqlstore.Dialect) {
		store, ctx, random := open(t, db, dialect), t.Context(), rand.New(rand.NewPCG(1, 2))
		word := func(n int) string {
			letters := make([]byte, n)
			for i := range letters {
				letters[i] = `aab_%'"\`[random.IntN(8)]
			}
			return string(letters)
		}
		long := strings.Repeat("ab", 40)
		all := []string{long + "x.com", long + "y.com"}
		for i := range 90 {
			all = append(all, fmt.Sprintf("%s%d.com", word(6), i))
		}
		var visible []string
		for i, site := range all {
			check(t, store.Put(ctx, shown(site), 0))
			if i%30 == 0 {
				check(t, store.Index(ctx))
			}
		}
		for i, site := range all {
			hidden := shown(site)
			hidden.Hidden = true
			switch i % 7 {
			case 2:
				check(t, store.Put(ctx, hidden, 1))
			case 3:
				check(t, store.Delete(ctx, site, 1))
			default:
				visible = append(visible, site)
			}
		}
		slices.Sort(visible)

		if got := walk(t, store, sqlstore.Query{}); !slices.Equal(got, visible) {
			t.Errorf("browsing gave %q", got)
		}
		terms := []string{"a", "%", "_", "'", `"`, `\`, ".com", "zz", "\x00", "\xff", "abab", long + "x", long}
		for range 10 {
			terms = append(terms, word(2), word(3))
		}
		for _, term := range terms {
			want := slices.DeleteFunc(slices.Clone(visible), func(site string) bool { return !strings.Contains(site, term) })
			if got := slices.Sorted(slices.Values(walk(t, store, sqlstore.Query{Search: term}))); !slices.Equal(got, want) {
				t.Errorf("%q found %q, want %q", term, got, want)
			}
		}

		for _, site := range visible {
			check(t, store.Delete(ctx, site, 1))
		}
		if n := count(t, db, "favicon_suffixes"); n != 0 {
			t.Errorf("%d suffixes outlived their sites", n)
		}
	})
}

func TestSearchSpellings(t *testing.T) {
	eachDialect(t, func(t *testing.T, db *sql.DB, dialect sqlstore.Dialect) {
		store := open(t, db, dialect)
		const city, page = "xn--mnchen-3ya.de", "https://a.edu/~Pat/"
		must(store.Create(t.Context(), []catalog.Record{shown(city), shown(page)}))
		if n := count(t, db, "favicon_suffixes"); n != 0 {
			t.Errorf("%d suffixes before any search", n)
		}
		for term, want := range map[string][]string{"MÜNCH": {city}, "mnchen-3": {city}, "~pat": {page}, page: {page}, "https": nil} {
			if got := walk(t, store, sqlstore.Query{Search: " " + term + " "}); !slices.Equal(got, want) {
				t.Errorf("%q found %q", term, got)
			}
		}
		for _, q := range []sqlstore.Query{{After: "\x00"}, {Before: "\xff"}, {Search: "a", After: "!"}, {Search: "a", After: "AAAAAAAAAAB6"}} {
			if _, err := store.List(t.Context(), q); !errors.Is(err, sqlstore.ErrCursor) {
				t.Errorf("%+v: %v", q, err)
			}
		}
	})
}

func TestSearchForAnAddress(t *testing.T) {
	eachDialect(t, func(t *testing.T, db *sql.DB, dialect sqlstore.Dialect) {
		store := open(t, db, dialect)
		const folder, www, books = "https://h.edu/~Pat/", "www.shop.org", "xn--bcher-kva.de"
		for _, site := range []string{"example.com", "netflix.com", "h.edu", "http://127.0.0.1:3000", folder, www, books} {
			check(t, store.Put(t.Context(), shown(site), 0))
		}
		hidden := shown("x.com")
		hidden.Hidden = true
		check(t, store.Put(t.Context(), hidden, 0))
		for typed, want := range map[string][]string{
			"www.": {www}, "/": {folder}, "https://": nil, "https://www.": {www}, "www./": {www}, "//": {folder},
			"HTTPS://www.Example.com/":         {"example.com"},
			"example.com/about?x=1#top":        {"example.com"},
			"http://me@blog.example.com:8080/": {"example.com"},
			"shop.org/cart":                    {www},
			"https://bücher.de/neu":            {books},
			"http://127.0.0.1:3000/a":          {"http://127.0.0.1:3000"},
			"h.edu/~pat":                       {folder},
			folder:                             {folder},
			"http://www.h.edu/~Pat/a/b.html?c": {folder, "h.edu"},
			"h.edu/~Pat?utm_source=a":          {folder, "h.edu"},
			"h.edu/~Patrick/":                  {"h.edu"},
			"https://x.com/netflix":            nil,
			"example.com/\x00\xff" + strings.Repeat("/a", 3000): {"example.com"},
		} {
			if got := walk(t, store, sqlstore.Query{Search: typed}); !slices.Equal(got, want) {
				t.Errorf("%.60q found %q, want %q", typed, got, want)
			}
		}
	})
}

func TestListByStateAndFailure(t *testing.T) {
	eachDialect(t, func(t *testing.T, db *sql.DB, dialect sqlstore.Dialect) {
		store, states := open(t, db, dialect), []catalog.State{catalog.Tracked, catalog.Added, catalog.Pinned, catalog.OptedOut}
		recs := make([]catalog.Record, 120)
		for i := range recs {
			recs[i] = shown(fmt.Sprintf("s%03d.com", i))
			recs[i].State, recs[i].Hidden = states[i%4], i%5 == 0
			if i%3 == 0 {
				recs[i].LastError = "status 503"
			}
		}
		must(store.Create(t.Context(), recs))
		queries := []sqlstore.Query{{Failing: true}}
		for _, state := range states {
			queries = append(queries, sqlstore.Query{State: state}, sqlstore.Query{State: state, Failing: true})
		}
		for _, q := range queries {
			var want []string
			for _, rec := range recs {
				if (q.State == "" || rec.State == q.State) && (!q.Failing || rec.LastError != "") {
					want = append(want, rec.Site)
				}
			}
			if got := walk(t, store, q); !slices.Equal(got, want) {
				t.Errorf("%+v gave %q, want %q", q, got, want)
			}
		}
		for _, q := range []sqlstore.Query{{State: "' OR ''='"}, {State: catalog.Added, Search: "s"}, {Failing: true, Search: "s"}} {
			if page, err := store.List(t.Context(), q); err == nil {
				t.Errorf("%+v gave %q", q, page.Sites)
			}
		}
	})
}

func TestIndexBesideWrites(t *testing.T) {
	eachDialect(t, func(t *testing.T, db *sql.DB, dialect sqlstore.Dialect) {
		store, ctx := open(t, db, dialect), t.Context()
		var wg sync.WaitGroup
		for i := range 4 {
			wg.Go(func() {
				rec := shown(fmt.Sprintf("s%d.io", i))
				for range 10 {
					rec.Hidden = true
					err := errors.Join(store.Put(ctx, shown(rec.Site), 0), store.Index(ctx), store.Put(ctx, rec, 1), store.Delete(ctx, rec.Site, 1))
					if err != nil {
						t.Error(err)
					}
				}
			})
		}
		wg.Wait()
		if n := count(t, db, "favicon_suffixes"); n != 0 {
			t.Errorf("%d suffixes outlived their sites", n)
		}
	})
}

func TestRandom(t *testing.T) {
	eachDialect(t, func(t *testing.T, db *sql.DB, dialect sqlstore.Dialect) {
		store := open(t, db, dialect)
		recs := []catalog.Record{{Site: "iconless.com", Version: 1}}
		for i := range 20 {
			recs = append(recs, shown(fmt.Sprintf("s%d.com", i)))
		}
		must(store.Create(t.Context(), recs))
		seen := map[string]bool{}
		for range 30 {
			sites := slices.Compact(slices.Sorted(slices.Values(must(store.Random(t.Context(), 5)))))
			if len(sites) != 5 {
				t.Fatalf("got %q", sites)
			}
			for _, site := range sites {
				seen[site] = true
			}
		}
		if n := len(must(store.Random(t.Context(), 100))); n != 20 || len(seen) <= 5 || seen["iconless.com"] {
			t.Errorf("%d in all; the draws showed %v", n, seen)
		}
	})
}
