package sqlstore

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
)

// ErrNewerSchema means that a later release has upgraded the database.
var ErrNewerSchema = errors.New("sqlstore: the database's schema is newer than this program")

//go:embed schema
var schemaFiles embed.FS

// Migrations returns the schema as SQL text, for a migration tool of your own:
// element i, run in one transaction, takes version i to version i+1. Later
// releases only append to it.
func Migrations(dialect Dialect) []string {
	var steps []string
	for version := 1; ; version++ {
		text, err := fs.ReadFile(schemaFiles, fmt.Sprintf("schema/%s/%04d.sql", dialect, version))
		if err != nil {
			return steps
		}
		steps = append(steps, string(text))
	}
}

// migrate brings the schema up to date. It only reads one that is current or newer.
func (s *Store) migrate(ctx context.Context) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if steps, err := s.missingSteps(ctx, conn); err != nil || len(steps) == 0 {
		return err
	}

	// Replicas start together: one migrates, and the others then find nothing to do.
	begin := "BEGIN IMMEDIATE"
	if s.dialect == Postgres {
		begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(hashtext('favicon_schema'))"
	}
	// After COMMIT this does nothing.
	defer conn.ExecContext(context.WithoutCancel(ctx), "ROLLBACK") //nolint:errcheck // the first error is the one to report
	if _, err := conn.ExecContext(ctx, begin); err != nil {
		return err
	}
	steps, err := s.missingSteps(ctx, conn)
	if err != nil {
		return err
	}
	for _, step := range append(steps, "COMMIT") {
		if _, err := conn.ExecContext(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) missingSteps(ctx context.Context, conn *sql.Conn) ([]string, error) {
	exists := `SELECT count(*) FROM sqlite_master WHERE name = 'favicon_schema'`
	if s.dialect == Postgres {
		// Not to_regclass: its cache can miss a table made while we waited for the lock.
		exists = `SELECT count(*) FROM pg_tables WHERE tablename = 'favicon_schema' AND schemaname = ANY (current_schemas(false))`
	}
	var version int
	err := conn.QueryRowContext(ctx, exists).Scan(&version)
	if err == nil && version > 0 {
		err = conn.QueryRowContext(ctx, `SELECT max(version) FROM favicon_schema`).Scan(&version)
	}
	if err != nil {
		return nil, err
	}
	steps := Migrations(s.dialect)
	if version > len(steps) {
		return nil, fmt.Errorf("%w: it has version %d, and the latest known is %d", ErrNewerSchema, version, len(steps))
	}
	return steps[version:], nil
}
