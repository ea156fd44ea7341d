package sqlstore_test

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/mattn/go-sqlite3"
	_ "modernc.org/sqlite"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/catalog/sqlstore"
	"github.com/favicon/favicon/catalog/storetest"
	"github.com/favicon/favicon/internal/pgtest"
)

const walOptions = "?_pragma=busy_timeout(5000)&_pragma=journal_mode(wal)&_pragma=synchronous(normal)"

var dialects = []sqlstore.Dialect{sqlstore.SQLite, sqlstore.Postgres}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t testing.TB, driver, dsn string) *sql.DB {
	db := must(sql.Open(driver, dsn))
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(8)
	t.Cleanup(func() { db.Close() })
	return db
}

func emptyDB(t testing.TB, dialect sqlstore.Dialect) *sql.DB {
	if dialect == sqlstore.Postgres {
		return connect(t, "pgx", pgtest.URL(t))
	}
	return connect(t, "sqlite", filepath.Join(t.TempDir(), "icons.db")+walOptions)
}

func emptyMattnDB(t testing.TB) *sql.DB {
	return connect(t, "sqlite3", filepath.Join(t.TempDir(), "icons.db")+"?_journal_mode=WAL&_synchronous=NORMAL")
}

func emptyPooledDB(t testing.TB) *sql.DB {
	return connect(t, "pgx", pgtest.BehindPgBouncer(t, pgtest.URL(t), 3)+"&default_query_exec_mode=exec")
}

func open(t testing.TB, db *sql.DB, dialect sqlstore.Dialect) *sqlstore.Store {
	t.Helper()
	store, err := sqlstore.Open(t.Context(), db, dialect)
	check(t, err)
	return store
}

func eachDialect(t *testing.T, test func(*testing.T, *sql.DB, sqlstore.Dialect)) {
	for _, dialect := range dialects {
		t.Run(string(dialect), func(t *testing.T) { test(t, emptyDB(t, dialect), dialect) })
	}
	t.Run("sqlite on mattn", func(t *testing.T) { test(t, emptyMattnDB(t), sqlstore.SQLite) })
	t.Run("postgres behind PgBouncer", func(t *testing.T) { test(t, emptyPooledDB(t), sqlstore.Postgres) })
}

func TestContract(t *testing.T) {
	for _, dialect := range dialects {
		t.Run(string(dialect), func(t *testing.T) {
			storetest.Test(t, func(t *testing.T) catalog.Store { return open(t, emptyDB(t, dialect), dialect) })
		})
	}
	t.Run("sqlite on mattn", func(t *testing.T) {
		storetest.Test(t, func(t *testing.T) catalog.Store { return open(t, emptyMattnDB(t), sqlstore.SQLite) })
	})
	t.Run("postgres behind PgBouncer", func(t *testing.T) {
		storetest.Test(t, func(t *testing.T) catalog.Store { return open(t, emptyPooledDB(t), sqlstore.Postgres) })
	})
	t.Run("sqlite with no options", func(t *testing.T) {
		storetest.Test(t, func(t *testing.T) catalog.Store {
			return open(t, connect(t, "sqlite", filepath.Join(t.TempDir(), "icons.db")), sqlstore.SQLite)
		})
	})
	t.Run("sqlite on one connection", func(t *testing.T) {
		storetest.Test(t, func(t *testing.T) catalog.Store {
			db := connect(t, "sqlite", ":memory:")
			db.SetMaxOpenConns(1)
			return open(t, db, sqlstore.SQLite)
		})
	})
}

func TestUnknownDialect(t *testing.T) {
	if _, err := sqlstore.Open(t.Context(), emptyDB(t, sqlstore.SQLite), "mysql"); err == nil || !strings.Contains(err.Error(), "mysql") {
		t.Errorf("got %v", err)
	}
}

func TestCancelledWriteChangesNothing(t *testing.T) {
	eachDialect(t, func(t *testing.T, db *sql.DB, dialect sqlstore.Dialect) {
		store := open(t, db, dialect)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := store.Put(ctx, shown("a.com"), 0); !errors.Is(err, context.Canceled) {
			t.Errorf("Put: %v", err)
		}
		if _, err := store.Get(t.Context(), "a.com"); !errors.Is(err, catalog.ErrNoRecord) {
			t.Errorf("Get: %v", err)
		}
	})
}
