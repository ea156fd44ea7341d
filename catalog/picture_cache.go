package catalog

import (
	"context"
	"errors"
	"hash/maphash"
	"maps"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	defaultCacheBytes = 32 << 20
	maxRenders        = 4 // at once; each may need tens of megabytes

	rereadAfter = 30 * time.Second      // bounds how long another process's change goes unseen
	rereadWait  = 50 * time.Millisecond // how long a picture in memory waits for the store to confirm it
	readTimeout = 5 * time.Second
)

// A pictureCache holds each step from a site to its picture. Icons are known by a hash of their bytes, so one that
// stays the same, or that many sites have, is rendered once. Each step has its own share of the memory, so that neither
// a flood of names nor a few large icons push out the pictures.
type pictureCache struct {
	sites   *lru[string, *siteReading]
	sources *lru[uint64, *iconSource]
	files   *lru[pictureKey, *pictureFile] // nil for an icon that cannot be drawn

	seed         maphash.Seed
	renders      chan struct{} // holds a token for each that is under way
	hits, misses atomic.Int64
	complaints   rate.Sometimes

	mu        sync.Mutex
	reads     map[string]*storeRead // under way, and begun after the site's last change
	slowUntil time.Time             // till then, or till it answers, nobody waits for the store to confirm a reading
}

// A pictureKey names the picture of an icon or of a fallback.
type pictureKey struct {
	iconHash uint64
	fallback fallbackChoice
	style
}

const noIcon = 0 // as an iconHash

// A siteReading is what the store last said of a site.
type siteReading struct {
	iconHash uint64
	at       time.Time
	checked  atomic.Bool // Get has said since that the site has no icon, so a handler need not wait for one
}

// A storeRead is shared by all who ask for a site while it is under way.
type storeRead struct {
	done    chan struct{}
	reading *siteReading
	source  *iconSource // nil if the site has no icon
	err     error
}

func (p *pictureCache) init() {
	p.sites, p.sources, p.files = newLRU[string, *siteReading](), newLRU[uint64, *iconSource](), newLRU[pictureKey, *pictureFile]()
	p.setLimit(defaultCacheBytes)
	p.seed = maphash.MakeSeed()
	p.renders = make(chan struct{}, min(runtime.GOMAXPROCS(0), maxRenders))
	p.complaints.Interval = 10 * time.Second
	p.reads = map[string]*storeRead{}
}

func (p *pictureCache) setLimit(bytes int) {
	eighth := bytes / 8
	p.sites.setLimit(eighth)
	p.sources.setLimit(3 * eighth)
	p.files.setLimit(4 * eighth)
}

// forget follows each write that may have changed the site's icon.
func (p *pictureCache) forget(site string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.reads, site)
	p.sites.remove(site)
}

// forgetBelow is forget for all that an opt-out of key covers. The name of each such site contains key.
func (p *pictureCache) forgetBelow(key string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.reads, func(site string, _ *storeRead) bool { return strings.Contains(site, key) })
	for _, site := range p.sites.keys() {
		if strings.Contains(site, key) {
			p.sites.remove(site)
		}
	}
}

// recentReading returns what is in memory of the site, or nil. If that is old, a store that answers promptly
// replaces it; otherwise it is stale, and is replaced for later callers.
func (c *Catalog) recentReading(ctx context.Context, site string) (reading *siteReading, stale bool) {
	p := &c.pictures
	reading, _ = p.sites.get(site)
	if reading == nil || time.Since(reading.at) < rereadAfter {
		return reading, false
	}
	p.mu.Lock()
	read, slow := c.joinRead(ctx, site), time.Now().Before(p.slowUntil)
	p.mu.Unlock()
	if slow {
		return reading, true
	}
	select {
	case <-read.done:
		if read.err == nil {
			return read.reading, false
		}
	case <-time.After(rereadWait):
		p.mu.Lock()
		p.slowUntil = time.Now().Add(readTimeout)
		p.mu.Unlock()
	case <-ctx.Done():
	}
	return reading, true
}

// readSite waits for the store. The source is nil if the site has no icon.
func (c *Catalog) readSite(ctx context.Context, site string) (*siteReading, *iconSource, error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	c.pictures.mu.Lock()
	read := c.joinRead(ctx, site)
	c.pictures.mu.Unlock()
	select {
	case <-read.done:
		return read.reading, read.source, read.err
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
}

// joinRead returns the site's read, and starts one if none is under way. The caller holds the cache's lock.
func (c *Catalog) joinRead(ctx context.Context, site string) *storeRead {
	read := c.pictures.reads[site]
	if read == nil {
		site = strings.Clone(site) // it may be part of a long URL
		read = &storeRead{done: make(chan struct{})}
		c.pictures.reads[site] = read
		go c.runRead(context.WithoutCancel(ctx), site, read)
	}
	return read
}

func (c *Catalog) runRead(ctx context.Context, site string, read *storeRead) {
	defer close(read.done)
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()

	p := &c.pictures
	switch icon, err := c.icon(ctx, site); {
	case err == nil:
		read.source = p.sourceOf(icon)
		read.reading = &siteReading{iconHash: read.source.hash, at: time.Now()}
	case errors.Is(err, ErrNoIcon):
		read.reading = &siteReading{iconHash: noIcon, at: time.Now()}
	default:
		read.err = err
		c.logPictureError("catalog: cannot read an icon", site, err)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reads[site] != read {
		return // the site changed meanwhile
	}
	delete(p.reads, site)
	if read.err == nil {
		p.sites.put(site, read.reading, len(site))
		p.slowUntil = time.Time{}
	}
}

func (c *Catalog) logPictureError(message, site string, err error) {
	c.pictures.complaints.Do(func() { c.log.Error(message, "site", site, "error", err) })
}
