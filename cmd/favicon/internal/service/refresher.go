package service

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/catalog/riverjob"
)

// startRefresher keeps cat fresh until ctx ends: on River for PostgreSQL, and
// in a local pool otherwise. The channel is closed when it has stopped.
func (db *DB) startRefresher(ctx context.Context, cat *catalog.Catalog, workers int, log *slog.Logger) (<-chan struct{}, error) {
	if db.pool != nil {
		stopped, err := db.startRiver(ctx, cat, workers, slog.New(warningsOnly{log.Handler()}))
		const insufficientPrivilege = "42501"
		if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != insufficientPrivilege {
			return stopped, err
		}
		log.Warn("refreshing without River, so copies will compete for the same sites", "error", err)
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		_ = cat.Run(ctx, workers) // the error is that of ctx
	}()
	return stopped, nil
}

func (db *DB) startRiver(ctx context.Context, cat *catalog.Catalog, workers int, log *slog.Logger) (<-chan struct{}, error) {
	var catalogSchema string
	err := db.pool.QueryRow(ctx, `SELECT nspname FROM pg_namespace JOIN pg_class ON relnamespace = pg_namespace.oid
		WHERE pg_class.oid = 'favicon_sites'::regclass`).Scan(&catalogSchema)
	if err != nil {
		return nil, err
	}
	schema := riverSchema(catalogSchema)
	if err := db.migrateRiver(ctx, schema, log); err != nil {
		return nil, fmt.Errorf("setting up River's tables in the schema %s: %w", schema, err)
	}

	// A finished job says nothing that the site's record does not.
	config := &river.Config{Schema: schema, Logger: log, CompletedJobRetentionPeriod: time.Minute, DiscardedJobRetentionPeriod: time.Hour}
	if db.behindPooler { // which passes on no notifications
		config.PollOnly, config.FetchPollInterval = true, 250*time.Millisecond
	}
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

// plainName matches what River accepts after our prefix, and needs no quotes.
var plainName = regexp.MustCompile(`^[a-z0-9_]{1,32}$`)

// riverSchema names a schema that only one catalog uses. River has one leader
// for each schema, which discards the jobs that it does not know, and starts
// only its own periodic ones.
func riverSchema(catalogSchema string) string {
	if !plainName.MatchString(catalogSchema) {
		catalogSchema = fmt.Sprintf("%.8x", sha256.Sum256([]byte(catalogSchema)))
	}
	return "favicon_river_" + catalogSchema
}

// migrateRiver takes each step under a lock, since River's migrator does not
// expect company, and on the lock's connection, since a pool may have only one.
func (db *DB) migrateRiver(ctx context.Context, schema string, log *slog.Logger) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(db.pool), &rivermigrate.Config{Schema: schema, Logger: log})
	for current := false; err == nil && !current; {
		err = pgx.BeginTxFunc(ctx, db.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
			// IF NOT EXISTS would need the right to create schemas even where this one exists.
			_, err := tx.Exec(ctx, fmt.Sprintf(`SELECT pg_advisory_xact_lock(hashtext('%[1]s'));
				DO $$ BEGIN IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = '%[1]s') THEN CREATE SCHEMA %[1]s; END IF; END $$`, schema))
			if err != nil {
				return err
			}
			//nolint:staticcheck // it is deprecated because some steps cannot share a transaction, and here none do
			result, err := migrator.MigrateTx(ctx, tx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{MaxSteps: 1})
			current = err == nil && len(result.Versions) == 0
			return err
		})
	}
	return err
}

// warningsOnly drops River's running commentary.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
