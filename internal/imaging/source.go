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
// It is safe for concurrent use; calls take turns.
type Source struct {
	data   []byte
	mu     sync.Mutex
	frames []*frame // largest first
}

// NewSource reads only the headers of data, which must not change afterwards.
func NewSource(data []byte) *Source {
	return &Source{data: data, frames: readFrames(Sniff(data), data)}
}

// MaxBytes is the most memory that s will hold: the file, and the pixels of all its frames.
func (s *Source) MaxBytes() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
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
	m := &meter{ctx: context.Background(), left: decodeWork}
	if Sniff(s.data) == SVG {
		return drawSVG(m, s.data, size)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	frames := slices.Clone(s.frames)
	if size > 0 {
		slices.SortStableFunc(frames, func(a, b *frame) int { return cmp.Compare(a.misfit(size), b.misfit(size)) })
	}
	img, err := firstPicture(m, frames, size == 0)
	if err != nil {
		return nil, err
	}
	return scale(img, size), nil
}
