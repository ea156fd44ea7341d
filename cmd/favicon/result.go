package main

import (
	"errors"
	"fmt"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/page"
)

// A result is one site's line of output. It has either a URL or an Error.
type result struct {
	Site    string         `json:"site"`
	Outcome string         `json:"outcome"`
	URL     string         `json:"url,omitempty"`
	Source  favicon.Source `json:"source,omitempty"`
	Format  favicon.Format `json:"format,omitempty"`
	Width   int            `json:"width,omitempty"`
	Height  int            `json:"height,omitempty"`
	Bytes   int            `json:"bytes,omitempty"`
	File    string         `json:"file,omitempty"` // in the directory of bulk --out
	Line    int            `json:"line,omitempty"` // of a bad line in a list
	Error   string         `json:"error,omitempty"`
	Steps   []string       `json:"steps,omitempty"`
}

func newResult(site string, icon *favicon.Icon, err error, steps []string) result {
	r := result{Site: site, Steps: steps}
	switch {
	case err == nil:
		r.Outcome, r.URL, r.Source, r.Format = "found", icon.URL, icon.Source, icon.Format
		r.Width, r.Height, r.Bytes = icon.Width, icon.Height, len(icon.Data)
		return r
	case errors.Is(err, favicon.ErrInvalidSite):
		r.Outcome, r.Site = "invalid", page.Redact(site)
	case errors.Is(err, favicon.ErrNotFound):
		r.Outcome = "not-found"
	default:
		r.Outcome = "unreachable"
	}
	r.Error = describe(err)
	return r
}

// String describes an icon that was found.
func (r result) String() string {
	size := fmt.Sprintf("%dx%d, ", r.Width, r.Height)
	if r.Format == favicon.FormatSVG {
		size = ""
	}
	return fmt.Sprintf("%s: %s (%s, %s%d bytes)", r.Site, r.URL, r.Format, size, r.Bytes)
}
