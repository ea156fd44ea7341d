// Package imagetest makes image files for tests. The same arguments always give the same bytes,
// and different seeds give different colours.
package imagetest

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"

	"golang.org/x/image/bmp"
)

var (
	le = binary.LittleEndian
	be = binary.BigEndian
)

func colors(seed string) (ground, mark color.NRGBA) {
	h := sha256.Sum256([]byte(seed))
	return color.NRGBA{h[0], h[1], h[2], 0xff}, color.NRGBA{h[3], h[4], h[5], 0xff}
}

// Picture is an opaque square of one colour with its top left quarter in another.
// The raster files of this package all show it.
func Picture(size int, seed string) *image.NRGBA {
	ground, mark := colors(seed)
	img := image.NewNRGBA(image.Rect(0, 0, size, size))
	for y := range size {
		for x := range size {
			if x < size/2 && y < size/2 {
				img.SetNRGBA(x, y, mark)
			} else {
				img.SetNRGBA(x, y, ground)
			}
		}
	}
	return img
}

func encoded(encode func(io.Writer) error) []byte {
	var file bytes.Buffer
	if err := encode(&file); err != nil {
		panic("imagetest: " + err.Error())
	}
	return file.Bytes()
}

// PNG is Picture as a PNG file.
func PNG(size int, seed string) []byte {
	return encoded(func(w io.Writer) error { return png.Encode(w, Picture(size, seed)) })
}

// GIF is Picture as a GIF file.
func GIF(size int, seed string) []byte {
	ground, mark := colors(seed)
	img := image.NewPaletted(image.Rect(0, 0, size, size), color.Palette{ground, mark})
	draw.Draw(img, image.Rect(0, 0, size/2, size/2), image.NewUniform(mark), image.Point{}, draw.Src)
	return encoded(func(w io.Writer) error { return gif.Encode(w, img, nil) })
}

// JPEG is Picture as a JPEG file.
func JPEG(size int, seed string) []byte {
	return encoded(func(w io.Writer) error { return jpeg.Encode(w, Picture(size, seed), &jpeg.Options{Quality: 90}) })
}

// BMP is Picture as a BMP file.
func BMP(size int, seed string) []byte {
	return encoded(func(w io.Writer) error { return bmp.Encode(w, Picture(size, seed)) })
}

// SVG is a drawing like Picture.
func SVG(seed string) []byte {
	ground, mark := colors(seed)
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2">`+
		`<path d="M0 0h2v2H0z" fill="#%x"/><path d="M0 0h1v1H0z" fill="#%x"/></svg>`,
		[]byte{ground.R, ground.G, ground.B}, []byte{mark.R, mark.G, mark.B})
}

// Blank is a fully transparent PNG.
func Blank(size int) []byte {
	return encoded(func(w io.Writer) error { return png.Encode(w, image.NewNRGBA(image.Rect(0, 0, size, size))) })
}

// ICO holds Picture at each size, as 32-bit bitmaps.
func ICO(seed string, sizes ...int) []byte { return icoOf(bitmapFrame, seed, sizes) }

// ICOOfPNGs holds Picture at each size, as PNG files.
func ICOOfPNGs(seed string, sizes ...int) []byte { return icoOf(PNG, seed, sizes) }

func icoOf(encode func(int, string) []byte, seed string, sizes []int) []byte {
	frames := make([]Frame, len(sizes))
	for i, size := range sizes {
		frames[i] = Frame{Size: size, Depth: 32, Data: encode(size, seed)}
	}
	return ICOOfFrames(frames...)
}

// A Frame is a picture in an ICO, with what the directory says about it.
type Frame struct {
	Size, Depth int
	Data        []byte
}

// ICOOfFrames puts frames in an ICO. One without Data points at the bytes of the one before it.
func ICOOfFrames(frames ...Frame) []byte {
	file := le.AppendUint16([]byte{0, 0, 1, 0}, uint16(len(frames)))
	var bodies []byte
	offset, length := 6+16*len(frames), 0
	for _, f := range frames {
		if f.Data != nil {
			offset, length, bodies = offset+length, len(f.Data), append(bodies, f.Data...)
		}
		edge := byte(min(f.Size, 256))
		file = append(file, edge, edge, 0, 0, 1, 0, byte(f.Depth), 0)
		file = le.AppendUint32(le.AppendUint32(file, uint32(length)), uint32(offset))
	}
	return append(file, bodies...)
}

func bitmapFrame(size int, seed string) []byte {
	frame := make([]byte, 40)
	frame[0], frame[12], frame[14] = 40, 1, 32
	le.PutUint32(frame[4:], uint32(size))
	le.PutUint32(frame[8:], uint32(2*size))
	img := Picture(size, seed)
	for i := range size * size {
		c := img.NRGBAAt(i%size, size-1-i/size)
		frame = append(frame, c.B, c.G, c.R, c.A)
	}
	maskStride := (size + 31) / 32 * 4
	return append(frame, make([]byte, maskStride*size)...)
}
