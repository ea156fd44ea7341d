package imaging

import (
	"cmp"
	"math/bits"
	"slices"
)

const (
	icoHeaderLen = 6
	icoEntryLen  = 16
	icoCursor    = 2 // the file type of a .cur, whose entries hold a hot spot in place of a bit depth

	// Entries may all point at the same costly picture, so these bound the work that one file can cause.
	maxFrames      = 64
	maxFramePixels = MaxEdge*MaxEdge + 1<<20
)

// readICO returns the frames of an icon or cursor file: the largest first, and the most colours first
// among equals. Directories lie about sizes and lengths, so each frame's own header counts.
func readICO(data []byte) ([]frame, error) {
	if len(data) < icoHeaderLen {
		return nil, errCutShort
	}
	count := int(le.Uint16(data[4:]))
	if count == 0 {
		return nil, unusable("the ICO has no frames")
	}
	if len(data) < icoHeaderLen+count*icoEntryLen {
		return nil, errCutShort
	}
	type ranked struct {
		frame
		depth int
	}
	entries := make([]ranked, min(count, maxFrames))
	for i := range entries {
		entry := data[icoHeaderLen+i*icoEntryLen:][:icoEntryLen]
		entries[i] = ranked{readICOFrame(data, entry), declaredDepth(entry, data[2] == icoCursor)}
	}
	slices.SortStableFunc(entries, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.area(), a.area()), cmp.Compare(b.depth, a.depth))
	})
	frames := make([]frame, 0, len(entries))
	allowance := int64(maxFramePixels)
	for _, e := range entries {
		if e.refusal() == nil {
			if e.area() > allowance {
				continue
			}
			allowance -= e.area()
		}
		frames = append(frames, e.frame)
	}
	return frames, nil
}

func readICOFrame(data, entry []byte) frame {
	length, offset := uint64(le.Uint32(entry[8:])), uint64(le.Uint32(entry[12:]))
	body := data[min(offset, uint64(len(data))):]
	var f frame
	if hasPrefix(body, pngSignature) {
		f = readPNG(body)
	} else {
		f = readICOBitmap(body, length <= uint64(len(body)))
	}
	if f.err != nil {
		// Zero stands for 256.
		f.width, f.height = int(entry[0]-1)+1, int(entry[1]-1)+1
	}
	return f
}

// declaredDepth is an entry's bits per pixel, or failing that what its count of colours implies.
func declaredDepth(entry []byte, cursor bool) int {
	if depth := le.Uint16(entry[6:]); depth != 0 && !cursor {
		return int(depth)
	}
	return bits.Len8(entry[2] - 1)
}
