package imaging

import (
	"bytes"
	"cmp"
	"compress/flate"
	"errors"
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

var (
	errPNGPixels   = unusable("the PNG's pixel data is damaged")
	errPNGChecksum = unusable("a PNG checksum is wrong")
)

type pngImage struct {
	frame
	colorType       byte
	depth, channels int
	passes          []pngPass
	chunks          []byte // all that follows IHDR
	skipExif        bool   // browsers take only the first, and none inside an ICO

	colors, transparency []byte   // the bodies of PLTE and tRNS
	errMissing           error    // why the pixels would end early
	palette              *palette // for one channel of at most 8 bits
	key                  []byte   // for the others: the pixel that is transparent
}

// nextPNGChunk splits off the first chunk. Its flaw is nil, errPNGChecksum, or errCutShort with as much as there is.
func nextPNGChunk(data []byte) (kind, body, rest []byte, flaw error) {
	if len(data) < 8 {
		return nil, nil, nil, errCutShort
	}
	if uint64(be.Uint32(data))+12 > uint64(len(data)) {
		return data[4:8], data[8:], nil, errCutShort
	}
	end := 8 + int(be.Uint32(data))
	if crc32.ChecksumIEEE(data[4:end]) != be.Uint32(data[end:]) {
		flaw = errPNGChecksum
	}
	return data[4:8], data[8:end], data[end+4:], flaw
}

func readPNG(data []byte, inICO bool) *frame {
	const headerEnd = len(pngSignature) + 12 + 13
	if len(data) < headerEnd {
		return &frame{err: errCutShort}
	}
	kind, header, _, flaw := nextPNGChunk(data[len(pngSignature):headerEnd])
	if flaw != nil || string(kind) != "IHDR" || len(header) != 13 {
		return &frame{err: unusable("the PNG header is damaged")}
	}
	colorType, depth, interlace := pngColorTypes[header[9]], int(header[8]), int(header[12])
	if !slices.Contains(colorType.depths, depth) || header[10] != 0 || header[11] != 0 || interlace > 1 {
		return &frame{err: unusable("the PNG header names an unknown encoding")}
	}
	p := &pngImage{
		colorType: header[9], depth: depth, channels: colorType.channels,
		passes: pngPassesByInterlace[interlace], chunks: data[headerEnd:], skipExif: inICO,
	}
	p.frame = frame{width: int(int32(be.Uint32(header))), height: int(int32(be.Uint32(header[4:]))), draw: p.drawPasses}
	return &p.frame
}

// An inflater holds what can be used again from one PNG to the next.
type inflater struct {
	compressed bytes.Buffer
	flate      io.Reader
	rows       []byte
}

var inflaters = sync.Pool{New: func() any { return &inflater{flate: flate.NewReader(nil)} }}

func (p *pngImage) drawPasses(c *canvas) error {
	z := inflaters.Get().(*inflater)
	defer inflaters.Put(z)
	z.compressed.Reset()
	if err := p.readChunks(c.meter, &z.compressed); err != nil {
		return err
	}
	// zlib's checksum is left unread, as in browsers.
	if header := z.compressed.Next(2); len(header) < 2 || header[0]&0x8f != 8 || header[1]&0x20 != 0 || be.Uint16(header)%31 != 0 {
		return p.errMissing
	}
	if !c.spendOnInput(z.compressed.Bytes(), 110) { // the cost of empty blocks, each with new tables
		return c.stopped
	}
	_ = z.flate.(flate.Resetter).Reset(&z.compressed, nil) // it never fails
	for _, pass := range p.passes {
		if !p.drawPass(c, z, pass) {
			return p.errMissing
		}
	}
	return nil
}

// readChunks notes what precedes the pixels, and writes those to compressed. It reads nothing after them.
// As in Chromium, an IDAT chunk that is cut short or has a wrong checksum counts, and ends the pixels.
func (p *pngImage) readChunks(m *meter, compressed *bytes.Buffer) error {
	for rest := p.chunks; ; {
		kind, body, after, flaw := nextPNGChunk(rest)
		rest = after
		switch {
		case !m.spend(100 + len(body)):
			return m.stopped
		case string(kind) == "IDAT":
			compressed.Write(body)
			if flaw != nil || len(rest) < 8 || string(rest[4:8]) != "IDAT" {
				p.errMissing = cmp.Or(flaw, errPNGPixels)
				return p.prepareColors()
			}
		case errors.Is(flaw, errCutShort), flaw != nil && kind[0]&pngOptional == 0:
			return flaw
		case flaw != nil: // an optional chunk with a wrong checksum is skipped
		case string(kind) == "tRNS":
			p.transparency = body
		case string(kind) == "eXIf" && !p.skipExif:
			p.orientation, p.skipExif = exifOrientation(body), true
		case string(kind) == "PLTE":
			p.colors, p.transparency = body, nil
		case kind[0]&pngOptional == 0:
			return unusable("the PNG has a %q chunk before its pixels", kind)
		}
	}
}

// drawPass reports whether the pass's rows are all there.
func (p *pngImage) drawPass(c *canvas, z *inflater, pass pngPass) bool {
	width, bits := (p.width-pass.x+pass.dx-1)/pass.dx, p.depth*p.channels
	step, length := (bits+7)/8, (width*bits+7)/8
	// Filters see a pixel of zeros to the left of each row. The filter type is read into that pixel's last byte.
	z.rows = append(z.rows[:0], make([]byte, 2*(step+length))...)
	row, above := z.rows[:step+length], z.rows[step+length:]
	for y := pass.y; y < p.height && width > 0 && c.spendOnRow(20+length/2, 3*length+4*width); y += pass.dy {
		_, err := io.ReadFull(z.flate, row[step-1:])
		filter := row[step-1]
		if err != nil || filter > filterPaeth {
			return false
		}
		if c.wantsPixels() {
			row[step-1] = 0
			unfilter(filter, row, above, step)
			c.put(p.toRGBA(c.row[:4*width], row[step:]), pass.x, y, pass.dx)
			row, above = above, row
		}
	}
	return true
}
