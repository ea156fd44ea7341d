// Package robotstxt evaluates a robots.txt file (RFC 9309) for one agent.
//
// grobotstxt's parser names each line's key, and its matcher picks the groups and gives the verdict. This package
// normalises what they are given, and matches a pattern against a path.
package robotstxt

import (
	"fmt"
	"strings"

	"github.com/jimsmart/grobotstxt"
)

// MaxBytes is how much of a file robots read.
const MaxBytes = 500 << 10

// maxSearchedBytes bounds one check, in which each rule with a star may search the whole path.
const maxSearchedBytes = 16 << 20

// Rules are the lines of a file that bind one agent. The zero value allows everything. They are safe to share.
type Rules struct {
	packed string // see appendRule
}

// A Verdict says whether a path may be fetched, and by which line.
type Verdict struct {
	Allowed bool
	Line    int // 0 if no rule decided

	pattern   Pattern
	tooCostly bool
}

func (v Verdict) String() string {
	switch {
	case v.tooCostly:
		return "too many rules with a * to check so long a URL"
	case v.Line == 0:
		return "no rule applies"
	case v.Allowed:
		return fmt.Sprintf("line %d, %q", v.Line, "Allow: "+v.pattern)
	}
	return fmt.Sprintf("line %d, %q", v.Line, "Disallow: "+v.pattern)
}

// A strategy is a [grobotstxt.MatchStrategy] that returns a pattern's rank, or -1 if it does not match.
// It holds its own path, since the matcher's is not canonical.
type strategy func(Pattern) int

func (s strategy) MatchAllow(_, pattern string) int    { return s(Pattern(pattern)) }
func (s strategy) MatchDisallow(_, pattern string) int { return s(Pattern(pattern)) }

// Parse returns the rules of the groups that name agent or, if none does, of those for *.
// Of a file longer than MaxBytes, the whole lines before the limit count.
func Parse(file []byte, agent string) Rules {
	// Each rule is shown to the matcher as the best match so far. It binds the agent if the matcher then names it.
	latest := 0
	matcher := grobotstxt.NewRobotsMatcher()
	matcher.MatchStrategy = strategy(func(Pattern) int { return latest })
	matcher.AgentAllowed("", agent, "/") // the only way to tell it the agent

	packed := make([]byte, 0, len(file))
	for line := range Lines(file) {
		switch line.Key {
		case UserAgent:
			named := matcher.EverSeenSpecificAgent()
			matcher.HandleUserAgent(line.Number, withoutVersion(line.Agent(), agent))
			if !named && matcher.EverSeenSpecificAgent() {
				packed = packed[:0] // they were for *
			}
		case Allow, Disallow:
			latest++
			if matcher.HandleDisallow(latest, ""); matcher.MatchingLine() != latest || len(line.Value) == 0 {
				continue
			}
			// Rules can outgrow their file, as a stray % takes three bytes, so the limit holds for them too.
			if len(packed) < MaxBytes {
				packed = appendRule(packed, line)
			}
		}
	}
	return Rules{string(packed)} // a copy, so that Size is all that it holds
}

// withoutVersion returns agent for a name that is agent and a version, such as MyBot1.0, and otherwise name.
func withoutVersion(name, agent string) string {
	if len(name) > len(agent) && strings.EqualFold(name[:len(agent)], agent) && strings.Trim(name[len(agent):], "-_.0123456789") == "" {
		return agent
	}
	return name
}

// Size returns the memory that r holds, in bytes.
func (r Rules) Size() int { return len(r.packed) }

// Check judges a path and query as they go on the wire. The longest rule wins, and an allow wins a tie.
// A path that would take too long to judge is not allowed.
func (r Rules) Check(requestURI string) Verdict {
	if r.packed == "" || requestURI == "/robots.txt" {
		return Verdict{Allowed: true}
	}
	path, searched := string(appendCanonical(make([]byte, 0, 128), []byte(requestURI), false)), 0
	inPath := bytesOf(path)
	matcher := grobotstxt.NewRobotsMatcher() // it cannot be shared
	matcher.MatchStrategy = strategy(func(pattern Pattern) int {
		if !inPath.canSpell(pattern) {
			return -1
		}
		matches, cost := pattern.match(path)
		if searched += cost; !matches {
			return -1
		}
		return pattern.Rank()
	})
	matcher.HandleUserAgent(0, "*")
	for at := 0; at < len(r.packed); {
		rule, size := firstRule(r.packed[at:])
		// The matcher gets a rule's place for its line number, since rules can share a line.
		if rule.allow {
			matcher.HandleAllow(at+1, string(rule.pattern))
		} else {
			matcher.HandleDisallow(at+1, string(rule.pattern))
		}
		if at += size; searched > maxSearchedBytes {
			return Verdict{tooCostly: true}
		}
	}
	verdict := Verdict{Allowed: !matcher.Disallowed()}
	if place := matcher.MatchingLine(); place > 0 {
		rule, _ := firstRule(r.packed[place-1:])
		verdict.Line, verdict.pattern = rule.line, rule.pattern
	}
	return verdict
}

type rule struct {
	line    int
	allow   bool
	pattern Pattern
}

// A packed rule is its line number (3 bytes), its key (1), its pattern's length (2) and its pattern.
// That is no longer than "allow:" and the pattern, so rules take no more room than their file.
const ruleHeaderBytes = 6

func appendRule(packed []byte, line Line) []byte {
	start := len(packed)
	packed = append(packed, byte(line.Number>>16), byte(line.Number>>8), byte(line.Number), byte(line.Key), 0, 0)
	packed = appendCanonical(packed, line.Value, true)
	length := len(packed) - start - ruleHeaderBytes // at most three times maxValueBytes
	packed[start+4], packed[start+5] = byte(length>>8), byte(length)
	return packed
}

func firstRule(packed string) (r rule, size int) {
	size = ruleHeaderBytes + (int(packed[4])<<8 | int(packed[5]))
	line := int(packed[0])<<16 | int(packed[1])<<8 | int(packed[2])
	return rule{line, Key(packed[3]) == Allow, Pattern(packed[ruleHeaderBytes:size])}, size
}
