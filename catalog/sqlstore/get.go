package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/favicon/favicon/catalog"
)

const selectRecord = `SELECT site, ` + recordColumns + `, (SELECT data FROM favicon_icons WHERE site_id = id)`

// getSQL takes a JSON array of sites, and gives a row each time that a stored
// one is named. CROSS JOIN and LATERAL leave the index as the only plan.
var getSQL = map[Dialect]string{
	SQLite: selectRecord + ` FROM (SELECT value FROM json_each($1)) CROSS JOIN favicon_sites ON site = value`,
	Postgres: `SELECT found.* FROM json_array_elements_text($1::text::json) AS asked,
		LATERAL (` + selectRecord + ` FROM favicon_sites WHERE site = asked LIMIT 1) AS found`,
}

// Get implements catalog.Store.
func (s *Store) Get(ctx context.Context, site string) (catalog.Record, error) {
	if !isText(site) { // it would fail the others in its batch
		return catalog.Record{}, catalog.ErrNoRecord
	}
	row, err := s.gets.do(ctx, site)
	if row == nil {
		return catalog.Record{}, cmp.Or(err, catalog.ErrNoRecord)
	}
	return row.Record, row.err
}

// scanned keeps the error of a row that cannot be read from the others in its batch.
type scanned struct {
	catalog.Record
	err error
}

// getMany returns nil for a site that has no record.
func (s *Store) getMany(ctx context.Context, sites []string) ([]*scanned, error) {
	asked, err := json.Marshal(sites)
	if err != nil {
		return nil, err
	}
	found, err := read(ctx, s, getSQL[s.dialect], []any{string(asked)}, func(rows *sql.Rows) (*scanned, error) {
		rec, err := scanRecord(rows)
		return &scanned{rec, err}, nil
	})
	recs := make([]*scanned, len(sites))
	for _, rec := range found {
		for i, site := range sites {
			if site == rec.Site && recs[i] == nil {
				recs[i] = rec
				break
			}
		}
	}
	return recs, err
}

// isText reports whether any database can hold s.
func isText(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") }
