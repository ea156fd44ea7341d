package riverjob_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/catalog/riverjob"
	"github.com/favicon/favicon/catalog/sqlstore"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/pgtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type cluster struct {
	*testing.T
	pool  *pgxpool.Pool
	store *sqlstore.Store
	web   *favicontest.Web
	cat   *catalog.Catalog // runs nothing
}

func newCluster(t *testing.T) *cluster {
	t.Parallel()
	c := &cluster{T: t, pool: must(pgxpool.New(t.Context(), pgtest.URL(t))), web: favicontest.New(nil)}
	t.Cleanup(c.pool.Close)
	must(must(rivermigrate.New(riverpgxv5.New(c.pool), nil)).Migrate(t.Context(), rivermigrate.DirectionUp, nil))
	c.store = must(sqlstore.Open(t.Context(), stdlib.OpenDBFromPool(c.pool), sqlstore.Postgres))
	c.cat = catalog.New(c.store, catalog.Config{})
	return c
}

func (c *cluster) startReplica(workers int, schedule catalog.Schedule) {
	config := &river.Config{Logger: slog.New(slog.DiscardHandler), TestOnly: true}
	riverjob.Register[pgx.Tx](config, catalog.New(c.store, catalog.Config{Client: c.web.Client(), Schedule: schedule}), workers)
	client := must(river.NewClient(riverpgxv5.New(c.pool), config))
	if err := client.Start(c.Context()); err != nil {
		c.Fatal(err)
	}
	c.Cleanup(func() { <-client.Stopped() })
}

func (c *cluster) add(handler http.Handler, n int) []string {
	sites := make([]string, n)
	for i := range sites {
		sites[i] = fmt.Sprintf("s%d.com", i)
		c.web.Set("https://"+sites[i]+"/favicon.ico", handler)
	}
	if err := c.cat.Add(c.Context(), sites...); err != nil {
		c.Fatal(err)
	}
	return sites
}

func (c *cluster) count(query string) (n int) {
	if err := c.pool.QueryRow(context.Background(), "SELECT count(*) FROM "+query).Scan(&n); err != nil {
		c.Fatal(err)
	}
	return n
}

func (c *cluster) await(query string, want int) {
	c.Helper()
	for deadline := time.Now().Add(2 * time.Minute); c.count(query) < want; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatalf("%d rows in %s, want %d", c.count(query), query, want)
		}
	}
}

func TestReplicasVisitEachSiteOnce(t *testing.T) {
	c := newCluster(t)
	sites := c.add(favicontest.PNG(32), 400)
	for range 3 {
		c.startReplica(8, nil)
	}
	c.await("favicon_sites WHERE shown", len(sites))
	if n := len(c.web.Requests()); n != 3*len(sites) {
		t.Errorf("%d requests for %d sites", n, len(sites))
	}
}

func TestFinishedJobDoesNotBlockTheNext(t *testing.T) {
	c := newCluster(t)
	c.add(favicontest.Status(404), 1)
	var checks atomic.Int64
	c.startReplica(1, func(catalog.History, error) catalog.Verdict {
		return catalog.Verdict{Wait: time.Duration(checks.Add(1)) * time.Second}
	})
	c.await("river_job WHERE kind = 'favicon_refresh' AND state = 'completed'", 2)
	if checks.Load() < 2 || c.count("river_job WHERE errors IS NOT NULL") != 0 {
		t.Errorf("%d checks, or a site's failure failed its job", checks.Load())
	}
}

func TestEveryQueueIsWorked(t *testing.T) {
	c := newCluster(t)
	queues := []catalog.Queue{
		catalog.QueueTracked, catalog.QueueAdded, catalog.QueueBackfill, catalog.QueueRecheck, catalog.QueueRetry, catalog.QueueDoubt,
	}
	for i, site := range c.add(favicontest.PNG(32), len(queues)) {
		rec := must(c.store.Get(t.Context(), site))
		rec.Queue = queues[i]
		if err := c.store.Put(t.Context(), rec, rec.Version); err != nil {
			t.Fatal(err)
		}
	}
	c.startReplica(2, nil)
	c.await("favicon_sites WHERE shown", len(queues))
}

func TestDoubtFailsNoJob(t *testing.T) {
	c := newCluster(t)
	site := c.add(favicontest.PNG(32), 1)[0]
	c.startReplica(1, func(catalog.History, error) catalog.Verdict { return catalog.Verdict{Wait: time.Second} })
	c.await("favicon_sites WHERE shown", 1)
	c.web.Set("https://"+site+"/favicon.ico", favicontest.Status(404))
	c.await("favicon_sites WHERE shown AND queue = 'doubt' AND opinion = 'no-icon'", 1)
	c.await("river_job WHERE kind = 'favicon_refresh' AND state = 'completed'", 2)
	if n := c.count("river_job WHERE errors IS NOT NULL"); n != 0 {
		t.Errorf("%d jobs failed", n)
	}
}

func TestBacklogStaysInTheStore(t *testing.T) {
	c := newCluster(t)
	c.add(favicontest.Hang(), 5000)
	c.startReplica(1, nil)
	c.await("river_job WHERE kind = 'favicon_refresh'", 256)
	c.cat.Track("https://new.com/")
	c.await("river_job WHERE args->>'site' = 'new.com'", 1)
	c.await("river_job WHERE kind = 'favicon_dispatch' AND state = 'completed'", 2)
	if n := c.count("river_job WHERE kind = 'favicon_refresh'"); n > 300 {
		t.Errorf("%d jobs", n)
	}
}

func TestJobOfADeadProcessIsReplaced(t *testing.T) {
	c := newCluster(t)
	c.add(favicontest.PNG(32), 1)
	must(c.pool.Exec(t.Context(), `
		CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			NEW.state := 'running'; NEW.attempt := 1; NEW.attempted_at := now() - interval '1 minute'; RETURN NEW;
		END $$;
		CREATE TRIGGER die BEFORE INSERT ON river_job FOR EACH ROW WHEN (NEW.args = '{"site": "s0.com"}') EXECUTE FUNCTION die()`))
	c.startReplica(1, nil)
	c.await("favicon_sites WHERE shown", 1)
	if n := c.count("river_job WHERE kind = 'favicon_refresh' AND state = 'running' AND attempted_by IS NULL"); n != 1 {
		t.Errorf("%d dead jobs", n)
	}
}
