package service

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/catalog/riverjob"
)

// startRefresher keeps cat fresh until ctx ends: on River for PostgreSQL, and
// in a local pool otherwise. The channel is closed when it has stopped.
func (db *DB) startRefresher(ctx context.Context, cat *catalog.Catalog, workers int, log *slog.Logger) (<-chan struct{}, error) {
	stopped := make(chan struct{})
	if db.pool == nil {
		go func() {
			defer close(stopped)
			_ = cat.Run(ctx, workers) // the error is that of ctx
		}()
		return stopped, nil
	}

	log = slog.New(warningsOnly{log.Handler()})
	if err := db.migrateRiver(ctx, log); err != nil {
		return nil, fmt.Errorf("setting up River's tables: %w", err)
	}
	// A finished job says nothing that the site's record does not.
	config := &river.Config{Logger: log, CompletedJobRetentionPeriod: time.Minute, DiscardedJobRetentionPeriod: time.Hour}
	riverjob.Register[pgx.Tx](config, cat, workers)
	client, err := river.NewClient(riverpgxv5.New(db.pool), config)
	if err != nil {
		return nil, err
	}
	if err := client.Start(ctx); err != nil {
		return nil, err
	}
	return client.Stopped(), nil
}

// migrateRiver holds a lock, since River's migrator does not expect company.
// The lock has a connection of its own, in case the pool has only one.
func (db *DB) migrateRiver(ctx context.Context, log *slog.Logger) error {
	conn, err := pgx.ConnectConfig(ctx, db.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, `BEGIN; SELECT pg_advisory_xact_lock(hashtext('favicon_river'))`); err != nil {
		return err
	}
	migrator, err := rivermigrate.New(riverpgxv5.New(db.pool), &rivermigrate.Config{Logger: log})
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

// warningsOnly drops River's running commentary.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
