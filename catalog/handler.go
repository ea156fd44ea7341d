package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"image"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/favicon/favicon/internal/bot"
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

	// Public lets shared caches, such as a CDN, keep the answers. Leave it off
	// behind authentication, or they would give them to anyone.
	Public bool

	// MaxAge is how long a browser keeps an icon without asking again. The
	// default is a day. A fallback is kept for a minute at most.
	MaxAge time.Duration

	// CacheBytes bounds the memory for pictures. The default is 32 MiB.
	CacheBytes int
}

const (
	fallbackMaxAge = time.Minute
	rereadAfter    = 30 * time.Second // bounds how long another process's change goes unseen
	readTimeout    = 5 * time.Second
)

// Handler serves icons from storage alone, under any path prefix:
//
//	GET /example.com?size=32
//	GET /example.com.png
//	GET /example.com.ico
//	GET /?domain=example.com&sz=32
//
// The answer is a square PNG encoded here, of 16 to 256 pixels; the default is
// Policy.Size. An SVG icon, if Policy.Formats allows those, is wrapped in an
// SVG in which it can run and load nothing. A fallback has the header
// X-Favicon-Fallback. Changes show at once, and those made by another process
// within a minute. While the store fails, icons that are in memory are still
// served, and others get the fallback with status 503.
//
// The answers reveal which sites are tracked, so mount the handler behind your
// authentication. It holds a cache: call Handler once, not for each request.
func (c *Catalog) Handler(opts HandlerOptions) http.Handler {
	maxAge, budget := cmp.Or(opts.MaxAge, day), cmp.Or(opts.CacheBytes, 32<<20)
	cacheControl := func(age time.Duration) []string {
		audience := "private"
		if opts.Public {
			audience = "public"
		}
		return []string{fmt.Sprintf("%s, max-age=%d", audience, max(age, 0)/time.Second)}
	}
	return &handler{
		catalog:         c,
		opts:            opts,
		defaultSize:     clampSize(cmp.Or(c.cfg.Policy.Size, bot.Size)),
		iconCaching:     cacheControl(maxAge),
		fallbackCaching: cacheControl(min(maxAge, fallbackMaxAge)),
		icons:           newCache[iconKey, held](budget - budget/8),
		fallbacks:       newCache[fallbackKey, *picture](budget / 8),
		complain:        rate.Sometimes{Interval: 10 * time.Second},
	}
}

type handler struct {
	catalog                      *Catalog
	opts                         HandlerOptions
	defaultSize                  int
	iconCaching, fallbackCaching []string

	icons     *cache[iconKey, held]
	fallbacks *cache[fallbackKey, *picture]
	complain  rate.Sometimes
}

type iconKey struct {
	site string
	size int
}

// held is what the store last said of a site.
type held struct {
	picture  *picture // nil if it has no icon
	source   uint64   // a hash of the icon's file, so that it is not rendered again while it stays the same
	revision uint64
	expires  time.Time
}

func (e held) current(revision uint64) bool {
	return e.revision == revision && time.Until(e.expires) > 0
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "only GET and HEAD are allowed", http.StatusMethodNotAllowed)
		return
	}
	ref, size, err := parseRequest(r.URL)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	size = cmp.Or(size, h.defaultSize)

	// What names no site, such as an empty referrer, still needs a picture in its row.
	site, err := h.catalog.siteOf(ref)
	if err != nil {
		h.serveFallback(w, r, "", size, http.StatusOK)
		return
	}
	switch icon, err := h.icon(r.Context(), iconKey{site, size}); {
	case err != nil:
		h.serveFallback(w, r, site, size, http.StatusServiceUnavailable)
	case icon == nil:
		if h.opts.Track {
			h.catalog.Track(ref)
		}
		h.serveFallback(w, r, site, size, http.StatusOK)
	default:
		w.Header()["Cache-Control"] = h.iconCaching
		icon.serve(w, r, http.StatusOK)
	}
}

// icon returns nil if the site has none.
func (h *handler) icon(ctx context.Context, key iconKey) (*picture, error) {
	revision := h.catalog.revision(key.site)
	if entry, ok := h.icons.get(key); ok && entry.current(revision) {
		return entry.picture, nil
	}
	// With the revision in the name, a request that follows a change does not share a read that preceded it.
	entry, err := h.icons.once(fmt.Sprint(revision, key.size, " ", key.site), func() (held, error) {
		return h.load(ctx, key, revision)
	})
	return entry.picture, err
}

func (h *handler) load(ctx context.Context, key iconKey, revision uint64) (held, error) {
	old, wasHeld := h.icons.get(key)
	if wasHeld && old.current(revision) {
		return old, nil
	}
	// Other requests wait for this read, so it outlives its own.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
	defer cancel()

	entry := held{revision: revision, expires: time.Now().Add(rereadAfter)}
	switch icon, err := h.catalog.icon(ctx, key.site); {
	case errors.Is(err, ErrNoIcon):
	case err != nil:
		h.logError("catalog: cannot read an icon", key.site, err)
		if !wasHeld || old.revision != revision {
			return held{}, err
		}
		entry.picture, entry.source = old.picture, old.source
	default:
		if entry.source = maphash.Bytes(h.catalog.seed, icon.Data); entry.source == old.source {
			entry.picture = old.picture
		} else if entry.picture, err = render(icon, key.size); err != nil {
			h.logError("catalog: a stored icon is damaged", key.site, err)
		}
	}
	key.site = strings.Clone(key.site) // it may be part of a long URL
	h.icons.put(key, entry, len(key.site)+entry.picture.bytes())
	return entry, nil
}

func (h *handler) logError(message, site string, err error) {
	h.complain.Do(func() { h.catalog.log.Error(message, "site", site, "error", err) })
}
