package favicon_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/tools/txtar"

	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/imagetest"
)

// A siteFile is a case from testdata, whose README gives the format.
type siteFile struct {
	lines map[string][]string
	site  string
	files map[string][]byte // by URL
	web   *favicontest.Web
	read  atomic.Int64
}

func loadSiteFile(t *testing.T, path string) *siteFile {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	f := &siteFile{lines: map[string][]string{}, files: map[string][]byte{}, web: favicontest.New(nil)}
	for line := range strings.Lines(string(archive.Comment)) {
		key, value, _ := strings.Cut(line, ":")
		f.lines[key] = append(f.lines[key], strings.Fields(value)...)
		if key == "site" {
			f.site = strings.TrimSpace(value)
		}
	}
	if unquoted, err := strconv.Unquote(f.site); err == nil {
		f.site = unquoted
	}
	for _, section := range archive.Files {
		head, body, _ := strings.Cut("\n"+string(section.Data), "\n\n")
		a := answer{header: http.Header{}, steer: http.Header{}}
		for line := range strings.Lines(strings.TrimSpace(head)) {
			name, value, _ := strings.Cut(line, ":")
			if steering.MatchString(name) {
				a.steer.Add(name, strings.TrimSpace(value))
			} else {
				a.header.Add(name, strings.TrimSpace(value))
			}
		}
		a.body = a.resize(encodeText(t, a.steer.Get("Charset"), makeBody(t, body, section.Name)))
		f.files[section.Name] = a.body
		if a.number("Gzip") > 0 {
			a.body = gzipped(a.body)
			a.header.Set("Content-Encoding", "gzip")
		}
		f.web.Set(section.Name, a)
	}
	return f
}

var (
	steering = regexp.MustCompile(`^(Status|Charset|Gzip|Cut|Pad-To|Truncate|Reset|Hang|Drip|Endless|Require)$`)
	macro    = regexp.MustCompile(`\{\{(\w+) (\d+) ?(.*?)\}\}`)
)

func makeBody(t *testing.T, text, seed string) []byte {
	if name, ok := strings.CutPrefix(text, "@file ../"); ok {
		data, err := os.ReadFile("testdata/" + strings.TrimSpace(name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	if strings.HasPrefix(text, "@") {
		return drawImage(t, strings.Fields(text), seed)
	}
	return []byte(macro.ReplaceAllStringFunc(text, func(call string) string {
		parts := macro.FindStringSubmatch(call)
		n, _ := strconv.Atoi(parts[2])
		switch parts[1] {
		case "pad":
			return strings.Repeat("x", n)
		case "png64":
			return base64.StdEncoding.EncodeToString(imagetest.PNG(n, call))
		}
		copies := make([]string, n)
		for i := range copies {
			copies[i] = strings.ReplaceAll(parts[3], "$i", strconv.Itoa(i))
		}
		return strings.ReplaceAll(strings.Join(copies, ""), `\n`, "\n")
	}))
}

func drawImage(t *testing.T, words []string, seed string) []byte {
	var sizes []int
	for _, word := range words[1:] {
		size, _ := strconv.Atoi(word)
		sizes = append(sizes, size)
	}
	if sizes == nil {
		sizes = []int{32}
	}
	single := map[string]func(int, string) []byte{
		"@png": imagetest.PNG, "@gif": imagetest.GIF, "@jpeg": imagetest.JPEG, "@webp": imagetest.WebP, "@bmp": imagetest.BMP,
	}
	switch kind := words[0]; kind {
	case "@ico":
		return imagetest.ICO(seed, sizes...)
	case "@icopng":
		return imagetest.ICOOfPNGs(seed, sizes...)
	case "@svg":
		return imagetest.SVG(seed)
	case "@blank":
		return imagetest.Blank(sizes[0])
	case "@bomb":
		return imagetest.Bomb(sizes[0])
	default:
		if single[kind] == nil {
			t.Fatalf("unknown image %s", kind)
		}
		return single[kind](sizes[0], seed)
	}
}

func encodeText(t *testing.T, label string, text []byte) []byte {
	if label == "" {
		return text
	}
	enc, err := map[string]encoding.Encoding{
		"utf-8-bom": unicode.UTF8BOM,
		"utf-16le":  unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"utf-16be":  unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}[label], error(nil)
	if enc == nil {
		enc, err = htmlindex.Get(label)
	}
	if err == nil {
		text, err = enc.NewEncoder().Bytes(text)
	}
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

// An answer serves one section.
type answer struct {
	header, steer http.Header
	body          []byte
}

func (a answer) number(name string) int {
	n, _ := strconv.Atoi(a.steer.Get(name))
	return n
}

func (a answer) resize(body []byte) []byte {
	if n := a.number("Cut"); n > 0 {
		return body[:n]
	}
	return append(body, make([]byte, max(0, a.number("Pad-To")-len(body)))...)
}

func (a answer) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	for _, need := range a.steer.Values("Require") {
		if name, text, _ := strings.Cut(need, "="); !strings.Contains(req.Header.Get(name), text) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
	}
	switch {
	case a.number("Hang") > 0:
		<-req.Context().Done()
		return
	case a.number("Reset") > 0:
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), a.header)
	drip, endless := a.number("Drip") > 0, a.number("Endless") > 0
	if !drip && !endless {
		w.Header().Set("Content-Length", strconv.Itoa(len(a.body)))
	}
	w.WriteHeader(max(a.number("Status"), http.StatusOK))
	if n := a.number("Truncate"); n > 0 {
		_, _ = w.Write(a.body[:n])
		panic(http.ErrAbortHandler)
	}
	_, err := w.Write(a.body)
	for filler := bytes.Repeat([]byte("x"), 8<<10); err == nil && (drip || endless); {
		if drip {
			filler = filler[:1]
			select {
			case <-time.After(100 * time.Millisecond):
			case <-req.Context().Done():
			}
		}
		_, err = w.Write(filler)
	}
}

// RoundTrip is the web's, with a loopback peer for internal hosts and a count of the bytes read.
func (f *siteFile) RoundTrip(req *http.Request) (*http.Response, error) {
	if strings.HasPrefix(req.URL.Host, "internal.") {
		httptrace.ContextClientTrace(req.Context()).GotConn(httptrace.GotConnInfo{Conn: loopbackPeer{}})
	}
	resp, err := f.web.RoundTrip(req)
	if err == nil {
		resp.Body = countedBody{resp.Body, &f.read}
	}
	return resp, err
}

type loopbackPeer struct{ net.Conn }

func (loopbackPeer) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv6loopback, Port: 443} }
func (loopbackPeer) Close() error         { return nil }

type countedBody struct {
	io.ReadCloser
	count *atomic.Int64
}

func (b countedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.count.Add(int64(n))
	return n, err
}
