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

	maxEntries = 1024
	maxFrames  = 64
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
	entry := func(i uint16) []byte { return data[icoHeaderLen+int(i)*icoEntryLen:][:icoEntryLen] }
	order := make([]uint16, min(count, maxEntries))
	for i := range order {
		order[i] = uint16(i)
	}
	cursor := data[2] == icoCursor
	slices.SortStableFunc(order, func(a, b uint16) int {
		return cmp.Compare(declaredRank(entry(b), cursor), declaredRank(entry(a), cursor))
	})
	frames := make([]frame, min(count, maxFrames))
	for i := range frames {
		frames[i] = readICOFrame(data, entry(order[i]))
	}
	slices.SortStableFunc(frames, func(a, b frame) int { return cmp.Compare(b.area(), a.area()) })
	return frames, nil
}

func readICOFrame(data, entry []byte) frame {
	length, offset := uint64(le.Uint32(entry[8:])), uint64(le.Uint32(entry[12:]))
	body := data[min(offset, uint64(len(data))):]
	overrun := length > uint64(len(body))
	var f frame
	if hasPrefix(body, pngSignature) {
		f = readPNG(body)
	} else {
		// If the file holds all that the directory promised, a missing mask was left out by the writer and not cut off.
		f = (&bitmap{inICO: true, maskOptional: !overrun}).frame(body, 0)
	}
	if f.overrun = overrun; f.err != nil {
		f.width, f.height = declaredSize(entry)
	}
	return f
}

// declaredSize reads an entry's two bytes, in which zero stands for 256.
func declaredSize(entry []byte) (width, height int) { return int(entry[0]-1) + 1, int(entry[1]-1) + 1 }

// declaredRank orders entries by area, then by bits per pixel or, failing those, by the count of colours.
func declaredRank(entry []byte, cursor bool) int64 {
	depth := int(le.Uint16(entry[6:]))
	if depth == 0 || cursor {
		depth = bits.Len8(entry[2] - 1)
	}
	width, height := declaredSize(entry)
	return int64(width*height)<<16 | int64(depth)
}
