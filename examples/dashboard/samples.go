package main

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"net/http"

	"github.com/favicon/favicon/favicontest"
)

var (
	sampleCustomer = customer{domain: "acme.example", labels: map[string]string{"newsletter": "postbox.example"}}
	sampleVisits   = map[string]int{
		"https://www.search.example/?q=acme": 4100, "https://images.search.example/": 720, "": 3480,
		"https://morningpost.example/2027/acme": 3115, "https://blog.acme.example/launch": 2260, "Newsletter": 1674,
		"https://m.chatter.example/t/1": 1130, "https://nightowl.example/": 846, "https://videos.acme.example/": 640,
		"https://paperkite.example/": 512, "http://old-forum.example/thread/7": 305, "https://shut-down.example/": 188,
	}
)

// The sites are real; the visits are made up.
var (
	liveCustomer = customer{domain: "python.org", labels: map[string]string{"newsletter": "buttondown.com"}}
	liveVisits   = map[string]int{
		"https://www.google.com/": 4820, "": 3480, "https://news.ycombinator.com/": 3115, "https://github.com/python": 2260,
		"newsletter": 1674, "https://discuss.python.org/": 1130, "https://en.wikipedia.org/": 846,
		"https://docs.python.org/3/": 640, "android-app://com.reddit.frontpage": 512, "https://example.com/": 305,
	}
)

// sampleWeb has sites that declare an icon and sites that keep one at /favicon.ico. Two show a globe: old-forum.example
// has no icon, and shut-down.example does not answer. Two need a plate: nightowl.example is black, and
// paperkite.example white. No visit has come from example.com or wiki.example yet.
func sampleWeb() *favicontest.Web {
	declares := favicontest.HTML(`<link rel="icon" href="/logo.png">`)
	return favicontest.New(favicontest.Pages{
		"https://search.example/":                 declares,
		"https://search.example/logo.png":         tile(47, 107, 224, magnifier),
		"https://morningpost.example/":            declares,
		"https://morningpost.example/logo.png":    tile(242, 140, 24, sunrise),
		"https://acme.example/favicon.ico":        tile(36, 160, 88, leaf),
		"https://blog.acme.example/":              favicontest.HTML(`<title>A blog with no icon of its own</title>`),
		"https://videos.acme.example/favicon.ico": tile(226, 54, 84, play),
		"https://chatter.example/favicon.ico":     tile(132, 84, 230, bubble),
		"https://postbox.example/favicon.ico":     tile(14, 156, 178, envelope),
		"https://nightowl.example/favicon.ico":    logo(moon, color.Black, color.Transparent),
		"https://paperkite.example/favicon.ico":   logo(kite, color.White, color.Transparent),
		"https://old-forum.example/":              favicontest.HTML(`<title>Old forum</title>`),
		"https://example.com/favicon.ico":         tile(52, 62, 118, kite),
		"https://wiki.example/favicon.ico":        tile(154, 106, 0, bubble),
	})
}

// Each shape reports whether it covers a point, with x and y from -1 to 1.

func disc(x, y, radius float64) bool { return math.Hypot(x, y) < radius }

func magnifier(x, y float64) bool {
	handle := math.Abs(x-y) < 0.15 && x+y > 0 && x+y < 1.15
	return (disc(x+0.12, y+0.12, 0.5) || handle) && !disc(x+0.12, y+0.12, 0.3)
}

func sunrise(x, y float64) bool {
	return disc(x, y-0.12, 0.55) && y < 0.12 || math.Abs(y-0.38) < 0.1 && math.Abs(x) < 0.68
}

func play(x, y float64) bool { return x > -0.35 && math.Abs(y) < (0.58-x)*0.6 }

func bubble(x, y float64) bool { return disc(x, 1.25*y+0.1, 0.64) || x > -0.42 && y > 0 && x+y < 0.22 }

func leaf(x, y float64) bool {
	return disc(x-0.45, y-0.45, 1) && disc(x+0.45, y+0.45, 1) && (math.Abs(x+y) > 0.07 || x > 0.15)
}

func moon(x, y float64) bool { return disc(x, y, 0.6) && !disc(x-0.32, y+0.24, 0.5) }

func envelope(x, y float64) bool {
	return math.Abs(x) < 0.62 && math.Abs(y) < 0.45 && math.Abs(y-0.12+0.8*math.Abs(x)) > 0.09
}

func kite(x, y float64) bool { return math.Abs(x)/0.55+max(-(y+0.2)/0.55, (y+0.2)/0.95) < 1 }

func tile(red, green, blue uint8, shape func(x, y float64) bool) http.Handler {
	return logo(shape, color.White, color.NRGBA{R: red, G: green, B: blue, A: 255})
}

// logo answers with a shape on a rounded square. The catalog's scaling smooths the edges.
func logo(shape func(x, y float64) bool, ink, background color.Color) http.Handler {
	const size = 128
	img := image.NewNRGBA(image.Rect(0, 0, size, size))
	for row := range size {
		for column := range size {
			switch x, y := float64(2*column+1)/size-1, float64(2*row+1)/size-1; {
			case shape(x, y):
				img.Set(column, row, ink)
			case disc(max(math.Abs(x)-0.55, 0), max(math.Abs(y)-0.55, 0), 0.45):
				img.Set(column, row, background)
			}
		}
	}
	var file bytes.Buffer
	_ = png.Encode(&file, img) // writing to memory cannot fail
	return favicontest.File("image/png", file.Bytes())
}
