package imagetest

import (
	"compress/zlib"
	"hash/crc32"
	"io"
	"slices"
)

// Bomb is a valid, black, one-bit PNG: a small file, however many pixels it has.
func Bomb(size int) []byte {
	return PNGOfChunks(PNGHeader(size, size, 1, 0, 0), zeroPixels(size*(1+(size+7)/8)))
}

// PNGOfChunks puts the signature before chunks, and the end chunk after them.
func PNGOfChunks(chunks ...[]byte) []byte {
	return slices.Concat([]byte("\x89PNG\r\n\x1a\n"), slices.Concat(chunks...), PNGChunk("IEND", nil))
}

// PNGChunk gives body its length, kind and checksum.
func PNGChunk(kind string, body []byte) []byte {
	chunk := slices.Concat(be.AppendUint32(nil, uint32(len(body))), []byte(kind), body)
	return be.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
}

// PNGHeader is an IHDR chunk.
func PNGHeader(width, height int, depth, colorType, interlace byte) []byte {
	body := be.AppendUint32(be.AppendUint32(nil, uint32(width)), uint32(height))
	return PNGChunk("IHDR", append(body, depth, colorType, 0, 0, interlace))
}

// PNGPixels is an IDAT chunk that holds rows, each with its filter type, the given number of times.
func PNGPixels(rows []byte, times int) []byte {
	return PNGChunk("IDAT", encoded(func(w io.Writer) error {
		z := zlib.NewWriter(w)
		for range times {
			if _, err := z.Write(rows); err != nil {
				return err
			}
		}
		return z.Close()
	}))
}

// zeroPixels is an IDAT chunk of n zero bytes.
func zeroPixels(n int) []byte {
	piece := 1 << 12
	for n%piece != 0 {
		piece--
	}
	return PNGPixels(make([]byte, piece), n/piece)
}
