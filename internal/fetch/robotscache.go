package fetch

import (
	"sync"
	"time"
)

// A robotsCache remembers files by origin, and forgets the oldest to stay within its budget of bytes.
type robotsCache struct {
	budget int

	mu      sync.Mutex
	entries map[origin]*robotsEntry
	queue   []*robotsEntry
	size    int
}

type robotsEntry struct {
	origins []origin
	file    *robotsFile
	expires time.Time
}

func (e *robotsEntry) size() int { return 512*len(e.origins) + e.file.rules.Size() }

func (c *robotsCache) get(o origin) *robotsFile {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry := c.entries[o]; entry != nil && time.Now().Before(entry.expires) {
		return entry.file
	}
	return nil
}

func (c *robotsCache) put(origins []origin, file *robotsFile) {
	life := time.Hour
	if file.err != nil {
		life = time.Minute
	}
	entry := &robotsEntry{origins, file, time.Now().Add(life)}
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.size += entry.size(); c.size > c.budget && len(c.queue) > 0; {
		oldest := c.queue[0]
		for _, o := range oldest.origins {
			if c.entries[o] == oldest {
				delete(c.entries, o)
			}
		}
		c.queue[0], c.queue, c.size = nil, c.queue[1:], c.size-oldest.size()
	}
	if c.entries == nil {
		c.entries = map[origin]*robotsEntry{}
	}
	for _, o := range origins {
		c.entries[o] = entry
	}
	c.queue = append(c.queue, entry)
}
