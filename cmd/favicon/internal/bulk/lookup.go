package bulk

import (
	"context"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/internal/hook"
)

// A visit is a site's latest lookup, on its way to becoming its result.
type visit struct {
	Result
	report         hook.Report
	started, ended time.Time
	proof          bool   // that our network is good
	png            []byte // the icon at Job.PNGSize

	repeated bool      // it was made again, as the first may have met an outage
	refusals int       // how often it has been put off for a 429
	putOffAt time.Time // when it first came due after one
}

// asked reports whether the lookup was allowed to start.
func (v *visit) asked() bool {
	return v.Err == nil || errors.Is(v.Err, favicon.ErrNotFound) || errors.Is(v.Err, favicon.ErrUnreachable)
}

// lookUp puts a site's failure in v. Its error is ours, and stops the run.
func (r *run) lookUp(ctx context.Context, v *visit) error {
	var hooks hook.Hooks
	var storeErr error
	v.Result, v.png, v.started = Result{Site: v.Site}, nil, time.Now()
	if r.Catalog != nil {
		var gate func(*url.URL) error
		gate, v.Err = r.Catalog.Gate(ctx, v.Site)
		hooks.Veto = func(u *url.URL) error {
			err := gate(u)
			if err != nil && !errors.Is(err, catalog.ErrOptedOut) {
				storeErr = err
			}
			return err
		}
	}
	if v.Err == nil {
		v.Icon, v.Err = favicon.Discover(ctx, v.Site, r.options(&hooks)...)
	}
	v.report, v.ended = hooks.Report, time.Now()
	v.proof = v.isProof(r.Options.Policy.ViaProxy)
	switch {
	case ctx.Err() != nil: // cut short, which says nothing of the site
		return ctx.Err()
	case storeErr != nil:
		return storeErr
	case isOutOfFiles(v.Err), isOutOfFiles(v.report.Temporary):
		return errors.New("too many open files: lower --workers, or raise the limit with ulimit -n")
	case !v.asked() && !errors.Is(v.Err, favicon.ErrInvalidSite) && !errors.Is(v.Err, catalog.ErrOptedOut):
		return v.Err
	case v.Icon != nil && r.PNGSize != 0:
		v.png, _ = v.Icon.PNG(r.PNGSize) // one that cannot be drawn is kept as served
	}
	return nil
}

func (r *run) options(hooks *hook.Hooks) []favicon.Option {
	return []favicon.Option{favicon.WithPolicy(r.Options.Policy), favicon.WithClient(r.Client), hook.Option[favicon.Option](hooks)}
}

// isOutOfFiles tells our own lack of sockets from a site that is down.
func isOutOfFiles(err error) bool {
	dns, _ := errors.AsType[*net.DNSError](err) // which keeps only the text of its cause
	return slices.ContainsFunc([]error{syscall.EMFILE, syscall.ENFILE}, func(lack error) bool {
		return errors.Is(err, lack) || dns != nil && strings.HasSuffix(dns.Err, lack.Error())
	})
}

// hostOf returns the host and port in a site's name.
func hostOf(site string) string {
	if _, rest, ok := strings.Cut(site, "://"); ok {
		site, _, _ = strings.Cut(rest, "/")
	}
	return site
}
