package catalog_test

import (
	"bufio"
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/internal/imagetest"
)

// rateOfBase runs two operations in turns, and reports the rate of the first as a share of the second's.
func rateOfBase(b *testing.B, unit string, batch int, subject, base func()) {
	var spent [2]time.Duration
	for b.Loop() {
		for i, op := range []func(){subject, base} {
			start := time.Now()
			for range batch {
				op()
			}
			spent[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(spent[0].Nanoseconds())/float64(b.N*batch), "ns/op")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), unit)
}

// overLoopback returns a function that asks h on one connection. It costs next to nothing itself, so that
// a client's work does not hide the server's.
func overLoopback(b *testing.B, h http.Handler, target string) func() {
	want := askHandler(h, target).Body.Bytes()
	server := httptest.NewServer(h)
	b.Cleanup(server.Close)
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { conn.Close() })
	request, answers := []byte("GET "+target+" HTTP/1.1\r\nHost: localhost\r\n\r\n"), bufio.NewReaderSize(conn, 1<<20)
	return func() {
		_, err := conn.Write(request)
		for line := []byte(nil); err == nil && string(line) != "\r\n"; {
			line, err = answers.ReadSlice('\n')
		}
		if body, _ := answers.Peek(len(want)); err != nil || !bytes.Equal(body, want) {
			b.Fatal("wrong answer: ", err)
		}
		_, _ = answers.Discard(len(want))
	}
}

// shadedPNG compresses about as well as a real logo does.
func shadedPNG(b *testing.B, size int) []byte {
	img := image.NewNRGBA(image.Rect(0, 0, size, size))
	for y := range size {
		for x := range size {
			if dx, dy := 2*x-size, 2*y-size; dx*dx+dy*dy < size*size {
				img.SetNRGBA(x, y, color.NRGBA{uint8(255 * x / size), uint8(255 * y * y / size / size), uint8(100 * x * y / size / size), 255})
			}
		}
	}
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		b.Fatal(err)
	}
	return file.Bytes()
}

func BenchmarkHandlerHot(b *testing.B) {
	c := pinnedCatalog(b, new(catalog.MemoryStore), favicon.Policy{})
	if err := c.Pin(b.Context(), "example.com", shadedPNG(b, 512)); err != nil {
		b.Fatal(err)
	}
	h := c.Handler(catalog.HandlerOptions{})
	for name, target := range map[string]string{"32px": "/example.com?size=32", "256px": "/example.com?size=256", "globe": "/unknown.example"} {
		b.Run(name, func(b *testing.B) {
			body := askHandler(h, target).Body.Bytes()
			length := fmt.Sprint(len(body))
			bare := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "image/png")
				w.Header().Set("Content-Length", length)
				_, _ = w.Write(body)
			})
			rateOfBase(b, "of-bare-rate", 20, overLoopback(b, h, target), overLoopback(b, bare, target))
		})
	}
}

// BenchmarkHandlerCold compares a first request with what it cannot avoid: decoding, scaling and encoding.
func BenchmarkHandlerCold(b *testing.B) {
	for name, file := range map[string][]byte{
		"png32": shadedPNG(b, 32), "png512": shadedPNG(b, 512), "ico": imagetest.ICO("", 16, 24, 32, 48, 64, 128),
	} {
		c := pinnedCatalog(b, new(catalog.MemoryStore), favicon.Policy{})
		if err := c.Pin(b.Context(), "example.com", file); err != nil {
			b.Fatal(err)
		}
		h := c.Handler(catalog.HandlerOptions{CacheBytes: 1})
		for _, size := range []int{32, 256} {
			b.Run(fmt.Sprintf("%s/to%d", name, size), func(b *testing.B) {
				icon, target := favicon.Icon{Data: file}, fmt.Sprint("/example.com?size=", size)
				rateOfBase(b, "of-Icon.PNG-rate", 1, func() { askHandler(h, target) }, func() { _, _ = icon.PNG(size) })
			})
		}
	}
}

// BenchmarkPictureReport compares the 100 pictures of a report, hot, with Icon and PNG for each.
func BenchmarkPictureReport(b *testing.B) {
	c := pinnedCatalog(b, new(catalog.MemoryStore), favicon.Policy{})
	sites := make([]string, 100)
	for i := range sites {
		sites[i] = fmt.Sprintf("site%d.com", i)
		// The usual kinds: a tab's PNG, an ICO and a touch icon.
		file := [][]byte{shadedPNG(b, 32+i/3), imagetest.ICO(sites[i], 16, 32, 48), shadedPNG(b, 160+i/3)}[i%3]
		if err := c.Pin(b.Context(), sites[i], file); err != nil {
			b.Fatal(err)
		}
	}
	ctx := b.Context()
	pictures := func() {
		for _, site := range sites {
			if picture, err := c.Picture(ctx, site, catalog.PictureOptions{Size: 32}); err != nil || picture.Fallback {
				b.Fatal("no picture: ", err)
			}
		}
	}
	pictures()
	rateOfBase(b, "times-Icon+PNG", 5, pictures, func() {
		for _, site := range sites {
			icon, err := c.Icon(ctx, site)
			if err == nil {
				_, err = icon.PNG(32)
			}
			if err != nil {
				b.Fatal(err)
			}
		}
	})
}
