package catalog

import (
	"image"
	"net/url"
	"strings"

	"github.com/favicon/favicon/internal/imaging"
	"github.com/favicon/favicon/internal/netguard"
	"github.com/favicon/favicon/internal/placeholder"
)

// A Fallback is the picture of a site with no icon.
type Fallback int

// The fallbacks.
const (
	FallbackGlobe  Fallback = iota // a grey globe that reads on light and dark pages
	FallbackLetter                 // the site's first letter on a colour that never changes; failing that, the globe
	FallbackNone                   // no picture: ErrNoIcon from Picture, and status 404 from a Handler
)

// A fallbackChoice holds all that a fallback's look depends on, so that sites share pictures.
type fallbackChoice struct {
	kind     string // as the header X-Favicon-Fallback names it
	monogram placeholder.Monogram
	own      *image.Image // a handler's; a pointer, since not every image can be a map's key
}

// chooseFallback is for a site, or for "" where a ref names none.
func chooseFallback(wanted Fallback, site string) fallbackChoice {
	switch wanted {
	case FallbackNone:
		return fallbackChoice{kind: "none"}
	case FallbackLetter:
		if monogram, ok := placeholder.MonogramOf(hostNameOf(site)); ok {
			return fallbackChoice{kind: "letter", monogram: monogram}
		}
	}
	return fallbackChoice{kind: "globe"}
}

// hostNameOf returns the host name in a key, or "" if it holds an IP address.
func hostNameOf(site string) string {
	u := &url.URL{Host: site}
	if _, rest, ok := strings.Cut(site, "://"); ok {
		u.Host, _, _ = strings.Cut(rest, "/")
	}
	if _, literal := netguard.Literal(u.Hostname()); literal {
		return ""
	}
	return u.Hostname()
}

// fallback returns nil for FallbackNone. It never waits for a turn, since it is also the answer to those whose time ran out.
func (p *pictureCache) fallback(choice fallbackChoice, style style) *pictureFile {
	key := pictureKey{fallback: choice, style: style}
	if file, ok := p.files.get(key); ok {
		return file
	}
	var img image.Image
	switch choice.kind {
	case "none":
		return nil
	case "picture":
		img = imaging.Fit(*choice.own, style.size)
	case "letter":
		img = choice.monogram.Image(style.size)
	default:
		img = placeholder.Globe(style.size)
	}
	file := encodeSquare(img, style)
	p.files.put(key, file, file.bytes())
	return file
}
