package imaging

import (
	"bytes"
	"fmt"
	"image/jpeg"
	"io"
	"slices"
	"strings"
)

// JPEG markers.
const (
	jpegBaseline    = 0xc0
	jpegExtended    = 0xc1
	jpegProgressive = 0xc2
	jpegFirstReset  = 0xd0
	jpegLastReset   = 0xd7
	jpegEnd         = 0xd9
	jpegScan        = 0xda
	jpegExif        = 0xe1
	jpegAdobe       = 0xee
)

// A scan of a few bytes can make the decoder visit every pixel. Encoders write 10 to 20 scans.
const (
	maxScans         = 100
	maxScannedPixels = 16 * MaxEdge * MaxEdge
	maxJPEGMemory    = 128 << 20
)

// A jpegFile is what the markers tell of the cost of decoding, which image/jpeg does not bound.
type jpegFile struct {
	frame
	data                 []byte
	components           []byte // three bytes each: name, sampling factors, table
	progressive          bool
	notYCbCr             bool
	scans                int
	ended                bool
	sizeAt, secondScanAt int // offsets in data
}

func readJPEG(data []byte) *frame {
	j := &jpegFile{data: data, secondScanAt: len(data)}
	j.draw, j.err = j.drawWhole, j.readMarkers()
	switch {
	case j.refusal(MaxEdge) != nil:
	case j.scans > maxScans || int64(j.scans)*j.area() > maxScannedPixels:
		j.err = fmt.Errorf("%w: the JPEG has %d scans of %d x %d pixels", ErrTooLarge, j.scans, j.width, j.height)
	case j.memory() > maxJPEGMemory:
		j.err = fmt.Errorf("%w: the JPEG needs %d MiB to decode, and the limit is %d", ErrTooLarge, j.memory()>>20, maxJPEGMemory>>20)
	}
	return &j.frame
}

func (j *jpegFile) readMarkers() error {
	for rest := j.data[2:]; !j.ended; {
		i := bytes.IndexByte(rest, 0xff)
		if i < 0 || i+1 == len(rest) {
			break
		}
		marker := rest[i+1]
		j.ended = marker == jpegEnd
		if j.ended || marker == 0 || marker == 0xff || marker >= jpegFirstReset && marker <= jpegLastReset {
			rest = rest[i+1:]
			continue
		}
		rest = rest[i+2:]
		if len(rest) < 2 || len(rest) < int(be.Uint16(rest)) {
			return errCutShort
		}
		end := max(2, be.Uint16(rest))
		j.readSegment(marker, rest[2:end], len(j.data)-len(rest)-2)
		rest = rest[end:]
	}
	switch {
	case j.scans == 0 && !j.ended:
		return errCutShort
	case j.components == nil:
		return unusable("the JPEG has no size, or uses lossless or arithmetic coding")
	}
	return nil
}

func (j *jpegFile) readSegment(marker byte, body []byte, at int) {
	switch marker {
	case jpegBaseline, jpegExtended, jpegProgressive:
		if j.components == nil && len(body) >= 9 {
			j.height, j.width = int(be.Uint16(body[1:])), int(be.Uint16(body[3:]))
			j.components, j.progressive, j.sizeAt = body[6:], marker == jpegProgressive, at+5
			j.notYCbCr = j.notYCbCr || body[5] == 4 || body[6] == 'R'
		}
	case jpegAdobe:
		j.notYCbCr = j.notYCbCr || len(body) >= 12 && body[11] == 0
	case jpegScan:
		if j.scans++; j.scans == 2 {
			j.secondScanAt = at
		}
	case jpegExif:
		if tiff, ok := bytes.CutPrefix(body, []byte("Exif\x00\x00")); ok && j.orientation == 0 {
			j.orientation = exifOrientation(tiff)
		}
	}
}

// memory is what image/jpeg allocates.
func (j *jpegFile) memory() int {
	factors := func(component []byte) (h, v int) { return max(1, int(component[1]>>4)), max(1, int(component[1]&0xf)) }
	h, v := factors(j.components)
	units := (j.width + 8*h - 1) / (8 * h) * ((j.height + 8*v - 1) / (8 * v))
	total := 0
	for c := j.components; len(c) >= 3; c = c[3:] {
		h, v := factors(c)
		total += units * 64 * h * v
	}
	if j.progressive {
		total *= 5 // each sample is also kept as a 32-bit coefficient
	}
	if j.notYCbCr {
		total += 4 * j.width * j.height // the planes are copied into a second image
	}
	return total
}

func (j *jpegFile) drawWhole(c *canvas) error {
	data, memory := j.data, j.memory()
	switch {
	case c.affords(memory):
		if !c.spend(4*memory + 2*j.scans*j.width*j.height) {
			return c.stopped
		}
	case !j.ended:
		return errCutShort
	default: // the first block shows whether the decoder takes the tables and the encoding
		data = slices.Concat(data[:j.sizeAt], []byte{0, 8, 0, 8}, data[j.sizeAt+4:max(j.sizeAt+4, j.secondScanAt)])
	}
	// Browsers do without the end marker.
	img, err := jpeg.Decode(io.MultiReader(bytes.NewReader(data), strings.NewReader("\xff\xd9")))
	switch {
	case err != nil && !j.ended:
		return errCutShort
	case err != nil:
		return unusable("%v", err)
	}
	drawImage(c, img, 0, 0, &fullRange)
	return nil
}
