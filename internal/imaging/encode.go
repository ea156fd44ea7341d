package imaging

import (
	"bytes"
	"image"
	"image/png"
	"sync"
)

// encoderPool keeps compressors, each of which takes over a megabyte.
type encoderPool struct{ pool sync.Pool }

func (p *encoderPool) Get() *png.EncoderBuffer {
	buffer, _ := p.pool.Get().(*png.EncoderBuffer)
	return buffer
}

func (p *encoderPool) Put(buffer *png.EncoderBuffer) { p.pool.Put(buffer) }

var encoder = png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: new(encoderPool)}

// EncodePNG returns img as a PNG file.
func EncodePNG(img image.Image) ([]byte, error) {
	var out bytes.Buffer
	if err := encoder.Encode(&out, img); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}
