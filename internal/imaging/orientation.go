package imaging

import "encoding/binary"

// An orientation is the Exif tag that says how a stored picture is turned or mirrored for display.
// Values outside 2 to 8 leave it as it is.
type orientation uint16

func (o orientation) transposed() bool { return o >= 5 && o <= 8 }

// layout returns, for a stored picture of the given size, the offset of its first pixel in the shown
// one, and the offsets from a pixel to its stored neighbours on the right and below.
func (o orientation) layout(width, height int) (origin, right, down int) {
	right, down = 4, 4*width
	if o.transposed() {
		right, down = 4*height, 4
	}
	if o == 2 || o == 3 || o == 7 || o == 8 {
		origin, right = origin+(width-1)*right, -right
	}
	if o == 3 || o == 4 || o == 6 || o == 7 {
		origin, down = origin+(height-1)*down, -down
	}
	return origin, right, down
}

// exifOrientation looks for the tag in the first directory of Exif data, which starts with a TIFF header.
func exifOrientation(tiff []byte) orientation {
	const tag, entryLen = 0x0112, 12
	var order binary.ByteOrder = le
	if hasPrefix(tiff, "MM") {
		order = be
	}
	if len(tiff) < 8 || uint64(order.Uint32(tiff[4:]))+2 > uint64(len(tiff)) {
		return 0
	}
	directory := tiff[order.Uint32(tiff[4:]):]
	entries := directory[2:]
	for range min(int(order.Uint16(directory)), len(entries)/entryLen) {
		if order.Uint16(entries) == tag {
			return orientation(order.Uint16(entries[8:]))
		}
		entries = entries[entryLen:]
	}
	return 0
}
