package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"

	"github.com/favicon/favicon/internal/imagetest"
)

// A site is generated, and the same on every run.
type site struct {
	name  string
	files map[string]file // by path
}

type file struct {
	contentType    string
	plain, gzipped []byte
}

func (s site) host() string {
	return strings.ReplaceAll(strings.ToLower(s.name), " ", "-") + ".example"
}

const (
	usualLinks = `<link rel="icon" sizes="16x16" href="/16.png"><link rel="icon" sizes="32x32" href="/32.png">` +
		`<link rel="apple-touch-icon" sizes="180x180" href="/apple-touch-icon.png">`
	kB = 1000
)

func generateSites() []site {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	typical := func(links string) string { return g.page(8*kB, links, 100*kB, "") }
	return []site{
		g.site("small page", g.page(kB, usualLinks, 4*kB, ""), 70),
		g.site("typical page", typical(usualLinks), 70),
		g.site("1 MB page", g.page(8*kB, usualLinks, 1000*kB, ""), 70),
		g.site("1 MB head", g.page(1000*kB, usualLinks, 100*kB, ""), 70),
		g.site("late link in 100 kB", g.page(8*kB, "", 100*kB, usualLinks), 70),
		g.site("late link in 1 MB", g.page(8*kB, "", 1000*kB, usualLinks), 70),
		g.site("50 kB robots txt", typical(usualLinks), 1600),
		g.site("500 kB robots txt", typical(usualLinks), 16000),
		g.site("512 px icon", typical(`<link rel="icon" href="/512.png">`), 70),
		g.site("20-frame ICO", typical(`<link rel="icon" href="/frames.ico">`), 70),
	}
}

type generator struct{ *rand.Rand }

func (g generator) site(name, page string, robotsRules int) site {
	robots := []byte("User-agent: *\n")
	for n := range robotsRules {
		robots = fmt.Appendf(robots, "Disallow: /%s/%d/*?id=\n", g.word(), n)
	}
	var frames []int
	for size := 12; len(frames) < 20; size += 2 {
		frames = append(frames, size)
	}
	return site{name, map[string]file{
		"/":                     textFile("text/html; charset=utf-8", []byte(page)),
		"/robots.txt":           textFile("text/plain", robots),
		"/16.png":               g.logo(16),
		"/32.png":               g.logo(32),
		"/apple-touch-icon.png": g.logo(180),
		"/512.png":              g.logo(512),
		"/favicon.ico":          {contentType: "image/x-icon", plain: imagetest.ICO(name, 16, 32, 48)},
		"/frames.ico":           {contentType: "image/x-icon", plain: imagetest.ICO(name, frames...)},
	}}
}

func (g generator) word() string {
	words := [...]string{"news", "item", "card", "price", "title", "world", "search", "column", "media", "footer", "today"}
	return words[g.IntN(len(words))]
}

func (g generator) page(headBytes int, headLinks string, bodyBytes int, lateLinks string) string {
	var page strings.Builder
	page.WriteString(`<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Home</title>`)
	for page.Len() < headBytes {
		fmt.Fprintf(&page, `<meta property="og:%s" content="%s"><link rel="preload" as="script" href="/js/%x.js"><script>`, g.word(), g.word(), g.Uint32())
		for range 10 {
			fmt.Fprintf(&page, `if(%s<%d){show("<b>%s</b>")}`, g.word(), g.IntN(999), g.word())
		}
		page.WriteString("</script>\n")
	}
	page.WriteString(headLinks + "</head><body>")
	for page.Len() < headBytes+bodyBytes {
		fmt.Fprintf(&page, `<div class="%s %s"><a href="/%s/%d">%s %s</a><p>The %s of the %s.</p></div>`+"\n",
			g.word(), g.word(), g.word(), g.IntN(1e6), g.word(), g.word(), g.word(), g.word())
	}
	return page.String() + lateLinks + "</body></html>"
}

// logo is a shaded disc with some grain, so that it compresses about as real artwork does.
func (g generator) logo(size int) file {
	img := image.NewNRGBA(image.Rect(0, 0, size, size))
	for y := range size {
		for x := range size {
			if dx, dy := 2*x-size, 2*y-size; dx*dx+dy*dy < size*size {
				copy(img.Pix[img.PixOffset(x, y):], []byte{byte(250 * x / size), byte(250*y/size + g.IntN(16)/15), 200, 255})
			}
		}
	}
	var data bytes.Buffer
	_ = png.Encode(&data, img)
	return file{contentType: "image/png", plain: data.Bytes()}
}

func textFile(contentType string, text []byte) file {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(text)
	_ = w.Close()
	return file{contentType, text, packed.Bytes()}
}

// answer returns what the site says to req. Nothing on it ever changes.
func (s site) answer(req *http.Request, compress bool) (int, http.Header, []byte) {
	const etag = `"1"`
	f, ok := s.files[req.URL.RequestURI()]
	switch {
	case !ok:
		return http.StatusNotFound, http.Header{}, nil
	case req.Header.Get("If-None-Match") == etag:
		return http.StatusNotModified, http.Header{}, nil
	}
	header, body := http.Header{"Content-Type": {f.contentType}, "Etag": {etag}}, f.plain
	if compress && f.gzipped != nil {
		header["Content-Encoding"], body = []string{"gzip"}, f.gzipped
	}
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	return http.StatusOK, header, body
}
