package robotsmerge

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/favicon/favicon/internal/robotstxt"
)

// What surrounds users' lines. There is no blank line, which would end the group for older robots.
const (
	blockStart = "# Start of users' lines, merged from their public_html/robots.txt\n"
	blockEnd   = "# End of users' lines\n"
	starGroup  = "\nUser-agent: *\n"
)

var errBaseTooLarge = fmt.Errorf("it is over the %d KiB that robots read", robotstxt.MaxBytes>>10)

// A base is the server's own file.
type base struct {
	parts  []string           // its text, cut where users' lines go
	ending string             // comes before one more copy of them, if it has no group for *
	allows map[string][]allow // by rootOf
}

type allow struct {
	pattern robotstxt.Pattern
	rank    int
	line    int
}

type group struct {
	agents, rules []robotstxt.Line
	end           int // of its last user-agent line, in the text
}

func parseBase(file []byte) (*base, error) {
	var text strings.Builder
	var groups []*group
	var last *group
	for line := range robotstxt.Lines(file) {
		text.Write(line.Text)
		text.WriteByte('\n')
		switch {
		case line.Key == robotstxt.UserAgent:
			if last == nil || len(last.rules) > 0 {
				last = new(group)
				groups = append(groups, last)
			}
			last.agents, last.end = append(last.agents, line), text.Len()
		case line.Key != robotstxt.Other && last != nil:
			last.rules = append(last.rules, line)
		}
	}
	switch {
	case len(file) > robotstxt.MaxBytes || text.Len() > robotstxt.MaxBytes:
		return nil, errBaseTooLarge
	case strings.Contains(text.String(), "\x00"):
		return nil, errNotText
	}
	b := &base{ending: starGroup, allows: map[string][]allow{}}
	b.cut(text.String(), groups, b.indexAllows(groups))
	return b, nil
}

// indexAllows fills b.allows, and returns the agents that are allowed something.
func (b *base) indexAllows(groups []*group) (welcome map[string]bool) {
	welcome = map[string]bool{}
	for _, g := range groups {
		allowing := false
		for _, rule := range g.rules {
			if rule.Key != robotstxt.Allow {
				continue
			}
			for _, pattern := range allowedBy(rule) {
				root := rootOf(pattern)
				b.allows[root], allowing = append(b.allows[root], allow{pattern, pattern.Rank(), rule.Number}), true
			}
		}
		for _, agent := range g.agents {
			if allowing {
				welcome[strings.ToLower(agent.Agent())] = true
			}
		}
	}
	return welcome
}

// cut finds the places for users' lines: ahead of the rules, for robots that take the first match, in the first
// group of each agent. An agent that is shut out of the whole site needs none.
func (b *base) cut(text string, groups []*group, welcome map[string]bool) {
	served, start := map[string]bool{}, 0
	for _, g := range groups {
		shut := slices.ContainsFunc(g.rules, func(rule robotstxt.Line) bool { return rule.Key == robotstxt.Disallow && string(rule.Value) == "/" })
		needed := len(g.rules) == 0 // or it would run on into a group that follows
		for _, agent := range g.agents {
			name := strings.ToLower(string(agent.Value))
			needed = needed || !served[name] && (!shut || welcome[strings.ToLower(agent.Agent())])
			served[name] = true
			if agent.Agent() == "*" {
				b.ending = ""
			}
		}
		if needed {
			b.parts, start = append(b.parts, text[start:g.end]), g.end
		}
	}
	b.parts = append(b.parts, text[start:])
}

// enforce returns the text that makes r bind. That is its line and, if an Allow of the base would win over it,
// a twin that stars make longer without changing what it matches.
func (b *base) enforce(r rule) (string, error) {
	rank, root := r.pattern.Rank(), rootOf(r.pattern)
	rival := allow{rank: rank - 1}
	for n := range len(root) + 1 {
		for _, a := range b.allows[root[:n]] {
			if a.rank > rival.rank && overlap(a.pattern, r.pattern) {
				rival = a
			}
		}
	}
	if rival.line == 0 {
		return r.text + "\n", nil
	}
	at := len(r.text)
	if strings.HasSuffix(r.text, "$") {
		at = strings.LastIndexByte(r.text, '*')
	}
	stars := rival.rank - rank + 1
	if at < 0 || len(r.text)+stars > maxLineBytes {
		return "", fmt.Errorf("the Allow on line %d of the base file would override it", rival.line)
	}
	return r.text + "\n" + r.text[:at] + strings.Repeat("*", stars) + r.text[at:] + "\n", nil
}

// room returns how many bytes of users' lines fit.
func (b *base) room() int {
	free, copies := robotstxt.MaxBytes-len(b.ending), len(b.parts)-1
	for _, part := range b.parts {
		free -= len(part)
	}
	if b.ending != "" {
		copies++
	}
	if copies == 0 {
		return math.MaxInt
	}
	return free/copies - len(blockStart) - len(blockEnd)
}

func (b *base) render(block []byte) []byte {
	if len(block) == 0 {
		return []byte(strings.Join(b.parts, ""))
	}
	marked := blockStart + string(block) + blockEnd
	text := strings.Join(b.parts, marked)
	if b.ending != "" {
		text += b.ending + marked
	}
	return []byte(text)
}
