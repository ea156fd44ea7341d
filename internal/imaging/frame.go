package imaging

import (
	"cmp"
	"errors"
	"fmt"
	"image"
)

// A frame is one picture. At first only its header has been read.
type frame struct {
	width, height int
	orientation   orientation         // known before the first pixel is put
	draw          func(*canvas) error // called at most once, and only if the size is within the limits
	overrun       bool                // an ICO's directory says that the frame goes on past the end of the file

	img *image.NRGBA // once drawn
	err error        // what is wrong with the header or, once drawn, with the pixels
}

func (f *frame) area() int64 { return int64(f.width) * int64(f.height) }

// refusal says why the frame is not worth drawing, if that is known already.
func (f *frame) refusal(maxEdge int) error {
	switch {
	case f.err != nil:
		return f.err
	case f.width <= 0 || f.height <= 0:
		return unusable("it has no pixels")
	case f.width > maxEdge || f.height > maxEdge:
		return fmt.Errorf("%w: the image is %d x %d pixels, and the limit is %d a side", ErrTooLarge, f.width, f.height, maxEdge)
	case f.width == 1 && f.height == 1:
		return unusable("it is a single pixel")
	}
	return nil
}

// misfit ranks frames for a wanted edge: the smallest that needs no enlarging, then the largest below.
func (f *frame) misfit(size int) int {
	edge := max(f.width, f.height)
	if edge >= size {
		return edge - size
	}
	return MaxEdge + size - edge
}

// firstPicture passes over bad frames. With wholeFile, one that shows the file to be cut off ends the search.
func firstPicture(m *meter, frames []*frame, wholeFile bool) (*image.NRGBA, error) {
	for _, f := range frames {
		if f.img == nil {
			f.img, f.err = f.picture(m)
		}
		if f.err == nil || m.stopped != nil || wholeFile && f.overrun && errors.Is(f.err, errCutShort) {
			return f.img, f.err
		}
	}
	return nil, frames[0].err
}

// picture draws the frame. In a check, the result has its bounds but no pixels.
func (f *frame) picture(m *meter) (*image.NRGBA, error) {
	if err := f.refusal(MaxEdge); err != nil {
		return nil, err
	}
	c := &canvas{meter: m, frame: f, row: make([]byte, 4*f.width)}
	if !m.checking && m.spend(4*f.width*f.height) {
		c.pix = make([]byte, 4*f.width*f.height)
	}
	err := f.draw(c)
	if err == nil && !c.visible {
		err = unusable("it is fully transparent")
	}
	if err = cmp.Or(m.stopped, err); err != nil {
		return nil, err
	}
	shown := image.Rect(0, 0, f.width, f.height)
	if f.orientation.transposed() {
		shown = image.Rect(0, 0, f.height, f.width)
	}
	return &image.NRGBA{Pix: c.pix, Stride: 4 * shown.Dx(), Rect: shown}, nil
}

// A canvas takes a frame's pixels, as non-premultiplied RGBA, and notes whether any can be seen.
type canvas struct {
	*meter
	frame   *frame
	row     []byte // room for one row, for the frame to fill and put
	pix     []byte // nil in a check
	visible bool
}

// wantsPixels is false once a check has seen a visible pixel: the rest need only be intact.
func (c *canvas) wantsPixels() bool { return !c.checking || !c.visible }

// spendOnRow counts the work of reading a row, and of turning it into pixels while those are wanted.
func (c *canvas) spendOnRow(reading, converting int) bool {
	if c.wantsPixels() {
		reading += converting
	}
	return c.spend(reading)
}

// affords reports whether to run a decoder that allocates so many bytes. A check does not, for a large
// picture, and then takes it to be visible.
func (c *canvas) affords(memory int) bool {
	c.visible = c.checking && memory > maxCheckMemory
	return !c.visible
}

// put places pixels on row y, from column x on, step columns apart.
func (c *canvas) put(pixels []byte, x, y, step int) {
	c.visible = c.visible || hasAlpha(pixels)
	if c.pix == nil {
		return
	}
	at := c.frame.offset(x, y)
	stride := c.frame.offset(x+step, y) - at
	if stride == 4 {
		copy(c.pix[at:], pixels)
		return
	}
	for ; len(pixels) >= 4; pixels, at = pixels[4:], at+stride {
		le.PutUint32(c.pix[at:], le.Uint32(pixels))
	}
}

func hasAlpha(pixels []byte) bool {
	for i := 3; i < len(pixels); i += 4 {
		if pixels[i] != 0 {
			return true
		}
	}
	return false
}
