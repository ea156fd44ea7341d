package gallery

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/robotstxt"
)

// A step is one thing that the robot did, in words for a site's owner.
type step struct {
	Title, URL, Text string
	cause            cause
}

// Failed reports whether the step was of no use.
func (s step) Failed() bool { return s.cause != worked }

// A cause is all that a visitor learns of a failure.
type cause int

const (
	worked cause = iota
	unreached
	noAnswer
	disallowed
	refusal
	other
)

var stepTitles = map[favicon.StepKind]string{
	favicon.StepRobots:     "Ask for the site’s rules",
	favicon.StepPermission: "Check the rules",
	favicon.StepPage:       "Read the page",
	favicon.StepManifest:   "Read the manifest",
	favicon.StepIcon:       "Try an icon",
}

func (g *gallery) explain(trace []favicon.Step) []step {
	var steps []step
	silent := map[string]bool{} // origins that were not reached, which is said once
	for _, traced := range trace {
		s := step{Title: stepTitles[traced.Kind], URL: clip(traced.URL), Text: sentence(traced.Note)}
		switch {
		case traced.Err != nil:
			s.cause, s.Text = g.describe(traced.Status, traced.Err)
		case traced.Kind == favicon.StepPermission && strings.HasSuffix(traced.Note, robotstxt.Verdict{}.String()):
			continue // no rule applies
		case traced.Kind == favicon.StepRobots && traced.Status/100 == 2:
			s.Text = "The site has a robots.txt, and the robot read it."
		case traced.Kind == favicon.StepIcon && (traced.Status == http.StatusOK || strings.HasPrefix(traced.Note, "image/")):
			s.Text = "It is a usable icon: " + traced.Note + "."
		}
		if u, err := url.Parse(traced.URL); err == nil && s.cause == unreached {
			origin := u.Scheme + "://" + u.Host
			if silent[origin] {
				continue
			}
			silent[origin], s.Title, s.URL = true, "Connect", clip(origin)
		}
		steps = append(steps, s)
	}
	return steps
}

// describe never quotes an error of the network. A name that leads to a private address reads exactly as one that
// does not exist or does not answer, or the forms would map the network that the gallery runs in.
func (g *gallery) describe(status int, err error) (cause, string) {
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case badCertificate && g.Client == nil: // only the default client refuses a private peer before the handshake
		return unreached, "Its certificate is not valid for this name, has expired or is not trusted."
	case errors.Is(err, favicon.ErrPrivateAddress), errors.Is(err, fetch.ErrNoConnection):
		return unreached, "No public server could be reached there."
	case errors.Is(err, fetch.ErrTimeout):
		return noAnswer, "The server took too long to answer."
	case errors.Is(err, fetch.ErrBroken):
		return noAnswer, "The connection broke."
	case errors.Is(err, catalog.ErrOptedOut):
		return other, "Its owner had it removed from this index, so it was not asked."
	case errors.Is(err, favicon.ErrDisallowed):
		return disallowed, sentence(err.Error())
	case status >= http.StatusBadRequest:
		return describeStatus(status)
	}
	return other, sentence(err.Error())
}

func describeStatus(status int) (cause, string) {
	answer := strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))
	switch {
	case status == http.StatusNotFound || status == http.StatusGone:
		return other, "There is no such file (" + answer + ")."
	case status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusUnavailableForLegalReasons:
		return refusal, "The server refused the robot (" + answer + ")."
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return noAnswer, "The server is busy or failing (" + answer + ")."
	}
	return other, "The server answered " + answer + "."
}

// advice goes by the steps alone, since the lookup's outcome tells more of the network than they do.
func advice(steps []step) string {
	has := func(c cause) bool { return slices.ContainsFunc(steps, func(s step) bool { return s.cause == c }) }
	switch {
	case !slices.ContainsFunc(steps, func(s step) bool { return s.cause != unreached }):
		return "The site could not be reached. Check the spelling, and that it is open to the public."
	case has(noAnswer):
		return "The site did not answer properly. Try again later."
	case has(disallowed):
		return "The site’s robots.txt keeps the robot away. The page about the robot shows how to let it in."
	case has(refusal):
		return "The site refuses the robot. A firewall or a bot filter may be the cause."
	}
	return "Put an icon at /favicon.ico, or name one on the site’s own domain in a <link rel=\"icon\"> tag, and submit it again."
}

// The library's texts are written to follow a URL, and name settings that a visitor cannot change.
var (
	settingName = regexp.MustCompile(` \(Policy\.[^)]*\)`)
	plainWords  = strings.NewReplacer(
		"Policy.Formats", "the formats that this index takes",
		"not on ", "it is not on the site’s own domain, ",
		"declares ", "it declares ",
		"redirects to ", "it redirects to ",
	)
)

func sentence(text string) string {
	if text = clip(plainWords.Replace(settingName.ReplaceAllString(text, ""))); text == "" {
		return ""
	}
	if !strings.HasPrefix(text, "robots.txt") {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return text + "."
}

func clip(text string) string {
	const limit = 300
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}
