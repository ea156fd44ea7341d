package imaging

import (
	"bytes"
	"fmt"
	"image/jpeg"
	"io"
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
)

// A scan of a few bytes can make the decoder visit every pixel. Encoders write 10 to 20 scans.
const (
	maxScans         = 100
	maxScannedPixels = 16 * MaxEdge * MaxEdge
)

// readJPEG walks the markers to learn what decoding would cost, which image/jpeg does not bound.
func readJPEG(data []byte) frame {
	var f frame
	scans, ended := 0, false
	for rest := data[2:]; !ended; {
		i := bytes.IndexByte(rest, 0xff)
		if i < 0 || i+1 == len(rest) {
			break
		}
		marker := rest[i+1]
		if marker == 0 || marker == 0xff || marker >= jpegFirstReset && marker <= jpegLastReset {
			rest = rest[i+1:]
			continue
		}
		if ended = marker == jpegEnd; ended {
			break
		}
		rest = rest[i+2:]
		if len(rest) < 2 || len(rest) < int(be.Uint16(rest)) {
			return frame{err: errCutShort}
		}
		body := rest[2:max(2, be.Uint16(rest))]
		rest = rest[2+len(body):]
		switch marker {
		case jpegBaseline, jpegExtended, jpegProgressive:
			if f.area() != 0 || len(body) < 9 {
				return frame{err: unusable("the JPEG header is damaged")}
			}
			f.height, f.width = int(be.Uint16(body[1:])), int(be.Uint16(body[3:]))
			f.memory = jpegMemory(f, body[6:], marker == jpegProgressive)
		case jpegScan:
			scans++
		case jpegExif:
			if tiff, ok := bytes.CutPrefix(body, []byte("Exif\x00\x00")); ok && f.orientation == 0 {
				f.orientation = exifOrientation(tiff)
			}
		}
	}
	switch {
	case scans == 0 && !ended:
		f.err = errCutShort
	case f.area() == 0:
		f.err = unusable("the JPEG has no size, or uses lossless or arithmetic coding")
	case f.refusal() != nil:
	case scans > maxScans || int64(scans)*f.area() > maxScannedPixels:
		f.err = fmt.Errorf("%w: the JPEG has %d scans of %d x %d pixels", ErrTooLarge, scans, f.width, f.height)
	case f.memory > largeDecode:
		f.err = fmt.Errorf("%w: the JPEG needs %d MiB to decode, and the limit is %d", ErrTooLarge, f.memory>>20, largeDecode>>20)
	}
	f.draw = func(c *canvas) error {
		// Browsers do without the end marker.
		img, err := jpeg.Decode(io.MultiReader(bytes.NewReader(data), strings.NewReader("\xff\xd9")))
		switch {
		case err != nil && !ended:
			return errCutShort
		case err != nil:
			return unusable("%v", err)
		}
		drawImage(c, img, 0, 0, &fullRange)
		return nil
	}
	return f
}

// jpegMemory is what image/jpeg allocates for a frame with the given three-byte component descriptions.
func jpegMemory(f frame, components []byte, progressive bool) int64 {
	h, v := max(1, int(components[1]>>4)), max(1, int(components[1]&0xf))
	units := int64((f.width+8*h-1)/(8*h)) * int64((f.height+8*v-1)/(8*v))
	var samples int64
	for c := components; len(c) >= 3; c = c[3:] {
		samples += units * 64 * int64(c[1]>>4) * int64(c[1]&0xf)
	}
	if progressive {
		samples *= 5 // each is also kept as a 32-bit coefficient
	}
	// CMYK, and RGB (which is not subsampled), are copied into a second image.
	if len(components) > 9 || h*v == 1 && len(components) > 3 {
		samples += 4 * f.area()
	}
	return samples
}
