package catalog

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/singleflight"
)

// entryOverhead is what a cache spends on an entry, whatever it holds.
const entryOverhead = 320

// A cache keeps the values used last, within a number of bytes.
type cache[K comparable, V any] struct {
	flights singleflight.Group

	mu      sync.Mutex
	entries *simplelru.LRU[K, weighed[V]]
	room    int
}

type weighed[V any] struct {
	value V
	bytes int
}

func newCache[K comparable, V any](bytes int) *cache[K, V] {
	c := &cache[K, V]{room: max(bytes, 0)}
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ K, e weighed[V]) { c.room += e.bytes }) // it fails only for a size below 1
	return c
}

func (c *cache[K, V]) get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.entries.Get(key)
	return e.value, ok
}

func (c *cache[K, V]) put(key K, value V, bytes int) {
	bytes += entryOverhead
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	c.entries.Add(key, weighed[V]{value, bytes})
	for c.room -= bytes; c.room < 0; {
		c.entries.RemoveOldest()
	}
}

// once runs load, or shares the result of a call of the same name that is under way.
func (c *cache[K, V]) once(name string, load func() (V, error)) (V, error) {
	value, err, _ := c.flights.Do(name, func() (any, error) { return load() })
	return value.(V), err
}
