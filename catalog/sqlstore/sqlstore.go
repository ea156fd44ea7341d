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

	gets batcher[string, *scanned]

	// SQLite only
	prepared map[string]*sql.Stmt // PostgreSQL's drivers keep their own
	writes   batcher[*queuedWrite, struct{}]

	// PostgreSQL only
	puts batcher[put, putResult]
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
	s.writes.run, s.writes.patience = s.commitTogether, busyLimit
	s.gets.run, s.gets.patience = s.getMany, slowBatch
	s.puts.run, s.puts.patience = s.putMany, slowBatch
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
	deleteSQL     = `DELETE FROM favicon_sites WHERE site = $1 AND version = $2 RETURNING id, searchable`
	deleteFileSQL = `DELETE FROM favicon_icons WHERE site_id = $1`
	dueSQL        = `SELECT site FROM favicon_sites WHERE queue = $1 AND next_check <= $2 ORDER BY next_check LIMIT $3`
	inDomainSQL   = `SELECT site FROM favicon_sites WHERE domain <> '' AND domain = $1 AND site > $2 ORDER BY site LIMIT $3`
)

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
		if _, err := c.exec(deleteFileSQL, deleted[0].id); err != nil || !deleted[0].searchable {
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
