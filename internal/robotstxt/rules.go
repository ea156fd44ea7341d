// Package robotstxt evaluates a robots.txt file (RFC 9309) for one agent.
//
// grobotstxt's parser names each line's key, and its matcher picks the groups and gives the verdict. This package
// normalises what they are given, and matches a pattern against a path.
package robotstxt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jimsmart/grobotstxt"
)

// MaxBytes is how much of a file robots read.
const MaxBytes = 500 << 10

// maxSearchedBytes bounds one check, in which each rule with a star may search the whole path.
const maxSearchedBytes = 16 << 20

// Rules are the lines of a file that bind one agent. The zero value allows everything. They are safe to share.
type Rules struct {
	text    string  // a line for each rule: its Key as a byte, and its Pattern.
	numbers []int32 // of each rule's line in the file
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

	text, numbers := make([]byte, 0, len(file)), make([]int32, 0, 128)
	for line := range Lines(file) {
		switch line.Key {
		case UserAgent:
			named := matcher.EverSeenSpecificAgent()
			matcher.HandleUserAgent(line.Number, withoutVersion(line.Agent(), agent))
			if !named && matcher.EverSeenSpecificAgent() {
				text, numbers = text[:0], numbers[:0] // they were for *
			}
		case Allow, Disallow:
			latest++
			matcher.HandleDisallow(latest, "")
			// Rules can outgrow their file, as a stray % takes three bytes, so the limit holds for them too.
			if matcher.MatchingLine() == latest && len(line.Value) > 0 && len(text)+4*len(numbers) < MaxBytes {
				text = append(appendCanonical(append(text, byte(line.Key)), line.Value, true), '\n')
				numbers = append(numbers, int32(line.Number))
			}
		}
	}
	return Rules{string(text), slices.Clone(numbers)} // copies, so that Size is all that it holds
}

// withoutVersion returns agent for a name that is agent and a version, such as MyBot1.0, and otherwise name.
func withoutVersion(name, agent string) string {
	if len(name) > len(agent) && strings.EqualFold(name[:len(agent)], agent) && strings.Trim(name[len(agent):], "-_.0123456789") == "" {
		return agent
	}
	return name
}

// Size returns the memory that r holds, in bytes.
func (r Rules) Size() int { return len(r.text) + 4*len(r.numbers) }

// Check judges a path and query as they go on the wire. The longest rule wins, and an allow wins a tie.
// A path that would take too long to judge is not allowed.
func (r Rules) Check(requestURI string) Verdict {
	if r.text == "" || requestURI == "/robots.txt" {
		return Verdict{Allowed: true}
	}
	path, searched := string(appendCanonical(make([]byte, 0, 128), []byte(requestURI), false)), 0
	inPath := [256]bool{'*': true, '$': true} // operators need no byte
	for i := range len(path) {
		inPath[path[i]] = true
	}
	matcher := grobotstxt.NewRobotsMatcher() // it cannot be shared
	matcher.MatchStrategy = strategy(func(pattern Pattern) int {
		for i := range len(pattern) {
			if !inPath[pattern[i]] { // this rules out most patterns with no search
				return -1
			}
		}
		matches, cost := pattern.match(path)
		if searched += cost; !matches {
			return -1
		}
		return pattern.Rank()
	})
	matcher.HandleUserAgent(0, "*")
	var verdict Verdict
	rest := r.text
	for i, number := range r.numbers {
		var rule string
		// The matcher gets a rule's place for its line number, since rules can share a line.
		if rule, rest, _ = strings.Cut(rest, "\n"); Key(rule[0]) == Allow {
			matcher.HandleAllow(i+1, rule[1:])
		} else {
			matcher.HandleDisallow(i+1, rule[1:])
		}
		if searched > maxSearchedBytes {
			return Verdict{tooCostly: true}
		}
		if matcher.MatchingLine() == i+1 {
			verdict.Line, verdict.pattern = int(number), Pattern(rule[1:])
		}
	}
	verdict.Allowed = !matcher.Disallowed()
	return verdict
}
