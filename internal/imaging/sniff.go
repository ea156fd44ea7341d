package imaging

import (
	"bytes"

	"github.com/favicon/favicon/internal/svg"
)

// SniffLen is how many bytes Sniff looks at.
const SniffLen = 512

// Sniff returns the format of the file that starts with prefix, or "" if it is no image.
// Give it SniffLen bytes, or the whole file if that is shorter.
func Sniff(prefix []byte) string {
	prefix = prefix[:min(len(prefix), SniffLen)]
	switch {
	case hasPrefix(prefix, pngSignature):
		return PNG
	case hasPrefix(prefix, "\x00\x00\x01\x00"), hasPrefix(prefix, "\x00\x00\x02\x00"):
		return ICO
	case hasPrefix(prefix, "GIF87a"), hasPrefix(prefix, "GIF89a"):
		return GIF
	case hasPrefix(prefix, "\xff\xd8\xff"):
		return JPEG
	case hasPrefix(prefix, "RIFF") && len(prefix) >= 12 && string(prefix[8:12]) == "WEBP":
		return WebP
	case hasPrefix(prefix, "BM") && len(prefix) >= 18 && knownBitmapHeader(le.Uint32(prefix[14:])):
		return BMP
	case svg.MayStartWith(prefix, len(prefix) == SniffLen):
		return SVG
	}
	return ""
}

func hasPrefix(data []byte, prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
