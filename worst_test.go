package favicon_test

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/imagetest"
)

// BenchmarkWorstFiles makes 256 lookups at a time, over HTTP/2, of a site whose robots.txt, page and icon are all
// as costly as the limits allow. It reports the peak resident memory. Run it on Linux, with -benchtime 1x.
func BenchmarkWorstFiles(b *testing.B) {
	server := exec.CommandContext(b.Context(), os.Args[0])
	server.Env = append(os.Environ(), serveWorstVariable+"=1")
	stdin, _ := server.StdinPipe()
	stdout, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		b.Fatal(err)
	}
	defer stdin.Close()
	list, _ := bufio.NewReader(stdout).ReadString('\n')
	for _, site := range slices.Sorted(strings.FieldsSeq(list)) {
		name, port, _ := strings.Cut(site, ":")
		for _, client := range []string{"default", "tuned", "plain"} {
			b.Run(name+"/"+client, func(b *testing.B) {
				runtime.GC() // a pool outlives one collection
				debug.FreeOSMemory()
				if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil { // resets the peak
					b.Skip(err)
				}
				for b.Loop() {
					lookUpTogether(b, &loopbackServer{port: port}, clients[client]())
				}
				status, _ := os.ReadFile("/proc/self/status")
				peak, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
				b.ReportMetric(peak*1024/1e6, "peak-MB")
			})
		}
	}
}

const together = 256

func lookUpTogether(b *testing.B, server *loopbackServer, client *http.Client) {
	ctx := b.Context()
	var pagesRead atomic.Int64
	trace := favicon.WithTrace(func(step favicon.Step) {
		if step.Kind == favicon.StepPage && step.Err == nil {
			pagesRead.Add(1)
		}
	})
	policy := favicon.WithPolicy(favicon.Policy{Scope: favicon.ScopeHost, AllowPrivate: true, Timeout: 5 * time.Minute})
	var lookups sync.WaitGroup
	for n := range together {
		lookups.Go(func() { _, _ = favicon.Discover(ctx, server.site(n), favicon.WithClient(client), policy, trace) })
	}
	if lookups.Wait(); pagesRead.Load() != together {
		b.Errorf("only %d lookups got as far as the icon", pagesRead.Load())
	}
}

const serveWorstVariable = "FAVICON_TEST_SERVE_WORST"

// serveWorstSites prints NAME:PORT for each site, and serves them until its input closes.
func serveWorstSites() {
	serve := func(name string, page, icon []byte) {
		mux := http.NewServeMux()
		mux.Handle("/robots.txt", favicontest.File("text/plain", worstRobots()["long-rules"]))
		mux.Handle("/{$}", favicontest.File("text/html", page))
		mux.Handle("/icon", favicontest.File("image/png", icon))
		server := httptest.NewUnstartedServer(mux)
		server.EnableHTTP2 = true
		server.StartTLS()
		fmt.Print(name, server.URL[strings.LastIndexByte(server.URL, ':'):], " ")
	}
	pages := worstPages()
	for name, page := range pages {
		serve("page="+name, page, imagetest.PNG(32, ""))
	}
	for name, icon := range imagetest.Costliest() {
		serve("icon="+strings.ReplaceAll(name, " ", "-"), pages["script"], icon)
	}
	fmt.Println()
	_, _ = io.Copy(io.Discard, os.Stdin)
}

const worstLink = "<link rel=icon sizes=32x32 href=/icon>"

func worstPages() map[string][]byte {
	fill := func(text string) []byte { return []byte(strings.Repeat(text, (4<<20-100)/len(text)) + worstLink) }
	// A lookup gives up on a page of more of these, so the rest is filler.
	most := func(tag string) []byte {
		return append([]byte(strings.Repeat(tag, 16000)), fill("<p>")[16000*len(tag):]...)
	}
	var attributes strings.Builder
	for n := range 22000 {
		fmt.Fprintf(&attributes, " a%d", n)
	}
	// Blank inline icons of every kind: the first use up the budget, and the others what an empty one still allows.
	var blanks string
	for n := range 16 {
		edge := 4096 - n
		blank := imagetest.PNGOfChunks(imagetest.PNGHeader(edge, 512, 1, 0, 0), imagetest.PNGChunk("tRNS", []byte{0, 0}),
			imagetest.PNGPixels(make([]byte, 512*(1+(edge+7)/8)), 1))
		for i, kind := range []string{"sizes=32x32", "", "sizes=200x200", "sizes=16x16", "type=image/avif", "media=print"} {
			blanks += fmt.Sprintf(`<link rel=icon %s href="data:;base64,%s#%d">`, kind, base64.StdEncoding.EncodeToString(blank), i)
		}
	}
	slow := strings.Repeat(strings.Repeat("é", 15)+"/", 250) // for the URL parser
	var slowLinks strings.Builder
	for n := range 500 {
		fmt.Fprintf(&slowLinks, `<link rel=icon href="/%d">`+`<link rel=icon href="%[1]d%s">`, n, slow)
	}
	return map[string][]byte{
		"slow-links": []byte(slowLinks.String()),
		"slashes":    fill(`<link rel=icon href="x://a` + strings.Repeat("/", 8000) + `"><body>`),
		"refreshes":  fill(`<meta http-equiv=refresh content="0;url=` + slow + `">`),
		"blanks":     []byte(blanks),
		"attributes": fill("<link rel=icon" + attributes.String() + ">"),
		"inline":     fill(`<link rel=icon href="data:,GIF89a` + strings.Repeat("%00", 25000) + strings.Repeat("x", 75000) + `">`),
		"tags":       fill("<p>"),
		"links":      most("<link rel=icon href=a>"),
		"metas":      most("<meta charset refresh>"),
		"bases":      most("<base a>"),
		"script":     fill("<script>" + strings.Repeat("x", 4<<20-200) + "</script>"),
	}
}

func worstRobots() map[string][]byte {
	fill := func(text string) []byte { return []byte("User-agent: *\n" + strings.Repeat(text, 520_000/len(text))) }
	return map[string][]byte{
		"long-rules":   fill("Allow:/" + strings.Repeat("x", 92) + "\n"),
		"short-rules":  fill("allow:*\n"),
		"unknown-keys": fill("aaaa\xff:\nbbbb\xff:\n"),
	}
}

// BenchmarkWorstFile times one lookup, in memory and under BroadPolicy, of a site with one file that is as costly
// as the limits allow.
func BenchmarkWorstFile(b *testing.B) {
	for path, files := range map[string]map[string][]byte{"/robots.txt": worstRobots(), "/": worstPages(), "/icon": imagetest.Costliest()} {
		for name, file := range files {
			b.Run(name, func(b *testing.B) {
				web := favicontest.New(favicontest.Pages{"https://example.com/": favicontest.HTML(worstLink), "https://example.com/icon": favicontest.PNG(32)})
				web.Set("https://example.com"+path, favicontest.File("text/html", file))
				for b.Loop() {
					_, _ = favicon.Discover(b.Context(), "example.com", favicon.WithClient(web.Client()), favicon.WithPolicy(favicon.BroadPolicy()))
				}
			})
		}
	}
}
