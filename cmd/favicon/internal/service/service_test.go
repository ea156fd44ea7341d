package service_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/catalog/sqlstore"
	"github.com/favicon/favicon/cmd/favicon/internal/service"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/pgtest"
)

func get(t *testing.T, address string) int {
	resp, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	_, _ = io.Copy(io.Discard, resp.Body)
	return resp.StatusCode
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// start runs n copies of a service at once, and returns their addresses. Each
// answers /SITE with 200 if the site has an icon, and tracks it if not.
func start(t *testing.T, n int, database string, web *favicontest.Web) []string {
	ready := make(chan string, n)
	s := service.Service{
		DB: database, Listen: "127.0.0.1:0", Search: true,
		Catalog: catalog.Config{Client: web.Client(), Logger: slog.New(slog.DiscardHandler)},
		Ready:   func(addr net.Addr) { ready <- "http://" + addr.String() },
		Handler: func(cat *catalog.Catalog, _ *service.DB) (http.Handler, error) {
			return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
				if _, err := cat.Icon(req.Context(), req.URL.Path[1:]); err != nil {
					cat.Track(req.URL.Path[1:])
					http.NotFound(w, req)
				}
			}), nil
		},
	}
	ctx, stop := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	t.Cleanup(wg.Wait)
	t.Cleanup(stop)
	for range n {
		wg.Go(func() {
			if err := s.Run(ctx); err != nil {
				t.Error(err)
				ready <- ""
			}
		})
	}
	bases := make([]string, n)
	for i := range bases {
		if bases[i] = <-ready; bases[i] == "" {
			t.FailNow()
		}
	}
	return bases
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func awaitIcon(t *testing.T, base string) {
	t.Helper()
	await(t, "the icon of a.com", func() bool { return get(t, base+"/a.com") == http.StatusOK })
}

func oneSite() *favicontest.Web {
	return favicontest.New(favicontest.Pages{"https://a.com/favicon.ico": favicontest.PNG(32)})
}

func TestCopiesShareADatabase(t *testing.T) {
	for name, database := range map[string]func(*testing.T) string{
		"sqlite":                      func(t *testing.T) string { return filepath.Join(t.TempDir(), "50% of #icons?.db") },
		"postgres":                    func(t *testing.T) string { return pgtest.URL(t) },
		"pgbouncer":                   func(t *testing.T) string { return pgtest.BehindPgBouncer(t, pgtest.URL(t), 5) },
		"pgbouncer on one connection": func(t *testing.T) string { return pgtest.BehindPgBouncer(t, pgtest.URL(t), 1) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, web := database(t), oneSite()
			for _, base := range start(t, 3, db, web) {
				await(t, "health", func() bool { return get(t, base+"/healthz") == http.StatusOK })
				awaitIcon(t, base)
			}
			if urls := web.URLs(); len(urls) != 3 {
				t.Errorf("asked %q", urls)
			}
			if info, err := os.Stat(db); name == "sqlite" && (err != nil || info.Size() == 0) {
				t.Errorf("the database is not in its file: %v", err)
			}
		})
	}
}

func TestHealthFailsWhileTheDatabaseTakesNoWrites(t *testing.T) {
	file := func(t testing.TB) string { return filepath.Join(t.TempDir(), "icons.db") }
	for name, fault := range map[string]struct {
		driver     string
		database   func(testing.TB) string
		start, end string
	}{
		"sqlite is locked": {"sqlite", file, "BEGIN IMMEDIATE", "ROLLBACK"},
		"sqlite is full": {"sqlite", file,
			"CREATE TRIGGER no_room BEFORE INSERT ON favicon_sites BEGIN SELECT RAISE(ABORT, 'disk is full'); END", "DROP TRIGGER no_room"},
		"postgres is locked": {"pgx", pgtest.URL, "BEGIN; LOCK favicon_sites IN SHARE MODE", "ROLLBACK"},
		"postgres refuses rows": {"pgx", pgtest.URL,
			"ALTER TABLE favicon_sites ADD CONSTRAINT no_room CHECK (false)", "ALTER TABLE favicon_sites DROP CONSTRAINT no_room"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			database := fault.database(t)
			health := start(t, 1, database, oneSite())[0] + "/healthz"
			healthy := func() bool { return get(t, health) == http.StatusOK }
			await(t, "health", healthy)
			db := must(sql.Open(fault.driver, database))
			defer db.Close()
			db.SetMaxOpenConns(1)
			must(db.Exec(fault.start))
			if status := get(t, health); status != http.StatusServiceUnavailable {
				t.Errorf("status %d", status)
			}
			must(db.Exec(fault.end))
			await(t, "health to return", healthy)
			var rows int
			if err := db.QueryRow("SELECT count(*) FROM favicon_sites").Scan(&rows); err != nil || rows != 0 {
				t.Errorf("the checks left %d rows: %v", rows, err)
			}
		})
	}
}

func TestOpenNamesTheCause(t *testing.T) {
	dir := t.TempDir()
	notes, text := filepath.Join(dir, "notes.txt"), strings.Repeat("my notes\n", 100)
	if err := os.WriteFile(notes, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"mysql://u:secret@db/x":                        "postgres:// URL",
		"host=db password=secret":                      "postgres:// URL",
		"postgres://u:secret@127.0.0.1:notaport/icons": "PostgreSQL",
		dir:                                 "directory",
		filepath.Join(dir, "no", "such.db"): "no such",
		notes:                               "not a database",
	} {
		if _, err := service.Open(t.Context(), name); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := service.Open(t.Context(), ""); !errors.Is(err, service.ErrDatabaseName) {
		t.Errorf("got %v", err)
	}
	if after, _ := os.ReadFile(notes); string(after) != text {
		t.Error("a file that is not a database was changed")
	}
}

// sqliteFile returns a database with the catalog's schema, after statement.
func sqliteFile(t *testing.T, statement string) string {
	path := filepath.Join(t.TempDir(), "icons.db")
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	_, err = db.ExecContext(t.Context(), strings.Join(append(sqlstore.Migrations(sqlstore.SQLite), statement), ";"))
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestNewerSchemaIsUntouched(t *testing.T) {
	path := sqliteFile(t, "INSERT INTO favicon_schema VALUES (99)")
	before, _ := os.ReadFile(path)
	_, err := service.Open(t.Context(), path)
	if after, _ := os.ReadFile(path); !errors.Is(err, sqlstore.ErrNewerSchema) || !bytes.Equal(before, after) {
		t.Errorf("got %v, and the same file: %t", err, bytes.Equal(before, after))
	}
}

func TestReadOnlyFileIsRefused(t *testing.T) {
	path := sqliteFile(t, "PRAGMA journal_mode = wal")
	// A write version above 2, at offset 18, makes a file read-only even for root.
	data, _ := os.ReadFile(path)
	data[18] = 3
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := service.Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), "readonly") {
		t.Errorf("got %v", err)
	}
}

func TestStopsWhileTheRefresherIsStuck(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	err := service.Service{
		DB: filepath.Join(t.TempDir(), "icons.db"), Listen: "127.0.0.1:0",
		Catalog: catalog.Config{Client: favicontest.New(nil).Client(), OnCheck: func(catalog.Check) {
			stop()
			<-t.Context().Done()
		}},
		Handler: func(cat *catalog.Catalog, _ *service.DB) (http.Handler, error) {
			return http.NotFoundHandler(), cat.Add(ctx, "a.com")
		},
	}.Run(ctx)
	if err != nil {
		t.Error(err)
	}
}
