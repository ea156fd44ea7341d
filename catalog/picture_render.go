package catalog

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/maphash"
	"image"
	"image/draw"
	"strconv"
	"sync"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/imaging"
	"github.com/favicon/favicon/internal/plate"
)

// An iconSource is an icon from which pictures are rendered, one at a time.
type iconSource struct {
	hash    uint64
	icon    *favicon.Icon
	imageAt func(size int) (*image.NRGBA, error)
	busy    chan struct{} // a lock for which a caller can stop waiting
}

func (p *pictureCache) sourceOf(icon *favicon.Icon) *iconSource {
	hash := max(maphash.Bytes(p.seed, icon.Data), noIcon+1)
	source, ok := p.sources.get(hash)
	if !ok {
		imageAt, pixelBytes := decodeOnce(icon)
		source = &iconSource{hash: hash, icon: icon, imageAt: imageAt, busy: make(chan struct{}, 1)}
		const fields = 1 << 10
		p.sources.put(hash, source, fields+cap(icon.Data)+pixelBytes)
	}
	return source
}

// decodeOnce returns a function that scales icon, and how many bytes of pixels that keeps from its first call on.
// A large image is kept reduced, which also makes each size quick.
func decodeOnce(icon *favicon.Icon) (imageAt func(size int) (*image.NRGBA, error), pixelBytes int) {
	const reducedSize = 2 * maxSize
	const reducedBytes = 4 * reducedSize * reducedSize
	source := imaging.NewSource(icon.Data)
	if whole := source.MaxBytes() - int64(len(icon.Data)); whole <= 2*reducedBytes {
		return source.Image, int(whole)
	}
	afresh := func(size int) (*image.NRGBA, error) { return imaging.NewSource(icon.Data).Image(size) }
	if icon.Format == favicon.FormatICO { // its small frames are drawings of their own
		return afresh, 0
	}
	reduced := sync.OnceValues(func() (*image.NRGBA, error) { return afresh(reducedSize) })
	return func(size int) (*image.NRGBA, error) {
		img, err := reduced()
		if err != nil {
			return nil, err
		}
		return imaging.Fit(img, size), nil
	}, reducedBytes
}

// render returns nil for an icon that cannot be drawn. It works on the caller's goroutine, so a caller who gives up while waiting
// for a turn leaves no work behind.
func (c *Catalog) render(ctx context.Context, site string, source *iconSource, style style) (*pictureFile, error) {
	p, key := &c.pictures, pictureKey{iconHash: source.hash, style: style}
	if err := acquire(ctx, source.busy); err != nil {
		return nil, err
	}
	defer func() { <-source.busy }()
	if file, ok := p.files.get(key); ok {
		return file, nil
	}
	if err := acquire(ctx, p.renders); err != nil {
		return nil, err
	}
	defer func() { <-p.renders }()

	file, err := source.draw(style)
	if err != nil {
		c.logPictureError("catalog: cannot draw a stored icon", site, err)
	}
	p.files.put(key, file, file.bytes())
	return file, nil
}

func acquire(ctx context.Context, tokens chan<- struct{}) error {
	if ctx.Err() == nil {
		select {
		case tokens <- struct{}{}:
			return nil
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (s *iconSource) draw(style style) (*pictureFile, error) {
	img, err := s.imageAt(style.size)
	switch {
	case errors.Is(err, favicon.ErrFormat) && s.icon.Format == favicon.FormatSVG:
		// Not after ErrTooLarge: what is too costly for us can freeze the page that shows it.
		return wrapSVG(s.icon.Data, style.size), nil
	case err != nil:
		return nil, err
	}
	return encodeSquare(img, style), nil
}

// A pictureFile is ready to send. Its fields are header values, which all requests share.
type pictureFile struct {
	body                      []byte
	contentType, length, etag []string
	policy                    []string // Content-Security-Policy
}

func newPictureFile(format favicon.Format, body []byte) *pictureFile {
	sum := sha256.Sum256(body) // so replicas agree
	return &pictureFile{
		body:        bytes.Clone(body), // without the encoder's unused capacity
		contentType: []string{string(format)},
		length:      []string{strconv.Itoa(len(body))},
		etag:        []string{`"` + base64.RawURLEncoding.EncodeToString(sum[:12]) + `"`},
	}
}

func (f *pictureFile) bytes() int {
	const keyAndHeaders = 384
	if f == nil {
		return keyAndHeaders
	}
	return keyAndHeaders + cap(f.body)
}

// encodeSquare centres img on a transparent square, so that a page's width and height do not distort it.
func encodeSquare(img image.Image, style style) *pictureFile {
	square, bounds := image.NewNRGBA(image.Rect(0, 0, style.size, style.size)), img.Bounds()
	draw.Draw(square, square.Rect.Add(square.Rect.Max.Sub(bounds.Size()).Div(2)), img, bounds.Min, draw.Src)
	switch style.theme {
	case ThemeLight:
		square = plate.Behind(square, plate.Light)
	case ThemeDark:
		square = plate.Behind(square, plate.Dark)
	}
	body, _ := imaging.EncodePNG(square) // it fails only for an empty image
	return newPictureFile(favicon.FormatPNG, body)
}

// svgPolicy is a second guard, behind the wrapper. Some browsers apply it to the inner image too, which is why
// it allows that one's styles and fonts.
var svgPolicy = []string{"default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'; sandbox"}

// wrapSVG makes a site's file the one image of a document of ours. Browsers let an image run no script, load
// nothing and follow no link, even when the document is opened directly or saved. A Content-Security-Policy
// alone stops neither links nor preconnect hints.
func wrapSVG(svg []byte, size int) *pictureFile {
	const wrapper = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[1]d" viewBox="0 0 %[1]d %[1]d">` +
		`<image width="%[1]d" height="%[1]d" href="data:image/svg+xml;base64,%[2]s"/></svg>`
	file := newPictureFile(favicon.FormatSVG, fmt.Appendf(nil, wrapper, size, base64.StdEncoding.EncodeToString(svg)))
	file.policy = svgPolicy
	return file
}
