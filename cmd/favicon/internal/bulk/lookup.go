package bulk

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/cmd/favicon/internal/icondir"
)

// finish looks a site up. The icon is stored before the journal says so, and the journal before the output.
func (r *run) finish(ctx context.Context, site string) error {
	result, err := r.lookUp(ctx, site)
	if result.Icon == nil && ctx.Err() != nil {
		return nil // cut short, which says nothing of the site
	}
	if err == nil && result.Icon != nil && r.icons != nil {
		result.File, err = r.save(site, result.Icon)
	}
	if err != nil {
		return err
	}
	outcome, line := r.Encode(result)
	if err := r.journal.Record(line); err != nil {
		return err
	}
	return r.report.add(outcome, line, false)
}

// lookUp puts a site's failure in its result. Its error is ours, and stops the run.
func (r *run) lookUp(ctx context.Context, site string) (Result, error) {
	result := Result{Site: site}
	if r.Catalog == nil {
		result.Icon, result.Err = favicon.Discover(ctx, site, favicon.WithPolicy(r.Options.Policy), favicon.WithClient(r.Client))
	} else {
		result.Icon, _, result.Err = r.Catalog.Submit(ctx, site)
	}
	switch err := result.Err; {
	case isOutOfFiles(err):
		return result, errors.New("too many open files: lower --workers, or raise the limit with ulimit -n")
	case errors.Is(err, favicon.ErrNotFound), errors.Is(err, favicon.ErrUnreachable):
		return result, r.retries.add(ctx, site)
	case errors.Is(err, favicon.ErrInvalidSite), errors.Is(err, catalog.ErrOptedOut):
		return result, nil
	}
	return result, result.Err
}

// isOutOfFiles tells our own lack of sockets from a site that is down.
func isOutOfFiles(err error) bool {
	dns, _ := errors.AsType[*net.DNSError](err) // which keeps only the text of its cause
	return slices.ContainsFunc([]error{syscall.EMFILE, syscall.ENFILE}, func(lack error) bool {
		return errors.Is(err, lack) || dns != nil && strings.HasSuffix(dns.Err, lack.Error())
	})
}

func (r *run) save(site string, icon *favicon.Icon) (name string, err error) {
	data, format := icon.Data, icon.Format
	if r.PNGSize != 0 && format != favicon.FormatSVG {
		if data, err = icon.PNG(r.PNGSize); err != nil {
			return "", err
		}
		format = favicon.FormatPNG
	}
	name = icondir.Name(site, format)
	if err := r.icons.Write(name, data); err != nil {
		return "", fmt.Errorf("cannot write %s in %s: %w", name, r.Out, err)
	}
	return name, nil
}

const (
	retryBatch = 200 // enough for Catalog.Add to take it for a backfill
	flushLimit = 10 * time.Second
)

// retries hands the sites that gave no icon to a catalog, to try again. In batches they wait in its backfill
// queue, and do not hold up the sites that others add. Those that a crash loses are looked up by the next run.
type retries struct {
	catalog *catalog.Catalog // may be nil

	mu    sync.Mutex
	sites []string
}

func (r *retries) add(ctx context.Context, site string) error {
	if r.catalog == nil {
		return nil
	}
	r.mu.Lock()
	r.sites = append(r.sites, site)
	full := len(r.sites) >= retryBatch
	r.mu.Unlock()
	if full {
		return r.flush(ctx)
	}
	return nil
}

// flush outlasts ctx by a little, so that Ctrl-C loses nothing.
func (r *retries) flush(ctx context.Context) error {
	r.mu.Lock()
	sites := r.sites
	r.sites = nil
	r.mu.Unlock()
	if sites == nil {
		return nil
	}
	writeCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(flushLimit, cancel) })()
	return r.catalog.Add(writeCtx, sites...)
}
