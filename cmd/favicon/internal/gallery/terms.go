package gallery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/bot"
)

// terms are what the pages tell of the policy.
type terms struct {
	Formats, MaxBytes                     string
	SameDomain, Manifest, Touch, Fallback bool
}

func (c Config) terms() terms {
	p := c.Policy
	return terms{
		Formats: formatNames(p.Formats), MaxBytes: fileSize(cmp.Or(p.MaxBytes, bot.MaxBytes)), SameDomain: p.SameDomain, Fallback: p.Fallback,
		Manifest: slices.Contains(p.Sources, favicon.SourceManifest), Touch: slices.Contains(p.Sources, favicon.SourceTouch),
	}
}

func formatName(format favicon.Format) string {
	return map[favicon.Format]string{
		favicon.FormatPNG: "PNG", favicon.FormatICO: "ICO", favicon.FormatGIF: "GIF", favicon.FormatJPEG: "JPEG",
		favicon.FormatWebP: "WebP", favicon.FormatBMP: "BMP", favicon.FormatSVG: "SVG",
	}[format]
}

func formatNames(formats []favicon.Format) string {
	if len(formats) == 0 {
		formats = []favicon.Format{favicon.FormatPNG, favicon.FormatICO, favicon.FormatGIF, favicon.FormatJPEG, favicon.FormatWebP}
	}
	var names []string
	for _, format := range formats {
		names = append(names, formatName(format))
	}
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

func fileSize(bytes int64) string {
	switch {
	case bytes%(1<<20) == 0:
		return fmt.Sprint(bytes>>20, " MiB")
	case bytes%(1<<10) == 0:
		return fmt.Sprint(bytes>>10, " KiB")
	}
	return fmt.Sprint(bytes, " bytes")
}
