package survey

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/fetch"
)

// What a frontier may hold, in bytes: so much, and so much more for each page that the walk may ask for.
const (
	baseBudget = 32 << 20
	pageBudget = 2 << 10
	nodeBytes  = 200 // beside its address
	hostBytes  = 200
	linkBytes  = 16
)

// A node is a page that the walk knows of.
type node struct {
	address string // fixed, so a visit may read it
	host    *hostQueue
	from    *node
	depth   int
	hops    int // redirects in a row that led here
	treat   treatment

	queued, taken, reported bool

	// Hosts go at their own pace, so a shorter way to a page may turn up after it was read.
	// These carry the lower depth on without a second request.
	links    []*node
	redirect *node

	fallback *fallback // of a start page
}

type hostQueue struct {
	name   string
	pages  []*node
	active bool // it is in line, or being asked
}

// A frontier is what a walk has found, and what it has yet to ask for. Hosts take turns.
type frontier struct {
	walk   *Walk
	rule   matcher
	nodes  map[string]*node
	hosts  map[string]*hostQueue
	line   []*hostQueue
	budget int64
	forgot bool // links were dropped for lack of memory
}

func newFrontier(w *Walk, rule matcher) *frontier {
	return &frontier{
		walk: w, rule: rule, nodes: map[string]*node{}, hosts: map[string]*hostQueue{},
		budget: baseBudget + pageBudget*int64(min(w.MaxPages, 1<<30)),
	}
}

var plainTilde = strings.NewReplacer("%7E", "~", "%7e", "~")

func addressOf(u *url.URL) string { return plainTilde.Replace(u.String()) }

// know returns the node for u, which is nil if there is no room for it.
func (f *frontier) know(u *url.URL, treat treatment, from *node) *node {
	address := addressOf(u)
	if n := f.nodes[address]; n != nil {
		// A start page may turn out to lie where a link has led already. If links were left out then, it is read again.
		if treat == start && n.treat != start && n.taken && (n.treat < follow || f.walk.Rule.SameHost) {
			n.queued, n.taken, n.depth = false, false, -1
		}
		n.treat = max(n.treat, treat)
		return n
	}
	if !f.spend(nodeBytes + len(address)) {
		return nil
	}
	host := f.hosts[hostOf(u)]
	if host == nil {
		host = &hostQueue{name: strings.Clone(hostOf(u))}
		f.hosts[host.name], f.budget = host, f.budget-hostBytes
	}
	n := &node{address: address, host: host, from: from, depth: -1, treat: treat}
	f.nodes[address] = n
	return n
}

func (f *frontier) spend(bytes int) bool {
	f.budget -= int64(bytes)
	f.forgot = f.forgot || f.budget < 0
	return f.budget >= 0
}

// reach notes that n lies within depth links of a start page, and queues it if that is near enough.
func (f *frontier) reach(n *node, depth int) {
	bounded := f.walk.Depth != AnyDepth
	if n == nil || bounded && depth > f.walk.Depth || n.depth >= 0 && (n.depth <= depth || !bounded) {
		return
	}
	if n.depth = depth; !n.queued {
		n.queued, n.host.pages = true, append(n.host.pages, n)
		f.lineUp(n.host)
	}
	f.reach(n.redirect, depth)
	for _, link := range n.links {
		f.reach(link, depth+1)
	}
}

func (f *frontier) lineUp(host *hostQueue) {
	if !host.active && len(host.pages) > 0 {
		host.active, f.line = true, append(f.line, host)
	}
}

func (f *frontier) waiting() bool { return len(f.line) > 0 }

// take returns the next page to ask for. Its host is out of line until settle.
func (f *frontier) take() (n *node, readLinks bool) {
	host := f.line[0]
	n, host.pages, f.line = host.pages[0], host.pages[1:], f.line[1:]
	n.taken = true
	return n, n.treat >= follow && f.walk.Depth != 0
}

// settle takes in what a visit showed, and returns the page to report, if there is one.
func (f *frontier) settle(o outcome) (Page, bool) {
	n := o.node
	n.host.active = false
	defer f.lineUp(n.host)
	if o.redirect != nil {
		if o.err = f.addRedirect(n, o.url, o.redirect); o.err == nil {
			return Page{}, false
		}
	}
	for _, u := range o.links {
		if treat := f.treatLink(n, u); treat != skip {
			link := f.know(u, treat, n)
			f.reach(link, n.depth+1)
			if link != nil && f.walk.Depth != AnyDepth && (link.depth < 0 || link.depth > 1) && f.spend(linkBytes) {
				n.links = append(n.links, link)
			}
		}
	}
	found := Page{URL: n.address, Err: o.err}
	if n.from != nil {
		found.From = n.from.address
	}
	if n.reported || f.fallBack(n, &found) {
		return Page{}, false
	}
	n.reported = true
	return found, true
}

func (f *frontier) treatLink(from *node, u *url.URL) treatment {
	if f.walk.Rule.SameHost && from.treat != start && hostOf(u) != from.host.name {
		return skip
	}
	return f.rule.treat(u)
}

func (f *frontier) addRedirect(n *node, from, to *url.URL) error {
	treat := f.rule.treat(to)
	if n.treat == start {
		if treat = start; f.rule.startHosts != nil && sameDomain(from, to) {
			f.rule.startHosts[hostOf(to)] = true // campus.edu stands for www.campus.edu
		}
	}
	switch {
	case treat == skip:
		return fmt.Errorf("it redirects to %s, which the rule leaves out", to)
	case n.hops == fetch.MaxRedirects:
		return fetch.ErrRedirects
	}
	target := f.know(to, treat, n.from)
	for hop := target; hop != nil; hop = hop.redirect {
		if hop == n {
			return fmt.Errorf("it redirects in a circle through %s", to)
		}
	}
	if target != nil && !target.queued {
		target.hops = n.hops + 1
	}
	n.redirect = target
	f.reach(target, n.depth)
	return nil
}

func sameDomain(a, b *url.URL) bool {
	domainA, err := favicon.Domain(a.Host)
	domainB, _ := favicon.Domain(b.Host)
	return err == nil && domainA == domainB
}

// shortfall returns why a walk that has ended left pages out, or nil.
func (f *frontier) shortfall() error {
	switch {
	case f.waiting():
		return fmt.Errorf("%w of %d pages", ErrLimit, f.walk.MaxPages)
	case f.forgot:
		return fmt.Errorf("%w: it found more links than the memory for %d pages holds", ErrLimit, f.walk.MaxPages)
	}
	return nil
}
