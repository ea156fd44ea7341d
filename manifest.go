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

// readManifest returns the icons of the web app manifest at u, best first.
func (s *session) readManifest(u, home *url.URL) []candidate {
	resp, at, err := s.follow(request{kind: StepManifest, url: u, admit: func(hop *url.URL) error {
		if err := s.policy.checkDomain(hop, home); err != nil {
			return err
		}
		return s.permit(StepManifest, hop)
	}})
	if err != nil {
		s.fail(StepManifest, at, 0, err)
		return nil
	}
	var body []byte
	var icons *shortlist
	if resp.StatusCode/100 != 2 {
		err = statusError(resp.StatusCode)
	} else if body, err = readUpTo(resp, maxManifestBytes+1); err == nil {
		icons, err = parseManifest(body, at, &s.policy)
	}
	if err != nil {
		s.fail(StepManifest, at, resp.StatusCode, err)
		return nil
	}
	s.report(StepManifest, at, resp.StatusCode, icons)
	return icons.candidates
}

func parseManifest(body []byte, address *url.URL, p *Policy) (*shortlist, error) {
	if len(body) > maxManifestBytes {
		return nil, fmt.Errorf("%w: the manifest is over %d bytes", ErrTooLarge, maxManifestBytes)
	}
	var manifest struct {
		Icons [maxExamined]struct{ Src, Sizes, Type, Purpose string } // the decoder drops any more
	}
	// As in a browser, a member of the wrong type is ignored and the rest counts.
	err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &manifest)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !wrongType {
		return nil, fmt.Errorf("the manifest is not JSON: %w", err)
	}
	icons := &shortlist{policy: p, resolve: func(href string) (*url.URL, error) { return page.Resolve(address, href) }}
	for _, icon := range &manifest.Icons {
		plain := strings.TrimSpace(icon.Purpose) == "" || hasToken(icon.Purpose, "any")
		if plain || hasToken(icon.Purpose, "maskable") {
			icons.add(candidate{source: SourceManifest, href: icon.Src, spare: !plain}, icon.Type, icon.Sizes)
		}
	}
	return icons, nil
}
