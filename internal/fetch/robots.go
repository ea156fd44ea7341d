package fetch

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/favicon/favicon/internal/robotstxt"
)

const robotsPath = "/robots.txt"

// ErrDisallowed is matched by each refusal that comes of robots.txt.
var ErrDisallowed = errors.New("disallowed by robots.txt")

// A RuleError is a line of robots.txt that disallows a URL.
type RuleError struct{ Verdict robotstxt.Verdict }

func (e RuleError) Error() string {
	return fmt.Sprintf("%v: %v (Policy.Robots)", ErrDisallowed, e.Verdict)
}
func (RuleError) Unwrap() error { return ErrDisallowed }

var errKnown = errors.New("already read")

// A robotsFile is what asking an origin for its robots.txt showed.
type robotsFile struct {
	rules   robotstxt.Rules
	found   bool  // the site has one
	err     error // it could not be read, so nothing is allowed
	expires time.Time
}

// Permit returns why robots.txt does not let the robot ask for u, or nil.
func (f *Fetcher) Permit(u *url.URL) error {
	if f.client.IgnoreRobots {
		return nil
	}
	file := f.robotsOf(originOf(u))
	f.Known(u).HasRobots = file.found
	err := file.err
	if err == nil {
		verdict := file.rules.Check(u.RequestURI())
		if verdict.Allowed {
			f.Trace.Note(StepPermission, u, 0, "allowed by robots.txt: %v", verdict)
			return nil
		}
		err = RuleError{verdict}
	}
	if errors.Is(err, ErrDisallowed) {
		f.Trace.Fail(StepPermission, u.String(), 0, err)
	}
	return err
}

// robotsOf asks o for its robots.txt, unless that has been done. The answer also stands for each origin whose
// robots.txt the redirects pass through.
func (f *Fetcher) robotsOf(o origin) *robotsFile {
	file := f.client.robots.get(o)
	if file != nil {
		return file
	}
	var covered []origin
	u := &url.URL{Scheme: o.scheme, Host: o.host, Path: robotsPath}
	answer, err := f.Get(Request{URL: u, Kind: StepRobots, Accept: "text/plain,*/*;q=0.8", Admit: func(hop *url.URL) error {
		if hop.Path != robotsPath || hop.RawQuery != "" {
			return nil
		}
		if file = f.client.robots.get(originOf(hop)); file != nil {
			return errKnown
		}
		covered = append(covered, originOf(hop))
		return nil
	}})
	if file == nil {
		if file = f.readRobots(answer, err); err != nil && errors.Is(err, f.Known(u).Dead) {
			file.err = err // it is the whole origin that failed
		}
		if file.expires = time.Now().Add(time.Hour); file.err != nil {
			file.expires = time.Now().Add(time.Minute)
		}
	}
	if f.ctx.Err() == nil { // or the failure may be this task's alone
		f.client.robots.put(covered, file)
	}
	return file
}

// readRobots applies the status rules of RFC 9309, section 2.3.1.
func (f *Fetcher) readRobots(answer Answer, err error) *robotsFile {
	status := answer.StatusCode
	switch {
	case status/100 == 2:
		var body []byte
		if body, err = readText(answer.Response); err == nil {
			f.Trace.Note(StepRobots, answer.URL, status, "read %d bytes", len(body))
			return &robotsFile{rules: robotstxt.Parse(body, f.client.Agent), found: true}
		}
	case StatusError(status).Temporary():
		f.Trace.Fail(StepRobots, answer.URL.String(), status, StatusError(status))
		return &robotsFile{err: fmt.Errorf("%w, which answers with %w", ErrDisallowed, StatusError(status))}
	case err == nil || errors.Is(err, ErrRedirects):
		f.Trace.Note(StepRobots, answer.URL, status, "there is none, so everything is allowed")
		return &robotsFile{}
	}
	f.Trace.Fail(StepRobots, answer.URL.String(), status, err)
	return &robotsFile{err: fmt.Errorf("robots.txt could not be read: %w", err)}
}

// readText fails for a file that is still encoded, which would otherwise seem to have no rules.
func readText(resp *Response) ([]byte, error) {
	body, err := resp.ReadAll(robotstxt.MaxBytes, nil)
	gzipped := bytes.HasPrefix(body, []byte{0x1f, 0x8b})
	unknownEncoding := resp.inflater == nil && resp.Header.Get("Content-Encoding") != ""
	if len(body) > robotstxt.MaxBytes {
		_ = resp.Close() // or the rest piles up while the file is parsed
	}
	if err == nil && (gzipped || unknownEncoding && !strings.HasPrefix(http.DetectContentType(body), "text/")) {
		err = errors.New("it is compressed in a way that was not asked for")
	}
	return body, err
}
