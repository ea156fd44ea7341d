package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/bot"
)

// A Theme says on what kind of page a picture is shown. An icon that would
// vanish there gets a soft rounded plate behind it, and is never recoloured.
// The zero Theme leaves every icon as it is.
type Theme string

// The themes.
const (
	ThemeLight Theme = "light"
	ThemeDark  Theme = "dark"
)

func (t Theme) validate() error {
	if t != "" && t != ThemeLight && t != ThemeDark {
		return fmt.Errorf("the theme %.20q is neither %q nor %q", t, ThemeLight, ThemeDark)
	}
	return nil
}

// PictureOptions says how a Picture is drawn. The zero value is the default.
type PictureOptions struct {
	// Size is the edge in pixels, clamped to 16 to 256. The default is Policy.Size.
	Size int

	// Theme is that of the page that shows the picture.
	Theme Theme

	// Fallback is the picture of a site with no icon. The default is FallbackGlobe.
	Fallback Fallback
}

const (
	minSize = 16
	maxSize = 256
)

func clampSize(size int) int { return min(max(size, minSize), maxSize) }

// A Picture is a square image that is safe to show in a page, a message or a document.
type Picture struct {
	Data     []byte
	Type     string // "image/png", or "image/svg+xml" for an SVG icon that cannot be drawn
	ETag     string // a hash of Data, quoted as in HTTP
	Fallback bool   // it stands in for an icon
}

// DataURI returns the picture as a data: URL, or "" for the zero Picture.
func (p Picture) DataURI() string {
	if len(p.Data) == 0 {
		return ""
	}
	return "data:" + p.Type + ";base64," + base64.StdEncoding.EncodeToString(p.Data)
}

// Picture returns what Handler would answer for ref, from the same cache and
// from storage alone. A site with no icon, or a ref that names no site, gives
// the fallback; with FallbackNone it gives ErrNoIcon.
//
// An icon that is in memory is returned even while the store fails or hangs.
// For any other the error is then the store's, or ctx's, and unless ctx was
// cancelled the fallback comes with it.
func (c *Catalog) Picture(ctx context.Context, ref string, opts PictureOptions) (Picture, error) {
	if err := opts.Theme.validate(); err != nil {
		return Picture{}, fmt.Errorf("catalog: %w", err)
	}
	style := c.styleOf(opts.Size, opts.Theme)
	found, err := c.findPicture(ctx, ref, style)
	if errors.Is(err, context.Canceled) {
		return Picture{}, err
	}
	file := found.icon
	if file == nil {
		if file = c.pictures.fallback(chooseFallback(opts.Fallback, found.site), style); file == nil {
			return Picture{}, cmp.Or(err, ErrNoIcon)
		}
	}
	return Picture{Data: bytes.Clone(file.body), Type: file.contentType[0], ETag: file.etag[0], Fallback: found.icon == nil}, err
}

// A style is all that tells one picture of an icon from another.
type style struct {
	size  int
	theme Theme
}

func (c *Catalog) styleOf(size int, theme Theme) style {
	// A constant, so that the cache does not keep the request of which theme is a part.
	switch theme {
	case ThemeLight:
		theme = ThemeLight
	case ThemeDark:
		theme = ThemeDark
	}
	return style{clampSize(cmp.Or(size, c.cfg.Policy.Size, bot.Size)), theme}
}

// A foundPicture is the outcome of findPicture.
type foundPicture struct {
	site    string       // "" if the ref names none
	icon    *pictureFile // nil if there is none to show
	reading *siteReading // on which it rests; nil without a site, and after an error of the store
	stale   bool         // the store did not confirm it in time
}

// findPicture goes no further than it must: to a finished picture, to an icon in memory, or to the store.
func (c *Catalog) findPicture(ctx context.Context, ref string, style style) (found foundPicture, err error) {
	if found.site, err = c.siteOf(ref); err != nil {
		return foundPicture{}, nil // what names no site, such as an empty referrer, still needs a picture in its row
	}
	cache := &c.pictures
	var source *iconSource
	if found.reading, found.stale = c.recentReading(ctx, found.site); found.reading != nil {
		done := found.reading.iconHash == noIcon
		if !done {
			found.icon, done = cache.files.get(pictureKey{iconHash: found.reading.iconHash, style: style})
		}
		if done {
			cache.hits.Add(1)
			return found, nil
		}
		source, _ = cache.sources.get(found.reading.iconHash)
	}
	cache.misses.Add(1)
	if source == nil {
		found.stale = false
		if found.reading, source, err = c.readSite(ctx, found.site); source == nil {
			return found, err
		}
	}
	found.icon, err = c.render(ctx, found.site, source, style)
	return found, err
}

// shows reports whether the record has an icon to hand out. The policy may have changed since it was stored, or be
// another than that of the catalog that stored it.
func (c *Catalog) shows(rec Record) bool {
	switch formats := c.cfg.Policy.Formats; {
	case !rec.Shown():
		return false
	case rec.State == Pinned && rec.Icon.Format != favicon.FormatSVG: // as Pin accepts
		return true
	case len(formats) == 0:
		return rec.Icon.Format != favicon.FormatSVG && rec.Icon.Format != favicon.FormatBMP
	default:
		return slices.Contains(formats, rec.Icon.Format)
	}
}
