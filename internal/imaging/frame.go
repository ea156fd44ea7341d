package imaging

import (
	"errors"
	"fmt"
	"image"
)

// A frame is one picture of which only the header has been read.
type frame struct {
	width, height int
	orientation   orientation
	draw          func(*canvas) error // called only if the size is within the limits
	err           error               // what is wrong with the header
	overrun       bool                // an ICO's directory says that the frame goes on past the end of the file
}

// showsTruncation tells a file that was cut off, which is refused, from a bad frame, which is passed over.
func (f frame) showsTruncation(err error) bool { return f.overrun && errors.Is(err, errCutShort) }

func (f frame) area() int64 { return int64(f.width) * int64(f.height) }

func (f frame) shownSize() image.Point {
	if f.orientation.transposed() {
		return image.Pt(f.height, f.width)
	}
	return image.Pt(f.width, f.height)
}

// refusal says why the frame is not worth drawing, if its header shows that.
func (f frame) refusal(maxEdge int) error {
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
func (f frame) misfit(size int) int {
	edge := max(f.width, f.height)
	if edge >= size {
		return edge - size
	}
	return MaxEdge + size - edge
}

func (f frame) check(m *meter, maxEdge int) error {
	if err := f.refusal(maxEdge); err != nil {
		return err
	}
	return f.drawOn(&canvas{meter: m})
}

func (f frame) decode(m *meter) (*image.NRGBA, error) {
	if err := f.refusal(MaxEdge); err != nil {
		return nil, err
	}
	if err := m.charge(4 * f.width * f.height); err != nil {
		return nil, err
	}
	img := image.NewNRGBA(image.Rectangle{Max: f.shownSize()})
	c := &canvas{meter: m, pix: img.Pix}
	c.origin, c.right, c.down = f.orientation.layout(f.width, f.height)
	if err := f.drawOn(c); err != nil {
		return nil, err
	}
	return img, nil
}

func (f frame) drawOn(c *canvas) error {
	c.row = make([]byte, 4*f.width)
	if err := f.draw(c); err != nil {
		return err
	}
	if !c.visible {
		return errBlank
	}
	return nil
}

// A canvas takes a frame's pixels, as non-premultiplied RGBA, and notes whether any can be seen.
type canvas struct {
	*meter
	row     []byte // room for one row, for the frame to fill and put
	visible bool

	pix                 []byte // nil when only checking
	origin, right, down int    // where in pix the frame's first pixel goes, and the steps to its neighbours
}

func (c *canvas) checking() bool { return c.pix == nil }

// wantsPixels is false once a check has seen a visible pixel: the rest need only be intact.
func (c *canvas) wantsPixels() bool { return !c.checking() || !c.visible }

// chargeRow counts the work of reading a row, and of turning it into pixels while those are wanted.
func (c *canvas) chargeRow(reading, converting int) error {
	if c.wantsPixels() {
		reading += converting
	}
	return c.charge(reading)
}

// affords reports whether to run a decoder that allocates so many bytes. A check does not, for a large
// picture, and then takes it to be visible.
func (c *canvas) affords(memory int) bool {
	c.visible = c.checking() && memory > maxCheckMemory
	return !c.visible
}

// put places pixels on row y, from column x on, step columns apart.
func (c *canvas) put(pixels []byte, x, y, step int) {
	c.visible = c.visible || hasAlpha(pixels)
	if c.checking() {
		return
	}
	at, stride := c.origin+x*c.right+y*c.down, step*c.right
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
