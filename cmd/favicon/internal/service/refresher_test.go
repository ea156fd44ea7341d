package service_test

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/favicon/favicon/internal/pgtest"
)

func connect(t *testing.T, address string) *pgxpool.Pool {
	pool := must(pgxpool.New(context.Background(), address))
	t.Cleanup(pool.Close)
	return pool
}

func count(t *testing.T, pool *pgxpool.Pool, from string) (n int) {
	t.Helper()
	if err := pool.QueryRow(t.Context(), "SELECT count(*) FROM "+from).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}

type invoiceArgs struct{}

func (invoiceArgs) Kind() string { return "invoice" }

// startOtherProgram runs a River client with a periodic job, and returns how often that has run.
func startOtherProgram(t *testing.T, pool *pgxpool.Pool) *atomic.Int64 {
	var runs atomic.Int64
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[invoiceArgs]) error {
		runs.Add(1)
		return nil
	}))
	client := must(river.NewClient(riverpgxv5.New(pool), &river.Config{
		Logger: slog.New(slog.DiscardHandler), Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1}},
		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(river.PeriodicInterval(time.Second),
			func() (river.JobArgs, *river.InsertOpts) { return invoiceArgs{}, nil }, nil)},
	}))
	if err := client.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { <-client.Stopped() })
	return &runs
}

// Whoever starts first would be the leader of a shared River.
func TestBesideAnotherProgramsRiver(t *testing.T) {
	for name, weStartFirst := range map[string]bool{"we start first": true, "it starts first": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address := pgtest.URL(t)
			pool := connect(t, address)
			must(must(rivermigrate.New(riverpgxv5.New(pool), nil)).Migrate(t.Context(), rivermigrate.DirectionUp, nil))
			// Its own settings keep this job for a day, and ours would for a minute.
			must(pool.Exec(t.Context(), `INSERT INTO river_job (kind, args, max_attempts, state, finalized_at)
				VALUES ('receipt', '{}', 1, 'completed', now() - interval '1 hour')`))

			var base string
			if weStartFirst {
				base = start(t, 1, address, oneSite())[0]
				awaitIcon(t, base)
			}
			runs := startOtherProgram(t, pool)
			await(t, "its periodic job", func() bool { return runs.Load() > 0 })
			if !weStartFirst {
				base = start(t, 1, address, oneSite())[0]
				awaitIcon(t, base)
			}
			before := runs.Load()
			await(t, "its periodic job to go on", func() bool { return runs.Load() > before+1 })

			if ours, kept := count(t, pool, "river_job WHERE kind LIKE 'favicon%'"), count(t, pool, "river_job WHERE kind = 'receipt'"); ours != 0 || kept != 1 {
				t.Errorf("its table has %d jobs of ours, and %d of its finished one", ours, kept)
			}
			schema := "favicon_river_" + must(url.Parse(address)).Query().Get("search_path")
			if count(t, pool, schema+".river_job WHERE kind = 'favicon_refresh'") == 0 {
				t.Error("the site was not a job in our own schema")
			}
		})
	}
}

func TestCatalogsInOneDatabaseKeepTheirJobsApart(t *testing.T) {
	t.Parallel()
	for _, base := range []string{start(t, 1, pgtest.URL(t), oneSite())[0], start(t, 1, pgtest.URL(t), oneSite())[0]} {
		awaitIcon(t, base)
	}
}

func TestRoleThatMayNotCreateSchemas(t *testing.T) {
	for name, schemaIsGiven := range map[string]bool{"with a schema for River": true, "without one": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address := must(url.Parse(pgtest.URL(t)))
			admin, schema := connect(t, address.String()), address.Query().Get("search_path")
			role, password := "test_"+strings.ToLower(rand.Text()), rand.Text()
			must(admin.Exec(t.Context(), "CREATE ROLE "+role+" LOGIN PASSWORD '"+password+"'; GRANT ALL ON SCHEMA "+schema+" TO "+role))
			t.Cleanup(func() { must(admin.Exec(context.Background(), "DROP OWNED BY "+role+"; DROP ROLE "+role)) })
			if schemaIsGiven {
				must(admin.Exec(t.Context(), "CREATE SCHEMA favicon_river_"+schema+" AUTHORIZATION "+role))
			}
			address.User = url.UserPassword(role, password)
			awaitIcon(t, start(t, 1, address.String(), oneSite())[0])
			if n := count(t, admin, "pg_tables WHERE tablename = 'river_job' AND tableowner = '"+role+"'"); (n == 1) != schemaIsGiven {
				t.Errorf("%d tables of jobs", n)
			}
		})
	}
}
