// Package riverjob refreshes a catalog on any number of machines, as jobs in
// your own River client.
//
//	config := &river.Config{ /* your own queues and workers */ }
//	riverjob.Register[pgx.Tx](config, cat, 32)
//	client, err := river.NewClient(riverpgxv5.New(pool), config)
//
// The schedule stays in the catalog's store. Jobs only carry sites that are due
// to Catalog.Refresh, fewer than 2,000 at a time, and losing one loses nothing.
package riverjob

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/favicon/favicon/catalog"
)

// The River queues that Register adds.
const (
	RefreshQueue  = "favicon_refresh"
	DispatchQueue = "favicon_dispatch"
)

const (
	// shift is how long one job dispatches. It is short, so that a client can stop soon.
	shift = 3 * time.Second

	// A live job has claimed its site, or given up, well within this time.
	presumedDead = 45 * time.Second
)

// Register adds to config what keeps cat fresh: two queues, their workers and
// a periodic job. The client will refresh up to workers sites at a time (32 if
// it is not positive). TTx is the transaction type of the client's driver.
//
// River's leader starts periodic jobs, so call Register for every client that
// may be elected, and for one catalog only.
func Register[TTx any](config *river.Config, cat *catalog.Catalog, workers int) {
	if workers <= 0 {
		workers = 32
	}
	if config.Workers == nil {
		config.Workers = river.NewWorkers()
	}
	if config.Queues == nil {
		config.Queues = map[string]river.QueueConfig{}
	}
	river.AddWorker(config.Workers, &refresher{cat: cat})
	river.AddWorker(config.Workers, &dispatcher[TTx]{cat: cat})
	config.Queues[RefreshQueue] = river.QueueConfig{MaxWorkers: workers, FetchCooldown: 20 * time.Millisecond}
	config.Queues[DispatchQueue] = river.QueueConfig{MaxWorkers: 2}
	if !config.LeaderElectionDisabled {
		config.PeriodicJobs = append(config.PeriodicJobs, river.NewPeriodicJob(
			river.PeriodicInterval(shift),
			func() (river.JobArgs, *river.InsertOpts) { return dispatchArgs{}, nil },
			&river.PeriodicJobOpts{RunOnStart: true},
		))
	}
}

type refreshArgs struct {
	Site string `json:"site"`
	// Replaces is the ID of a job for the site whose process died. River would
	// count that one as running, and so refuse another, for an hour.
	Replaces int64 `json:"replaces,omitempty"`
}

func (refreshArgs) Kind() string { return "favicon_refresh" }

// InsertOpts asks for no retries: a site that is still due is dispatched again.
func (refreshArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: RefreshQueue, MaxAttempts: 1, UniqueOpts: river.UniqueOpts{
		ByArgs: true,
		// River's default includes completed jobs, which would block the next check.
		ByState: []rivertype.JobState{
			rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled,
		},
	}}
}

type refresher struct {
	river.WorkerDefaults[refreshArgs]
	cat *catalog.Catalog
}

// Timeout is a backstop: Refresh limits itself, but can outlast River's default of a minute.
func (*refresher) Timeout(*river.Job[refreshArgs]) time.Duration { return 10 * time.Minute }

func (w *refresher) Work(ctx context.Context, job *river.Job[refreshArgs]) error {
	err := w.cat.Refresh(ctx, job.Args.Site)
	if errors.Is(err, catalog.ErrPaused) || errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

type dispatchArgs struct{}

func (dispatchArgs) Kind() string { return "favicon_dispatch" }

func (dispatchArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: DispatchQueue, MaxAttempts: 1}
}

type dispatcher[TTx any] struct {
	river.WorkerDefaults[dispatchArgs]
	cat *catalog.Catalog
}

func (*dispatcher[TTx]) Timeout(*river.Job[dispatchArgs]) time.Duration { return time.Minute }

func (w *dispatcher[TTx]) Work(jobCtx context.Context, _ *river.Job[dispatchArgs]) error {
	client, err := river.ClientFromContextSafely[TTx](jobCtx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(jobCtx, shift)
	defer cancel()
	// An insert may outlast the shift, or a slow database would never finish one.
	_ = w.cat.Dispatch(ctx, func(_ context.Context, sites []string) error { return enqueue(jobCtx, client, sites) })
	return nil
}

func enqueue[TTx any](ctx context.Context, client *river.Client[TTx], sites []string) error {
	jobs := make([]river.InsertManyParams, len(sites))
	for i, site := range sites {
		jobs[i].Args = refreshArgs{Site: site}
	}
	for len(jobs) > 0 {
		results, err := client.InsertMany(ctx, jobs)
		if err != nil {
			return err
		}
		jobs = nil
		for _, result := range results {
			if job := result.Job; job.State == rivertype.JobStateRunning && job.AttemptedAt != nil && time.Since(*job.AttemptedAt) > presumedDead {
				var args refreshArgs
				if err := json.Unmarshal(job.EncodedArgs, &args); err != nil {
					return err
				}
				args.Replaces = job.ID
				jobs = append(jobs, river.InsertManyParams{Args: args})
			}
		}
	}
	return nil
}
