// Package sqlstore keeps a catalog in SQLite or PostgreSQL, on your own *sql.DB.
// It imports no driver, and is tested with modernc.org/sqlite, mattn/go-sqlite3 and pgx.
//
// Open SQLite in WAL mode, so that readers and the writer do not wait for each other:
//
//	db, err := sql.Open("sqlite", "icons.db?_pragma=busy_timeout(5000)&_pragma=journal_mode(wal)&_pragma=synchronous(normal)")
//	store, err := sqlstore.Open(ctx, db, sqlstore.SQLite)
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
)

// Dialect names a kind of database.
type Dialect string

// The dialects.
const (
	SQLite   Dialect = "sqlite"
	Postgres Dialect = "postgres"
)

// Store is a catalog.Store, BatchStore and DomainStore, and can list and search its sites.
type Store struct {
	db      *sql.DB
	dialect Dialect

	prepared map[string]*sql.Stmt // SQLite only: PostgreSQL drivers keep their own
	writes   writeQueue           // SQLite only
}

var (
	_ catalog.BatchStore  = (*Store)(nil)
	_ catalog.DomainStore = (*Store)(nil)
)

// Open returns the store in db, whose tables it creates or upgrades if need
// be. Any number of processes may do so at once. A schema from a later release
// is left untouched, and the error matches ErrNewerSchema. Closing db ends the store.
func Open(ctx context.Context, db *sql.DB, dialect Dialect) (*Store, error) {
	if dialect != SQLite && dialect != Postgres {
		return nil, fmt.Errorf("sqlstore: the dialect %q is neither %q nor %q", dialect, SQLite, Postgres)
	}
	s := &Store{db: db, dialect: dialect, prepared: map[string]*sql.Stmt{}}
	s.writes.turn = make(chan struct{}, 1)
	err := s.whileBusy(ctx, func() error {
		if err := s.migrate(ctx); err != nil {
			return err
		}
		return s.prepare(ctx)
	})
	if errors.Is(err, ErrNewerSchema) {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("sqlstore: setting up the schema: %w", err)
	}
	return s, nil
}

// The columns that hold a record, but for its site, in the order of values and Get.
const (
	recordColumns = `domain, version, state, queue, next_check, checked_at, doubted_at, successes, failures, streak, hidden, shown,
		last_error, icon_url, icon_source, icon_format, icon_width, icon_height, icon_etag, icon_last_modified, icon_data`
	recordWidth = 21

	getSQL      = `SELECT ` + recordColumns + ` FROM favicon_sites WHERE site = $1`
	deleteSQL   = `DELETE FROM favicon_sites WHERE site = $1 AND version = $2 RETURNING id, searchable`
	dueSQL      = `SELECT site FROM favicon_sites WHERE queue = $1 AND next_check <= $2 ORDER BY next_check LIMIT $3`
	inDomainSQL = `SELECT site FROM favicon_sites WHERE domain <> '' AND domain = $1 AND site > $2 ORDER BY site LIMIT $3`
)

var updateSQL = fmt.Sprintf(`UPDATE favicon_sites SET (%s) = %s WHERE site = $%d AND version = $%d`,
	recordColumns, placeholders(1, recordWidth), recordWidth+1, recordWidth+2)

func insertSQL(rows int) string {
	return `INSERT INTO favicon_sites (` + recordColumns + `, site, shuffle) VALUES ` + placeholders(rows, recordWidth+2) + ` ON CONFLICT (site) DO NOTHING`
}

var insertOneSQL = insertSQL(1)

// placeholders returns "($1, $2), ($3, $4)" for two rows of two.
func placeholders(rows, width int) string {
	var b strings.Builder
	for i := range rows * width {
		switch {
		case i == 0:
			b.WriteString("(")
		case i%width == 0:
			b.WriteString("), (")
		default:
			b.WriteString(", ")
		}
		fmt.Fprintf(&b, "$%d", i+1)
	}
	return b.String() + ")"
}

// values returns the record's columns, its site and last.
func values(rec catalog.Record, last int64) []any {
	var icon favicon.Icon
	var data any
	if rec.Icon != nil {
		icon, data = *rec.Icon, rec.Icon.Data
		if icon.Data == nil {
			data = []byte{}
		}
	}
	return []any{
		rec.Domain, rec.Version, string(rec.State), string(rec.Queue), millis(rec.NextCheck), millis(rec.CheckedAt), millis(rec.DoubtedAt),
		int64(rec.History.Successes), int64(rec.History.Failures), int64(rec.History.Streak), rec.Hidden, rec.Shown(), rec.LastError,
		icon.URL, string(icon.Source), string(icon.Format), int64(icon.Width), int64(icon.Height), icon.ETag, icon.LastModified, data,
		rec.Site, last,
	}
}

func millis(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMilli()
}

func timeOf(millis sql.NullInt64) time.Time {
	if !millis.Valid {
		return time.Time{}
	}
	return time.UnixMilli(millis.Int64).UTC()
}

// Get implements catalog.Store.
func (s *Store) Get(ctx context.Context, site string) (catalog.Record, error) {
	recs, err := read(ctx, s, getSQL, []any{site}, func(rows *sql.Rows) (catalog.Record, error) {
		rec := catalog.Record{Site: site}
		var icon favicon.Icon
		var nextCheck, checkedAt, doubtedAt sql.NullInt64
		var shown bool
		err := rows.Scan(
			&rec.Domain, &rec.Version, (*string)(&rec.State), (*string)(&rec.Queue), &nextCheck, &checkedAt, &doubtedAt,
			&rec.History.Successes, &rec.History.Failures, &rec.History.Streak, &rec.Hidden, &shown, &rec.LastError,
			&icon.URL, (*string)(&icon.Source), (*string)(&icon.Format), &icon.Width, &icon.Height, &icon.ETag, &icon.LastModified, &icon.Data)
		rec.NextCheck, rec.CheckedAt, rec.DoubtedAt = timeOf(nextCheck), timeOf(checkedAt), timeOf(doubtedAt)
		if shown || icon.Data != nil {
			rec.Icon = &icon
		}
		return rec, err
	})
	if err != nil {
		return catalog.Record{}, err
	}
	if len(recs) == 0 {
		return catalog.Record{}, catalog.ErrNoRecord
	}
	return recs[0], nil
}

// Put implements catalog.Store.
func (s *Store) Put(ctx context.Context, rec catalog.Record, old int64) error {
	query, last := updateSQL, old
	if old == 0 {
		query, last = insertOneSQL, newShuffle()
	}
	args := values(rec, last)
	var changed int64
	err := s.write(ctx, oneStatement, func(c caller) (err error) {
		changed, err = c.exec(query, args...)
		return err
	})
	if err == nil && changed == 0 {
		return catalog.ErrConflict
	}
	return err
}

// Delete implements catalog.Store.
func (s *Store) Delete(ctx context.Context, site string, old int64) error {
	var deleted []indexEntry
	err := s.write(ctx, transaction, func(c caller) (err error) {
		deleted, err = collect(c, deleteSQL, []any{site, old}, func(rows *sql.Rows) (indexEntry, error) {
			entry := indexEntry{site: site}
			err := rows.Scan(&entry.id, &entry.searchable)
			return entry, err
		})
		if err != nil || len(deleted) == 0 || !deleted[0].searchable {
			return err
		}
		return deleteSuffixes(c, deleted[0])
	})
	if err == nil && len(deleted) == 0 {
		return catalog.ErrConflict
	}
	return err
}

// CheckWritable returns an error unless the database takes writes. It commits
// a transaction that adds a row and deletes it, and so changes nothing.
func (s *Store) CheckWritable(ctx context.Context) error {
	trial := catalog.Record{Site: fmt.Sprint("write trial ", newShuffle()), Version: 1}
	err := s.write(ctx, transaction, func(c caller) error {
		_, err := insert(c, []catalog.Record{trial})
		if err == nil {
			_, err = collect(c, deleteSQL, []any{trial.Site, trial.Version}, func(*sql.Rows) (any, error) { return nil, nil })
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("sqlstore: the database cannot be written: %w", err)
	}
	return nil
}

// Due implements catalog.Store.
func (s *Store) Due(ctx context.Context, queue catalog.Queue, now time.Time, limit int) ([]string, error) {
	return read(ctx, s, dueSQL, []any{string(queue), now.UnixMilli(), limit}, scanString)
}

// InDomain implements catalog.DomainStore.
func (s *Store) InDomain(ctx context.Context, domain, after string, limit int) ([]string, error) {
	return read(ctx, s, inDomainSQL, []any{domain, after, limit}, scanString)
}

// Create implements catalog.BatchStore.
func (s *Store) Create(ctx context.Context, recs []catalog.Record) (existing []string, err error) {
	err = s.write(ctx, transaction, func(c caller) error {
		existing = nil
		for batch := range slices.Chunk(recs, s.rowsPerInsert()) {
			created, err := insert(c, batch)
			if err != nil {
				return err
			}
			slices.Sort(created)
			for _, rec := range batch {
				if _, found := slices.BinarySearch(created, rec.Site); !found {
					existing = append(existing, rec.Site)
				}
			}
		}
		return nil
	})
	return existing, err
}

// insert returns the sites that were new.
func insert(c caller, recs []catalog.Record) ([]string, error) {
	var args []any
	for _, rec := range recs {
		args = append(args, values(rec, newShuffle())...)
	}
	if len(recs) > 1 {
		return collect(c, insertSQL(len(recs))+` RETURNING site`, args, scanString)
	}
	if n, err := c.exec(insertOneSQL, args...); n == 0 {
		return nil, err
	}
	return []string{recs[0].Site}, nil
}

// rowsPerInsert saves round trips where there are any. SQLite is quickest with one prepared row.
func (s *Store) rowsPerInsert() int {
	if s.dialect == SQLite {
		return 1
	}
	return 200
}
