package favicon

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/page"
)

const (
	maxManifestBytes = 256 << 10
	maxManifestIcons = 256
)

// readManifest fills in v.manifest from the web app manifest that the page names, if it names one.
func (s *search) readManifest(v *visit) []error {
	if v.declared.manifest == "" {
		return nil
	}
	body, answer, err := s.askManifest(v)
	if v.manifest = s.newShortlist(v.page); answer.URL != inlineURL {
		v.manifest.base.URL = answer.URL
	}
	if err == nil {
		err = parseManifest(body, &v.manifest)
	}
	if err != nil {
		return s.fail(StepManifest, answer.URL.String(), answer.StatusCode, err)
	}
	return s.traceList(StepManifest, answer, &v.manifest)
}

func (s *search) askManifest(v *visit) (body []byte, answer fetch.Answer, err error) {
	if page.IsData(v.declared.manifest) {
		body, err = page.DecodeData(v.declared.manifest)
		return body, fetch.Answer{URL: inlineURL}, err
	}
	u, err := v.declared.links.base.Resolve(v.declared.manifest)
	if err != nil {
		return nil, fetch.Answer{URL: v.page}, err
	}
	answer, err = s.fetcher.Get(fetch.Request{
		URL: u, Kind: string(StepManifest), Accept: "application/manifest+json,*/*;q=0.8", Robots: true,
		Admit: func(hop *url.URL) error { return s.policy.checkDomain(hop, v.page) },
	})
	if err == nil {
		err = answer.Err()
	}
	if err == nil {
		body, err = answer.ReadAll(maxManifestBytes, nil)
	}
	return body, answer, err
}

func parseManifest(body []byte, icons *shortlist) error {
	if len(body) > maxManifestBytes {
		return fmt.Errorf("%w: the manifest is over %d bytes", ErrTooLarge, maxManifestBytes)
	}
	var manifest struct {
		Icons [maxManifestIcons]struct{ Src, Sizes, Type, Purpose string } // the decoder drops any more
	}
	// As in a browser, a member of the wrong type is ignored and the rest counts.
	err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &manifest)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !wrongType {
		return fmt.Errorf("the manifest is not JSON: %w", err)
	}
	for _, icon := range &manifest.Icons {
		plain := strings.TrimSpace(icon.Purpose) == "" || hasToken(icon.Purpose, "any")
		if plain || hasToken(icon.Purpose, "maskable") {
			icons.add(declaration{source: SourceManifest, href: icon.Src, mediaType: icon.Type, sizes: icon.Sizes, lastResort: !plain})
		}
	}
	return nil
}
