package sqlstore_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/catalog/sqlstore"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/imagetest"
)

// noteFileWrites has the database add a row to file_writes for each file that it writes.
var noteFileWrites = map[sqlstore.Dialect]string{
	sqlstore.SQLite: `CREATE TABLE file_writes (n INTEGER);
		CREATE TRIGGER note_insert BEFORE INSERT ON favicon_icons BEGIN INSERT INTO file_writes VALUES (1); END;
		CREATE TRIGGER note_update BEFORE UPDATE ON favicon_icons BEGIN INSERT INTO file_writes VALUES (1); END`,
	sqlstore.Postgres: `CREATE TABLE file_writes (n INTEGER);
		CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO file_writes VALUES (1); RETURN NEW; END $$;
		CREATE TRIGGER note BEFORE INSERT OR UPDATE ON favicon_icons FOR EACH ROW EXECUTE FUNCTION note()`,
}

func TestRecheckThatEndsIn304WritesNoFile(t *testing.T) {
	eachDialect(t, func(t *testing.T, db *sql.DB, dialect sqlstore.Dialect) {
		store, ctx, file := open(t, db, dialect), t.Context(), imagetest.PNG(32, "")
		must(db.Exec(noteFileWrites[dialect]))
		var notModified atomic.Int64
		web := favicontest.New(favicontest.Pages{"https://a.com/favicon.ico": http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if w.Header().Set("ETag", `"1"`); req.Header.Get("If-None-Match") == `"1"` {
				notModified.Add(1)
				w.WriteHeader(http.StatusNotModified)
			} else {
				_, _ = w.Write(file)
			}
		})})
		cat := catalog.New(store, catalog.Config{Client: web.Client()})
		check(t, cat.Add(ctx, "a.com"))
		check(t, cat.Refresh(ctx, "a.com"))

		rec := must(store.Get(ctx, "a.com"))
		rec.NextCheck = time.UnixMilli(1)
		check(t, store.Put(ctx, rec, rec.Version))
		check(t, cat.Refresh(ctx, "a.com")) // a claim, and then the result
		rec = must(store.Get(ctx, "a.com"))
		if notModified.Load() != 1 || rec.History.Successes != 2 || !bytes.Equal(rec.Icon.Data, file) {
			t.Fatalf("%d answers of 304, and the record is %+v", notModified.Load(), rec)
		}
		if n := count(t, db, "file_writes"); n != 1 {
			t.Errorf("the file was written %d times, want only when it was found", n)
		}

		check(t, cat.OptOut(ctx, "a.com"))
		if n := count(t, db, "favicon_icons"); n != 0 {
			t.Error("the file outlived an opt-out")
		}
	})
}

// putAtOnce stores n sites, and then has each get an icon of its own, all at once.
func putAtOnce(t *testing.T, store *sqlstore.Store, n int, between func()) []error {
	recs, errs := make([]catalog.Record, n), make([]error, n)
	for i := range recs {
		recs[i] = shown(fmt.Sprintf(`s%d.com/"\`, i))
	}
	must(store.Create(t.Context(), recs))
	between()
	var wg sync.WaitGroup
	for i, rec := range recs {
		wg.Go(func() {
			rec.Version, rec.LastError = 2, "<\u2028😀\t"
			rec.Icon = &favicon.Icon{Data: []byte(strings.Repeat(rec.Site, i+1))}
			if errs[i] = store.Put(t.Context(), rec, 1); errs[i] != nil {
				return
			}
			if got, err := store.Get(t.Context(), rec.Site); err != nil || !reflect.DeepEqual(got, rec) {
				t.Errorf("%s: got %+v, %v", rec.Site, got, err)
			}
			if _, err := store.Get(t.Context(), rec.Site+"\x00"); !errors.Is(err, catalog.ErrNoRecord) {
				t.Errorf("a name that no site has: %v", err)
			}
		})
	}
	wg.Wait()
	return errs
}

func TestCallsAtOnceKeepTheirOwnResults(t *testing.T) {
	eachDialect(t, func(t *testing.T, db *sql.DB, dialect sqlstore.Dialect) {
		const n = 300
		store := open(t, db, dialect)
		check(t, errors.Join(putAtOnce(t, store, n, func() {})...))
		if dialect == sqlstore.Postgres && count(t, db, "(SELECT DISTINCT xmin::text FROM favicon_sites) AS commits") == n {
			t.Error("no two writes shared a commit")
		}

		var wg sync.WaitGroup
		for range 50 {
			wg.Go(func() {
				rec := must(store.Get(t.Context(), `s0.com/"\`))
				if rec.Icon.Data[0]++; rec.Icon.Data[0] != 's'+1 {
					t.Error("two callers got the same memory")
				}
			})
		}
		wg.Wait()
	})
}

func TestLockedOrRefusedRowHoldsUpNoOther(t *testing.T) {
	const n = 50
	db := emptyDB(t, sqlstore.Postgres)
	store := open(t, db, sqlstore.Postgres)
	must(db.Exec(`ALTER TABLE favicon_sites ADD CONSTRAINT refused CHECK (version = 1 OR site NOT LIKE 's1.%')`))
	tx := must(db.BeginTx(t.Context(), nil))
	errs := putAtOnce(t, store, n, func() {
		must(tx.Exec(`SELECT FROM favicon_sites WHERE site LIKE 's0.%' FOR UPDATE`))
		go func() {
			defer tx.Rollback() //nolint:errcheck // the Put of s0 would not end
			for deadline := time.Now().Add(time.Minute); count(t, db, "favicon_sites WHERE version = 2") < n-2; time.Sleep(10 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Error("the others wait for the locked row")
					return
				}
			}
		}()
	})
	for i, err := range errs {
		if (err != nil) != (i == 1) || errors.Is(err, catalog.ErrConflict) {
			t.Errorf("site %d: %v", i, err)
		}
	}
}

// holdTheConnection keeps the store waiting until the function that it returns is called.
func holdTheConnection(t *testing.T, db *sql.DB) (release func()) {
	db.SetMaxOpenConns(1)
	conn := must(db.Conn(t.Context()))
	return func() { _ = conn.Close() }
}

func TestRefusedWriteFailsNoOtherOnSQLite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := emptyDB(t, sqlstore.SQLite)
		store := open(t, db, sqlstore.SQLite)
		must(db.Exec(`CREATE TRIGGER refuse BEFORE UPDATE ON favicon_icons WHEN CAST(new.data AS TEXT) LIKE 's_7.%'
			BEGIN SELECT RAISE(ABORT, 'refused'); END`))
		errs := putAtOnce(t, store, 50, func() {
			time.AfterFunc(time.Second, holdTheConnection(t, db)) // so that they share a commit
		})
		for i, err := range errs {
			if refused := i > 10 && i%10 == 7; (err != nil) != refused || errors.Is(err, catalog.ErrConflict) {
				t.Errorf("site %d: %v", i, err)
			}
		}
		if n := count(t, db, "favicon_sites WHERE version = 1"); n != 4 {
			t.Errorf("%d sites are unchanged, want the 4 whose file was refused", n)
		}
	})
}

func TestWaitingWriteEndsWithItsContextOnSQLite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := emptyDB(t, sqlstore.SQLite)
		store := open(t, db, sqlstore.SQLite)
		time.AfterFunc(time.Hour, holdTheConnection(t, db))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		if err := store.Put(ctx, shown("a.com"), 0); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Second {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
		check(t, store.Put(t.Context(), shown("b.com"), 0))
		if n := count(t, db, "favicon_sites"); n != 1 {
			t.Errorf("%d sites, want only the one whose caller waited", n)
		}
	})
}

func TestUnreadableRowFailsNoOtherGet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := emptyDB(t, sqlstore.SQLite)
		store := open(t, db, sqlstore.SQLite)
		sites := []string{"a.com", "b.com", "edited.com", "c.com", "d.com"}
		for _, site := range sites {
			check(t, store.Put(t.Context(), shown(site), 0))
		}
		must(db.Exec(`UPDATE favicon_sites SET next_check = datetime('now') WHERE site = 'edited.com'`))
		time.AfterFunc(time.Second, holdTheConnection(t, db))
		var wg sync.WaitGroup
		for _, site := range sites {
			wg.Go(func() {
				if _, err := store.Get(t.Context(), site); (err != nil) != (site == "edited.com") || errors.Is(err, catalog.ErrNoRecord) {
					t.Errorf("%s: %v", site, err)
				}
			})
			synctest.Wait()
		}
		wg.Wait()
	})
}

// Writers race for a few sites, and some give up. Only the file tells their icons apart.
func TestRacingWritersKeepRecordsAndFilesPaired(t *testing.T) {
	eachDialect(t, func(t *testing.T, db *sql.DB, dialect sqlstore.Dialect) {
		store, ctx := open(t, db, dialect), t.Context()
		var lastVersion atomic.Int64
		var replaced sync.Map
		var wg sync.WaitGroup
		for seed := range uint64(12) {
			wg.Go(func() {
				random := rand.New(rand.NewPCG(seed, 0))
				for range 60 {
					site := fmt.Sprintf("s%d.com", random.IntN(3))
					rec, err := store.Get(ctx, site)
					if err != nil && !errors.Is(err, catalog.ErrNoRecord) {
						t.Error(err)
						return
					}
					if rec.Icon != nil && string(rec.Icon.Data) != rec.Origin || rec.Icon == nil && rec.Origin != "" {
						t.Errorf("%s has the icon %+v, want the file %q", site, rec.Icon, rec.Origin)
					}
					old, step := rec.Version, random.IntN(8)
					rec.Site, rec.Version = site, lastVersion.Add(1)
					if step < 3 {
						rec.Origin = fmt.Sprint(site, rec.Version)
						rec.Icon = &favicon.Icon{Data: []byte(rec.Origin)}
					} else if step == 3 {
						rec.Origin, rec.Icon = "", nil
					}
					limit := time.Minute
					if random.IntN(8) == 0 {
						limit = time.Duration(random.IntN(500)) * time.Microsecond
					}
					writeCtx, cancel := context.WithTimeout(ctx, limit)
					if step == 4 {
						err = store.Delete(writeCtx, site, old)
					} else {
						err = store.Put(writeCtx, rec, old)
					}
					cancel()
					if err == nil && old != 0 {
						if _, twice := replaced.LoadOrStore(old, true); twice {
							t.Errorf("two writes replaced version %d", old)
						}
					} else if err != nil && limit == time.Minute && !errors.Is(err, catalog.ErrConflict) {
						t.Errorf("a writer that waited got %v", err)
					}
				}
			})
		}
		wg.Wait()
		if n := count(t, db, "favicon_icons WHERE site_id NOT IN (SELECT id FROM favicon_sites WHERE shown)"); n != 0 {
			t.Errorf("%d files belong to no icon", n)
		}

		check(t, db.Close())
		_, errGet := store.Get(ctx, "s0.com")
		for _, err := range []error{errGet, store.Put(ctx, shown("s0.com"), 1)} {
			if err == nil || !strings.Contains(err.Error(), "closed") {
				t.Errorf("on a closed database: %v", err)
			}
		}
	})
}
