package imaging

import (
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/favicon/favicon/internal/svg"
)

// Where no size is asked for, an SVG's own is kept within these: many declare 1 x 1, or thousands.
const (
	minSVGEdge = 16
	maxSVGEdge = 1024
)

// checkSVG accepts a well-formed SVG, unless it is known to be blank.
func checkSVG(m *meter, data []byte) (Info, error) {
	doc, err := svg.Parse(data, embeddedImages(m))
	if err != nil {
		return Info{}, svgError(err)
	}
	doc.LimitWork(m.left)
	err = doc.Check()
	m.left -= doc.Work()
	switch {
	case m.ctx.Err() != nil:
		return Info{}, m.ctx.Err()
	case errors.Is(err, svg.ErrBlank):
		return Info{}, svgError(err)
	}
	return Info{Format: SVG, Undrawable: svgError(err)}, nil
}

func drawSVG(m *meter, data []byte, size int) (*image.NRGBA, error) {
	doc, err := svg.Parse(data, embeddedImages(m))
	if err != nil {
		return nil, svgError(err)
	}
	if size == 0 {
		if err := doc.Check(); err != nil {
			return nil, svgError(err)
		}
		size = int(math.Round(min(max(doc.DeclaredSize(), minSVGEdge), maxSVGEdge)))
	}
	img, err := doc.Draw(size)
	return img, svgError(err)
}

func embeddedImages(m *meter) svg.ImageReader {
	return func(data []byte, maxPixels int) (*image.NRGBA, error) {
		f := readFrames(Sniff(data), data)[0]
		if f.err == nil && f.area() > int64(maxPixels) {
			return nil, fmt.Errorf("%w: it has too many pixels", ErrTooLarge)
		}
		return f.picture(m)
	}
}

// svgError makes err match ErrFormat or ErrTooLarge.
func svgError(err error) error {
	if err == nil || errors.Is(err, ErrFormat) || errors.Is(err, ErrTooLarge) {
		return err
	}
	if _, pastLimit := errors.AsType[svg.LimitError](err); pastLimit {
		return fmt.Errorf("%w: %w", ErrTooLarge, err)
	}
	return fmt.Errorf("%w: %w", ErrFormat, err)
}
