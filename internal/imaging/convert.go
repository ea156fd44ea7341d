package imaging

import (
	"image"
	"image/draw"
)

// A ycbcrRange turns luma and chroma into red, green and blue. The factors are BT.601's, times 65536.
type ycbcrRange struct{ black, luma, crRed, cbGreen, crGreen, cbBlue int32 }

var (
	fullRange  = ycbcrRange{0, 65536, 91881, 22554, 46802, 116130}   // JPEG
	videoRange = ycbcrRange{16, 76309, 104597, 25675, 53279, 132201} // lossy WebP: black is 16, white 235
)

// drawImage puts what the JPEG or WebP decoder returned on the canvas, with its corner at x, y.
func drawImage(c *canvas, img image.Image, x, y int, levels *ycbcrRange) {
	size := img.Bounds().Size()
	row := c.row[:4*size.X]
	for i := 0; i < size.Y && c.wantsPixels(); i++ {
		switch img := img.(type) {
		case *image.NRGBA:
			copy(row, img.Pix[i*img.Stride:])
		case *image.YCbCr:
			levels.convertRow(row, img, i)
		case *image.NYCbCrA:
			levels.convertRow(row, &img.YCbCr, i)
			for j, alpha := range img.A[i*img.AStride:][:size.X] {
				row[4*j+3] = alpha
			}
		default: // grey, RGB and CMYK are opaque, so premultiplying changes nothing
			dst := &image.RGBA{Pix: row, Stride: len(row), Rect: image.Rect(0, 0, size.X, 1)}
			draw.Draw(dst, dst.Rect, img, image.Pt(0, i), draw.Src)
		}
		c.put(row, x, y+i, 1)
	}
}

// chromaShifts says how many times each ratio halves the chroma planes' width and height.
var chromaShifts = [...]image.Point{
	image.YCbCrSubsampleRatio444: {0, 0},
	image.YCbCrSubsampleRatio422: {1, 0},
	image.YCbCrSubsampleRatio420: {1, 1},
	image.YCbCrSubsampleRatio440: {0, 1},
	image.YCbCrSubsampleRatio411: {2, 0},
	image.YCbCrSubsampleRatio410: {2, 1},
}

// convertRow interpolates halved chroma as browsers do. Repeating it, as package image does, leaves
// blocks of colour that are plain to see at an icon's size.
func (r *ycbcrRange) convertRow(dst []byte, img *image.YCbCr, y int) {
	shift := chromaShifts[img.SubsampleRatio]
	nearRow, farRow := chromaPair(y, img.Rect.Dy(), shift.Y)
	nearRow, farRow = nearRow*img.CStride, farRow*img.CStride
	width := len(dst) / 4
	for x, luma := range img.Y[y*img.YStride:][:width] {
		near, far := chromaPair(x, width, shift.X)
		blend := func(plane []byte) int32 {
			sides := int32(plane[nearRow+far]) + int32(plane[farRow+near])
			return (9*int32(plane[nearRow+near])+3*sides+int32(plane[farRow+far])+8)>>4 - 128
		}
		l, cb, cr := (int32(luma)-r.black)*r.luma+1<<15, blend(img.Cb), blend(img.Cr)
		le.PutUint32(dst[4*x:], rgba(toByte(l+r.crRed*cr), toByte(l-r.cbGreen*cb-r.crGreen*cr), toByte(l+r.cbBlue*cb), 0xff))
	}
}

// chromaPair returns the two chroma samples nearest to the ith of n pixels along one axis.
func chromaPair(i, n, shift int) (near, far int) {
	near = i >> (shift & 3)
	if shift != 1 {
		return near, near
	}
	return near, min(max(near+2*(i&1)-1, 0), (n-1)>>1)
}

func toByte(fixed int32) byte { return byte(min(max(fixed>>16, 0), 0xff)) }
