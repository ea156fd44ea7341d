package robotsmerge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/favicon/favicon/internal/robotstxt"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

// A server is a base file and homes in a temporary folder.
type server struct{ base, homes, out string }

func newServer(t testing.TB, base string, fragments map[string]string) server {
	t.Helper()
	dir := t.TempDir()
	s := server{filepath.Join(dir, "base.txt"), filepath.Join(dir, "home"), filepath.Join(dir, "robots.txt")}
	must(t, os.WriteFile(s.base, []byte(base), 0o644), os.Mkdir(s.homes, 0o755))
	for user, text := range fragments {
		file := s.fragment(user)
		must(t, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644), os.Chmod(file, 0o644))
	}
	return s
}

func (s server) fragment(user string) string {
	return filepath.Join(s.homes, user, "public_html", "robots.txt")
}

func (s server) merge(t testing.TB) *Result {
	t.Helper()
	r, err := Merge(t.Context(), s.base, s.homes)
	must(t, err)
	return r
}

func TestWhereLinesGo(t *testing.T) {
	const plain, merged = "User-agent: *\nDisallow: /a\n", "User-agent: *\n@Disallow: /a\n"
	for name, tt := range map[string]struct{ base, want string }{
		"empty":            {"", "\nUser-agent: *\n@"},
		"plain":            {plain, merged},
		"BOM":              {"\ufeff" + plain, merged},
		"UTF-16":           {utf16(plain), merged},
		"CRLF":             {"User-agent: *\r\nDisallow: /a\r\n", merged},
		"CR, none last":    {"User-agent: *\rDisallow: /a", merged},
		"one line":         {"User-agent: * Disallow: /a # why", "User-agent: * \n@Disallow: /a # why\n"},
		"no star":          {"User-agent: A\nDisallow:", "User-agent: A\n@Disallow:\n\nUser-agent: *\n@"},
		"rules first":      {"Disallow: /a\n", "Disallow: /a\n\nUser-agent: *\n@"},
		"shared group":     {"User-agent: A\nCrawl-delay: 1\n" + plain, "User-agent: A\nCrawl-delay: 1\n" + merged},
		"named twice":      {plain + plain, merged + plain},
		"shut out":         {"User-agent: A\nDisallow: /\n" + plain, "User-agent: A\nDisallow: /\n" + merged},
		"all shut out":     {"User-agent: *\nDisallow: /\n", "User-agent: *\nDisallow: /\n"},
		"let in elsewhere": {"User-agent: *\nDisallow: /\nUser-agent: *\nAllow: /~\n", "User-agent: *\n@Disallow: /\nUser-agent: *\nAllow: /~\n"},
		"open last group": {
			"User-agent: A\nDisallow: /\nUser-agent: A\nCrawl-delay: 9",
			"User-agent: A\nDisallow: /\nUser-agent: A\n@Crawl-delay: 9\n\nUser-agent: *\n@",
		},
	} {
		r := newServer(t, tt.base, map[string]string{"pat": "disallow: /~pat/x"}).merge(t)
		if want := strings.ReplaceAll(tt.want, "@", blockStart+"disallow: /~pat/x\n"+blockEnd); string(r.File) != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, r.File, want)
		}
	}
}

func TestAnAllowDoesNotOverrideAUser(t *testing.T) {
	for _, tt := range []struct{ allow, line, twin string }{
		{"/", "/~pat/", ""},
		{"/~patricia/open/", "/~pat/", ""},
		{"/~pat/", "/~pat/", "/~pat/*"},
		{"/%7Epat/cv", "/~pat/", "/~pat/***"},
		{"/*.css$", "/~pat/", "/~pat/**"},
		{"/~pat/open/", "/~pat/*.c$", "/~pat/***.c$"},
		{"/~pat/open/*.h$", "/~pat/*.c$", ""},
		{"/~pat/a/b", "/~pat/a$", ""},
	} {
		r := newServer(t, "User-agent: *\nAllow: "+tt.allow, map[string]string{"pat": "disallow: " + tt.line}).merge(t)
		want := "disallow: " + tt.line + "\n"
		if tt.twin != "" {
			want += "disallow: " + tt.twin + "\n"
		}
		if !strings.Contains(string(r.File), blockStart+want+blockEnd) {
			t.Errorf("Allow: %s: got\n%s\nwant\n%s", tt.allow, r.File, want)
		}
	}
	for allow, line := range map[string]string{"/~pat/index.html": "/~pat/$", "/*" + strings.Repeat("a", maxLineBytes): "/~pat/"} {
		r := newServer(t, "User-agent: *\nAllow: "+allow, map[string]string{"pat": "disallow: " + line}).merge(t)
		if r.Lines != 0 || len(r.Omitted) != 1 || !strings.Contains(r.Omitted[0].Reason, "line 2 of the base") {
			t.Errorf("%s cannot be made to win, but got %v", line, r.Omitted)
		}
	}
}

func numberedLines(user string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "disallow: /~%s/%05d\n", user, i)
	}
	return text.String()
}

func TestRoomIsSharedFairly(t *testing.T) {
	var base string
	for i := range 9 {
		base += fmt.Sprintf("User-agent: Bot%d\nDisallow: /a\n", i)
	}
	wanted := map[string]int{"amy": 5000, "bob": 3000, "yan": 300, "zoe": 1}
	fragments := map[string]string{}
	for user, n := range wanted {
		fragments[user] = numberedLines(user, n)
	}
	s := newServer(t, base, fragments)
	r := s.merge(t)
	if free := robotstxt.MaxBytes - len(r.File); free < 0 || free >= 10*len(numberedLines("amy", 1)) {
		t.Errorf("%d bytes are free", free)
	}
	got := map[string]int{}
	for user := range wanted {
		got[user] = bytes.Count(r.File, []byte("/~"+user+"/")) / 10
	}
	if extra := got["amy"] - got["bob"]; got["yan"] != 300 || got["zoe"] != 1 || extra < 0 || extra > 1 {
		t.Errorf("lines merged: %v", got)
	}
	first := Omission{s.fragment("amy"), got["amy"] + 1, errNoRoom.Error()}
	if r.Users != 4 || r.Lines != got["amy"]+got["bob"]+301 || r.Lines+len(r.Omitted) != 8301 || r.Omitted[0] != first {
		t.Errorf("%d users, %d lines, %d omitted from %v on", r.Users, r.Lines, len(r.Omitted), r.Omitted[0])
	}
	if !bytes.Equal(s.merge(t).File, r.File) {
		t.Error("a second merge differs")
	}
}

func TestAFullBaseIsKeptWhole(t *testing.T) {
	base := strings.Repeat("#", robotstxt.MaxBytes-1) + "\n"
	r := newServer(t, base, map[string]string{"pat": "disallow: /~pat/"}).merge(t)
	if string(r.File) != base || len(r.Omitted) != 1 || r.Users != 0 {
		t.Errorf("%d bytes, %d users, omitted %v", len(r.File), r.Users, r.Omitted)
	}
}

func TestMergeErrors(t *testing.T) {
	s := newServer(t, "", map[string]string{"pat": ""})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Merge(cancelled, s.base, s.homes); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	for _, tt := range []struct{ base, homes, want string }{
		{s.out, s.homes, "base file " + s.out},
		{s.homes, s.homes, "base file " + s.homes},
		{s.base, s.out, "homes folder " + s.out},
		{s.base, s.base, "homes folder " + s.base},
		{newServer(t, strings.Repeat("#\n", robotstxt.MaxBytes), nil).base, s.homes, "500 KiB"},
		{newServer(t, utf16("User-agent: *")[2:], nil).base, s.homes, "UTF-8"},
	} {
		if _, err := Merge(t.Context(), tt.base, tt.homes); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("got %v, want %q", err, tt.want)
		}
	}
}

// BenchmarkMerge has three groups, five lines for each user, and an Allow for every tenth.
func BenchmarkMerge(b *testing.B) {
	for _, users := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprint(users), func(b *testing.B) {
			base, fragments := "User-agent: A\nDisallow: /a\nUser-agent: B\nDisallow: /b\nUser-agent: *\nAllow: /*.css$\n", map[string]string{}
			for i := range users {
				user := fmt.Sprintf("u%05d", i)
				if fragments[user] = numberedLines(user, 5); i%10 == 0 {
					base += "Allow: /~" + user + "/00001/open\n"
				}
			}
			s := newServer(b, base, fragments)
			b.ReportAllocs()
			for b.Loop() {
				s.merge(b)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*users), "ns/user")
		})
	}
}
