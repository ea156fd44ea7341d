package favicon

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/favicon/favicon/internal/page"
)

const (
	maxCandidates = 8   // declared icons that a lookup tries
	maxExamined   = 256 // declarations whose href is resolved, which can be slow
	maxPassed     = 16  // declarations whose refusal is reported
)

// A candidate is an icon that a site may have.
type candidate struct {
	source Source
	href   string
	url    *url.URL
	inline []byte // the bytes of a data: URL
	edge   int    // as declared; 0 if unknown
	vector bool   // it is said to be an SVG
	spare  bool   // made for dark pages or for a mask, or likely to be refused: only better than nothing
}

// A shortlist holds the best of the icons that a page or manifest declares, best first.
type shortlist struct {
	policy     *Policy
	resolve    func(href string) (*url.URL, error)
	candidates []candidate
	passed     []failure
	examined   int
}

// add ranks a declared icon, of which c holds the source, href and what else the declaration alone shows.
func (l *shortlist) add(c candidate, mediaType, sizes string) {
	if strings.TrimSpace(c.href) == "" || l.examined == maxExamined {
		return
	}
	c.edge = cmp.Or(bestEdge(sizes, l.policy.Size), c.edge)
	typed := declaredFormat(mediaType)
	if typed != "" && !l.policy.accepts(typed) {
		l.pass(c, errFormatOff(typed))
		return
	}
	name, _, _ := strings.Cut(c.href, "?")
	c.vector = typed == FormatSVG || typed == "" && strings.EqualFold(path.Ext(name), ".svg") || strings.HasPrefix(name, "data:image/svg")
	c.spare = c.spare || c.vector && !l.policy.accepts(FormatSVG) // only its content can rule it out

	place := len(l.candidates)
	for place > 0 && l.compare(c, l.candidates[place-1]) < 0 {
		place--
	}
	if place == maxCandidates {
		return
	}
	l.examined++
	if err := l.locate(&c); err != nil {
		l.pass(c, err)
		return
	}
	twin := slices.IndexFunc(l.candidates, func(other candidate) bool { return c.inline == nil && *other.url == *c.url })
	switch {
	case twin < 0:
	case twin < place:
		return
	default:
		l.candidates = slices.Delete(l.candidates, twin, twin+1)
	}
	l.candidates = slices.Insert(l.candidates, place, c)
	l.trim()
}

func (l *shortlist) locate(c *candidate) (err error) {
	if !page.IsData(c.href) {
		c.url, err = l.resolve(c.href)
		return err
	}
	data, err := page.DecodeData(c.href)
	if err != nil {
		return err
	}
	c.href, c.url, c.inline = "data:", inlineURL, data
	return l.policy.checkFile(data)
}

// trim drops the worst candidates that are too many, or whose inline bytes are.
func (l *shortlist) trim() {
	inlineBytes := int64(0)
	l.candidates = slices.DeleteFunc(l.candidates, func(c candidate) bool {
		inlineBytes += int64(len(c.inline))
		return c.inline != nil && inlineBytes > l.policy.MaxBytes
	})
	l.candidates = slices.Delete(l.candidates, min(len(l.candidates), maxCandidates), len(l.candidates))
}

func (l *shortlist) pass(c candidate, err error) {
	if len(l.passed) == maxPassed {
		return
	}
	address := strconv.QuoteToASCII(shorten(c.href))
	if page.IsData(c.href) {
		address = "data:"
	} else if u, err := l.resolve(c.href); err == nil {
		address = u.String()
	}
	l.passed = append(l.passed, failure{StepIcon, address, err})
}

// compare orders by declared size: the smallest of at least Size, unknown sizes, SVG, then the largest below Size.
func (l *shortlist) compare(a, b candidate) int {
	return cmp.Compare(a.rank(l.policy.Size), b.rank(l.policy.Size))
}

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

// worth scores an icon against the wanted size. Any raster that is large enough has the top score, and SVG the next.
func worth(vector bool, edge, size int) int {
	if vector {
		return 2*size - 1
	}
	return 2 * min(edge, size)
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
