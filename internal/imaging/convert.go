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
	row, chroma := c.row[:4*size.X], make([]uint32, size.X)
	for i := 0; i < size.Y && c.wantsPixels(); i++ {
		switch img := img.(type) {
		case *image.NRGBA:
			copy(row, img.Pix[i*img.Stride:])
		case *image.YCbCr:
			levels.convertRow(row, chroma, img, i)
		case *image.NYCbCrA:
			levels.convertRow(row, chroma, &img.YCbCr, i)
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

// convertRow fills dst from row y, with chroma as room to work in. It interpolates halved chroma as browsers do;
// repeating it, as package image does, leaves blocks that show at an icon's size.
func (r ycbcrRange) convertRow(dst []byte, chroma []uint32, img *image.YCbCr, y int) {
	shift, last := chromaShifts[img.SubsampleRatio], img.Rect.Max.Sub(image.Pt(1, 1))
	near, far := chromaSamples(y, last.Y, shift.Y, shift.Y == 1 && shift.X < 2)
	near, far = near*img.CStride, far*img.CStride
	// Cb is in a word's low half and Cr in its high one, so that one sum serves both.
	both := func(i int) uint32 { return uint32(img.Cb[i]) | uint32(img.Cr[i])<<16 }
	for i := range last.X>>shift.X + 1 {
		chroma[i] = 3*both(near+i) + both(far+i)
	}
	for x, luma := range img.Y[y*img.YStride:][:last.X+1] {
		near, far := chromaSamples(x, last.X, shift.X, shift.X == 1)
		sum := (3*chroma[near] + chroma[far] + 8<<16 + 8) >> 4
		l, cb, cr := (int32(luma)-r.black)*r.luma+1<<15, int32(byte(sum))-128, int32(sum>>16)-128
		le.PutUint32(dst[4*x:], rgba(toByte(l+r.crRed*cr), toByte(l-r.cbGreen*cb-r.crGreen*cr), toByte(l+r.cbBlue*cb), 0xff))
	}
}

// chromaSamples returns the sample that covers pixel i, along one axis, and the one to mix a quarter of into it.
func chromaSamples(i, last, shift int, interpolate bool) (near, far int) {
	if interpolate {
		return i >> 1, min(max(i+2*(i&1)-1, 0), last) >> 1
	}
	return i >> shift, i >> shift
}

func toByte(fixed int32) byte { return byte(min(max(fixed>>16, 0), 0xff)) }
