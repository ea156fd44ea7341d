package favicon

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/favicon/favicon/internal/hook"
	"github.com/favicon/favicon/internal/page"
)

// A declaration is what a link or a manifest says of one icon.
type declaration struct {
	source                 Source
	href, mediaType, sizes string
	touch                  bool // it is made for home screens
	lastResort             bool // it is made for dark pages, print or a mask
}

// A candidate is an icon that a site may have.
type candidate struct {
	source Source
	class  class
	edge   int // as declared; 0 if unknown, or if it is said to be an SVG
	href   string
	last   bool // no request is likely to follow its own, so that may close its connection

	// The rest is set once it has been vetted.
	base   page.Base
	url    *url.URL
	inline *found // the icon in a data: URL
	err    error  // why it could never give an icon
}

// A class is a kind of candidate. They are tried in this order.
type class int

const (
	classTab        class = iota // declared at a size that suits a tab
	classUnsized                 // of unknown size, or an SVG
	classLarge                   // touch icons, which are often another drawing, and large ones
	classSmall                   // below the wanted size
	classUnlikely                // its name or type suggests a format that is off, but only its content can tell
	classLastResort              // tried after all the sources
)

const (
	maxTabSize = 64  // a Policy.Size above this is not a tab's
	maxTabEdge = 128 // an icon above this is not made for a tab
	touchEdge  = 180 // the size that a touch icon has by convention

	maxTried   = 8 // of a list, unless that would leave a class fewer than leastTried
	leastTried = 3
	maxListed  = 16 // of each class; more than are tried, since those on a dead host cost no request
)

// A shortlist holds the best of the icons that a page or manifest declares, in the order to try them in.
type shortlist struct {
	policy     *Policy
	candidates []candidate
	refused    []candidate // each href is an address to show

	home              *url.URL // of the page
	base              page.Base
	check             func([]byte, error) (*found, error) // for inline icons
	resolved, decoded int
}

// add puts a declaration in its place. Among equals the last comes first, as HTML says.
func (l *shortlist) add(d declaration) {
	if strings.TrimSpace(d.href) == "" {
		return
	}
	c := l.policy.classify(d)
	// On a crowded page, links that will be refused must not take the room of those that will not.
	if c.err == nil && len(l.candidates) >= maxListed/2 && l.resolved < maxResolved/2 && !page.IsData(c.href) {
		l.vet(&c)
	}
	if c.err != nil {
		l.refuse(c.href, c.err)
		return
	}
	place, _ := slices.BinarySearchFunc(l.candidates, c, compareCandidates)
	if same := slices.IndexFunc(l.candidates, func(other candidate) bool { return other.href == c.href }); same >= place {
		l.candidates = slices.Delete(l.candidates, same, same+1)
	} else if same >= 0 {
		return
	}
	l.candidates = slices.Insert(l.candidates, place, c)

	var listed [classLastResort + 1]int
	room := 2*l.policy.MaxBytes + 4*page.MaxHref // for a whole icon as a data: URL, and the others' URLs
	l.candidates = slices.DeleteFunc(l.candidates, func(c candidate) bool {
		if listed[c.class] == maxListed || int64(len(c.href)) > room {
			return true
		}
		listed[c.class]++
		room -= int64(len(c.href))
		return false
	})
}

func (l *shortlist) refuse(href string, err error) {
	if len(l.refused) < maxListed {
		l.refused = append(l.refused, candidate{href: l.address(href), err: err})
	}
}

// address returns href as errors and traces show it. It may be no URL.
func (l *shortlist) address(href string) string {
	if page.IsData(href) {
		return "data:"
	}
	if u, err := l.base.Resolve(href); err == nil {
		return u.String()
	}
	return strconv.QuoteToASCII(shorten(page.Redact(href)))
}

func compareCandidates(a, b candidate) int {
	if a.class == classSmall && b.class == classSmall {
		return cmp.Compare(b.edge, a.edge)
	}
	return cmp.Or(cmp.Compare(a.class, b.class), cmp.Compare(a.edge, b.edge))
}

// classify rules out only a link whose type and name agree on a format that is off.
func (p *Policy) classify(d declaration) candidate {
	typed, named := declaredFormat(d.mediaType), namedFormat(d.href)
	format := cmp.Or(named, typed)
	off := format != "" && !p.accepts(format)
	c := candidate{source: d.source, href: d.href}
	if format != FormatSVG {
		c.edge = bestEdge(clip(d.sizes), p.Size)
	}
	if d.touch {
		c.edge = cmp.Or(c.edge, touchEdge)
	}
	switch {
	case off && typed == named:
		c.err = hook.FormatError{Format: string(format)}
	case d.lastResort:
		c.class, c.edge = classLastResort, 0
	case off:
		c.class = classUnlikely
	case c.edge == 0:
		c.class = classUnsized
	case c.edge < p.Size:
		c.class = classSmall
	case p.Size <= maxTabSize && (d.touch || c.edge > maxTabEdge):
		c.class = classLarge
	}
	return c
}

// A score says how well an icon serves. It is the same for all that are large enough, so the search ends at the first.
type score int

const scoreLeast score = 1 // of an SVG that cannot be drawn

// scoreOf takes an edge of 0 to be large enough.
func scoreOf(c class, edge, size int) score {
	points := scoreLeast + score(min(cmp.Or(edge, size), size))
	if c != classLastResort {
		points += score(size)
	}
	return points
}

// promise returns the most that c can be expected to score.
func (c candidate) promise(size int) score {
	if c.class == classUnlikely {
		return scoreLeast + 1
	}
	return scoreOf(c.class, c.edge, size)
}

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

// namedFormat returns the format that an href's extension, or a data: URL's own type, suggests, or "".
func namedFormat(href string) Format {
	href = strings.TrimSpace(href)
	if page.IsData(href) {
		mediaType, _, _ := strings.Cut(href[len("data:"):], ",")
		return declaredFormat(mediaType)
	}
	if end := strings.IndexAny(href, "?#"); end >= 0 {
		href = href[:end]
	}
	return declaredFormat(strings.TrimPrefix(path.Ext(href), "."))
}

// declaredFormat returns the format that a media type or subtype names, or "" where it names none that is known.
func declaredFormat(mediaType string) Format {
	mediaType, _, _ = strings.Cut(strings.ToLower(mediaType), ";")
	switch subtype := strings.TrimPrefix(strings.TrimSpace(mediaType), "image/"); subtype {
	case "x-icon", "vnd.microsoft.icon", "ico", "icon":
		return FormatICO
	case "jpeg", "jpg":
		return FormatJPEG
	case "svg+xml", "svg":
		return FormatSVG
	case "bmp", "x-ms-bmp":
		return FormatBMP
	case "png", "gif", "webp", "avif", "jxl", "tiff", "heic":
		return Format("image/" + subtype)
	}
	return ""
}

// clip bounds the work on an attribute that is short on any real page.
func clip(value string) string { return value[:min(len(value), 256)] }
