package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/internal/icondir"
	"github.com/favicon/favicon/internal/journal"
	"github.com/favicon/favicon/internal/sitelist"
	"github.com/favicon/favicon/internal/terminal"
)

// A bulkRun takes each site of a list through the journal, a lookup and the report.
type bulkRun struct {
	flags   *bulkFlags
	list    *input
	job     string // the settings that decide a result
	options []favicon.Option
	catalog *catalog.Catalog // nil without --db
	out     *os.Root         // nil without --out
	pngSize int              // 0 to save icons as served
	report  *bulkReport

	home      *os.Root // of the journal
	temporary bool     // no later run will find home
	journal   *journal.Journal
	appending bool // standard output holds lines from the run that stopped
}

func (b *bulkRun) run(ctx context.Context, entries iter.Seq2[sitelist.Entry, error]) error {
	lookups, lookupCtx := errgroup.WithContext(ctx)
	lookups.SetLimit(b.flags.workers)
	defer context.AfterFunc(lookupCtx, func() { _ = b.list.Close() })() // an idle pipe must not hold up a failure
	var stopped, unreadable error
	for entry, err := range entries {
		if lookupCtx.Err() != nil {
			break
		}
		if err != nil {
			unreadable = badInput(fmt.Errorf("%s: %w", b.list.name, err))
			break
		}
		if stopped = b.take(lookupCtx, lookups, entry); stopped != nil {
			break
		}
	}
	if stopped = cmp.Or(lookups.Wait(), stopped); ctx.Err() != nil {
		stopped = errInterrupted
	}
	b.report.summarize(unreadable == nil)
	if stopped != nil && b.journal != nil && !b.temporary {
		stopped = fmt.Errorf("%w; run the same command again to go on", stopped)
	}
	err := cmp.Or(stopped, unreadable)
	if err = cmp.Or(err, b.closeJournal(err == nil)); err == nil && b.report.onlyBadLines() {
		return badInput(fmt.Errorf("%s: no line holds a site that can be looked up", b.list.name))
	}
	return err
}

// take answers an entry from the journal, or starts its lookup.
func (b *bulkRun) take(ctx context.Context, lookups *errgroup.Group, entry sitelist.Entry) error {
	if b.journal == nil {
		if err := b.openJournal(entry.Site); err != nil {
			return err
		}
	}
	if entry.Err != nil {
		r := result{Site: entry.Site, Outcome: "invalid", Line: entry.Line, Error: badLine(entry).Error()}
		printError(b.report, fmt.Errorf("%s: %s", b.list.name, r.Error))
		return b.printUnlessPrinted(r.Outcome, r.line(), false)
	}
	first, saved, err := b.journal.Claim(entry.Site)
	if err != nil {
		return err
	}
	if !first {
		b.report.countRepeat()
		return nil
	}
	var r result
	if saved != nil && json.Unmarshal(saved, &r) == nil && b.stillHolds(ctx, r) {
		return b.printUnlessPrinted(r.Outcome, saved, true)
	}
	lookups.Go(func() error { return b.finish(ctx, entry.Site) })
	return nil
}

// stillHolds reports whether what an earlier run stored for r is still there.
func (b *bulkRun) stillHolds(ctx context.Context, r result) bool {
	if b.catalog != nil {
		if _, err := b.catalog.Record(ctx, r.Site); err != nil {
			return false
		}
	}
	return b.out == nil || r.File == "" || icondir.Has(b.out, r.File)
}

func (b *bulkRun) printUnlessPrinted(outcome string, line []byte, saved bool) error {
	if b.appending {
		printed, err := b.journal.Printed(line)
		if err != nil {
			return err
		}
		if printed {
			line = nil
		}
	}
	return b.report.add(outcome, line, saved)
}

// finish looks a site up. The icon is stored before the journal says so, and the journal before the output.
func (b *bulkRun) finish(ctx context.Context, site string) error {
	r, icon, err := b.lookUp(ctx, site)
	if icon == nil && ctx.Err() != nil {
		return nil // cut short, which says nothing of the site
	}
	if err == nil && icon != nil && b.out != nil {
		r.File, err = b.save(site, icon)
	}
	if err != nil {
		return err
	}
	line := r.line()
	if err := b.journal.Record(line); err != nil {
		return err
	}
	return b.report.add(r.Outcome, line, false)
}

// lookUp puts a site's failure in its result. Its error is ours, and stops the run.
func (b *bulkRun) lookUp(ctx context.Context, site string) (result, *favicon.Icon, error) {
	if b.catalog == nil {
		icon, err := favicon.Discover(ctx, site, b.options...)
		return newResult(site, icon, err, nil), icon, nil
	}
	icon, _, err := b.catalog.Submit(ctx, site)
	r := newResult(site, icon, err, nil)
	switch {
	case errors.Is(err, favicon.ErrNotFound), errors.Is(err, favicon.ErrUnreachable):
		err = b.catalog.Add(ctx, site) // so that the catalog tries again on its schedule
	case errors.Is(err, catalog.ErrOptedOut):
		r.Outcome, err = "opted-out", nil
	case errors.Is(err, favicon.ErrInvalidSite):
		err = nil
	}
	return r, icon, err
}

func (b *bulkRun) save(site string, icon *favicon.Icon) (name string, err error) {
	data, format := icon.Data, icon.Format
	if b.pngSize != 0 {
		if png, err := icon.PNG(b.pngSize); !errors.Is(err, favicon.ErrFormat) { // an SVG stays as it is
			if data, format = png, favicon.FormatPNG; err != nil {
				return "", err
			}
		}
	}
	name = icondir.Name(site, format)
	if err := icondir.Write(b.out, b.scratchDir(), name, data); err != nil {
		return "", fmt.Errorf("cannot write %s in %s: %w", name, b.flags.out, err)
	}
	return name, nil
}

func (r result) line() []byte {
	var line bytes.Buffer
	_ = terminal.WriteJSON(&line, r) // strings and numbers always encode
	return line.Bytes()
}
