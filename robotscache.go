package favicon

import (
	"sync"
	"time"

	"github.com/favicon/favicon/internal/robotstxt"
)

// How many bytes of rules are remembered. A lookup has room for one file of the largest size.
const (
	lookupRobotsBudget = robotstxt.MaxBytes + 64<<10
	clientRobotsBudget = 32 << 20
)

// A robotsCache remembers files by origin, and forgets the oldest to stay within its budget.
type robotsCache struct {
	budget int

	mu      sync.Mutex
	entries map[origin]*robotsEntry
	queue   []*robotsEntry
	size    int
}

type robotsEntry struct {
	origin  origin
	file    *robotsFile
	size    int
	expires time.Time
}

func (c *robotsCache) get(o origin) *robotsFile {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry := c.entries[o]; entry != nil && time.Now().Before(entry.expires) {
		return entry.file
	}
	return nil
}

func (c *robotsCache) put(o origin, file *robotsFile) {
	const overhead = 512
	entry := &robotsEntry{o, file, overhead + file.rules.Size(), time.Now().Add(time.Hour)}
	if file.err != nil {
		entry.expires = time.Now().Add(time.Minute)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if n := len(c.queue); n > 0 && c.queue[n-1].file == file {
		entry.size, c.queue[n-1].size = c.queue[n-1].size, overhead // the newest holder of a shared file pays for it
		c.size += overhead - entry.size
	}
	for c.size += entry.size; c.size > c.budget && len(c.queue) > 0 && c.queue[0].file != file; {
		oldest := c.queue[0]
		if c.entries[oldest.origin] == oldest {
			delete(c.entries, oldest.origin)
		}
		c.queue[0], c.queue, c.size = nil, c.queue[1:], c.size-oldest.size
	}
	if c.entries == nil {
		c.entries = map[origin]*robotsEntry{}
	}
	c.entries[o], c.queue = entry, append(c.queue, entry)
}
