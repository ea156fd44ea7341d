package imaging

import (
	"context"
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
	doc, err := svg.Parse(data, embeddedImages(func(f frame) (*image.NRGBA, error) {
		return &image.NRGBA{Rect: image.Rectangle{Max: f.shownSize()}}, f.check(m, MaxEdge)
	}))
	if err != nil {
		return Info{}, svgError(err)
	}
	doc.LimitWork(m.limit - m.used)
	err = doc.Check()
	m.used += doc.Work()
	switch {
	case m.ctx.Err() != nil:
		return Info{}, m.ctx.Err()
	case errors.Is(err, svg.ErrBlank):
		return Info{}, svgError(err)
	}
	return Info{Format: SVG, Undrawable: svgError(err)}, nil
}

func drawSVG(data []byte, size int) (*image.NRGBA, error) {
	m := &meter{ctx: context.Background(), limit: decodeWork}
	doc, err := svg.Parse(data, embeddedImages(func(f frame) (*image.NRGBA, error) { return f.decode(m) }))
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

func embeddedImages(read func(frame) (*image.NRGBA, error)) svg.ImageReader {
	return func(data []byte, maxPixels int) (*image.NRGBA, error) {
		frames, err := readFrames(Sniff(data), data)
		if err != nil {
			return nil, err
		}
		if frames[0].area() > int64(maxPixels) {
			return nil, fmt.Errorf("%w: it has too many pixels", ErrTooLarge)
		}
		return read(frames[0])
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
