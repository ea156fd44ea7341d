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
	"strings"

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
	Catalog *catalog.Catalog // if set, it keeps the sites, and its opt-outs are obeyed
	Out     string           // if set, the directory for icons
	PNGSize int              // 0 to save icons as served

	Database, Proxy string // as the user named them, to find the run to go on with
	Restart         bool

	Stdout, Stderr io.Writer
	// Encode returns a result's outcome, and its line of output: a JSON object with "site", "outcome", "file", "url" and "bytes".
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
	report *report
	icons  *icondir.Writer // nil without Out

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
	r := &run{Job: j, report: newReport(j.Stdout, j.Stderr)}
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

// takeAll runs three stages side by side: reading the list, looking its sites up, and keeping the results.
func (r *run) takeAll(ctx context.Context) (stopped, unreadable error) {
	stages, stageCtx := errgroup.WithContext(ctx)
	defer context.AfterFunc(stageCtx, func() { _ = r.List.Close() })() // an idle pipe must not hold up a failure
	list, batches, keeperGone := make(chan listed, batchSize), make(chan []*visit, 2), make(chan struct{})
	stages.Go(func() error {
		for entry, err := range sitelist.Read(r.List, r.Options) {
			if stageCtx.Err() != nil {
				return nil
			}
			if err != nil {
				unreadable = InputError{fmt.Errorf("%s: %w", r.ListName, err)}
				break
			}
			next, err := r.take(stageCtx, entry)
			if err != nil {
				return err
			}
			if next != (listed{}) {
				select {
				case list <- next:
				case <-stageCtx.Done():
				}
			}
		}
		close(list)
		return nil
	})
	stages.Go(func() error {
		defer close(batches)
		return r.dispatch(stageCtx, list, func(batch []*visit) {
			select {
			case batches <- batch:
			case <-keeperGone:
			}
		})
	})
	stages.Go(func() error {
		defer close(keeperGone)
		return r.keepAll(stageCtx, batches)
	})
	if stopped = stages.Wait(); ctx.Err() != nil {
		stopped = errors.New("interrupted")
	}
	return stopped, unreadable
}

// take answers an entry from the journal if it can, and returns what the lookups need to know of it.
func (r *run) take(ctx context.Context, entry sitelist.Entry) (listed, error) {
	if r.journal == nil {
		if err := r.openJournal(entry.Site); err != nil {
			return listed{}, err
		}
	}
	if entry.Err != nil {
		r.warn(fmt.Errorf("%s: %w", r.ListName, entry.Problem()))
		outcome, line := r.Encode(Result{Site: entry.Site, Err: entry.Problem(), BadLine: entry.Line})
		return listed{}, r.print(outcome, line, false)
	}
	first, line, err := r.journal.Claim(entry.Site)
	if err != nil {
		return listed{}, err
	}
	if !first {
		r.report.countRepeat()
		return listed{}, nil
	}
	var saved struct {
		Outcome, File, URL string
		Bytes              int
	}
	if line == nil || json.Unmarshal(line, &saved) != nil || !r.stillHolds(ctx, entry.Site, saved.File) {
		return listed{site: entry.Site}, nil
	}
	var next listed
	if strings.HasPrefix(saved.URL, "https:") && strings.TrimPrefix(hostOf(saved.URL), "www.") == hostOf(entry.Site) {
		next.found = &canary{site: entry.Site}
	} else if saved.URL != "" {
		next.found = &canary{entry.Site, saved.URL, saved.Bytes}
	}
	return next, r.print(saved.Outcome, line, true)
}
