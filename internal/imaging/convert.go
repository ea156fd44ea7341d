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

func (r *ycbcrRange) convertRow(dst []byte, img *image.YCbCr, y int) {
	stretchChroma(dst[1:], img.Cb, img, y)
	stretchChroma(dst[2:], img.Cr, img, y)
	k := *r
	for x, luma := range img.Y[y*img.YStride:][:len(dst)/4] {
		pixel := dst[4*x:][:4]
		l, cb, cr := (int32(luma)-k.black)*k.luma+1<<15, int32(pixel[1])-128, int32(pixel[2])-128
		le.PutUint32(pixel, rgba(toByte(l+k.crRed*cr), toByte(l-k.cbGreen*cb-k.crGreen*cr), toByte(l+k.cbBlue*cb), 0xff))
	}
}

// stretchChroma writes a plane's value for each pixel of row y to every fourth byte of dst. It interpolates
// halved chroma as browsers do; repeating it, as package image does, leaves blocks that show at an icon's size.
func stretchChroma(dst, plane []byte, img *image.YCbCr, y int) {
	shift, size := chromaShifts[img.SubsampleRatio], img.Rect.Size()
	nearY := y >> shift.Y
	farY := nearY
	if shift.Y == 1 && shift.X < 2 {
		farY = min(max(nearY+2*(y&1)-1, 0), (size.Y-1)/2)
	}
	near, far := plane[nearY*img.CStride:], plane[farY*img.CStride:]
	column := func(i int) int { return 3*int(near[i]) + int(far[i]) }
	if shift.X != 1 {
		for x := range size.X {
			dst[4*x] = byte((column(x>>(shift.X&3)) + 2) >> 2)
		}
		return
	}
	// Each pair of neighbouring samples gives the two pixels between them; the edges have only one sample.
	left := column(0)
	dst[0] = byte((left + 2) >> 2)
	for x := 2; x < size.X; x += 2 {
		right := column(x >> 1)
		dst[4*x-4], dst[4*x] = byte((3*left+right+8)>>4), byte((left+3*right+8)>>4)
		left = right
	}
	if size.X%2 == 0 {
		dst[4*size.X-4] = byte((left + 2) >> 2)
	}
}

func toByte(fixed int32) byte { return byte(min(max(fixed>>16, 0), 0xff)) }
