package imaging

import (
	"bytes"
	"compress/lzw"
	"image"
	"io"
)

// GIF is read here because image/gif refuses flaws that browsers ignore and old icons have: a frame
// that overhangs its canvas, extra pixel data, an index past the palette, no terminator.

const (
	gifExtension      = 0x21
	gifImage          = 0x2c
	gifGraphicControl = 0xf9
)

var errGIFPixels = unusable("the GIF's pixel data is damaged")

// gifPassesByInterlace gives each pass's first row and the distance between its rows.
var gifPassesByInterlace = [2][]struct{ y, dy int }{{{0, 1}}, {{0, 8}, {4, 8}, {2, 4}, {1, 2}}}

// A gifFrame is the first picture in a GIF.
type gifFrame struct {
	bounds      image.Rectangle
	interlace   byte
	colors      []byte
	transparent int // an index, or -1
	codeBits    int
	blocks      []byte
}

func readGIF(data []byte) *frame {
	const headerLen, descriptorLen = 13, 10
	if len(data) < headerLen {
		return &frame{err: errCutShort}
	}
	g := &gifFrame{transparent: -1}
	rest := g.readColors(data[headerLen:], data[10])
	for len(rest) >= 2 && rest[0] == gifExtension {
		if rest[1] == gifGraphicControl && len(rest) > 6 {
			g.transparent = -1
			if rest[3]&1 != 0 {
				g.transparent = int(rest[6])
			}
		}
		rest = gifBlocks(rest[2:], io.Discard)
	}
	if len(rest) > 0 && rest[0] != gifImage {
		return &frame{err: unusable("the GIF holds no picture")}
	}
	if len(rest) < descriptorLen {
		return &frame{err: errCutShort}
	}
	point := func(b []byte) image.Point { return image.Pt(int(le.Uint16(b)), int(le.Uint16(b[2:]))) }
	g.bounds = image.Rectangle{Max: point(rest[5:])}.Add(point(rest[1:]))
	g.interlace = rest[9] >> 6 & 1
	if rest = g.readColors(rest[descriptorLen:], rest[9]); len(rest) == 0 {
		return &frame{err: errCutShort}
	}
	g.codeBits, g.blocks = int(rest[0]), rest[1:]
	screen := point(data[6:])
	return &frame{width: max(screen.X, g.bounds.Max.X), height: max(screen.Y, g.bounds.Max.Y), draw: g.draw}
}

// readColors takes the palette that flags announce, if any, and returns what follows it.
func (g *gifFrame) readColors(data []byte, flags byte) []byte {
	if flags&0x80 == 0 {
		return data
	}
	g.colors = data[:min(len(data), 6<<(flags&7))]
	return data[len(g.colors):]
}

// gifBlocks writes the contents of a run of length-prefixed blocks to w, and returns what follows it:
// nil if the run has no end.
func gifBlocks(data []byte, w io.Writer) []byte {
	for len(data) > 0 {
		if data[0] == 0 {
			return data[1:]
		}
		end := min(1+int(data[0]), len(data))
		_, _ = w.Write(data[1:end])
		data = data[end:]
	}
	return nil
}

func (g *gifFrame) draw(c *canvas) error {
	var compressed bytes.Buffer
	errMissing := errGIFPixels
	if gifBlocks(g.blocks, &compressed) == nil {
		errMissing = errCutShort // which matters only if pixels are missing
	}
	colors := newPalette(g.colors, 3, false)
	if g.transparent >= 0 {
		colors[g.transparent] = 0
	}
	source := lzw.NewReader(&compressed, lzw.LSB, g.codeBits)
	indexes, row := make([]byte, g.bounds.Dx()), c.row[:4*g.bounds.Dx()]
	for _, pass := range gifPassesByInterlace[g.interlace] {
		for y := g.bounds.Min.Y + pass.y; y < g.bounds.Max.Y && c.spendOnRow(6*len(indexes), 3*len(indexes)); y += pass.dy {
			if _, err := io.ReadFull(source, indexes); err != nil {
				return errMissing
			}
			if c.wantsPixels() {
				colors.expand(row, indexes, 8)
				c.put(row, g.bounds.Min.X, y, 1)
			}
		}
	}
	return nil
}
