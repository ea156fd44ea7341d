package service

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/catalog/sqlstore"
)

const (
	healthTimeout = 2 * time.Second
	watchEvery    = 10 * time.Second
	watchedSites  = 16 // of each queue

	// stuckAfter, added to a lookup's timeout, outlasts an election, a dead
	// process's job and the catalog's pause while the network is down.
	stuckAfter = 3 * time.Minute
)

var queues = []catalog.Queue{catalog.QueueTracked, catalog.QueueAdded, catalog.QueueBackfill, catalog.QueueRecheck, catalog.QueueRetry, catalog.QueueDoubt}

// health answers /healthz.
type health struct {
	store *sqlstore.Store
	log   *slog.Logger
	write singleflight.Group
	stuck atomic.Bool
}

func (h *health) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	switch {
	case !h.takesWrites(req.Context()):
		http.Error(w, "the database takes no writes", http.StatusServiceUnavailable)
	case h.stuck.Load():
		http.Error(w, "the refresher is stuck: sites are due, and none is being checked", http.StatusServiceUnavailable)
	default:
		_, _ = io.WriteString(w, "ok\n")
	}
}

// takesWrites has requests share one trial, so that they cannot load the database.
func (h *health) takesWrites(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), healthTimeout)
	defer cancel()
	trial := h.write.DoChan("", func() (any, error) {
		err := h.store.CheckWritable(ctx)
		if err != nil {
			h.log.Error("the health check failed", "error", err)
		}
		return nil, err
	})
	select {
	case result := <-trial:
		return result.Err == nil
	case <-ctx.Done():
		return false
	}
}

// watchRefresher calls the refresher stuck once the sites that have been due
// longest have all stayed so for limit. It asks the store, and so sees every
// cause in every process; a backlog that moves is healthy however long it is.
func (h *health) watchRefresher(ctx context.Context, limit time.Duration) {
	var waiting []string
	moved := time.Now()
	every(ctx, watchEvery, func() {
		due, err := h.longestDue(ctx)
		if err != nil || len(waiting) == 0 || slices.ContainsFunc(waiting, func(site string) bool { return !slices.Contains(due, site) }) {
			moved = time.Now() // an error is the database's fault, which takesWrites reports
		}
		waiting = due
		if stuck := time.Since(moved) > limit; h.stuck.Swap(stuck) != stuck && stuck {
			h.log.Error("the refresher is stuck", "site", due[0], "waited", time.Since(moved).Round(time.Second))
		}
	})
}

func (h *health) longestDue(ctx context.Context) (all []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, watchEvery)
	defer cancel()
	for _, queue := range queues {
		// A site that is due only since a moment may be about to be looked up by a request.
		sites, err := h.store.Due(ctx, queue, time.Now().Add(-watchEvery), watchedSites)
		if err != nil {
			return nil, err
		}
		all = append(all, sites...)
	}
	return all, nil
}
