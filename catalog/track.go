package catalog

import (
	"context"
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/favicon/favicon"
)

const knownMinutes = 60 // then the store is asked again, to notice what other processes deleted

// Track notes a referrer, so that its site gets an icon. It never waits for the
// store or the network, ignores what names no site, and allocates nothing for
// a site that it knows. New sites are written in the background, whether or not
// this process runs the refresher.
//
// Referrers are untrusted, so Track admits new sites at a bounded rate,
// and may drop others. Use Add for sites that must be kept.
func (c *Catalog) Track(ref string) {
	if ref == "" {
		return
	}
	t := &c.tracker
	ref = c.alias(ref)
	if c.cfg.Policy.Scope != favicon.ScopePage {
		ref = withoutPath(ref)
	}
	seen, now := t.tables(), t.minute()
	refHash := t.hash(ref)
	if stamp, ok := seen.refs.get(refHash); ok && fresh(stamp, now) {
		return
	}
	site, err := c.key(ref)
	if err != nil {
		return
	}
	siteHash := t.hash(site)
	if stamp, ok := seen.sites.get(siteHash); ok && fresh(stamp, now) {
		seen.refs.set(refHash, stamp)
		return
	}

	c.sight(site)
}

// sight counts a sighting of a site that is not known, and queues it each time that the count has doubled.
func (c *Catalog) sight(site string) {
	if count := c.tracker.count(site); count&(count-1) == 0 || count%32 == 0 {
		c.queue(sighting{strings.Clone(site), count})
	}
	c.startAdmitting()
}

func (c *Catalog) queue(seen sighting) {
	c.tracker.mu.Lock()
	defer c.tracker.mu.Unlock()
	c.counts.refused.Add(c.tracker.backlog.push(seen))
}

// withoutPath cuts a plain http or https URL after its host and port, which
// decide the site. It leaves anything unusual whole.
func withoutPath(ref string) string {
	rest, ok := strings.CutPrefix(ref, "https://")
	if !ok {
		rest, _ = strings.CutPrefix(ref, "http://")
	}
	for i := range len(rest) {
		switch b := rest[i]; {
		case 'a' <= b && b <= 'z', b == '.', b == '-', '0' <= b && b <= '9':
		case b == ':' && i+1 < len(rest) && '0' <= rest[i+1] && rest[i+1] <= '9':
		case i > 0 && (b == '/' || b == '?' || b == '#'):
			return ref[:len(ref)-len(rest)+i]
		default:
			return ref
		}
	}
	return ref
}

// tracker is the fixed amount of memory between Track and the store.
type tracker struct {
	seed    maphash.Seed
	salt    atomic.Uint64
	start   time.Time
	reading atomic.Uint32      // of minute; 0 when it is stale
	tables  func() *seenTables // made on first use

	complain rate.Sometimes

	mu           sync.Mutex
	backlog      backlog
	admissions   *rate.Limiter
	domains      map[uint64]*rate.Limiter
	stop         context.CancelFunc // not nil while admitRound is running or scheduled
	lastProgress time.Time
}

// Spam touches only counts, so it cannot push out what is known.
type seenTables struct {
	refs   table // referrers of known sites, to the minute the site was last read or written
	sites  table // known sites, likewise
	counts table // other sites, to how often they were seen
}

func (t *tracker) init() {
	t.seed, t.start = maphash.MakeSeed(), time.Now()
	t.admissions, t.domains = rate.NewLimiter(admitRate, admitBurst), map[uint64]*rate.Limiter{}
	t.complain.Interval = time.Hour
	t.tables = sync.OnceValue(func() *seenTables {
		return &seenTables{refs: make(table, 1<<16), sites: make(table, 1<<17), counts: make(table, 1<<16)}
	})
}

func (t *tracker) hash(s string) uint64 { return maphash.String(t.seed, s) ^ t.salt.Load() }

// count notes a sighting, and returns how many there have been.
func (t *tracker) count(site string) uint32 {
	hash, counts := t.hash(site), t.tables().counts
	count, _ := counts.get(hash)
	count = count%valueMask + 1
	counts.set(hash, count)
	return count
}

// forget makes every site unknown, since the referrers of one cannot be found.
func (t *tracker) forget() { t.salt.Add(valueMask + 1) }

// minute returns a coarse time, since reading the clock would double the cost
// of Track. A reading is kept for a minute, so an idle catalog has no timer.
func (t *tracker) minute() uint32 {
	now := t.reading.Load()
	if now == 0 {
		now = uint32(time.Since(t.start)/time.Minute) + knownMinutes
		if t.reading.CompareAndSwap(0, now) {
			time.AfterFunc(time.Minute, func() { t.reading.Store(0) })
		}
	}
	return now
}

func fresh(stamp, now uint32) bool { return (now-stamp)&valueMask < knownMinutes }

func (t *tracker) knows(site string) bool {
	stamp, ok := t.tables().sites.get(t.hash(site))
	return ok && fresh(stamp, t.minute())
}

// A table maps hashes to 24-bit values without locks or allocation. When a
// bucket is full, the lowest value gives way: the oldest stamp or the least count.
type table [][8]atomic.Uint64

const valueMask = 1<<24 - 1

func (t table) get(hash uint64) (uint32, bool) {
	bucket := &t[hash&uint64(len(t)-1)]
	for i := range bucket {
		if slot := bucket[i].Load(); (slot^hash)&^valueMask == 0 {
			return uint32(slot & valueMask), true
		}
	}
	return 0, false
}

func (t table) set(hash uint64, value uint32) {
	bucket := &t[hash&uint64(len(t)-1)]
	victim, lowest := 0, uint64(valueMask+1)
	for n := range len(bucket) {
		// Starting where the hash says spreads the evictions among equals.
		i := (n + int(hash>>61)) % len(bucket)
		slot := bucket[i].Load()
		if slot == 0 || (slot^hash)&^valueMask == 0 {
			victim = i
			break
		}
		if slot&valueMask < lowest {
			victim, lowest = i, slot&valueMask
		}
	}
	bucket[victim].Store(hash&^valueMask | uint64(value&valueMask))
}
