package gallery

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/hook"
)

// A step is one thing that the robot did, in words for a site's owner.
type step struct {
	Title, URL, Text string
	kind             favicon.StepKind
	status           int
	cause            cause
	named            bool // a link or redirect of the site led to it; the robot did not merely guess the URL
}

// Failed reports whether the step was of no use.
func (s step) Failed() bool { return s.cause != worked }

func (s step) unreached() bool { return s.cause == noServer || s.cause == badCertificate }

// A cause is all that a visitor learns of a failure.
type cause int

const (
	worked cause = iota
	noServer
	badCertificate
	noAnswer
	removed
	disallowed
	refusal
	missing
	noLink
	signIn
	offDomain
	formatOff
	tooManyBytes
	tooManyPixels
	noImage
	damaged
	other
)

var stepTitles = map[favicon.StepKind]string{
	favicon.StepRobots:     "Ask for the site’s rules",
	favicon.StepPermission: "Check the rules",
	favicon.StepPage:       "Read the page",
	favicon.StepManifest:   "Read the manifest",
	favicon.StepIcon:       "Try an icon",
}

var guessedPaths = []string{"/favicon.ico", "/apple-touch-icon.png"}

func (g *gallery) explain(trace []favicon.Step) []step {
	var steps []step
	previous := map[favicon.StepKind]step{}
	first := map[string]int{} // the index of each origin's first step
	for _, traced := range trace {
		s := step{Title: stepTitles[traced.Kind], URL: clip(traced.URL), Text: sentence(traced.Note), kind: traced.Kind, status: traced.Status}
		switch {
		case traced.Err != nil:
			s.cause, s.Text = g.describe(traced.Err)
		case s.kind == favicon.StepPermission:
			continue // only a refusal is news
		case s.kind == favicon.StepRobots && s.status/100 == 2:
			s.Text = "The site has a robots.txt, and the robot read it."
		case traced.URL == "data:":
			s.Text = "It is inside the page: " + traced.Note + "."
		case s.kind == favicon.StepIcon && s.status == http.StatusOK:
			s.Text = "It is a usable icon: " + traced.Note + "."
		}
		u, err := url.Parse(traced.URL)
		if err != nil {
			u = new(url.URL)
		}
		// Many sites answer a guess with a redirect to an error page, which is no better than a guess.
		if before := previous[s.kind]; before.status/100 == 3 && !before.Failed() {
			s.named = before.named || s.unreached()
		} else {
			s.named = s.kind == favicon.StepIcon && !slices.Contains(guessedPaths, u.Path)
		}
		previous[s.kind] = s

		origin := u.Scheme + "://" + u.Host
		at, seen := first[origin]
		if s.unreached() && seen { // it is said once
			steps[at].named = steps[at].named || s.named
			continue
		}
		if s.unreached() {
			s.Title, s.URL = "Connect", clip(origin)
		}
		if !seen {
			first[origin] = len(steps)
		}
		steps = append(steps, s)
	}
	return steps
}

// describe never quotes an error of the network. A name that leads to a private address reads exactly as one that
// does not exist or does not answer, or the forms would map the network that the gallery runs in.
func (g *gallery) describe(err error) (cause, string) {
	var (
		certificate *tls.CertificateVerificationError
		rule        fetch.RuleError
		domain      hook.DomainError
		format      hook.FormatError
		length      hook.BytesError
		content     hook.NoImageError
	)
	switch {
	case errors.As(err, &certificate) && g.Client == nil: // only the default client refuses a private peer before the handshake
		return badCertificate, "Its certificate is not valid for this name, has expired or is not trusted."
	case errors.Is(err, favicon.ErrPrivateAddress), errors.Is(err, fetch.ErrNoConnection):
		return noServer, "No public server could be reached there."
	case errors.Is(err, fetch.ErrTimeout):
		return noAnswer, "The server took too long to answer."
	case errors.Is(err, fetch.ErrBroken):
		return noAnswer, "The connection broke."
	case errors.Is(err, catalog.ErrOptedOut):
		return removed, "Its owner had it removed from this index, so it was not asked."
	case errors.As(err, &rule):
		return disallowed, fmt.Sprintf("It is disallowed by robots.txt: %s.", clip(rule.Verdict.String()))
	case errors.Is(err, favicon.ErrDisallowed):
		return noAnswer, "Nothing is allowed while robots.txt cannot be read."
	case fetch.StatusOf(err) != 0:
		return describeStatus(fetch.StatusOf(err))
	case errors.Is(err, hook.ErrNoLink):
		return noLink, "It declares no usable icon."
	case errors.Is(err, hook.ErrSignIn):
		return signIn, "It belongs to a sign-in page on another domain."
	case errors.As(err, &domain):
		return offDomain, "It is not on the site’s own domain, " + domain.Domain + "."
	case errors.As(err, &format):
		return formatOff, "It is in the " + formatName(favicon.Format(format.Format)) + " format, which this index does not take."
	case errors.As(err, &length):
		return tooManyBytes, "The file is larger than " + fileSize(length.Limit) + "."
	case errors.As(err, &content) && content.LooksLike == "":
		return noImage, "The file is empty."
	case errors.As(err, &content):
		return noImage, "It is not an image: it looks like " + content.LooksLike + "."
	case errors.Is(err, favicon.ErrTooLarge):
		return tooManyPixels, sentence(err.Error())
	case errors.Is(err, favicon.ErrFormat):
		return damaged, sentence(err.Error())
	}
	return other, sentence(err.Error())
}

func describeStatus(status fetch.StatusError) (cause, string) {
	answer := strings.TrimSpace(fmt.Sprint(int(status), " ", http.StatusText(int(status))))
	switch {
	case status == http.StatusNotFound || status == http.StatusGone:
		return missing, "There is no such file (" + answer + ")."
	case status.Refusal():
		return refusal, "The server refused the robot (" + answer + ")."
	case status.Temporary():
		return noAnswer, "The server is busy or failing (" + answer + ")."
	}
	return other, "The server answered " + answer + "."
}

// sentence sets a text of the library's, which is written to follow a URL, on its own.
func sentence(text string) string {
	if text == "" {
		return ""
	}
	return clip(strings.ToUpper(text[:1])+text[1:]) + "."
}

func clip(text string) string {
	const limit = 300
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}
