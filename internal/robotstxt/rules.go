// Package robotstxt evaluates a robots.txt file (RFC 9309) for one agent.
package robotstxt

import (
	"fmt"
	"slices"
	"strings"
)

// MaxBytes is how much of a file robots read.
const MaxBytes = 500 << 10

// Rules are the lines of a file that bind one agent. The zero value allows everything. They are safe to share.
type Rules struct {
	patterns string // canonical, end to end, so that rules take no more room than their file
	rules    []rule
}

type rule struct {
	end  uint32 // of its pattern in patterns
	line int32  // negative for a disallow
}

// A Verdict says whether a path may be fetched, and by which line.
type Verdict struct {
	Allowed bool
	Line    int // 0 if no rule applies
	pattern Pattern
}

func (v Verdict) String() string {
	switch {
	case v.Line == 0:
		return "no rule applies"
	case v.Allowed:
		return fmt.Sprintf("line %d, %q", v.Line, "Allow: "+v.pattern)
	}
	return fmt.Sprintf("line %d, %q", v.Line, "Disallow: "+v.pattern)
}

// Parse returns the rules of the groups that name agent or, if none does, of those for *.
// Of a file longer than MaxBytes, the whole lines before the limit count.
func Parse(file []byte, agent string) Rules {
	c := collector{agent: agent, patterns: make([]byte, 0, len(file)), rules: make([]rule, 0, len(file)/24)}
	scan(file, c.add)
	return Rules{string(c.patterns), slices.Clone(c.rules)} // copies, so that Size is all that they hold
}

// Size returns the memory that r holds, in bytes.
func (r Rules) Size() int { return len(r.patterns) + 8*len(r.rules) }

// Check judges a path and query as they go on the wire. The longest rule wins, and an allow wins a tie.
func (r Rules) Check(requestURI string) Verdict {
	verdict := Verdict{Allowed: true}
	if len(r.rules) == 0 || requestURI == "/robots.txt" {
		return verdict
	}
	path := canonical(requestURI, false)
	longest, start := 0, uint32(0)
	for _, rule := range r.rules {
		pattern := Pattern(r.patterns[start:rule.end])
		start = rule.end
		if !pattern.matches(path) {
			continue
		}
		if n := pattern.Rank(); n > longest || n == longest && rule.line > 0 && !verdict.Allowed {
			longest, verdict = n, Verdict{rule.line > 0, int(max(rule.line, -rule.line)), pattern}
		}
	}
	return verdict
}

// A collector gathers one agent's rules as the parser reports lines.
type collector struct {
	agent    string
	patterns []byte
	rules    []rule
	named    bool // some group names the agent, so those for * do not count
	applies  bool // to the current group
	inRules  bool
}

func (c *collector) add(line Line) {
	if line.Key == UserAgent {
		if c.inRules {
			c.applies, c.inRules = false, false
		}
		switch agent := line.Agent(); {
		case strings.EqualFold(agent, c.agent):
			if !c.named {
				c.patterns, c.rules = c.patterns[:0], c.rules[:0]
			}
			c.named, c.applies = true, true
		case !c.named && agent == "*":
			c.applies = true
		}
		return
	}
	c.inRules = true
	if !c.applies {
		return
	}
	number := int32(line.Number)
	if line.Key == Disallow {
		number = -number
	}
	for pattern := range line.Patterns {
		c.patterns = append(c.patterns, pattern...)
		c.rules = append(c.rules, rule{uint32(len(c.patterns)), number})
	}
}
