// Package svg draws a subset of SVG as a browser draws an image, and refuses the rest by name.
//
// Data flows one way: bytes, a tree of elements (Parse), a scene that holds for every size (builder),
// pixels (renderer). Every step is charged to a budget, and nothing is loaded from outside the file.
package svg

import (
	"errors"
	"image"
	"math"
	"sync"
)

const (
	checkEdge      = 64  // the size at which Check draws
	fullBudgetEdge = 256 // up to this size, the budget grows with the area
)

// ErrBlank is the error for a document that draws nothing visible.
var ErrBlank = errors.New("the SVG draws nothing")

// A Document is a well-formed SVG file. It is not safe for concurrent use.
type Document struct {
	build func() error // sets scene, once
	scene *scene
	left  budget  // after parsing and building
	work  float64 // done so far
}

// Parse reads a file that is well-formed XML with an svg root, whether or not it can be drawn.
func Parse(data []byte, readImage ImageReader) (*Document, error) {
	t, err := parseXML(data)
	if err != nil {
		return nil, err
	}
	d := &Document{work: workPerPart * float64(t.parts)}
	d.left.work = checkWork - d.work - WorkPerByte*float64(len(data))
	d.left.memory = checkMemory + min(memoryPerFileByte*float64(len(data)), maxFileMemory)
	d.build = sync.OnceValue(func() error {
		return d.run(&d.left, func() { d.scene = buildScene(t, &d.left, readImage) })
	})
	return d, nil
}

// LimitWork lowers the document's budget, so that Work stays within so many units.
func (d *Document) LimitWork(units int) { d.left.work = min(d.left.work, float64(units)-d.work) }

// Work is how many units the document has taken, beyond WorkPerByte.
func (d *Document) Work() int { return int(d.work) }

// Check returns nil if the document can be drawn and shows something. Otherwise the error is ErrBlank,
// or a LimitError, or names the feature that is refused.
func (d *Document) Check() error {
	_, err := d.drawAt(checkEdge)
	return err
}

// DeclaredSize is the longer edge that a document gives itself, in pixels. It must have passed Check.
func (d *Document) DeclaredSize() float64 { return max(d.scene.size.x, d.scene.size.y) }

// Draw returns a picture whose longer edge is size. It succeeds if Check does: a picture that would pass
// the budget is drawn at another size and resized.
func (d *Document) Draw(size int) (*image.NRGBA, error) {
	if size > checkEdge { // refuse on the small budget
		if err := d.Check(); err != nil {
			return nil, err
		}
	}
	img, err := d.drawAt(size)
	for tried := size; isPastLimit(err) && tried != checkEdge && d.scene != nil; {
		tried = nextSize(tried)
		if img, err = d.drawAt(tried); err == nil {
			return resized(img, d.scene.pixels(size)), nil
		}
	}
	if errors.Is(err, ErrBlank) && size != checkEdge {
		if err = d.Check(); err == nil { // what it shows is only too fine for this size
			img = image.NewNRGBA(d.scene.pixels(size))
		}
	}
	return img, err
}

func nextSize(tried int) int {
	if tried <= fullBudgetEdge {
		return checkEdge
	}
	return max(tried/4, fullBudgetEdge)
}

func (d *Document) drawAt(size int) (*image.NRGBA, error) {
	if err := d.build(); err != nil {
		return nil, err
	}
	b, img, visible := d.left.forSize(size), image.NewNRGBA(d.scene.pixels(size)), false
	if err := d.run(&b, func() { visible = newRenderer(&b).drawScene(img, d.scene) }); err != nil {
		return nil, err
	}
	if !visible {
		return nil, ErrBlank
	}
	return img, nil
}

// run returns what stopped a task, if anything, and counts what it took from b.
func (d *Document) run(b *budget, task func()) (err error) {
	defer catch(&err)
	defer func(before float64) { d.work += before - b.work }(b.work)
	task()
	return nil
}

func resized(from *image.NRGBA, to image.Rectangle) *image.NRGBA {
	b := &builder{budget: &budget{work: math.Inf(1), memory: math.Inf(1)}} // the two sizes bound this
	s := &scene{root: b.newNode(), size: boxOf(from.Rect).size()}
	b.addRectangle(s.root, boxOf(from.Rect), &picture{pixels: layerOf(from), toUser: identity()})
	img := image.NewNRGBA(to)
	newRenderer(b.budget).drawScene(img, s)
	return img
}
