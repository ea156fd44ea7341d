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
func readICO(data []byte) []*frame {
	if len(data) < icoHeaderLen || len(data) < icoHeaderLen+icoEntryLen*int(le.Uint16(data[4:])) {
		return []*frame{{err: errCutShort}}
	}
	count, cursor := min(int(le.Uint16(data[4:])), maxEntries), data[2] == icoCursor
	if count == 0 {
		return []*frame{{err: unusable("the ICO has no frames")}}
	}
	directory := data[icoHeaderLen:][:count*icoEntryLen]
	entries := slices.AppendSeq(make([][]byte, 0, 16), slices.Chunk(directory, icoEntryLen)) // most fit on the stack
	slices.SortStableFunc(entries, func(a, b []byte) int { return cmp.Compare(declaredRank(b, cursor), declaredRank(a, cursor)) })
	frames := make([]*frame, min(count, maxFrames))
	for i := range frames {
		frames[i] = readICOFrame(data, entries[i])
	}
	slices.SortStableFunc(frames, func(a, b *frame) int { return cmp.Compare(b.area(), a.area()) })
	return frames
}

func readICOFrame(data, entry []byte) (f *frame) {
	length, offset := uint64(le.Uint32(entry[8:])), uint64(le.Uint32(entry[12:]))
	body := data[min(offset, uint64(len(data))):]
	if hasPrefix(body, pngSignature) {
		f = readPNG(body, true)
	} else {
		f = readBitmap(body, 0, true)
	}
	if f.overrun = length > uint64(len(body)); f.err != nil {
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
