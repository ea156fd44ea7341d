package imaging

import "encoding/binary"

// An orientation is the Exif tag that says how a stored picture is turned or mirrored for display.
// Values outside 2 to 8 leave it as it is.
type orientation uint16

func (o orientation) transposed() bool { return o >= 5 && o <= 8 }

// offset returns where the stored pixel x, y goes in the bytes of the picture as shown.
func (f *frame) offset(x, y int) int {
	o := f.orientation
	if o == 2 || o == 3 || o == 7 || o == 8 {
		x = f.width - 1 - x
	}
	if o == 3 || o == 4 || o == 6 || o == 7 {
		y = f.height - 1 - y
	}
	if o.transposed() {
		return 4 * (x*f.height + y)
	}
	return 4 * (y*f.width + x)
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
