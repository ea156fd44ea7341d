package imaging

import (
	"bytes"
	"cmp"
	"errors"
	"image"
	"io"

	"golang.org/x/image/webp"
)

const (
	webpHeaderLen      = 12
	webpFrameHeaderLen = 16 // what precedes the chunks inside an animation frame
	webpAlphaFlag      = 0x10
	webpAnimationFlag  = 0x02
)

var errWebPHeader = unusable("the WebP header is damaged")

// A webpFrame is a still WebP's picture, or the first of an animation.
type webpFrame struct {
	frame
	corner, size  image.Point // of the picture, which may be smaller than the frame
	alpha, pixels []byte      // whole chunks
}

// readWebP finds the first picture's chunks and puts them in a plain file of their own, because
// x/image/webp refuses animations, and flags that disagree with the chunks.
func readWebP(data []byte) *frame {
	end := 8 + uint64(le.Uint32(data[4:]))
	if end > uint64(len(data)) {
		return &frame{err: errCutShort}
	}
	w := new(webpFrame)
	if err := w.readChunks(data[webpHeaderLen:max(end, webpHeaderLen)]); err != nil {
		return &frame{err: err}
	}
	config, err := webp.DecodeConfig(bytes.NewReader(webpFile(w.pixels)))
	w.size = image.Pt(config.Width, config.Height)
	w.width, w.height, w.draw = cmp.Or(w.width, w.size.X), cmp.Or(w.height, w.size.Y), w.drawWhole
	if end := w.corner.Add(w.size); err != nil || w.size.X*w.size.Y == 0 || end.X > w.width || end.Y > w.height {
		w.err = errWebPHeader
	}
	return &w.frame
}

func (w *webpFrame) drawWhole(c *canvas) error {
	perPixel, lossless := 2, []byte(nil)
	if hasPrefix(w.pixels, "VP8L") {
		perPixel, lossless = 7, w.pixels
	} else if len(w.alpha) > 8 && w.alpha[8]&3 != 0 {
		perPixel, lossless = 10, w.alpha
	}
	memory := perPixel * (w.size.X + 15) * (w.size.Y + 15)
	if !c.affords(memory) || !c.spend(20*min(memory, maxCheckMemory)) {
		return nil
	}
	// Ten bytes of lossless data can describe prefix codes that take 48 KiB, so a check reads only the start.
	const startLen = 200
	file := w.stillFile()
	if c.checking && len(lossless) > startLen {
		file, c.visible = file[:startLen], true
	}
	img, err := webp.Decode(bytes.NewReader(file))
	if c.visible && errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	if err != nil {
		return unusable("the WebP's pixel data is damaged: %v", err)
	}
	drawImage(c, img, w.corner.X, w.corner.Y, &videoRange)
	return nil
}

func (w *webpFrame) readChunks(rest []byte) error {
	opaque := true
	for len(rest) >= 8 {
		length := uint64(le.Uint32(rest[4:]))
		if length > uint64(len(rest)-8) {
			return errCutShort
		}
		chunk := rest[:8+length]
		body := chunk[8:]
		rest = rest[min(len(rest), len(chunk)+len(chunk)%2):]
		switch string(chunk[:4]) {
		case "VP8X":
			if len(body) < 10 {
				return errWebPHeader
			}
			opaque = body[0]&(webpAlphaFlag|webpAnimationFlag) == 0
			w.width, w.height = int(uint24(body[4:]))+1, int(uint24(body[7:]))+1
		case "ANMF":
			if len(body) < webpFrameHeaderLen {
				return errWebPHeader
			}
			w.corner = image.Pt(2*int(uint24(body)), 2*int(uint24(body[3:])))
			rest = body[webpFrameHeaderLen:]
		case "ALPH":
			if !opaque {
				w.alpha = chunk
			}
		case "VP8L":
			w.alpha, w.pixels = nil, chunk
			return nil
		case "VP8 ":
			// x/image/vp8 allocates the length that this field claims before it looks for the bytes.
			if len(body) < 3 || int(uint24(body)>>5) > len(body) {
				return errWebPHeader
			}
			w.pixels = chunk
			return nil
		}
	}
	return unusable("the WebP holds no picture")
}

func (w *webpFrame) stillFile() []byte {
	if w.alpha == nil {
		return webpFile(w.pixels)
	}
	header := []byte{'V', 'P', '8', 'X', 10, 0, 0, 0, webpAlphaFlag, 0, 0, 0}
	header = le.AppendUint32(header, uint32(w.size.X-1))[:len(header)+3]
	header = le.AppendUint32(header, uint32(w.size.Y-1))[:len(header)+3]
	return webpFile(header, w.alpha, w.pixels)
}

func webpFile(chunks ...[]byte) []byte {
	file := []byte("RIFF....WEBP")
	for _, chunk := range chunks {
		if file = append(file, chunk...); len(file)%2 != 0 {
			file = append(file, 0)
		}
	}
	le.PutUint32(file[4:], uint32(len(file)-8))
	return file
}
