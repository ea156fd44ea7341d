package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"
)

// prepare compiles SQLite's statements once. Doing so on first use could
// deadlock a pool of one connection that a transaction holds.
func (s *Store) prepare(ctx context.Context) error {
	if s.dialect != SQLite {
		return nil
	}
	for _, query := range []string{
		getSQL[SQLite], dueSQL, insertOneSQL, updateSQL, updateButFileSQL, deleteSQL,
		setFileSQL, clearFileSQL, deleteFileSQL, insertSuffixSQL, deleteSuffixSQL,
	} {
		stmt, err := s.db.PrepareContext(ctx, query)
		if err != nil {
			return err
		}
		s.prepared[query] = stmt
	}
	return nil
}

// A caller runs statements, in a transaction or on their own.
type caller struct {
	ctx   context.Context
	store *Store
	on    interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	}
	bound map[string]*sql.Stmt // the prepared statements, as a transaction uses them
}

func (c caller) stmt(query string) *sql.Stmt {
	stmt := c.store.prepared[query]
	tx, ok := c.on.(*sql.Tx)
	if stmt == nil || !ok {
		return stmt
	}
	if c.bound[query] == nil {
		c.bound[query] = tx.StmtContext(c.ctx, stmt)
	}
	return c.bound[query]
}

// exec returns the number of rows changed.
func (c caller) exec(query string, args ...any) (int64, error) {
	var result sql.Result
	var err error
	if stmt := c.stmt(query); stmt != nil {
		result, err = stmt.ExecContext(c.ctx, args...)
	} else {
		result, err = c.on.ExecContext(c.ctx, query, args...)
	}
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func collect[T any](c caller, query string, args []any, scan func(*sql.Rows) (T, error)) (all []T, err error) {
	var rows *sql.Rows
	if stmt := c.stmt(query); stmt != nil {
		// These are over sooner than the goroutines that would watch a context take to start.
		rows, err = stmt.QueryContext(context.WithoutCancel(c.ctx), args...)
	} else {
		rows, err = c.on.QueryContext(c.ctx, query, args...)
	}
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

func scanString(rows *sql.Rows) (text string, err error) {
	err = rows.Scan(&text)
	return text, err
}

func read[T any](ctx context.Context, s *Store, query string, args []any, scan func(*sql.Rows) (T, error)) (all []T, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	err = s.whileBusy(ctx, busyLimit, func() error {
		all, err = collect(caller{ctx: ctx, store: s, on: s.db}, query, args, scan)
		return err
	})
	return all, err
}

// How long to wait for SQLite's lock.
const (
	busyLimit      = 30 * time.Second
	migrationLimit = 10 * time.Minute // another process may be upgrading a large database
)

// whileBusy repeats do while another connection has SQLite locked. A busy_timeout
// does not cover every lock, and the caller's DSN may not set one.
func (s *Store) whileBusy(ctx context.Context, limit time.Duration, do func() error) error {
	for start, wait := time.Now(), time.Millisecond; ; wait = min(2*wait, 50*time.Millisecond) {
		err := do()
		if s.dialect != SQLite || !isBusy(err) || time.Since(start) > limit {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func isBusy(err error) bool { return err != nil && strings.Contains(err.Error(), "database is locked") }

type extent bool

const (
	oneStatement extent = false
	transaction  extent = true
)

// write runs do atomically, perhaps more than once.
func (s *Store) write(ctx context.Context, size extent, do func(caller) error) error {
	switch {
	case s.dialect == SQLite:
		return s.writeInTurn(ctx, do)
	case size == oneStatement:
		return do(caller{ctx: ctx, store: s, on: s.db})
	}
	return s.transact(ctx, do)
}

func (s *Store) transact(ctx context.Context, do func(caller) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // the first error is the one to report
	if err := do(caller{ctx, s, tx, map[string]*sql.Stmt{}}); err != nil {
		return err
	}
	return tx.Commit()
}

// rowsPerInsert saves round trips where there are any. SQLite is quickest with one prepared row.
func (s *Store) rowsPerInsert() int {
	if s.dialect == SQLite {
		return 1
	}
	return 200
}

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
