package imaging

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"
	"sync"
)

// A Source gives a file's picture at any number of sizes, and decodes each frame at most once.
// It is safe for concurrent use.
type Source struct {
	data   []byte
	frames []*keptFrame // largest first
	err    error
}

type keptFrame struct {
	frame
	once    sync.Once
	img     *image.NRGBA
	failure error
}

// NewSource reads only the headers of data, which must not change afterwards.
func NewSource(data []byte) *Source {
	frames, err := readFrames(Sniff(data), data)
	s := &Source{data: data, err: err}
	for _, f := range frames {
		s.frames = append(s.frames, &keptFrame{frame: f})
	}
	return s
}

// MaxBytes is the most memory that s will hold: the file, and the pixels of all its frames.
func (s *Source) MaxBytes() int64 {
	total := int64(len(s.data))
	for _, f := range s.frames {
		if f.refusal(MaxEdge) == nil {
			total += 4 * f.area()
		}
	}
	return total
}

// Image returns the best frame, scaled so that its longer edge is size. Size 0 gives the frame that Check describes.
// An SVG is drawn at the size, or for 0 at about its own. The result may be shared with other calls, so do not change it.
func (s *Source) Image(size int) (*image.NRGBA, error) {
	if size < 0 || size > MaxEdge {
		return nil, fmt.Errorf("size %d is out of range: use 1 to %d, or 0 for the size as served", size, MaxEdge)
	}
	if Sniff(s.data) == SVG {
		return drawSVG(s.data, size)
	}
	frames, first := slices.Clone(s.frames), s.err
	if size > 0 {
		slices.SortStableFunc(frames, func(a, b *keptFrame) int { return cmp.Compare(a.misfit(size), b.misfit(size)) })
	}
	m := &meter{ctx: context.Background(), limit: decodeWork}
	for _, f := range frames {
		f.once.Do(func() { f.img, f.failure = f.decode(m) })
		if f.failure == nil {
			return scale(f.img, size), nil
		}
		if size == 0 && f.showsTruncation(f.failure) {
			return nil, f.failure
		}
		first = cmp.Or(first, f.failure)
	}
	return nil, first
}
