package imaging

import (
	"cmp"
	"math/bits"
	"slices"
)

// Values of a bitmap header's compression field.
const (
	bitmapPlain       = 0
	bitmapRLE8        = 1
	bitmapRLE4        = 2
	bitmapFields      = 3
	bitmapAlphaFields = 6
)

var bitmapDepths = [...][]int{
	bitmapPlain:       {1, 2, 4, 8, 16, 24, 32},
	bitmapRLE8:        {1, 2, 4, 8},
	bitmapRLE4:        {1, 2, 4, 8},
	bitmapFields:      {16, 32},
	bitmapAlphaFields: {16, 32},
}

const (
	bmpFileHeaderLen = 14
	coreHeaderLen    = 12 // OS/2 1.x: 16-bit sizes and 3-byte colours
	infoHeaderLen    = 40
)

var errBitmapHeader = unusable("the bitmap header is damaged or names an unknown encoding")

// A bitmap is a Windows device-independent bitmap: the content of a BMP file, or a frame of an ICO.
type bitmap struct {
	frame
	inICO       bool // a transparency mask follows the pixels
	topDown     bool
	depth       int
	compression uint32
	colors      []byte // up to 8 bits deep
	colorLen    int
	fields      [4]uint32 // deeper: which bits of a pixel are red, green, blue and alpha
	pixels      []byte    // to the end of the file
}

func knownBitmapHeader(length uint32) bool {
	return length >= coreHeaderLen && length <= 64 && length%4 == 0 || length == 108 || length == 124
}

func readBMP(data []byte) *frame {
	return readBitmap(data[bmpFileHeaderLen:], int64(le.Uint32(data[10:]))-bmpFileHeaderLen, false)
}

// readBitmap reads the header. The pixels start at pixelsAt if that is positive, and otherwise follow it.
func readBitmap(data []byte, pixelsAt int64, inICO bool) *frame {
	b := &bitmap{inICO: inICO}
	b.draw, b.err = b.drawRows, b.readHeader(data, pixelsAt)
	return &b.frame
}

func (b *bitmap) readHeader(data []byte, pixelsAt int64) error {
	if len(data) < coreHeaderLen {
		return errCutShort
	}
	if !knownBitmapHeader(le.Uint32(data)) {
		return errBitmapHeader
	}
	headerLen := int(le.Uint32(data))
	var header [56]byte // fields that a short header lacks are zero
	copy(header[:min(headerLen, len(header))], data)
	if headerLen == coreHeaderLen {
		b.width, b.height = int(le.Uint16(header[4:])), int(le.Uint16(header[6:]))
		b.depth, b.colorLen = int(le.Uint16(header[10:])), 3
	} else {
		b.width, b.height = int(int32(le.Uint32(header[4:]))), int(int32(le.Uint32(header[8:])))
		b.depth, b.colorLen, b.compression = int(le.Uint16(header[14:])), 4, le.Uint32(header[16:])
	}
	if b.inICO {
		b.height /= 2 // the mask is counted too
	}
	if b.height < 0 {
		b.height, b.topDown = -b.height, true
	}
	if b.compression > bitmapAlphaFields || !slices.Contains(bitmapDepths[b.compression], b.depth) {
		return errBitmapHeader
	}

	// After the shortest Windows header, the fields follow where a longer one would have them.
	if headerLen == infoHeaderLen && b.compression >= bitmapFields {
		headerLen += 12
		if b.compression == bitmapAlphaFields {
			headerLen += 4
		}
		copy(header[:headerLen], data)
	}
	end := int64(headerLen)
	if b.depth > 8 {
		b.readFields(header[infoHeaderLen:], headerLen)
	} else {
		count := cmp.Or(int64(le.Uint32(header[32:])), 256) // zero stands for all that the depth can name
		end += min(count, 1<<b.depth) * int64(b.colorLen)
	}
	if pixelsAt <= 0 {
		pixelsAt = end
	}
	if pixelsAt < int64(headerLen) {
		return errBitmapHeader
	}
	if pixelsAt > int64(len(data)) {
		return errCutShort
	}
	b.colors, b.pixels = data[headerLen:min(end, pixelsAt)], data[pixelsAt:]
	return nil
}

func (b *bitmap) readFields(declared []byte, headerLen int) {
	switch {
	case b.compression >= bitmapFields:
		b.fields = [4]uint32{le.Uint32(declared), le.Uint32(declared[4:]), le.Uint32(declared[8:])}
	case b.depth == 16:
		b.fields = [4]uint32{0x7c00, 0x03e0, 0x001f}
	default:
		b.fields = [4]uint32{0xff0000, 0x00ff00, 0x0000ff}
	}
	// Outside an ICO, a fourth byte that the header does not call alpha is padding.
	switch {
	case headerLen == 56 || headerLen >= 108:
		b.fields[3] = le.Uint32(declared[12:])
	case b.inICO && b.compression == bitmapPlain:
		b.fields[3] = 0xff000000
	}
	for i := range b.fields {
		b.fields[i] &= 1<<b.depth - 1
	}
}

// stride is the length of a row, which is padded to four bytes.
func (b *bitmap) stride(depth int) int { return (b.width*depth + 31) / 32 * 4 }

func (b *bitmap) drawRows(c *canvas) error {
	findRows := b.plainRows
	if b.compression == bitmapRLE8 || b.compression == bitmapRLE4 {
		findRows = b.runLengthRows
	}
	readRow, mask, whole := findRows(c.meter)
	// If the file holds all that the directory promised, a missing mask was left out by the writer and not cut off.
	masked := b.inICO && b.fields[3] == 0 && (len(mask) > 0 || b.overrun)
	maskStride := b.stride(1)
	if !whole || masked && len(mask) < maskStride*b.height {
		return errCutShort
	}
	for i := 0; i < b.height && c.wantsPixels() && c.spend(15*b.width); i++ {
		readRow(c.row, i)
		for x := 0; masked && x < b.width; x++ {
			if sampleAt(mask[i*maskStride:], x, 1) != 0 {
				le.PutUint32(c.row[4*x:], 0)
			}
		}
		y := b.height - 1 - i
		if b.topDown {
			y = i
		}
		c.put(c.row, 0, y, 1)
	}
	return nil
}

// plainRows returns a function that fills dst with each stored row in turn, and the bytes after the last.
// It drops an alpha field that is zero throughout: the writer did not mean it.
func (b *bitmap) plainRows(m *meter) (readRow func(dst []byte, i int), rest []byte, whole bool) {
	stride := b.stride(b.depth)
	length := stride * b.height
	if length > len(b.pixels) || !m.spend(length) {
		return nil, nil, false
	}
	if b.depth <= 8 {
		colors := newPalette(b.colors, b.colorLen, true)
		return func(dst []byte, i int) { colors.expand(dst, b.pixels[i*stride:], b.depth) }, b.pixels[length:], true
	}
	if b.fields[3] != 0 && !b.usesAlpha() {
		b.fields[3] = 0
	}
	return func(dst []byte, i int) { b.unpack(dst, b.pixels[i*stride:]) }, b.pixels[length:], true
}

func (b *bitmap) usesAlpha() bool {
	for i := range b.height {
		row := b.pixels[i*b.stride(b.depth):]
		for x := range b.width {
			if b.pixelAt(row, x)&b.fields[3] != 0 {
				return true
			}
		}
	}
	return false
}

func (b *bitmap) pixelAt(row []byte, x int) uint32 {
	switch b.depth {
	case 16:
		return uint32(le.Uint16(row[2*x:]))
	case 24:
		return uint24(row[3*x:])
	}
	return le.Uint32(row[4*x:])
}

func uint24(b []byte) uint32 { return uint32(le.Uint16(b)) | uint32(b[2])<<16 }

// unpack fills dst from a row of 16, 24 or 32-bit pixels.
func (b *bitmap) unpack(dst, row []byte) {
	opaque := byte(0)
	if b.fields[3] == 0 {
		opaque = 0xff
	}
	usual := [3]uint32(b.fields[:]) == [3]uint32{0xff0000, 0x00ff00, 0x0000ff} && (opaque != 0 || b.fields[3] == 0xff000000)
	for x := range b.width {
		v := b.pixelAt(row, x)
		if usual {
			v = rgba(byte(v>>16), byte(v>>8), byte(v), byte(v>>24)|opaque)
		} else {
			v = rgba(field(v, b.fields[0]), field(v, b.fields[1]), field(v, b.fields[2]), field(v, b.fields[3])|opaque)
		}
		le.PutUint32(dst[4*x:], v)
	}
}

// field returns the bits of v that mask selects, stretched or cut to eight.
func field(v, mask uint32) byte {
	if mask == 0 {
		return 0
	}
	shift := max(bits.TrailingZeros32(mask), bits.Len32(mask)-8)
	top := mask >> shift
	return byte((v&mask>>shift*0xff + top/2) / top)
}
