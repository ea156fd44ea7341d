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

var sampleRows = []row{
	{"search.example", 4820}, {"morningpost.example", 3115}, {"clips.example", 2260}, {"chatter.example", 1674},
	{"old-forum.example", 1130}, {"gardening.example", 846}, {"nightowl.example", 512}, {"shut-down.example", 305},
	{"postbox.example", 188},
}

// The sites are real; the visits are made up.
var liveRows = []row{
	{"google.com", 4820}, {"ycombinator.com", 3115}, {"github.com", 2260}, {"duckduckgo.com", 1674},
	{"wikipedia.org", 1130}, {"go.dev", 846}, {"mozilla.org", 512}, {"example.com", 305},
}

// sampleWeb has sites that declare an icon, sites that keep one at /favicon.ico, and two that will show a globe:
// old-forum.example has no icon, and shut-down.example does not answer.
func sampleWeb() *favicontest.Web {
	declares := favicontest.HTML(`<link rel="icon" href="/logo.png">`)
	return favicontest.New(favicontest.Pages{
		"https://search.example/":               declares,
		"https://search.example/logo.png":       logo(color.NRGBA{R: 47, G: 107, B: 224}, magnifier),
		"https://morningpost.example/":          declares,
		"https://morningpost.example/logo.png":  logo(color.NRGBA{R: 242, G: 140, B: 24}, sunrise),
		"https://clips.example/":                declares,
		"https://clips.example/logo.png":        logo(color.NRGBA{R: 226, G: 54, B: 84}, play),
		"https://chatter.example/favicon.ico":   logo(color.NRGBA{R: 132, G: 84, B: 230}, bubble),
		"https://gardening.example/favicon.ico": logo(color.NRGBA{R: 36, G: 160, B: 88}, leaf),
		"https://nightowl.example/favicon.ico":  logo(color.NRGBA{R: 52, G: 62, B: 118}, moon),
		"https://postbox.example/favicon.ico":   logo(color.NRGBA{R: 14, G: 156, B: 178}, envelope),
		"https://old-forum.example/":            favicontest.HTML(`<title>Old forum</title>`),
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

// logo answers with a white shape on a rounded square. The catalog's scaling smooths the edges.
func logo(background color.NRGBA, shape func(x, y float64) bool) http.Handler {
	const size = 128
	background.A = 255
	img := image.NewNRGBA(image.Rect(0, 0, size, size))
	for row := range size {
		for column := range size {
			switch x, y := float64(2*column+1)/size-1, float64(2*row+1)/size-1; {
			case shape(x, y):
				img.Set(column, row, color.White)
			case disc(max(math.Abs(x)-0.55, 0), max(math.Abs(y)-0.55, 0), 0.45):
				img.Set(column, row, background)
			}
		}
	}
	var file bytes.Buffer
	_ = png.Encode(&file, img) // writing to memory cannot fail
	return favicontest.File("image/png", file.Bytes())
}
