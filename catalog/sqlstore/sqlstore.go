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
	err := s.whileBusy(ctx, migrationLimit, func() error {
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

const (
	getSQL     = `SELECT ` + recordColumns + `, site, (SELECT data FROM favicon_icons WHERE site_id = id) FROM favicon_sites WHERE site = $1`
	setIconSQL = `INSERT INTO favicon_icons VALUES ((SELECT id FROM favicon_sites WHERE site = $1), $2)
		ON CONFLICT (site_id) DO UPDATE SET data = excluded.data`
	deleteIconSQL = `DELETE FROM favicon_icons WHERE site_id = $1`
	clearIconSQL  = `DELETE FROM favicon_icons WHERE site_id = (SELECT id FROM favicon_sites WHERE site = $1)`
	deleteSQL     = `DELETE FROM favicon_sites WHERE site = $1 AND version = $2 RETURNING id, searchable`
	dueSQL        = `SELECT site FROM favicon_sites WHERE queue = $1 AND next_check <= $2 ORDER BY next_check LIMIT $3`
	inDomainSQL   = `SELECT site FROM favicon_sites WHERE domain <> '' AND domain = $1 AND site > $2 ORDER BY site LIMIT $3`
)

var updateSQL = fmt.Sprintf(`UPDATE favicon_sites SET (%s) = %s WHERE site = $%d AND version = $%d`,
	recordColumns, placeholders(1, recordWidth), recordWidth+1, recordWidth+2)

// updateButIconSQL succeeds only if the icon's file, whose hash is the last column, stays the same.
var updateButIconSQL = fmt.Sprintf(`%s AND icon_hash = $%d`, updateSQL, recordWidth)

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

// Get implements catalog.Store.
func (s *Store) Get(ctx context.Context, site string) (catalog.Record, error) {
	recs, err := read(ctx, s, getSQL, []any{site}, scanRecord)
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
	if old == 0 {
		existing, err := s.Create(ctx, []catalog.Record{rec})
		if err == nil && len(existing) > 0 {
			return catalog.ErrConflict
		}
		return err
	}
	args := values(rec, old)
	var changed int64
	err := s.write(ctx, oneStatement, func(c caller) (err error) {
		changed, err = c.exec(updateButIconSQL, args...)
		return err
	})
	if err == nil && changed == 0 {
		err = s.write(ctx, transaction, func(c caller) (err error) {
			if changed, err = c.exec(updateSQL, args...); changed == 0 {
				return err
			}
			return setIcon(c, rec)
		})
	}
	if err == nil && changed == 0 {
		return catalog.ErrConflict
	}
	return err
}

func setIcon(c caller, rec catalog.Record) (err error) {
	if rec.Icon == nil {
		_, err = c.exec(clearIconSQL, rec.Site)
	} else {
		_, err = c.exec(setIconSQL, rec.Site, append([]byte{}, rec.Icon.Data...))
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
		if err != nil || len(deleted) == 0 {
			return err
		}
		if _, err := c.exec(deleteIconSQL, deleted[0].id); err != nil || !deleted[0].searchable {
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
				} else if rec.Icon != nil {
					if err := setIcon(c, rec); err != nil {
						return err
					}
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
