package catalog

import (
	"bytes"
	"container/heap"
	"context"
	"slices"
	"sync"
	"time"
)

// MemoryStore is a Store that lasts as long as the process. The zero value is
// ready to use.
type MemoryStore struct {
	mu       sync.RWMutex
	entries  map[string]*entry
	lines    map[Queue]*line
	domains  map[string]map[string]bool
	watchers map[chan<- struct{}]bool
}

type entry struct {
	rec   Record
	place int // in the line of rec.Queue
}

// Get implements Store.
func (m *MemoryStore) Get(ctx context.Context, site string) (Record, error) {
	if err := ctx.Err(); err != nil {
		return Record{}, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	e := m.entries[site]
	if e == nil {
		return Record{}, ErrNoRecord
	}
	return unshared(e.rec), nil
}

// Put implements Store.
func (m *MemoryStore) Put(ctx context.Context, rec Record, old int64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	e := &entry{rec: unshared(rec)}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries, m.lines, m.domains = map[string]*entry{}, map[Queue]*line{}, map[string]map[string]bool{}
	}
	if (old != 0 || m.entries[rec.Site] != nil) && !m.remove(rec.Site, old) {
		return ErrConflict
	}
	m.entries[rec.Site] = e
	if m.lines[rec.Queue] == nil {
		m.lines[rec.Queue] = new(line)
	}
	heap.Push(m.lines[rec.Queue], e)
	if rec.Domain != "" {
		if m.domains[rec.Domain] == nil {
			m.domains[rec.Domain] = map[string]bool{}
		}
		m.domains[rec.Domain][rec.Site] = true
	}
	if e.place == 0 || rec.due(time.Now()) {
		for wake := range m.watchers {
			signal(wake)
		}
	}
	return nil
}

// Delete implements Store.
func (m *MemoryStore) Delete(ctx context.Context, site string, old int64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.remove(site, old) {
		return ErrConflict
	}
	return nil
}

func (m *MemoryStore) remove(site string, version int64) bool {
	e := m.entries[site]
	if e == nil || e.rec.Version != version {
		return false
	}
	delete(m.entries, site)
	heap.Remove(m.lines[e.rec.Queue], e.place)
	delete(m.domains[e.rec.Domain], site)
	if len(m.domains[e.rec.Domain]) == 0 {
		delete(m.domains, e.rec.Domain)
	}
	return true
}

// Due implements Store.
func (m *MemoryStore) Due(ctx context.Context, queue Queue, now time.Time, limit int) ([]string, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	waiting := m.lines[queue]
	if waiting == nil || waiting.Len() == 0 || !(*waiting)[0].rec.due(now) {
		return nil, nil
	}
	// Walk the heap best first, without disturbing it.
	var sites []string
	frontier := []*entry{(*waiting)[0]}
	for len(frontier) > 0 && len(sites) < limit && frontier[0].rec.due(now) {
		e := frontier[0]
		frontier = frontier[1:]
		sites = append(sites, e.rec.Site)
		for child := 2*e.place + 1; child < min(2*e.place+3, waiting.Len()); child++ {
			at, _ := slices.BinarySearchFunc(frontier, (*waiting)[child], byNextCheck)
			frontier = slices.Insert(frontier, at, (*waiting)[child])
		}
	}
	return sites, nil
}

// InDomain implements DomainStore.
func (m *MemoryStore) InDomain(ctx context.Context, domain, after string, limit int) ([]string, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	var sites []string
	for site := range m.domains[domain] {
		if site > after {
			sites = append(sites, site)
		}
	}
	slices.Sort(sites)
	return sites[:min(limit, len(sites))], ctx.Err()
}

// untilDue returns the time until any site is due, and at most a day.
func (m *MemoryStore) untilDue() time.Duration {
	m.mu.RLock()
	defer m.mu.RUnlock()
	wait := day
	for queue, waiting := range m.lines {
		if queue != "" && waiting.Len() > 0 {
			wait = min(wait, time.Until((*waiting)[0].rec.NextCheck))
		}
	}
	return wait
}

// watch signals wake whenever a site is put that is due, or the next to be.
func (m *MemoryStore) watch(wake chan<- struct{}) (stop func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.watchers == nil {
		m.watchers = map[chan<- struct{}]bool{}
	}
	m.watchers[wake] = true
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.watchers, wake)
	}
}

func unshared(rec Record) Record {
	if rec.Icon != nil {
		icon := *rec.Icon
		icon.Data = bytes.Clone(icon.Data)
		rec.Icon = &icon
	}
	return rec
}

func byNextCheck(a, b *entry) int { return a.rec.NextCheck.Compare(b.rec.NextCheck) }

// line is a heap of one queue's entries, earliest first.
type line []*entry

func (l *line) Len() int           { return len(*l) }
func (l *line) Less(i, j int) bool { return byNextCheck((*l)[i], (*l)[j]) < 0 }

func (l *line) Swap(i, j int) {
	s := *l
	s[i], s[j] = s[j], s[i]
	s[i].place, s[j].place = i, j
}

func (l *line) Push(x any) {
	e := x.(*entry)
	e.place = len(*l)
	*l = append(*l, e)
}

func (l *line) Pop() any {
	last := len(*l) - 1
	e := (*l)[last]
	*l = slices.Delete(*l, last, last+1)
	return e
}
