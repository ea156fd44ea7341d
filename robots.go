package favicon

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"runtime"

	"golang.org/x/sync/semaphore"

	"github.com/favicon/favicon/internal/robotstxt"
	"github.com/favicon/favicon/internal/wire"
)

const robotsPath = "/robots.txt"

// A robotsFile is what asking an origin for its robots.txt showed.
type robotsFile struct {
	rules robotstxt.Rules
	found bool  // the site has one
	err   error // it could not be read, so nothing is allowed
}

func (f *robotsFile) check(u *url.URL) (robotstxt.Verdict, error) {
	if f.err != nil {
		return robotstxt.Verdict{}, f.err
	}
	verdict := f.rules.Check(u.RequestURI())
	if !verdict.Allowed {
		return verdict, fmt.Errorf("%w: %v (Policy.Robots)", ErrDisallowed, verdict)
	}
	return verdict, nil
}

// permit returns why robots.txt does not let the robot ask for u, if it governs that kind of request.
func (s *session) permit(kind StepKind, u *url.URL) error {
	if s.policy.Robots == RobotsIgnore || s.policy.Robots == RobotsPages && kind == StepIcon {
		return nil
	}
	verdict, err := s.robotsOf(originOf(u)).check(u)
	switch {
	case err == nil:
		s.note(StepPermission, u, 0, func() string { return "allowed by robots.txt: " + verdict.String() })
	case errors.Is(err, ErrDisallowed):
		s.passOver(StepPermission, u.String(), 0, err)
	}
	return err
}

// robotsOf asks o for its robots.txt, unless that has been done. The answer also stands for each origin whose
// robots.txt the redirects pass through.
func (s *session) robotsOf(o origin) *robotsFile {
	file := s.robots.get(o)
	if file != nil {
		return file
	}
	var covered []origin
	resp, at, err := s.follow(request{kind: StepRobots, url: o.at(robotsPath), admit: func(hop *url.URL) error {
		if hop.Path != robotsPath || hop.RawQuery != "" {
			return nil
		}
		if file = s.robots.get(originOf(hop)); file != nil {
			return errAskedBefore
		}
		covered = append(covered, originOf(hop))
		return nil
	}})
	if file == nil {
		file = s.readRobots(resp, at, err)
		if err != nil && errors.Is(err, s.state(o).dead) {
			file.err = err // it is the whole origin that failed
		}
	}
	for _, o := range covered {
		s.robots.put(o, file)
	}
	return file
}

// readRobots applies the status rules of RFC 9309, section 2.3.1.
func (s *session) readRobots(resp *wire.Response, at *url.URL, err error) *robotsFile {
	var status int
	if err == nil {
		status = resp.StatusCode
	}
	switch {
	case status/100 == 2:
		var body []byte
		if body, err = readUpTo(resp, robotstxt.MaxBytes+1); err == nil {
			if len(body) > robotstxt.MaxBytes {
				_ = resp.Close() // or the rest piles up while the file is parsed
			}
			s.note(StepRobots, at, status, func() string { return fmt.Sprintf("read %d bytes", len(body)) })
			return s.parseRobots(body)
		}
	case statusError(status).temporary():
		s.passOver(StepRobots, at.String(), status, statusError(status))
		return &robotsFile{err: fmt.Errorf("%w, which answers with %w", ErrDisallowed, statusError(status))}
	case err == nil || errors.Is(err, errRedirects):
		s.note(StepRobots, at, status, func() string { return "there is none, so everything is allowed" })
		return &robotsFile{}
	}
	s.passOver(StepRobots, at.String(), status, err)
	return &robotsFile{err: fmt.Errorf("robots.txt could not be read: %w", err)}
}

// largeRobots is a size in bytes that few real files reach.
const largeRobots = 128 << 10

// parsingTurns bounds how many large files are half parsed at once, each in several copies.
var parsingTurns = semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))

func (s *session) parseRobots(body []byte) *robotsFile {
	if len(body) > largeRobots {
		if parsingTurns.Acquire(s.ctx, 1) != nil {
			return &robotsFile{err: context.Cause(s.ctx)}
		}
		defer parsingTurns.Release(1)
	}
	return &robotsFile{rules: robotstxt.Parse(body, s.policy.Agent), found: true}
}

// releaseLargeRobots is called once the page has answered. Large rules would be most of a lookup's memory from then
// on, and under the default policy only a refresh needs them again.
func (s *session) releaseLargeRobots() {
	if p := &s.policy; s.robots.size > largeRobots && p.Robots == RobotsPages && !p.uses(SourceManifest) && !p.uses(SourceTouch) {
		s.robots = &robotsCache{budget: lookupRobotsBudget}
	}
}
