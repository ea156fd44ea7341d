package svg

import (
	"encoding/base64"
	"fmt"
	"image"
	"net/url"
	"strings"
)

const maxImagePixels = 2048 * 2048 // of all embedded images together

// An ImageReader decodes a raster image that is embedded in an SVG, and bounds its own work. It refuses one
// of more than maxPixels. For a document that is only checked, it may leave Pix nil: that counts as white.
type ImageReader func(data []byte, maxPixels int) (*image.NRGBA, error)

// A picture paints a layer whose corner is at 0, 0.
type picture struct {
	pixels    *layer
	toUser    matrix
	pixelated bool
}

func (e *instance) imageNode() *node {
	n := e.newNode()
	pixels := e.decodeImage()
	if pixels == nil {
		return n
	}
	view, r := boxOf(pixels.rect), e.inUserUnits()
	size, ratio := view.size(), view.size().x/view.size().y
	switch hasWidth, hasHeight := e.has("width"), e.has("height"); {
	case hasWidth && hasHeight:
		size = r.point("width", "height", "")
	case hasWidth:
		size.x = r.length("width", "", horizontal)
		size.y = size.x / ratio
	case hasHeight:
		size.y = r.length("height", "", vertical)
		size.x = size.y * ratio
	}
	port := boxAt(r.point("x", "y", "0"), size)
	if !port.hasArea() {
		return n
	}
	if n.bounds = port; e.visible() {
		rendering := e.keyword("image-rendering", "auto", "smooth", "optimizequality", "optimizespeed", "pixelated", "crisp-edges")
		p := &picture{pixels, e.fit(view, port), rendering == "pixelated" || rendering == "crisp-edges"}
		e.addRectangle(n, view.transformed(p.toUser).intersection(port), p)
	}
	return n
}

// decodeImage returns nil for an image without an address.
func (e *instance) decodeImage() *layer {
	if e.image != nil || e.href() == "" {
		return e.image
	}
	decoded, err := e.readImage(e.embeddedBytes(), maxImagePixels-e.imagePixels)
	stopOnImageError(err)
	area := decoded.Rect.Dx() * decoded.Rect.Dy()
	e.spend(area, workPerImageUnit)
	e.image, e.imagePixels = layerOf(decoded), e.imagePixels+area
	return e.image
}

func stopOnImageError(err error) {
	if err != nil {
		panic(stop{fmt.Errorf("cannot draw the SVG's embedded image: %w", err)})
	}
}

func (e *instance) embeddedBytes() []byte {
	address := trim(e.href())
	e.spend(len(address), workPerImageUnit)
	kind, content, _ := strings.Cut(address, ",")
	kind, isEmbedded := strings.CutPrefix(strings.ToLower(kind), "data:")
	if !isEmbedded {
		refuse("reference to another file, %.40q", address)
	}
	content, err := url.PathUnescape(content)
	stopOnImageError(err)
	if strings.HasPrefix(kind, "image/svg") || !strings.HasSuffix(kind, ";base64") {
		refuse("embedded image of type %.40q", kind)
	}
	content = strings.ReplaceAll(strings.ReplaceAll(content, " ", ""), "\t", "") // the decoder skips line breaks
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(content, "=\r\n"))
	stopOnImageError(err)
	return data
}

func (*picture) workPerPixel() float64 { return workPerSampledPixel }

func (p *picture) shader(r *renderer, m matrix) shader {
	m = m.times(p.toUser)
	toPicture, stretch := m.inverse(), m.stretch()
	// Sampling would miss most pixels of a picture that is drawn much smaller.
	size := p.pixels.rect.Size()
	factor := func(stretch float64, length int) int {
		return max(1, int(unit(1/stretch/float64(length))*float64(length)))
	}
	block := image.Pt(factor(stretch.x, size.X), factor(stretch.y, size.Y))
	if block.X*block.Y > 1 {
		r.spend(size.X*size.Y, workPerPlainPixel+float64(workPerShadedPixel)/float64(block.X*block.Y))
	}
	switch {
	case len(p.pixels.pix) == 0:
		return solid{1, 1, 1, 1}.shader(r, m)
	case p.pixelated && block.X*block.Y == 1:
		return p.pixels.nearestSampler(toPicture)
	}
	return p.pixels.shrunk(block).sampler(scaling(1/float64(block.X), 1/float64(block.Y)).times(toPicture), clamped)
}
