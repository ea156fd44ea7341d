package fetch

import (
	"sync"
	"time"
)

// A robotsCache remembers files by origin, and starts afresh when it has used up its budget of bytes.
type robotsCache struct {
	budget int

	mu    sync.Mutex
	files map[origin]*robotsFile
	size  int
}

func (c *robotsCache) get(o origin) *robotsFile {
	c.mu.Lock()
	defer c.mu.Unlock()
	if file := c.files[o]; file != nil && time.Now().Before(file.expires) {
		return file
	}
	return nil
}

func (c *robotsCache) put(origins []origin, file *robotsFile) {
	size := 512*len(origins) + file.rules.Size()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.size += size; c.size > c.budget || c.files == nil {
		c.files, c.size = map[origin]*robotsFile{}, size
	}
	for _, o := range origins {
		c.files[o] = file
	}
}

// ForgetLargeRobots lets go of rules of a size that few real files reach. They are asked for again if they are needed.
func (f *Fetcher) ForgetLargeRobots() {
	c := &f.client.robots
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.size > 128<<10 {
		c.files, c.size = nil, 0
	}
}
