// Package storetest checks an implementation of catalog.Store.
package storetest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
)

// Test checks the contract of catalog.Store, and those of BatchStore and
// DomainStore where the store implements them. Each call of open must return
// an empty store.
func Test(t *testing.T, open func(t *testing.T) catalog.Store) {
	for _, check := range []struct {
		name string
		run  func(tester)
	}{
		{"RoundTrip", roundTrip}, {"IconChanges", iconChanges}, {"ExactKeys", exactKeys}, {"NoSharedMemory", noSharedMemory},
		{"CompareAndSwap", compareAndSwap}, {"Races", races}, {"Due", due},
		{"Create", create}, {"InDomain", inDomain},
	} {
		t.Run(check.name, func(t *testing.T) { check.run(tester{t, t.Context(), open(t)}) })
	}
}

type tester struct {
	*testing.T
	ctx   context.Context
	store catalog.Store
}

var noon = time.UnixMilli(1_800_000_000_123).UTC()

func waiting(site string, version int64) catalog.Record {
	return catalog.Record{Site: site, Version: version, State: catalog.Added, Queue: catalog.QueueAdded, NextCheck: noon}
}

func full() catalog.Record {
	data := make([]byte, 1<<20)
	for i := range data {
		data[i] = byte(i % 257)
	}
	return catalog.Record{
		Site: "https://a.example.com/" + strings.Repeat("é'%", 490), Domain: "example.com", Version: math.MaxInt64, State: catalog.Tracked,
		Icon: &favicon.Icon{
			URL: "https://example.com/i.png?a='b'", Source: favicon.SourceLink, Format: favicon.FormatPNG,
			Width: 32, Height: 16, Data: data, ETag: `W/"x"`, LastModified: "Sat, 02 Jan 2027 07:00:00 GMT",
		},
		Hidden: true, Provisional: true, History: catalog.History{Successes: 7, Failures: 3, Streak: 2}, LastError: `"; DROP TABLE 站 \`,
		Origin: "https://a.example.com", SeenAt: noon.Add(-time.Hour), Opinion: "silent", OpinionAt: noon.Add(time.Second),
		CheckedAt: noon, DoubtedAt: noon.Add(time.Minute), Queue: catalog.QueueRetry, NextCheck: noon.Add(time.Hour),
	}
}

func (t tester) expect(what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("%s: got error %v, want %v", what, got, want)
	}
}

func (t tester) put(rec catalog.Record, old int64) {
	t.Helper()
	t.expect("Put", t.store.Put(t.ctx, rec, old), nil)
}

func (t tester) holds(want catalog.Record) {
	t.Helper()
	got, err := t.store.Get(t.ctx, want.Site)
	t.expect("Get", err, nil)
	for field, wanted := range reflect.ValueOf(want).Fields() {
		value := reflect.ValueOf(got).FieldByIndex(field.Index).Interface()
		if when, ok := value.(time.Time); ok {
			value = when.UTC()
		}
		if !reflect.DeepEqual(value, wanted.Interface()) {
			t.Fatalf("Get: Record.%s is %.300s, want %.300s", field.Name, fmt.Sprint(value), fmt.Sprint(wanted))
		}
	}
}

func (t tester) lacks(site string) {
	t.Helper()
	_, err := t.store.Get(t.ctx, site)
	t.expect("Get of "+site, err, catalog.ErrNoRecord)
}

func (t tester) lists(got []string, err error) func(want ...string) {
	return func(want ...string) {
		t.Helper()
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}
}

func roundTrip(t tester) {
	rec := full()
	t.lacks(rec.Site)
	t.put(rec, 0)
	t.holds(rec)
	bare := catalog.Record{Site: rec.Site, Version: 1, State: catalog.OptedOut}
	t.put(bare, rec.Version)
	t.holds(bare)
	rec.Hidden = false
	t.put(rec, bare.Version)
	t.holds(rec)
}

// iconChanges changes the file and what is said of it apart, since a store may skip a file that stays the same.
func iconChanges(t tester) {
	rec := waiting("a.com", 1)
	t.put(rec, 0)
	for _, icon := range []*favicon.Icon{
		{Data: []byte("one")}, {Data: []byte("one"), ETag: `"e"`}, {Data: []byte("two"), ETag: `"e"`}, nil, {Data: []byte("two")},
	} {
		rec.Icon = icon
		rec.Version++
		t.put(rec, rec.Version-1)
		stale := full()
		stale.Site = rec.Site
		t.expect("Put over an old version", t.store.Put(t.ctx, stale, rec.Version-1), catalog.ErrConflict)
		t.expect("a second creation", t.store.Put(t.ctx, stale, 0), catalog.ErrConflict)
		t.holds(rec)
	}
	t.expect("Delete", t.store.Delete(t.ctx, rec.Site, rec.Version), nil)
	t.put(waiting(rec.Site, 1), 0)
	t.holds(waiting(rec.Site, 1))
}

func exactKeys(t tester) {
	sites := []string{"https://a.com/p", "https://a.com/P", "https://a.com/_", "https://a.com/%", "https://a.com/p ", "1e3", "1000"}
	for i, site := range sites {
		t.put(waiting(site, int64(i+1)), 0)
	}
	for i, site := range sites {
		t.holds(waiting(site, int64(i+1)))
	}
}

func noSharedMemory(t tester) {
	rec := full()
	t.put(rec, 0)
	rec.Icon.Data[0]++
	rec.Icon.Width++
	got, err := t.store.Get(t.ctx, rec.Site)
	t.expect("Get", err, nil)
	got.Icon.Data[1]++
	got.Icon.Height++
	t.holds(full())
}

func compareAndSwap(t tester) {
	const site = "a.com"
	conflict := catalog.ErrConflict
	t.expect("Put over no record", t.store.Put(t.ctx, waiting(site, 5), 4), conflict)
	t.expect("Delete of no record", t.store.Delete(t.ctx, site, 4), conflict)
	t.expect("Delete of no record at version 0", t.store.Delete(t.ctx, site, 0), conflict)
	t.lacks(site)

	t.put(waiting(site, 9), 0)
	t.put(waiting(site, 5), 9) // versions do not ascend
	t.expect("a second creation", t.store.Put(t.ctx, waiting(site, 6), 0), conflict)
	t.expect("Put over an old version", t.store.Put(t.ctx, waiting(site, 6), 9), conflict)
	t.expect("Delete of an old version", t.store.Delete(t.ctx, site, 9), conflict)
	t.holds(waiting(site, 5))

	t.expect("Delete", t.store.Delete(t.ctx, site, 5), nil)
	t.lacks(site)
	t.expect("Put over a deleted record", t.store.Put(t.ctx, waiting(site, 6), 5), conflict)
	t.put(waiting(site, 7), 0)
	t.expect("Put from before the deletion", t.store.Put(t.ctx, waiting(site, 6), 5), conflict)
	t.holds(waiting(site, 7))
}

// races has writers create, replace and delete one record at once. Each time, one must win.
func races(t tester) {
	var version int64
	for round := range int64(30) {
		var winners, winner atomic.Int64
		var wg sync.WaitGroup
		for writer := range int64(8) {
			wg.Go(func() {
				next := 1 + round*8 + writer
				var err error
				if round%3 == 2 {
					next, err = 0, t.store.Delete(t.ctx, "a.com", version)
				} else {
					err = t.store.Put(t.ctx, waiting("a.com", next), version)
				}
				if err == nil {
					winners.Add(1)
					winner.Store(next)
				} else if !errors.Is(err, catalog.ErrConflict) {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		if winners.Load() != 1 {
			t.Fatalf("round %d: %d writers won", round, winners.Load())
		}
		if version = winner.Load(); version != 0 {
			t.holds(waiting("a.com", version))
		}
	}
}

func due(t tester) {
	t.lists(t.store.Due(t.ctx, catalog.QueueAdded, noon, 10))()
	const n = 50
	sites := make([]string, n)
	for i := range n {
		place := i * 37 % n
		sites[place] = fmt.Sprintf("s%d.com", i)
		rec := waiting(sites[place], 1)
		rec.NextCheck = noon.Add(time.Duration(place) * time.Millisecond)
		t.put(rec, 0)
	}
	t.put(catalog.Record{Site: "pinned.com", Version: 1, State: catalog.Pinned}, 0)
	later := noon.Add(time.Hour)
	t.lists(t.store.Due(t.ctx, catalog.QueueAdded, noon.Add(-time.Millisecond), n))()
	t.lists(t.store.Due(t.ctx, catalog.QueueAdded, noon.Add(9*time.Millisecond), n))(sites[:10]...)
	t.lists(t.store.Due(t.ctx, catalog.QueueAdded, later, 7))(sites[:7]...)
	t.lists(t.store.Due(t.ctx, catalog.QueueAdded, later, 2*n))(sites...)

	moved, claimed := waiting(sites[0], 2), waiting(sites[1], 2)
	moved.Queue, claimed.NextCheck = catalog.QueueDoubt, later
	t.put(moved, 1)
	t.put(claimed, 1)
	t.expect("Delete", t.store.Delete(t.ctx, sites[2], 1), nil)
	t.lists(t.store.Due(t.ctx, catalog.QueueAdded, later, 2*n))(slices.Concat(sites[3:], sites[1:2])...)
	t.lists(t.store.Due(t.ctx, catalog.QueueDoubt, later.AddDate(100, 0, 0), n))(sites[0])
}

func create(t tester) {
	store, ok := t.store.(catalog.BatchStore)
	if !ok {
		return
	}
	recs := []catalog.Record{full()}
	for i := range 500 {
		recs = append(recs, waiting(fmt.Sprintf("s%d.com", i), 2))
	}
	t.put(waiting("s7.com", 1), 0)
	t.lists(store.Create(t.ctx, recs))("s7.com")
	t.lists(store.Create(t.ctx, recs[1:2]))("s0.com")
	recs[8].Version = 1
	for _, rec := range recs {
		t.holds(rec)
	}
}

func inDomain(t tester) {
	store, ok := t.store.(catalog.DomainStore)
	if !ok {
		return
	}
	for site, domain := range map[string]string{
		"a.com": "", "x.a.com": "a.com", "https://a.com/b": "a.com", "https://a.com/C": "a.com", "y.a.com": "a.com", "x.b.com": "b.com",
	} {
		rec := waiting(site, 1)
		rec.Domain = domain
		t.put(rec, 0)
	}
	t.expect("Delete", t.store.Delete(t.ctx, "y.a.com", 1), nil)
	t.lists(store.InDomain(t.ctx, "a.com", "", 2))("https://a.com/C", "https://a.com/b")
	t.lists(store.InDomain(t.ctx, "a.com", "https://a.com/b", 2))("x.a.com")
	t.lists(store.InDomain(t.ctx, "c.com", "", 2))()
}
