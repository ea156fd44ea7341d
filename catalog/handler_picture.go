package catalog

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"image"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/image/draw"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/imaging"
)

// A picture is an answer that is ready to send. Its header values are shared by all requests.
type picture struct {
	body                      []byte
	contentType, length, etag []string
	policy                    []string // Content-Security-Policy
}

var noSniff = []string{"nosniff"}

func newPicture(format favicon.Format, body []byte) *picture {
	sum := sha256.Sum256(body) // so replicas agree
	return &picture{
		body:        body,
		contentType: []string{string(format)},
		length:      []string{strconv.Itoa(len(body))},
		etag:        []string{`"` + base64.RawURLEncoding.EncodeToString(sum[:12]) + `"`},
	}
}

func (p *picture) bytes() int {
	if p == nil {
		return 0
	}
	const headers = 256
	return headers + cap(p.body)
}

func (p *picture) serve(w http.ResponseWriter, r *http.Request, status int) {
	header := w.Header()
	header["X-Content-Type-Options"] = noSniff
	if p.policy != nil {
		// Added to any policy that the caller's middleware set: a browser enforces them all.
		header["Content-Security-Policy"] = append(p.policy[:1:1], header["Content-Security-Policy"]...)
	}
	if status == http.StatusOK {
		header["Etag"] = p.etag
		for _, tags := range r.Header["If-None-Match"] {
			if tags == "*" || strings.Contains(tags, p.etag[0]) {
				w.WriteHeader(http.StatusNotModified)
				return
			}
		}
	}
	header["Content-Type"], header["Content-Length"] = p.contentType, p.length
	w.WriteHeader(status)
	if r.Method != http.MethodHead {
		_, _ = w.Write(p.body)
	}
}

func render(icon *favicon.Icon, size int) (*picture, error) {
	if icon.Format == favicon.FormatSVG {
		return wrapSVG(icon.Data, size), nil
	}
	img, err := icon.Image(size)
	if err != nil {
		return nil, err
	}
	return encodeSquare(img, size)
}

// encodeSquare centres img on a transparent square, so that a page's width and height do not distort it.
func encodeSquare(img image.Image, size int) (*picture, error) {
	if bounds := img.Bounds(); bounds.Dx() != size || bounds.Dy() != size {
		square := image.NewNRGBA(image.Rect(0, 0, size, size))
		draw.Copy(square, square.Rect.Max.Sub(bounds.Size()).Div(2), img, bounds, draw.Src, nil)
		img = square
	}
	body, err := imaging.EncodePNG(img)
	if err != nil {
		return nil, err
	}
	return newPicture(favicon.FormatPNG, body), nil
}

// svgPolicy is a second guard, behind the wrapper. Some browsers apply it to the inner image too, which is why
// it allows that one's styles and fonts.
var svgPolicy = []string{"default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'; sandbox"}

// wrapSVG makes a site's file the one image of a document of ours. Browsers let an image run no script, load
// nothing and follow no link, even when the document is opened directly or saved. A Content-Security-Policy
// alone stops neither links nor preconnect hints.
func wrapSVG(file []byte, size int) *picture {
	const wrapper = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[1]d" viewBox="0 0 %[1]d %[1]d">` +
		`<image width="%[1]d" height="%[1]d" href="data:image/svg+xml;base64,%[2]s"/></svg>`
	p := newPicture(favicon.FormatSVG, fmt.Appendf(nil, wrapper, size, base64.StdEncoding.EncodeToString(file)))
	p.policy = svgPolicy
	return p
}
