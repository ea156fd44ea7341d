package favicon

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/favicon/favicon/internal/page"
)

const maxManifestBytes = 256 << 10

// readManifest returns the icons of the web app manifest that the page at home names, best first.
func (s *session) readManifest(address string, home *url.URL) []candidate {
	if address == "" {
		return nil
	}
	var body []byte
	var err error
	at, base, status := inlineURL, home, 0
	if page.IsData(address) {
		body, err = page.DecodeData(address)
	} else if at, err = page.Resolve(nil, address); err != nil {
		return nil
	} else {
		body, at, status, err = s.askManifest(at, home)
		base = at
	}
	icons := s.newShortlist(home, func(href string) (*url.URL, error) { return page.Resolve(base, href) })
	if err == nil {
		err = parseManifest(body, &icons)
	}
	if err != nil {
		s.fail(StepManifest, at, status, err)
		return nil
	}
	s.report(StepManifest, at, status, icons)
	return icons.candidates
}

func (s *session) askManifest(u, home *url.URL) (body []byte, at *url.URL, status int, err error) {
	resp, at, err := s.follow(request{kind: StepManifest, url: u, admit: func(hop *url.URL) error {
		if err := s.policy.checkDomain(hop, home); err != nil {
			return err
		}
		return s.permit(StepManifest, hop)
	}})
	if err != nil {
		return nil, at, 0, err
	}
	if resp.StatusCode/100 != 2 {
		return nil, at, resp.StatusCode, statusError(resp.StatusCode)
	}
	body, err = readUpTo(resp, maxManifestBytes+1)
	return body, at, resp.StatusCode, err
}

func parseManifest(body []byte, icons *shortlist) error {
	if len(body) > maxManifestBytes {
		return fmt.Errorf("%w: the manifest is over %d bytes", ErrTooLarge, maxManifestBytes)
	}
	var manifest struct {
		Icons [maxExamined]struct{ Src, Sizes, Type, Purpose string } // the decoder drops any more
	}
	// As in a browser, a member of the wrong type is ignored and the rest counts.
	err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &manifest)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !wrongType {
		return fmt.Errorf("the manifest is not JSON: %w", err)
	}
	for _, icon := range &manifest.Icons {
		plain := strings.TrimSpace(icon.Purpose) == "" || hasToken(icon.Purpose, "any")
		if plain || hasToken(icon.Purpose, "maskable") {
			icons.add(candidate{source: SourceManifest, href: icon.Src, spare: !plain}, icon.Type, icon.Sizes)
		}
	}
	return nil
}
