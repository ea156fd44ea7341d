package sqlstore

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/idna"
)

// Search rests on a suffix array: a name contains a term if one of its endings
// starts with it, and those endings are adjacent in the table. So any term costs
// one seek and one page of rows, in either database, with no extension.
//
// These sizes and searchText are part of the schema: rows are deleted by
// computing them again.
const (
	maxTextBytes   = 300
	maxSuffixBytes = 64
)

const (
	indexStep = 256 // sites in one transaction

	insertSuffixSQL = `INSERT INTO favicon_suffixes (suffix, site_id) VALUES ($1, $2)`
	deleteSuffixSQL = `DELETE FROM favicon_suffixes WHERE suffix = $1 AND site_id = $2`
)

// searchText returns what a search sees of a site: no scheme, no case, and an
// international name in both its spellings.
func searchText(site string) string {
	site = withoutScheme(site)
	text := strings.ToLower(site[:min(len(site), maxTextBytes)])
	if host := text[:strings.IndexAny(text+"/", ":/")]; strings.Contains(host, "xn--") {
		if name, err := idna.Punycode.ToUnicode(host); err == nil {
			text += " " + name
		}
	}
	return text
}

// searchTerm drops what an address bar adds to a name, unless nothing would be left.
func searchTerm(typed string) string {
	term := strings.ToLower(strings.TrimSpace(typed))
	term = cmp.Or(withoutScheme(term), term)
	term = cmp.Or(strings.TrimSuffix(term, "/"), term)
	return cmp.Or(strings.TrimPrefix(term, "www."), term)
}

func withoutScheme(site string) string {
	return strings.TrimPrefix(strings.TrimPrefix(site, "https://"), "http://")
}

func clip(suffix string) []byte { return []byte(suffix[:min(len(suffix), maxSuffixBytes)]) }

func suffixes(site string) [][]byte {
	text := searchText(site)
	var all [][]byte
	for i := range text {
		all = append(all, clip(text[i:]))
	}
	slices.SortFunc(all, bytes.Compare)
	return slices.CompactFunc(all, bytes.Equal)
}

// A position is a row of favicon_suffixes.
type position struct {
	suffix []byte
	id     int64
}

func (p position) cursor() string {
	return base64.RawURLEncoding.EncodeToString(append(binary.BigEndian.AppendUint64(nil, uint64(p.id)), p.suffix...))
}

func (s *Store) search(ctx context.Context, term, cursor string, backward bool, limit int) ([]hit, error) {
	prefix := clip(term)
	at := position{prefix, -1}
	if cursor != "" {
		raw, err := base64.RawURLEncoding.DecodeString(cursor)
		if err != nil || len(raw) < 8 || !bytes.HasPrefix(raw[8:], prefix) {
			return nil, ErrCursor
		}
		at = position{raw[8:], int64(binary.BigEndian.Uint64(raw))}
	}
	if _, err := s.indexSome(ctx); err != nil {
		return nil, err
	}

	// With one bound and no join, the index is the only plan, whatever the statistics say.
	// SQLite numbers parameters as they first appear, so they must appear in order.
	query := `SELECT suffix, site_id,
		CASE WHEN substr(suffix, 1, $1) = $2 THEN (SELECT site FROM favicon_sites WHERE id = site_id AND shown) END
		FROM favicon_suffixes `
	if backward {
		query += `WHERE (suffix, site_id) < ($3, $4) ORDER BY suffix DESC, site_id DESC LIMIT $5`
	} else {
		query += `WHERE (suffix, site_id) > ($3, $4) ORDER BY suffix, site_id LIMIT $5`
	}
	type row struct {
		position
		site sql.NullString
	}
	var hits []hit
	for step := limit + limit/4; ; {
		rows, err := read(ctx, s, query, []any{len(prefix), prefix, at.suffix, at.id, step}, func(rows *sql.Rows) (r row, err error) {
			err = rows.Scan(&r.suffix, &r.id, &r.site)
			return r, err
		})
		if err != nil {
			return nil, err
		}
		for _, r := range rows {
			if at = r.position; !bytes.HasPrefix(r.suffix, prefix) {
				return hits, nil
			}
			// A name that has the term twice is listed where it first has it.
			text := searchText(r.site.String)
			if i := strings.Index(text, term); i >= 0 && bytes.Equal(clip(text[i:]), r.suffix) {
				if hits = append(hits, hit{r.site.String, r.cursor()}); len(hits) == limit {
					return hits, nil
				}
			}
		}
		if len(rows) < step {
			return hits, nil
		}
	}
}

// Index brings the search index up to date, in short transactions. A program
// that searches calls it now and then; one that does not never pays for the index.
func (s *Store) Index(ctx context.Context) error {
	for {
		start := time.Now()
		if n, err := s.indexSome(ctx); n == 0 || err != nil {
			return err
		}
		if s.dialect == SQLite {
			// Other processes poll for the write lock, and need gaps in which to find it free.
			time.Sleep(time.Since(start) / 8)
		}
	}
}

type indexEntry struct {
	id         int64
	site       string
	searchable bool
}

// indexSome returns how many sites it brought up to date.
func (s *Store) indexSome(ctx context.Context) (int, error) {
	const behind = `SELECT id FROM favicon_sites WHERE shown <> searchable ORDER BY id LIMIT $1`
	if ids, err := read(ctx, s, behind, []any{1}, scanString); len(ids) == 0 {
		return 0, err
	}
	// The row locks keep the flag and the suffixes in step with Put, Delete and other indexers.
	mark := `UPDATE favicon_sites SET searchable = shown WHERE id IN (` + behind + `) RETURNING id, site, shown`
	if s.dialect == Postgres {
		mark = `UPDATE favicon_sites SET searchable = shown WHERE id = ANY (ARRAY(` + behind + ` FOR UPDATE SKIP LOCKED)) RETURNING id, site, shown`
	}
	var entries []indexEntry
	err := s.write(ctx, transaction, func(c caller) (err error) {
		entries, err = collect(c, mark, []any{indexStep}, func(rows *sql.Rows) (e indexEntry, err error) {
			err = rows.Scan(&e.id, &e.site, &e.searchable)
			return e, err
		})
		if err != nil {
			return err
		}
		var added []position
		for _, entry := range entries {
			if entry.searchable {
				for _, suffix := range suffixes(entry.site) {
					added = append(added, position{suffix, entry.id})
				}
			} else if err := deleteSuffixes(c, entry); err != nil {
				return err
			}
		}
		return insertSuffixes(c, added)
	})
	return len(entries), err
}

func insertSuffixes(c caller, added []position) error {
	slices.SortStableFunc(added, func(a, b position) int { return bytes.Compare(a.suffix, b.suffix) })
	for batch := range slices.Chunk(added, c.store.rowsPerInsert()) {
		query, args := insertSuffixSQL, make([]any, 0, 2*len(batch))
		if len(batch) > 1 {
			query = strings.TrimSuffix(query, "($1, $2)") + placeholders(len(batch), 2)
		}
		for _, p := range batch {
			args = append(args, p.suffix, p.id)
		}
		if _, err := c.exec(query, args...); err != nil {
			return err
		}
	}
	return nil
}

func deleteSuffixes(c caller, entry indexEntry) error {
	for _, suffix := range suffixes(entry.site) {
		if _, err := c.exec(deleteSuffixSQL, suffix, entry.id); err != nil {
			return err
		}
	}
	return nil
}
