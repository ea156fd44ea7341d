// Package imaging decides whether untrusted bytes are an icon, and turns them into pixels.
//
// Each format is read in two steps: its headers give frames, and a frame draws its rows on a canvas.
// Checking and decoding run the same drawing code; a check's canvas keeps no pixels.
package imaging

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
)

// The formats, as media types.
const (
	PNG  = "image/png"
	ICO  = "image/x-icon"
	GIF  = "image/gif"
	JPEG = "image/jpeg"
	WebP = "image/webp"
	BMP  = "image/bmp"
	SVG  = "image/svg+xml"
)

// The most pixels that an image may have on a side.
const (
	MaxEdge      = 4096
	maxWholeEdge = 2048 // for a JPEG or WebP, which is decoded whole, to pass Check
)

var (
	// ErrFormat is matched by errors about data that is no image, is damaged, or shows nothing.
	ErrFormat = errors.New("not a usable image")
	// ErrTooLarge is matched by errors about data that is past a limit.
	ErrTooLarge = errors.New("too large")

	errCutShort = unusable("the file is cut short")
)

var (
	le = binary.LittleEndian
	be = binary.BigEndian
)

func unusable(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrFormat, fmt.Sprintf(format, args...))
}

// Info describes a file that passed Check.
type Info struct {
	Format        string
	Width, Height int   // of an ICO: its largest usable frame; of an SVG: zero
	Undrawable    error // why a well-formed SVG cannot be drawn; nil for all else
}

// Check reports what data is, provided that it decodes whole, is within the limits, has more than one
// pixel and is not fully transparent. Of a large JPEG or WebP, only the structure is checked.
// An SVG must be well-formed and have an svg root; it need not be one that we can draw.
// Any error matches ErrFormat or ErrTooLarge, or is ctx's. The work is taken from b.
func (b *Budget) Check(ctx context.Context, data []byte) (Info, error) {
	allowed := max(budgetWork-b.used, floorWork)
	m := &meter{ctx: ctx, checking: true, left: allowed}
	defer func() { b.used += allowed - m.left }()
	format := Sniff(data)
	if !m.spendOnInput(data, workPerByte[format]) {
		return Info{}, m.stopped
	}
	if format == SVG {
		return checkSVG(m, data)
	}
	frames := readFrames(format, data)
	if format == JPEG || format == WebP {
		frames[0].err = frames[0].refusal(maxWholeEdge)
	}
	img, err := firstPicture(m, frames, true)
	if err != nil {
		return Info{}, err
	}
	return Info{Format: format, Width: img.Rect.Dx(), Height: img.Rect.Dy()}, nil
}

// readFrames returns at least one frame, largest first.
func readFrames(format string, data []byte) []*frame {
	switch format {
	case ICO:
		return readICO(data)
	case PNG:
		return []*frame{readPNG(data, false)}
	case GIF:
		return []*frame{readGIF(data)}
	case JPEG:
		return []*frame{readJPEG(data)}
	case WebP:
		return []*frame{readWebP(data)}
	case BMP:
		return []*frame{readBMP(data)}
	case SVG:
		return []*frame{{err: unusable("an SVG has no frames")}}
	}
	if len(data) == 0 {
		return []*frame{{err: unusable("the file is empty")}}
	}
	return []*frame{{err: unusable("the content is not PNG, ICO, GIF, JPEG, WebP, BMP or SVG")}}
}
