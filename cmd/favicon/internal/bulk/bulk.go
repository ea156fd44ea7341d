// Package bulk looks up each site of a list once, and lets a later run go on where one stopped.
package bulk

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/cmd/favicon/internal/icondir"
	"github.com/favicon/favicon/cmd/favicon/internal/journal"
	"github.com/favicon/favicon/cmd/favicon/internal/sitelist"
)

// An InputError means that the list or the directory for icons cannot be used.
type InputError struct{ error }

// A Job is a list, and what to do with its sites.
type Job struct {
	List     io.ReadCloser    // closed to end a read when the run stops early
	ListName string           // for messages
	ListPath string           // absolute; empty unless the list can be read again
	Options  sitelist.Options // its Policy governs the lookups too

	Client  *http.Client
	Workers int
	Catalog *catalog.Catalog // if set, it makes the lookups and keeps the sites
	Out     string           // if set, the directory for icons
	PNGSize int              // 0 to save icons as served

	// Variant names what else decides a result, such as the database. Only a run with the same one is resumed.
	Variant string
	Restart bool

	Stdout, Stderr io.Writer
	// Encode returns a result's outcome, and its line of output: a JSON object with "site", "outcome" and "file".
	Encode func(Result) (outcome string, line []byte)
	// Warn words a notice for standard error.
	Warn func(io.Writer, error)
}

// A Result is what came of one entry of the list.
type Result struct {
	Site    string
	Icon    *favicon.Icon
	Err     error  // why there is no icon
	File    string // in Job.Out
	BadLine int    // the number of a line that names no site
}

// A run takes each site of a list through the journal, a lookup and the report.
type run struct {
	Job
	report  *report
	icons   *icondir.Writer // nil without Out
	retries retries

	home      *os.Root // of the journal
	temporary bool     // no later run will find home
	journal   *journal.Journal
	appending bool // standard output holds lines from the run that stopped
}

// Run goes through the list. A site's failure is a result; an error means that the run stopped early.
func (j Job) Run(ctx context.Context) error {
	if j.Out != "" {
		if err := os.MkdirAll(j.Out, 0o777); err != nil {
			return InputError{fmt.Errorf("--out: %w", err)}
		}
	}
	r := &run{Job: j, report: newReport(j.Stdout, j.Stderr), retries: retries{catalog: j.Catalog}}
	r.report.showProgress(j.countEntries)
	titled := false
	r.Options.OnTitle = func(notice error) {
		titled = true
		r.warn(fmt.Errorf("%s: %w", r.ListName, notice))
	}

	stopped, unreadable := r.takeAll(ctx)
	r.report.summarize(unreadable == nil)
	if stopped != nil && r.journal != nil && !r.temporary {
		stopped = fmt.Errorf("%w; run the same command again to go on", stopped)
	}
	err := cmp.Or(stopped, unreadable)
	if err = cmp.Or(err, r.closeJournal(err == nil)); err == nil && r.report.onlyBadLines(titled) {
		return InputError{fmt.Errorf("%s: no line holds a site that can be looked up", r.ListName)}
	}
	return err
}

// countEntries returns 0 if the list cannot be read twice.
func (j Job) countEntries() (n int) {
	file, err := os.Open(j.ListPath)
	if err != nil {
		return 0
	}
	defer file.Close()
	for _, err := range sitelist.Read(file, j.Options) {
		if err != nil {
			return 0
		}
		n++
	}
	return n
}

func (r *run) warn(err error) { r.Warn(r.report, err) }

func (r *run) takeAll(ctx context.Context) (stopped, unreadable error) {
	lookups, lookupCtx := errgroup.WithContext(ctx)
	lookups.SetLimit(r.Workers)
	defer context.AfterFunc(lookupCtx, func() { _ = r.List.Close() })() // an idle pipe must not hold up a failure
	for entry, err := range sitelist.Read(r.List, r.Options) {
		if lookupCtx.Err() != nil {
			break
		}
		if err != nil {
			unreadable = InputError{fmt.Errorf("%s: %w", r.ListName, err)}
			break
		}
		if stopped = r.take(lookupCtx, lookups, entry); stopped != nil {
			break
		}
	}
	if stopped = cmp.Or(lookups.Wait(), stopped, r.retries.flush(ctx)); ctx.Err() != nil {
		stopped = errors.New("interrupted")
	}
	return stopped, unreadable
}

// take answers an entry from the journal, or starts its lookup.
func (r *run) take(ctx context.Context, lookups *errgroup.Group, entry sitelist.Entry) error {
	if r.journal == nil {
		if err := r.openJournal(entry.Site); err != nil {
			return err
		}
	}
	if entry.Err != nil {
		r.warn(fmt.Errorf("%s: %w", r.ListName, entry.Problem()))
		outcome, line := r.Encode(Result{Site: entry.Site, Err: entry.Problem(), BadLine: entry.Line})
		return r.printUnlessPrinted(outcome, line, false)
	}
	first, line, err := r.journal.Claim(entry.Site)
	if err != nil {
		return err
	}
	if !first {
		r.report.countRepeat()
		return nil
	}
	var saved struct{ Outcome, File string }
	if line != nil && json.Unmarshal(line, &saved) == nil && r.stillHolds(ctx, entry.Site, saved.File) {
		return r.printUnlessPrinted(saved.Outcome, line, true)
	}
	lookups.Go(func() error { return r.finish(ctx, entry.Site) })
	return nil
}
