// Package catalog keeps one icon for each site: found, stored, kept fresh and
// served from storage, so that a browser never contacts the site itself.
//
// Call Track with each referrer, mount Handler, and have Run, or package
// riverjob, do the lookups. Any number of processes may share one Store.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/favicon/favicon"
)

var (
	// ErrNoIcon means that the catalog shows no icon for a site. Record says why.
	ErrNoIcon = errors.New("catalog: no icon")
	// ErrOptedOut means that an opt-out covers a site.
	ErrOptedOut = errors.New("catalog: the site has opted out")
	// ErrPaused means that a check does not count, because our own network seems to be down.
	ErrPaused = errors.New("catalog: our own network seems to be down")
)

// Config sets up a Catalog. The zero value is the safe default.
type Config struct {
	// Client makes the requests. The default is that of favicon.Discover.
	Client *http.Client

	// Policy governs lookups, and its Scope what counts as one site.
	Policy favicon.Policy

	// Schedule decides what follows each check. The default is Monthly.
	Schedule Schedule

	// UserAgent gives the User-Agent for each kind of visit. The default, also
	// where it returns "", is that of Policy.
	UserAgent func(Reason) string

	// Alias rewrites each reference before it is read, and leaves it alone by
	// returning it or "". Track calls it, so it must be quick. The default is AppAlias.
	Alias func(ref string) string

	// OnCheck is called after each lookup, concurrently.
	OnCheck func(Check)

	// CheckContext wraps the context that all the requests of one lookup share,
	// as a tracer does to start a span. If done is not nil, it gets the lookup's error.
	CheckContext func(ctx context.Context, site string) (wrapped context.Context, done func(error))

	// ForgetAfter is how long a site that only Track brought is kept while it is
	// neither tracked nor viewed. The default is 400 days; if negative, for ever.
	ForgetAfter time.Duration

	// Logger gets failures of the store, outages and floods of names. The default is slog.Default.
	Logger *slog.Logger
}

// Reason says why a site is visited.
type Reason string

// The reasons for a visit.
const (
	Finder    Reason = "finder"    // no icon is held
	Submitter Reason = "submitter" // Submit
	Monitor   Reason = "monitor"   // an icon is held
)

// Check describes one finished lookup.
type Check struct {
	Site     string
	Reason   Reason
	Duration time.Duration
	Err      error // nil if an icon was found; also matches ErrPaused if the failure may be ours
}

// Catalog is safe for concurrent use.
type Catalog struct {
	store Store
	cfg   Config
	log   *slog.Logger

	tracker tracker
	network network
	counts  counters
	wake    chan struct{} // signalled when this Catalog has made a site due

	getFlights singleflight.Group
	getLookups places

	pictures pictureCache
}

// New returns a catalog on store. It starts nothing.
func New(store Store, cfg Config) *Catalog {
	if cfg.Schedule == nil {
		cfg.Schedule = Monthly
	}
	if cfg.Alias == nil {
		cfg.Alias = AppAlias
	}
	cfg.ForgetAfter = cmp.Or(cfg.ForgetAfter, defaultForgetAfter)
	c := &Catalog{store: store, cfg: cfg, log: cmp.Or(cfg.Logger, slog.Default())}
	c.tracker.init()
	c.pictures.init()
	c.wake = make(chan struct{}, 1)
	c.network.asking, c.network.resting = make(chan struct{}, 1), map[string]time.Time{}
	return c
}

// Icon returns the icon shown for ref, from storage alone. If there is none,
// also because ref names no site, the error matches ErrNoIcon.
func (c *Catalog) Icon(ctx context.Context, ref string) (*favicon.Icon, error) {
	site, err := c.siteOf(ref)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoIcon, err)
	}
	return c.icon(ctx, site)
}

func (c *Catalog) icon(ctx context.Context, site string) (*favicon.Icon, error) {
	rec, err := c.store.Get(ctx, site)
	if c.noteView(rec); err == nil && c.shows(rec) {
		if err = c.checkParents(ctx, site); err == nil {
			return rec.Icon, nil
		}
	}
	if err == nil || errors.Is(err, ErrNoRecord) || errors.Is(err, ErrOptedOut) {
		return nil, ErrNoIcon
	}
	return nil, err
}

// Record returns what is known of ref, such as why its last check failed and
// when the next is due, or ErrNoRecord. Its State is OptedOut whenever an
// opt-out covers ref, be it that of its host or domain.
func (c *Catalog) Record(ctx context.Context, ref string) (Record, error) {
	site, err := c.siteOf(ref)
	if err != nil {
		return Record{}, err
	}
	return c.record(ctx, site)
}

func (c *Catalog) record(ctx context.Context, site string) (Record, error) {
	switch err := c.checkParents(ctx, site); {
	case errors.Is(err, ErrOptedOut):
		return Record{Site: site, State: OptedOut}, nil
	case err != nil:
		return Record{}, err
	}
	return c.store.Get(ctx, site)
}

// action is what an edit wants done with the record that it was shown.
type action int

const (
	leave action = iota
	save
	erase
)

// update shows edit the site's record, which has Version 0 if none is stored,
// and carries out its action. If someone else wrote first, it starts over.
func (c *Catalog) update(ctx context.Context, site string, edit func(*Record) action) error {
	for {
		rec, err := c.store.Get(ctx, site)
		if errors.Is(err, ErrNoRecord) {
			rec = newRecord(site)
		} else if err != nil {
			return err
		}
		if err := c.commit(ctx, &rec, edit); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}

// commit is one round of update, for a record already at hand.
func (c *Catalog) commit(ctx context.Context, rec *Record, edit func(*Record) action) error {
	before := *rec
	var err error
	todo := edit(rec)
	switch {
	case todo == save:
		rec.Version = newVersion()
		err = c.store.Put(ctx, *rec, before.Version)
		if rec.due(time.Now()) {
			signal(c.wake)
		}
	case todo == erase && before.Version != 0:
		err = c.store.Delete(ctx, rec.Site, before.Version)
	default:
		return nil
	}
	// Also after an error: the write may have taken effect all the same.
	if rec.Icon != before.Icon || rec.Hidden != before.Hidden || todo == erase && before.Shown() {
		c.pictures.forget(rec.Site)
	}
	return err
}
