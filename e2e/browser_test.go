package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// A tab is the one page of a browser that can reach nothing but loopback.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu         sync.Mutex
	requests   []string
	violations []string // of a Content-Security-Policy
}

func findChromium(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	const missing = "these tests need chromium, chromium-browser or google-chrome on PATH"
	if os.Getenv("CI") == "true" {
		t.Fatal(missing)
	}
	t.Skip(missing)
	return ""
}

func newTab(t *testing.T) *tab {
	t.Helper()
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium(t)),
		chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium has no sandbox for root
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	t.Cleanup(cancel)

	b := &tab{t: t, ctx: ctx}
	b.check(chromedp.Listen(ctx, func(event any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			b.requests = append(b.requests, event.Request.URL)
		case *log.EventEntryAdded:
			if strings.Contains(event.Entry.Text, "Content Security Policy") {
				b.violations = append(b.violations, event.Entry.Text)
			}
		}
	}))
	return b
}

func (b *tab) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.check(chromedp.Do(b.ctx, actions...))
}

// load does what leads to another page, and returns that page's status once it has loaded.
func (b *tab) load(action chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	resp, err := chromedp.RunResponse(b.ctx, action)
	b.check(err)
	return int(resp.Status)
}

func (b *tab) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
}

func eval[T any](b *tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	b.check(err)
	return value
}

func (b *tab) texts(selector string) []string {
	b.t.Helper()
	return eval[[]string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent)`, selector))
}

func (b *tab) says(phrases ...string) {
	b.t.Helper()
	text := eval[string](b, "document.body.innerText")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			b.t.Errorf("the page lacks %q:\n%s", phrase, text)
		}
	}
}

// tabTo presses Tab until the focus is on an element that matches selector, and shows it.
func (b *tab) tabTo(selector string) {
	b.t.Helper()
	for range 100 {
		b.do(chromedp.KeyEvent(kb.Tab))
		if eval[bool](b, fmt.Sprintf(`document.activeElement.matches(%q)`, selector)) {
			if eval[bool](b, `getComputedStyle(document.activeElement).outlineStyle == "none"`) {
				b.t.Errorf("%s has the focus, and no outline", selector)
			}
			return
		}
	}
	b.t.Fatalf("Tab does not reach %s", selector)
}

func (b *tab) enter() int {
	b.t.Helper()
	return b.load(chromedp.KeyEvent(kb.Enter))
}

// fill types into a field and sends its form, by keyboard alone.
func (b *tab) fill(selector, text string) int {
	b.t.Helper()
	b.tabTo(selector) // which selects what the field holds
	b.do(chromedp.KeyEvent(text))
	return b.enter()
}

// prefer sets the colour scheme, and waits for the images that it calls for.
func (b *tab) prefer(scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	b.check(err)
	eval[bool](b, `(async () => {
		for (let i = 0; i < 2; i++) await new Promise(requestAnimationFrame);
		await Promise.allSettled([...document.images].map(i => i.decode()));
		return true;
	})()`)
}

// inspect checks the page on a phone and a desktop, light and dark.
func (b *tab) inspect(name string) {
	b.t.Helper()
	for _, width := range []int64{360, 1280} {
		b.do(chromedp.EmulateViewport(width, 760))
		if wide := eval[int64](b, "document.documentElement.scrollWidth"); wide > width {
			b.t.Errorf("%s is %d px wide in a window of %d", name, wide, width)
		}
		var backgrounds []string
		for _, scheme := range []string{"dark", "light"} {
			b.prefer(scheme)
			if broken := eval[[]string](b, `[...document.images].filter(i => !i.naturalWidth).map(i => i.src)`); len(broken) > 0 {
				b.t.Errorf("%s: broken images %q", name, broken)
			}
			backgrounds = append(backgrounds, eval[string](b, "getComputedStyle(document.body).backgroundColor"))
			if *screenshots != "" {
				picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
				b.check(err)
				b.check(os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), picture, 0o666))
			}
		}
		if backgrounds[0] == backgrounds[1] {
			b.t.Errorf("%s has one background for light and dark", name)
		}
	}
}

// stayedOn checks that the pages so far asked only origin, and kept to their Content-Security-Policy.
func (b *tab) stayedOn(origin string) {
	b.t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	foreign := slices.DeleteFunc(slices.Clone(b.requests), func(url string) bool { return strings.HasPrefix(url, origin+"/") })
	if len(b.requests) == 0 || len(foreign)+len(b.violations) > 0 {
		b.t.Errorf("%d requests; to others: %q; violations: %q", len(b.requests), foreign, b.violations)
	}
}

// eventually waits for what another process is about to do.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}
