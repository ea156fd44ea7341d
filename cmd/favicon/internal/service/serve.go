package service

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/internal/bot"
)

const (
	drainTimeout = 5 * time.Second
	indexEvery   = 5 * time.Second

	// A database that is away or locked must not hold up the exit. What is left
	// undone is covered by leases, as after a kill.
	stopTimeout  = 3 * time.Second
	closeTimeout = time.Second
)

// Service is a catalog with its refresher and its HTTP server.
type Service struct {
	DB      string // see Open
	Listen  string // host:port
	Workers int    // lookups at a time; 0 for the catalog's default
	Catalog catalog.Config

	// Search keeps the store's search index up to date.
	Search bool

	// Handler returns what answers every path but /healthz.
	Handler func(*catalog.Catalog, *DB) (http.Handler, error)

	// Ready, if set, is called with the address once requests are answered.
	Ready func(net.Addr)
}

// Run serves until ctx ends. It then finishes the requests in progress, gives
// back its claims and returns nil.
func (s Service) Run(ctx context.Context) error {
	err := s.run(ctx)
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return nil
	}
	return err
}

func (s Service) run(ctx context.Context) error {
	log := cmp.Or(s.Catalog.Logger, slog.Default())
	// First, so that a bad address leaves no database behind.
	listener, err := net.Listen("tcp", s.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	db, err := Open(ctx, s.DB)
	if err != nil {
		return err
	}
	defer waitAtMost(closeTimeout, func() { _ = db.Close() })
	cat := catalog.New(db.Store, s.Catalog)
	handler, err := s.Handler(cat, db)
	if err != nil {
		return err
	}

	var background, draining sync.WaitGroup
	defer waitAtMost(stopTimeout, background.Wait)
	defer draining.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stopped, err := db.startRefresher(ctx, cat, s.Workers, log)
	if err != nil {
		return err
	}
	background.Go(func() { <-stopped })
	health := &health{store: db.Store, log: log}
	background.Go(func() { health.watchRefresher(ctx, stuckAfter+cmp.Or(s.Catalog.Policy.Timeout, bot.Timeout)) })
	if s.Search {
		background.Go(func() { db.keepIndexed(ctx, log) })
	}

	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if req.URL.Path == "/healthz" {
				health.ServeHTTP(w, req)
			} else {
				handler.ServeHTTP(w, req)
			}
		}),
		ReadTimeout:    20 * time.Second,
		WriteTimeout:   2*time.Minute + s.Catalog.Policy.Timeout,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	draining.Go(func() {
		<-ctx.Done()
		drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
		defer cancel()
		if server.Shutdown(drain) != nil {
			_ = server.Close()
		}
	})
	if s.Ready != nil {
		s.Ready(listener.Addr())
	}
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func waitAtMost(limit time.Duration, do func()) {
	ctx, done := context.WithTimeout(context.Background(), limit)
	go func() {
		defer done()
		do()
	}()
	<-ctx.Done()
}

func (db *DB) keepIndexed(ctx context.Context, log *slog.Logger) {
	every(ctx, indexEvery, func() {
		if err := db.Store.Index(ctx); err != nil && ctx.Err() == nil {
			log.Error("cannot update the search index", "error", err)
		}
	})
}

// every calls do now, and again after each pause, until ctx ends.
func every(ctx context.Context, pause time.Duration, do func()) {
	for {
		do()
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}
