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

func TestCopiesShareADatabase(t *testing.T) {
	for name, database := range map[string]func(*testing.T) string{
		"sqlite":   func(t *testing.T) string { return filepath.Join(t.TempDir(), "50% of #icons?.db") },
		"postgres": func(t *testing.T) string { return pgtest.URL(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			web := favicontest.New(favicontest.Pages{"https://a.com/favicon.ico": favicontest.PNG(32)})
			ready := make(chan string, 3)
			s := service.Service{
				DB: database(t), Listen: "127.0.0.1:0", Search: true,
				Catalog: catalog.Config{Client: web.Client(), Logger: slog.New(slog.DiscardHandler)},
				Ready:   func(addr net.Addr) { ready <- "http://" + addr.String() },
				Handler: func(cat *catalog.Catalog, _ *service.DB) (http.Handler, error) {
					return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
						if _, err := cat.Icon(req.Context(), "a.com"); err != nil {
							cat.Track("a.com")
							http.NotFound(w, req)
						}
					}), nil
				},
			}
			var wg sync.WaitGroup
			t.Cleanup(wg.Wait)
			for range cap(ready) {
				wg.Go(func() {
					if err := s.Run(t.Context()); err != nil {
						t.Error(err)
						ready <- ""
					}
				})
			}
			for range cap(ready) {
				base := <-ready
				if status := get(t, base+"/healthz"); status != http.StatusOK {
					t.Errorf("health: %d", status)
				}
				for deadline := time.Now().Add(time.Minute); get(t, base) != http.StatusOK; time.Sleep(50 * time.Millisecond) {
					if time.Now().After(deadline) {
						t.Fatal("no icon")
					}
				}
			}
			if urls := web.URLs(); len(urls) != 3 {
				t.Errorf("asked %q", urls)
			}
			if info, err := os.Stat(s.DB); name == "sqlite" && (err != nil || info.Size() == 0) {
				t.Errorf("the database is not in its file: %v", err)
			}
		})
	}
}

func TestHealthFailsWithTheDatabase(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	ready, done := make(chan net.Addr, 1), make(chan error)
	go func() {
		done <- service.Service{
			DB: filepath.Join(t.TempDir(), "icons.db"), Listen: "127.0.0.1:0", Catalog: catalog.Config{Logger: slog.New(slog.DiscardHandler)},
			Handler: func(_ *catalog.Catalog, db *service.DB) (http.Handler, error) {
				return http.NotFoundHandler(), db.Close()
			},
			Ready: func(addr net.Addr) { ready <- addr },
		}.Run(ctx)
	}()
	status := get(t, "http://"+(<-ready).String()+"/healthz")
	stop()
	if err := <-done; err != nil || status != http.StatusServiceUnavailable {
		t.Errorf("status %d, error %v", status, err)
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
