package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"net/http"
	"strings"
	"time"
)

// HandlerOptions sets up a Handler. The zero value is the safe default.
type HandlerOptions struct {
	// Fallback is the answer for a site with no icon. The default is FallbackGlobe.
	Fallback Fallback

	// Picture, if set, is the answer instead of Fallback. It is scaled to each size.
	Picture image.Image

	// Track passes each site that has no icon to Catalog.Track. Whoever can
	// reach the handler can then have sites visited.
	Track bool

	// Wait, with Track, is how long a request for a site that was never checked
	// waits for Catalog.Get to look it up. The default is not to wait.
	Wait time.Duration

	// Public lets shared caches, such as a CDN, keep the answers. Leave it off
	// behind authentication, or they would give them to anyone.
	Public bool

	// MaxAge is how long a browser keeps an icon without asking again. The
	// default is a day. A fallback is kept for a minute at most.
	MaxAge time.Duration

	// CacheBytes, if set, bounds the memory of the catalog's one cache, which
	// Catalog.Picture and all its handlers share. The default is 32 MiB.
	CacheBytes int
}

// Handler serves Catalog.Picture under any path prefix:
//
//	GET /example.com?size=32&theme=dark
//	GET /example.com.png
//	GET /example.com.ico
//	GET /?domain=example.com&sz=32
//	GET /?url=https://example.com/page
//
// A fallback has the header X-Favicon-Fallback. Changes show at once, and those
// made by another process within a minute. While the store fails, icons that
// are in memory are still served, and others get the fallback with status 503.
//
// The answers reveal which sites are tracked, so mount the handler behind your
// authentication.
func (c *Catalog) Handler(opts HandlerOptions) http.Handler {
	if opts.CacheBytes != 0 {
		c.pictures.setLimit(opts.CacheBytes)
	}
	audience, maxAge := "private", cmp.Or(opts.MaxAge, 24*time.Hour)
	if opts.Public {
		audience = "public"
	}
	keepFor := func(age time.Duration) []string {
		return []string{fmt.Sprintf("%s, max-age=%d", audience, max(age, 0)/time.Second)}
	}
	return &handler{catalog: c, opts: opts, keepLong: keepFor(maxAge), keepBriefly: keepFor(min(maxAge, time.Minute))}
}

type handler struct {
	catalog               *Catalog
	opts                  HandlerOptions
	keepLong, keepBriefly []string // values of Cache-Control
}

var (
	noStore = []string{"no-store"}
	noSniff = []string{"nosniff"}
)

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "only GET and HEAD are allowed", http.StatusMethodNotAllowed)
		return
	}
	req, err := parseRequest(r.URL)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	c := h.catalog
	style := c.styleOf(req.size, req.theme)
	found, err := c.findPicture(r.Context(), req.ref, style)
	var pending bool
	if h.opts.Track && found.reading != nil && found.reading.iconHash == noIcon {
		if h.opts.Wait <= 0 || found.stale || found.reading.checked.Load() {
			c.Track(req.ref)
		} else if pending = h.awaitLookup(r.Context(), req.ref, found); !pending {
			found, err = c.findPicture(r.Context(), req.ref, style)
		}
	}

	header, file, status, caching := w.Header(), found.icon, http.StatusOK, h.keepLong
	switch {
	case pending || err != nil:
		caching = noStore
	case file == nil || found.stale:
		caching = h.keepBriefly
	}
	if file == nil && !errors.Is(err, context.Canceled) { // or nobody is left to see it
		choice := h.chooseFallback(found.site)
		header["X-Favicon-Fallback"] = []string{choice.kind}
		if file = c.pictures.fallback(choice, style); file == nil {
			status = http.StatusNotFound
		}
	}
	if err != nil { // browsers show the fallback whatever the status
		status = http.StatusServiceUnavailable
	}
	header["Cache-Control"], header["X-Content-Type-Options"] = caching, noSniff
	writePicture(w, r, file, status)
}

// awaitLookup waits for the first check of a site that has no icon, and reports whether its outcome is still unknown.
func (h *handler) awaitLookup(ctx context.Context, ref string, found foundPicture) (pending bool) {
	ctx, cancel := context.WithTimeout(ctx, h.opts.Wait)
	defer cancel()
	switch _, err := h.catalog.Get(ctx, ref); {
	case err == nil:
		h.catalog.pictures.forget(found.site) // another process may have found the icon
	case errors.Is(err, ErrNoIcon):
		found.reading.checked.Store(true)
	default:
		return true
	}
	return false
}

func (h *handler) chooseFallback(site string) fallbackChoice {
	if h.opts.Picture != nil {
		return fallbackChoice{kind: "picture", own: &h.opts.Picture}
	}
	return chooseFallback(h.opts.Fallback, site)
}

func writePicture(w http.ResponseWriter, r *http.Request, file *pictureFile, status int) {
	if file == nil {
		w.WriteHeader(status)
		return
	}
	header := w.Header()
	if file.policy != nil {
		// Added to any policy that the caller's middleware set: a browser enforces them all.
		header["Content-Security-Policy"] = append(file.policy[:1:1], header["Content-Security-Policy"]...)
	}
	if status == http.StatusOK {
		header["Etag"] = file.etag
		for _, tags := range r.Header["If-None-Match"] {
			if tags == "*" || strings.Contains(tags, file.etag[0]) {
				w.WriteHeader(http.StatusNotModified)
				return
			}
		}
	}
	header["Content-Type"], header["Content-Length"] = file.contentType, file.length
	w.WriteHeader(status)
	if r.Method != http.MethodHead {
		_, _ = w.Write(file.body)
	}
}
