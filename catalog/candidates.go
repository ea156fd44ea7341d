package catalog

import "slices"

// levels are the numbers of sightings at which a site becomes a candidate.
// Beyond the last, it does so at each power of two.
var levels = [...]uint32{1, 2, 3, 4, 8, 16, 32}

const (
	levelBytes = 1 << 20

	// A process that has just started knows no site, and must not lose the new
	// ones among all those that are stored.
	earlyBytes = 16 << 20
	earlyLane  = len(levels)
)

// candidates are the sites that await admission, in lanes that take turns, so
// that spam seen any number of times starves no other lane. Each level keeps
// its latest sites and gives the latest first. The early lane keeps and gives
// the earliest, so that a flood buries none that came before it.
type candidates struct {
	lanes [earlyLane + 1]lane
	turn  int
}

type lane struct {
	sites []string
	bytes int
}

func weight(site string) int { return len(site) + 32 }

func (l *lane) insert(at int, site string) {
	l.sites, l.bytes = slices.Insert(l.sites, at, site), l.bytes+weight(site)
}

func (l *lane) shift() string {
	site := l.sites[0]
	l.sites[0], l.sites, l.bytes = "", l.sites[1:], l.bytes-weight(site)
	return site
}

func (l *lane) pop() string {
	last := len(l.sites) - 1
	site := l.sites[last]
	l.sites[last], l.sites, l.bytes = "", l.sites[:last], l.bytes-weight(site)
	return site
}

func (c *candidates) waiting() bool {
	return slices.ContainsFunc(c.lanes[:], func(l lane) bool { return len(l.sites) > 0 })
}

func (c *candidates) push(site string, level int) {
	l := &c.lanes[level]
	for l.insert(len(l.sites), site); l.bytes > levelBytes; {
		l.shift()
	}
}

func (c *candidates) pushEarly(site string) {
	if l := &c.lanes[earlyLane]; l.bytes < earlyBytes {
		l.insert(len(l.sites), site)
	}
}

// pop returns "" if no site waits.
func (c *candidates) pop() (site string, from int) {
	for range c.lanes {
		from, c.turn = c.turn, (c.turn+1)%len(c.lanes)
		switch l := &c.lanes[from]; {
		case len(l.sites) == 0:
			*l = lane{}
		case from == earlyLane:
			return l.shift(), from
		default:
			return l.pop(), from
		}
	}
	return "", 0
}

// putBack undoes pop.
func (c *candidates) putBack(site string, from int) {
	if c.turn = from; from == earlyLane {
		c.lanes[from].insert(0, site)
	} else {
		c.push(site, from)
	}
}
