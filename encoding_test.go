package favicon_test

import (
	"bytes"
	"compress/zlib"
	"errors"
	"net/http"
	"slices"
	"testing"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/imagetest"
)

func TestContentEncodings(t *testing.T) {
	image := imagetest.PNG(32, "a")
	packed := gzipped(image)
	var deflated bytes.Buffer
	w := zlib.NewWriter(&deflated)
	_, _ = w.Write(image)
	_ = w.Close()
	emptyBlocks := bytes.Repeat([]byte{0, 0, 0, 0xff, 0xff}, 30_000)
	for name, tt := range map[string]struct {
		encoding string
		body     []byte
		want     error
	}{
		"gzip":                  {"GZIP", packed, nil},
		"a wrong checksum":      {"x-gzip", slices.Concat(packed[:len(packed)-8], make([]byte, 8)), favicon.ErrNotFound},
		"gzip and more":         {"gzip", slices.Concat(packed, []byte("\n")), nil},
		"deflate":               {"deflate", deflated.Bytes(), nil},
		"no encoding's name":    {"utf-8", image, nil},
		"gzip cut short":        {"gzip", packed[:len(packed)/2], favicon.ErrNotFound},
		"gzip of nothing":       {"gzip", nil, favicon.ErrFormat},
		"not gzip":              {"gzip", image, favicon.ErrNotFound},
		"long only on the wire": {"gzip", slices.Concat(packed[:10], emptyBlocks, packed[10:]), favicon.ErrTooLarge},
		"not asked for":         {"br", image, favicon.ErrNotFound},
	} {
		raw := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(tt.body) })
		web := favicontest.New(favicontest.Pages{"https://example.com/i.png": withHeader(raw, "Content-Encoding", tt.encoding)})
		icon, err := favicon.Fetch(t.Context(), "https://example.com/i.png", favicon.WithClient(web.Client()))
		if !errors.Is(err, tt.want) || err == nil && !bytes.Equal(icon.Data, image) {
			t.Errorf("%s: got %v, want %v", name, err, tt.want)
		}
	}
}
