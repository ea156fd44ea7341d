package catalog

import (
	"fmt"
	"image"
	"net/http"
	"net/url"
	"strings"

	"github.com/favicon/favicon/internal/imaging"
	"github.com/favicon/favicon/internal/netguard"
	"github.com/favicon/favicon/internal/placeholder"
)

// A Fallback is a Handler's answer for a site with no icon.
type Fallback int

// The fallbacks.
const (
	FallbackGlobe  Fallback = iota // a grey globe that reads on light and dark pages
	FallbackLetter                 // the site's first letter on a colour that never changes; failing that, the globe
	FallbackNone                   // status 404
)

const fallbackHeader = "X-Favicon-Fallback"

// fallbackKey holds all that a fallback's picture depends on, so that sites share them.
type fallbackKey struct {
	kind     string // the value of fallbackHeader
	monogram placeholder.Monogram
	size     int
}

// serveFallback answers for a site, which is "" if the request named none. A status other than 200 says that
// the site may have an icon after all. Browsers show the picture whatever the status.
func (h *handler) serveFallback(w http.ResponseWriter, r *http.Request, site string, size, status int) {
	key := h.chooseFallback(site, size)
	w.Header().Set(fallbackHeader, key.kind)
	if w.Header()["Cache-Control"] = h.fallbackCaching; status != http.StatusOK {
		w.Header().Set("Cache-Control", "no-store")
	}
	if key.kind == "none" {
		if status == http.StatusOK {
			status = http.StatusNotFound
		}
		w.Header()["X-Content-Type-Options"] = noSniff
		w.WriteHeader(status)
		return
	}
	p, ok := h.fallbacks.get(key)
	if !ok {
		var err error
		if p, err = h.fallbacks.once(fmt.Sprint(key), func() (*picture, error) { return h.loadFallback(key) }); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	}
	p.serve(w, r, status)
}

func (h *handler) chooseFallback(site string, size int) fallbackKey {
	switch {
	case h.opts.Picture != nil:
		return fallbackKey{kind: "picture", size: size}
	case h.opts.Fallback == FallbackNone:
		return fallbackKey{kind: "none"}
	case h.opts.Fallback == FallbackLetter:
		if monogram, ok := placeholder.MonogramOf(hostNameOf(site)); ok {
			return fallbackKey{kind: "letter", monogram: monogram, size: size}
		}
	}
	return fallbackKey{kind: "globe", size: size}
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

func (h *handler) loadFallback(key fallbackKey) (*picture, error) {
	var img image.Image
	switch key.kind {
	case "picture":
		img = imaging.Fit(h.opts.Picture, key.size)
	case "letter":
		img = key.monogram.Image(key.size)
	default:
		img = placeholder.Globe(key.size)
	}
	p, err := encodeSquare(img, key.size)
	if err == nil {
		h.fallbacks.put(key, p, p.bytes())
	}
	return p, err
}
