package sqlstore_test

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/catalog/sqlstore"
	"github.com/favicon/favicon/internal/pgtest"
)

func TestReplicasMigrateAtOnce(t *testing.T) {
	eachDialect(t, func(t *testing.T, db *sql.DB, dialect sqlstore.Dialect) {
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				if _, err := sqlstore.Open(t.Context(), db, dialect); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
	})
}

func TestNewerSchemaIsRefusedUntouched(t *testing.T) {
	eachDialect(t, func(t *testing.T, db *sql.DB, dialect sqlstore.Dialect) {
		must(db.Exec(`CREATE TABLE favicon_schema (version INTEGER); INSERT INTO favicon_schema VALUES (1), (99)`))
		if _, err := sqlstore.Open(t.Context(), db, dialect); !errors.Is(err, sqlstore.ErrNewerSchema) || !strings.Contains(err.Error(), "99") {
			t.Errorf("got %v", err)
		}
		if _, err := db.Exec(`SELECT * FROM favicon_sites`); err == nil {
			t.Error("a table was created")
		}
	})
}

func TestFailedMigrationLeavesNothing(t *testing.T) {
	eachDialect(t, func(t *testing.T, db *sql.DB, dialect sqlstore.Dialect) {
		must(db.Exec(`CREATE TABLE favicon_suffixes (in_the_way INTEGER)`))
		if _, err := sqlstore.Open(t.Context(), db, dialect); err == nil {
			t.Fatal("no error")
		}
		must(db.Exec(`DROP TABLE favicon_suffixes`))
		open(t, db, dialect)
	})
}

// version1 returns the address of a copy of the database in testdata.
func version1(t *testing.T, driver string) string {
	if driver == "pgx" {
		address := pgtest.URL(t)
		must(connect(t, driver, address).Exec(string(must(os.ReadFile("testdata/v1.postgres.sql")))))
		return address
	}
	path := filepath.Join(t.TempDir(), "icons.db")
	check(t, os.WriteFile(path, must(os.ReadFile("testdata/v1.sqlite")), 0o600))
	return path
}

func eachVersion1(t *testing.T, test func(t *testing.T, driver, address string)) {
	for driver := range dialectOf {
		t.Run(driver, func(t *testing.T) { test(t, driver, version1(t, driver)) })
	}
}

var dialectOf = map[string]sqlstore.Dialect{"sqlite": sqlstore.SQLite, "sqlite3": sqlstore.SQLite, "pgx": sqlstore.Postgres}

// checkWhole opens what was version 1, and checks that all of it is there and can be used.
func checkWhole(t *testing.T, driver, address string) {
	db, dialect, ctx := connect(t, driver, address), dialectOf[driver], t.Context()
	store := open(t, db, dialect)
	if got := must(store.List(ctx, sqlstore.Query{Search: "e.io"})).Sites; !slices.Equal(got, []string{"fine.io", "late.io"}) {
		t.Errorf("a search found %q", got)
	}
	for line := range bytes.Lines(must(os.ReadFile("testdata/v1." + string(dialect) + ".jsonl"))) {
		var want catalog.Record
		check(t, json.Unmarshal(line, &want))
		if again := must(json.Marshal(want)); !bytes.Equal(again, bytes.TrimSpace(line)) {
			t.Errorf("the JSON reads back as %s", again)
		}
		for range 2 { // as it was moved, and as it is written now
			if got := must(store.Get(ctx, want.Site)); !reflect.DeepEqual(got, want) {
				t.Errorf("got  %+v\nwant %+v", got, want)
			}
			check(t, store.Put(ctx, want, want.Version))
		}
		check(t, store.Delete(ctx, want.Site, want.Version))
	}
	for _, table := range []string{"favicon_sites", "favicon_icons", "favicon_suffixes"} {
		if n := count(t, db, table); n != 0 {
			t.Errorf("%d rows are left in %s", n, table)
		}
	}
}

func TestOpensVersion1(t *testing.T) { eachVersion1(t, checkWhole) }

func TestFailedUpgradeLeavesVersion1(t *testing.T) {
	eachVersion1(t, func(t *testing.T, driver, address string) {
		db := connect(t, driver, address)
		must(db.Exec(`CREATE TABLE favicon_sites_failing (in_the_way_of_the_last_index INTEGER)`))
		if _, err := sqlstore.Open(t.Context(), db, dialectOf[driver]); err == nil {
			t.Fatal("no error")
		}
		if n := count(t, db, "favicon_sites WHERE icon_data IS NOT NULL"); n != 10 {
			t.Errorf("%d icons", n)
		}
		must(db.Exec(`DROP TABLE favicon_sites_failing`))
		checkWhole(t, driver, address)
	})
}

func TestProcessesUpgradeAtOnce(t *testing.T) {
	if driver, address, isChild := strings.Cut(os.Getenv("FAVICON_TEST_UPGRADE"), " "); isChild {
		db := connect(t, driver, address)
		check(t, db.Ping())
		must(os.Stdout.WriteString("."))
		_, _ = os.Stdin.Read(make([]byte, 1)) // it is closed for all at once
		open(t, db, dialectOf[driver])
		return
	}
	eachVersion1(t, func(t *testing.T, driver, address string) {
		signal, start, err := os.Pipe()
		check(t, err)
		defer signal.Close()
		var wg sync.WaitGroup
		for range 6 {
			child := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^TestProcessesUpgradeAtOnce$")
			child.Env, child.Stdin = append(os.Environ(), "FAVICON_TEST_UPGRADE="+driver+" "+address), signal
			output := must(child.StdoutPipe())
			check(t, child.Start())
			must(output.Read(make([]byte, 1)))
			wg.Go(func() {
				said, _ := io.ReadAll(output)
				if err := child.Wait(); err != nil {
					t.Errorf("%v: %s", err, said)
				}
			})
		}
		check(t, start.Close())
		wg.Wait()
		checkWhole(t, driver, address)
	})
}
