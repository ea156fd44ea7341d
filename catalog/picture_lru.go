package catalog

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// lruOverhead is what an lru spends on an entry, whatever it holds.
const lruOverhead = 256

// An lru keeps the values used last, within a number of bytes. It keeps none before setLimit.
type lru[K comparable, V any] struct {
	mu          sync.Mutex
	entries     *simplelru.LRU[K, weighed[V]]
	used, limit int
}

type weighed[V any] struct {
	value V
	bytes int
}

func newLRU[K comparable, V any]() *lru[K, V] {
	c := new(lru[K, V])
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ K, e weighed[V]) { c.used -= e.bytes }) // it fails only for a size below 1
	return c
}

func (c *lru[K, V]) setLimit(bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.limit = max(bytes, 0)
	c.trim()
}

func (c *lru[K, V]) get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.entries.Get(key)
	return e.value, ok
}

func (c *lru[K, V]) put(key K, value V, bytes int) {
	bytes += lruOverhead
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	if bytes <= c.limit {
		c.entries.Add(key, weighed[V]{value, bytes})
		c.used += bytes
		c.trim()
	}
}

func (c *lru[K, V]) remove(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
}

func (c *lru[K, V]) keys() []K {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries.Keys()
}

func (c *lru[K, V]) trim() {
	for c.used > c.limit {
		c.entries.RemoveOldest()
	}
}
