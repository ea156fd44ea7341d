package favicon_test

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/favicon/favicon"
)

var errorsByName = map[string]error{
	"invalid-site": favicon.ErrInvalidSite, "unreachable": favicon.ErrUnreachable, "not-found": favicon.ErrNotFound,
	"disallowed": favicon.ErrDisallowed, "blocked": favicon.ErrBlocked, "private": favicon.ErrPrivateAddress,
	"too-large": favicon.ErrTooLarge, "format": favicon.ErrFormat,
}

func TestSites(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			synctest.Test(t, loadSiteFile(t, path).run)
		})
	}
}

func (f *siteFile) run(t *testing.T) {
	find, policy := favicon.Discover, f.policy(t)
	if slices.Contains(f.lines["policy"], "fetch") {
		find = favicon.Fetch
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	icon, err := find(t.Context(), f.site, favicon.WithClient(&http.Client{Transport: f}), favicon.WithPolicy(policy),
		favicon.WithTrace(func(step favicon.Step) { t.Logf("%.300s", step) }))
	runtime.ReadMemStats(&after)

	if took := time.Since(start); took > policy.Timeout {
		t.Errorf("took %v on the fake clock", took)
	}
	f.checkResult(t, icon, err)
	f.checkRequests(t, policy)
	for key, used := range map[string]int{
		"max-requests": len(f.web.Requests()), "max-read": int(f.read.Load()), "max-alloc": int(after.TotalAlloc - before.TotalAlloc),
	} {
		if limit, err := strconv.Atoi(strings.Join(f.lines[key], "")); err == nil && used > limit {
			t.Errorf("%s is %d, used %d", key, limit, used)
		}
	}
}

func (f *siteFile) policy(t *testing.T) favicon.Policy {
	var p favicon.Policy
	if slices.Contains(f.lines["policy"], "strict") {
		p = favicon.StrictPolicy()
	}
	if slices.Contains(f.lines["policy"], "broad") {
		p = favicon.BroadPolicy()
	}
	p.Agent, p.Timeout = "testbot", 4*time.Second
	for _, word := range f.lines["policy"] {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "strict", "broad", "fetch":
		case "allow-private":
			p.AllowPrivate = true
		case "agent":
			p.Agent = value
		case "size":
			p.Size, _ = strconv.Atoi(value)
		case "robots":
			p.Robots = favicon.RobotsMode(slices.Index([]string{"pages", "all", "ignore"}, value))
		case "scope":
			p.Scope = favicon.Scope(slices.Index([]string{"domain", "host", "page"}, value))
		case "sources":
			p.Sources = splitList[favicon.Source](value)
		case "formats":
			p.Formats = splitList[favicon.Format](value)
		default:
			t.Fatalf("unknown policy %q", word)
		}
	}
	return p
}

func splitList[T ~string](list string) (items []T) {
	for item := range strings.SplitSeq(list, ",") {
		items = append(items, T(item))
	}
	return items
}

func (f *siteFile) checkResult(t *testing.T, icon *favicon.Icon, err error) {
	got := "none"
	switch {
	case err != nil:
		checkOneOutcome(t, err)
	case strings.HasPrefix(icon.URL, "data:"):
		got = "inline"
	default:
		if got = icon.URL; !bytes.Equal(icon.Data, f.files[got]) {
			t.Errorf("the bytes are not those of %s", got)
		}
	}
	if !slices.Contains(f.lines["want"], got) {
		t.Errorf("got %s (%v), want %s", got, err, f.lines["want"])
	}
	for _, name := range f.lines["error"] {
		if err == nil || !errors.Is(err, errorsByName[name]) {
			t.Errorf("error %q is not %s", err, name)
		}
	}
}

func checkOneOutcome(t *testing.T, err error) {
	t.Helper()
	outcomes := []error{favicon.ErrInvalidSite, favicon.ErrUnreachable, favicon.ErrNotFound, context.Canceled, context.DeadlineExceeded}
	if matched := slices.DeleteFunc(outcomes, func(outcome error) bool { return !errors.Is(err, outcome) }); len(matched) != 1 {
		t.Errorf("error %q matches the outcomes %q", err, matched)
	}
}

func (f *siteFile) checkRequests(t *testing.T, policy favicon.Policy) {
	for _, req := range f.web.Requests() {
		if slices.Contains(f.lines["never"], req.URL) || strings.Contains(req.URL, "//internal.") && !policy.AllowPrivate {
			t.Errorf("asked %s", req.URL)
		}
		if h := req.Header; !strings.Contains(h.Get("User-Agent"), policy.Agent) || h.Get("Accept") == "" || h.Get("Referer")+h.Get("Authorization") != "" {
			t.Errorf("sent %v to %s", h, req.URL)
		}
	}
}
