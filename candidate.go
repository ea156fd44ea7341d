package favicon

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
)

// A candidate is an icon that a site may have.
type candidate struct {
	source Source
	href   string
	url    *url.URL
	inline *Icon // from a data: URL
	edge   int   // as declared; 0 if unknown
	vector bool  // it is said to be an SVG
	spare  bool  // made for dark pages or for a mask, or likely to be refused: only better than nothing
}

// rank orders requests, lowest first: the smallest of at least size, unknown sizes, SVG, then the largest below.
func (c candidate) rank(size int) int {
	const tier = maxDeclaredEdge + 1
	var rank int
	switch {
	case c.vector:
		rank = 2 * tier
	case c.edge >= size:
		rank = c.edge
	case c.edge == 0:
		rank = tier
	default:
		rank = 4*tier - c.edge
	}
	if c.spare {
		rank += 4 * tier
	}
	return rank
}

// score says how well an icon would serve, if it is as c describes it. Unlike rank, it is the same for every raster
// that is large enough, or may be: the search ends at one of those.
func score(c candidate, size int) int {
	points := 2 * min(cmp.Or(c.edge, size), size)
	if c.vector {
		points = 2*size - 1
	}
	if !c.spare {
		points += 2 * size
	}
	return points
}

const maxDeclaredEdge = 1<<16 - 1

// bestEdge returns the edge, among sizes such as "16x16 48x48", that best serves want, or 0.
func bestEdge(sizes string, want int) int {
	best := 0
	for size := range strings.FieldsFuncSeq(strings.ToLower(sizes), func(r rune) bool { return r <= ' ' || r == ',' }) {
		w, h, _ := strings.Cut(size, "x")
		width, errWidth := strconv.ParseUint(w, 10, 16)
		height, errHeight := strconv.ParseUint(h, 10, 16)
		if errWidth != nil || errHeight != nil {
			continue
		}
		if edge := int(max(width, height)); best < want && edge > best || edge >= want && edge < best {
			best = edge
		}
	}
	return best
}

// declaredFormat returns the format that a type attribute names, or "" where it names none that is known.
func declaredFormat(mediaType string) Format {
	mediaType, _, _ = strings.Cut(strings.ToLower(mediaType), ";")
	switch subtype := strings.TrimPrefix(strings.TrimSpace(mediaType), "image/"); subtype {
	case "x-icon", "vnd.microsoft.icon", "ico", "icon":
		return FormatICO
	case "png":
		return FormatPNG
	case "jpeg", "jpg":
		return FormatJPEG
	case "svg+xml", "svg":
		return FormatSVG
	case "bmp", "x-ms-bmp":
		return FormatBMP
	case "gif", "webp", "avif", "jxl", "tiff", "heic":
		return Format("image/" + subtype)
	}
	return ""
}
