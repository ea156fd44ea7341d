package imaging

import (
	"bytes"
	"cmp"
	"compress/flate"
	"hash/crc32"
	"io"
	"slices"
	"sync"
)

// PNG is read here, a row at a time, because image/png can only build the whole picture: a check would
// pay for pixels that it does not need, up to 256 MB of them. It also refuses flaws that browsers ignore.

const (
	pngSignature = "\x89PNG\r\n\x1a\n"
	pngOptional  = 0x20 // set in the first letter of a chunk that a reader may skip
)

// PNG colour types.
const (
	pngGray      = 0
	pngRGB       = 2
	pngIndexed   = 3
	pngGrayAlpha = 4
	pngRGBA      = 6
)

var pngColorTypes = map[byte]struct {
	channels int
	depths   []int
}{
	pngGray:      {1, []int{1, 2, 4, 8, 16}},
	pngRGB:       {3, []int{8, 16}},
	pngIndexed:   {1, []int{1, 2, 4, 8}},
	pngGrayAlpha: {2, []int{8, 16}},
	pngRGBA:      {4, []int{8, 16}},
}

// A pngPass covers every dx-th pixel of every dy-th row, starting at x, y.
type pngPass struct{ x, y, dx, dy int }

var pngPassesByInterlace = [][]pngPass{
	{{0, 0, 1, 1}},
	{{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}},
}

type pngImage struct {
	width, height   int
	colorType       byte
	depth, channels int
	passes          []pngPass
	chunks          []byte // all that follows IHDR

	colors, transparency []byte   // the bodies of PLTE and tRNS
	errMissing           error    // why the pixels would end early
	palette              *palette // for one channel of at most 8 bits
}

// nextPNGChunk splits off the first chunk; intact tells whether its checksum is right.
// With errCutShort, it returns as much of the chunk as there is.
func nextPNGChunk(data []byte) (kind, body, rest []byte, intact bool, err error) {
	if len(data) < 8 {
		return nil, nil, nil, false, errCutShort
	}
	if uint64(be.Uint32(data))+12 > uint64(len(data)) {
		return data[4:8], data[8:], nil, false, errCutShort
	}
	end := 8 + int(be.Uint32(data))
	return data[4:8], data[8:end], data[end+4:], crc32.ChecksumIEEE(data[4:end]) == be.Uint32(data[end:]), nil
}

func readPNG(data []byte) frame {
	const headerEnd = len(pngSignature) + 12 + 13
	if len(data) < headerEnd {
		return frame{err: errCutShort}
	}
	kind, header, _, intact, _ := nextPNGChunk(data[len(pngSignature):headerEnd])
	if !intact || string(kind) != "IHDR" || len(header) != 13 {
		return frame{err: unusable("the PNG header is damaged")}
	}
	colorType, depth, interlace := pngColorTypes[header[9]], int(header[8]), int(header[12])
	if !slices.Contains(colorType.depths, depth) || header[10] != 0 || header[11] != 0 || interlace > 1 {
		return frame{err: unusable("the PNG header names an unknown encoding")}
	}
	p := &pngImage{
		width: int(int32(be.Uint32(header))), height: int(int32(be.Uint32(header[4:]))),
		colorType: header[9], depth: depth, channels: colorType.channels,
		passes: pngPassesByInterlace[interlace], chunks: data[headerEnd:], errMissing: errPNGPixels,
	}
	return frame{width: p.width, height: p.height, draw: p.draw}
}

// pngOrientation reads an eXIf chunk that precedes the pixels.
func pngOrientation(data []byte) orientation {
	for rest := data[len(pngSignature):]; len(rest) >= 8 && string(rest[4:8]) != "IDAT"; {
		kind, body, after, intact, _ := nextPNGChunk(rest)
		if intact && string(kind) == "eXIf" {
			return exifOrientation(body)
		}
		rest = after
	}
	return 0
}

// An inflater holds what can be used again from one PNG to the next.
type inflater struct {
	compressed []byte
	source     bytes.Reader
	flate      io.ReadCloser
	rows       []byte
}

var inflaters = sync.Pool{New: func() any {
	z := new(inflater)
	z.flate = flate.NewReader(&z.source)
	return z
}}

func (p *pngImage) draw(c *canvas) error {
	z := inflaters.Get().(*inflater)
	defer inflaters.Put(z)
	var err error
	if z.compressed, err = p.readChunks(c.meter, z.compressed[:0]); err != nil {
		return err
	}
	// zlib's checksum is left unread, as in browsers.
	stream := z.compressed
	if len(stream) < 2 || stream[0]&0x8f != 8 || stream[1]&0x20 != 0 || be.Uint16(stream)%31 != 0 {
		return p.errMissing
	}
	if err := c.chargeInput(stream, 110); err != nil { // the cost of empty blocks, each with new tables
		return err
	}
	z.source.Reset(stream[2:])
	if err := z.flate.(flate.Resetter).Reset(&z.source, nil); err != nil {
		return errPNGPixels
	}
	p.preparePalette()
	for _, pass := range p.passes {
		if err := p.drawPass(c, z, pass); err != nil {
			return err
		}
	}
	return nil
}

var (
	errPNGPixels   = unusable("the PNG's pixel data is damaged")
	errPNGChecksum = unusable("a PNG checksum is wrong")
)

// readChunks notes the colours and appends the compressed pixels to buf. It reads nothing after those.
// As in Chromium, an IDAT chunk that is cut short or has a wrong checksum counts, and ends the pixels.
func (p *pngImage) readChunks(m *meter, buf []byte) ([]byte, error) {
	for rest, inPixels := p.chunks, false; ; {
		if inPixels && (len(rest) < 8 || string(rest[4:8]) != "IDAT") {
			return buf, nil
		}
		kind, body, after, intact, err := nextPNGChunk(rest)
		if err := m.charge(100 + len(body)); err != nil {
			return buf, err
		}
		rest = after
		switch {
		case string(kind) == "IDAT":
			if p.colorType == pngIndexed && len(p.colors) < 3 {
				return buf, unusable("the PNG has no palette")
			}
			if buf, inPixels = append(buf, body...), true; !intact {
				p.errMissing = cmp.Or(err, errPNGChecksum)
				return buf, nil
			}
		case err != nil:
			return buf, err
		case kind[0]&pngOptional != 0:
			if intact && string(kind) == "tRNS" {
				p.transparency = body
			}
		case !intact:
			return buf, errPNGChecksum
		case string(kind) == "PLTE":
			p.colors, p.transparency = body, nil
		default:
			return buf, unusable("the PNG has a %q chunk before its pixels", kind)
		}
	}
}

func (p *pngImage) drawPass(c *canvas, z *inflater, pass pngPass) error {
	width := (p.width - pass.x + pass.dx - 1) / pass.dx
	if width == 0 {
		return nil
	}
	bits := p.depth * p.channels
	rowLen := 1 + (width*bits+7)/8 // a filter type, then samples
	z.rows = append(z.rows[:0], make([]byte, 2*rowLen)...)
	row, above := z.rows[:rowLen], z.rows[rowLen:]
	for y := pass.y; y < p.height; y += pass.dy {
		if err := c.chargeRow(20+rowLen/2, 3*rowLen+4*width); err != nil {
			return err
		}
		if _, err := io.ReadFull(z.flate, row); err != nil || row[0] > filterPaeth {
			return p.errMissing
		}
		if c.wantsPixels() {
			unfilter(row[0], row[1:], above[1:], (bits+7)/8)
			c.put(p.toRGBA(c.row[:4*width], row[1:]), pass.x, y, pass.dx)
			row, above = above, row
		}
	}
	return nil
}
