// Package service is what the commands that keep a catalog share: opening the
// database that --db names, and running a refresher beside an HTTP server.
package service

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // registers the driver

	"github.com/favicon/favicon/catalog/sqlstore"
)

// ErrDatabaseName means that Open was given neither of the two forms that it takes.
var ErrDatabaseName = errors.New("--db must be a postgres:// URL or the path of a SQLite file")

// DB is an open database with the catalog's schema.
type DB struct {
	Store *sqlstore.Store

	sql          *sql.DB
	pool         *pgxpool.Pool // nil for SQLite
	behindPooler bool          // such as PgBouncer, which may give each transaction another server connection
}

// Open opens a postgres:// URL, or the path of a SQLite file, which it creates if need be.
func Open(ctx context.Context, name string) (*DB, error) {
	db, dialect := new(DB), sqlstore.SQLite
	var err error
	switch scheme, _, isURL := strings.Cut(name, "://"); {
	case isURL && (scheme == "postgres" || scheme == "postgresql"):
		dialect = sqlstore.Postgres
		err = db.openPostgres(ctx, name)
		name = "PostgreSQL" // the URL may hold a password
	case isURL || strings.Contains(name, "host=") || name == "" || name == ":memory:":
		return nil, ErrDatabaseName
	default:
		err = db.openSQLite(ctx, name)
	}
	if err == nil {
		if db.Store, err = sqlstore.Open(ctx, db.sql, dialect); err == nil {
			err = db.Store.CheckWritable(ctx) // a current schema is only read
		}
		if err != nil {
			_ = db.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", name, err)
	}
	return db, nil
}

func (db *DB) openSQLite(ctx context.Context, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	// SQLite's own error does not say why it cannot open a file, and beside a
	// read-only one it leaves read-only WAL files. And the file shows who sends
	// visitors, so only its owner should read it.
	if info, err := os.Stat(path); err != nil || info.IsDir() || info.Mode()&0o200 == 0 {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		_ = file.Close()
	}
	dsn := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_pragma=busy_timeout(5000)",
	}
	// Switching to WAL changes the file, so the schema must be accepted first.
	plain, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return err
	}
	_, err = sqlstore.Open(ctx, plain, sqlstore.SQLite)
	if err := errors.Join(err, plain.Close()); err != nil {
		return err
	}
	dsn.RawQuery += "&_pragma=journal_mode(wal)&_pragma=synchronous(normal)&_pragma=wal_autocheckpoint(8000)&_pragma=cache_size(-16000)"
	if db.sql, err = sql.Open("sqlite", dsn.String()); err != nil {
		return err
	}
	conns := min(runtime.GOMAXPROCS(0), 8) + 2
	db.sql.SetMaxOpenConns(conns)
	db.sql.SetMaxIdleConns(conns)
	return nil
}

func (db *DB) openPostgres(ctx context.Context, address string) error {
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		return err
	}
	if !strings.Contains(address, "pool_max_conns=") {
		config.MaxConns = 10
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	if db.behindPooler, err = isPooler(ctx, config.ConnConfig); err != nil {
		return err
	}
	if db.behindPooler && !strings.Contains(address, "default_query_exec_mode=") {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec // no prepared statements
	}
	if db.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return err
	}
	db.sql = stdlib.OpenDBFromPool(db.pool)
	return nil
}

// isPooler tells a pooler by its greeting: it has no one server process to name, so it makes a number up.
func isPooler(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	var pid uint32
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&pid)
	return pid != conn.PgConn().PID(), err
}

// Close closes the database.
func (db *DB) Close() error {
	err := db.sql.Close()
	if db.pool != nil {
		db.pool.Close()
	}
	return err
}
