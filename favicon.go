// Package favicon finds a site's icon, politely and safely.
//
//	icon, err := favicon.Discover(ctx, "https://news.example.com/story")
//
// [Discover] reads robots.txt, the head of the home page and one icon. [Fetch] downloads an icon whose URL is
// known. A [Policy] says what a lookup may do, and its zero value is safe for untrusted input such as referrers.
// Nothing is stored: an [Icon] is plain data for the caller to keep, and [WithPrevious] refreshes it cheaply.
//
// All functions are safe for concurrent use.
package favicon

import (
	"errors"
	"fmt"
	"image"
	"image/color"

	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/imaging"
	"github.com/favicon/favicon/internal/netguard"
)

// A Source is a place where a site may keep its icon.
type Source string

// The sources. The first two are on by default.
const (
	SourceLink     Source = "link"     // <link rel="icon"> and touch icons that the page declares
	SourceRoot     Source = "root"     // /favicon.ico
	SourceManifest Source = "manifest" // the icons of the page's web app manifest
	SourceTouch    Source = "touch"    // /apple-touch-icon.png, though no link names it
)

// A Format is the media type of an icon, as its content shows it.
type Format string

// The formats. All but the last two are on by default.
const (
	FormatPNG  Format = imaging.PNG  // "image/png"
	FormatICO  Format = imaging.ICO  // "image/x-icon"
	FormatGIF  Format = imaging.GIF  // "image/gif"
	FormatJPEG Format = imaging.JPEG // "image/jpeg"
	FormatWebP Format = imaging.WebP // "image/webp"
	FormatBMP  Format = imaging.BMP  // "image/bmp"
	FormatSVG  Format = imaging.SVG  // "image/svg+xml", which may hold scripts: never serve its Data from your own origin
)

// Outcomes. Unless its context ended, a failed lookup matches exactly one of them with [errors.Is].
var (
	ErrInvalidSite = errors.New("invalid site")  // the input or the Policy is wrong; nothing was asked
	ErrUnreachable = errors.New("unreachable")   // DNS, TLS, a timeout, 429 or 5xx: worth another try
	ErrNotFound    = errors.New("no icon found") // the site answered
)

// Reasons. A failed lookup matches any number of them.
var (
	ErrDisallowed     = fetch.ErrDisallowed                       // by robots.txt
	ErrBlocked        = errors.New("the site refuses this robot") // no page, and 401, 403 or 451 for /favicon.ico
	ErrPrivateAddress = netguard.ErrPrivate                       // see Policy.AllowPrivate
	ErrTooLarge       = imaging.ErrTooLarge                       // over Policy.MaxBytes, or too many pixels, or too costly to decode
	ErrFormat         = imaging.ErrFormat                         // not a whole, visible image in one of Policy.Formats
)

// An Icon is an image that was checked to decode. It is plain data and survives encoding/json.
type Icon struct {
	URL                string // where the bytes came from, after redirects; "data:" and the format for an inline icon
	Source             Source // empty from Fetch
	Format             Format
	Width, Height      int    // of an ICO, its largest frame; of an SVG, 0
	Data               []byte // as served
	ETag, LastModified string // for WithPrevious
}

// Image decodes the icon. Size 0 gives it as served. Any other size gives the best frame, scaled so that its longer
// edge is size. An SVG is drawn at that size. One that cannot be drawn, such as one with text, fails with [ErrFormat]
// or [ErrTooLarge].
func (i *Icon) Image(size int) (image.Image, error) {
	img, err := imaging.NewSource(i.Data).Image(size)
	if err != nil {
		return nil, fmt.Errorf("favicon: %w", err)
	}
	return img, nil
}

// PNG is [Icon.Image], encoded afresh: the result holds pixels and nothing else of the site's file.
func (i *Icon) PNG(size int) ([]byte, error) {
	img, err := i.Image(size)
	if err != nil {
		return nil, err
	}
	return imaging.EncodePNG(img)
}

// Color returns the icon's dominant colour. Transparent pixels do not count.
func (i *Icon) Color() (color.NRGBA, error) {
	img, err := imaging.NewSource(i.Data).Image(64)
	if err != nil {
		return color.NRGBA{}, fmt.Errorf("favicon: %w", err)
	}
	return imaging.Color(img), nil
}
