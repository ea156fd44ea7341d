package robotstxt

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jimsmart/grobotstxt"
	"golang.org/x/text/encoding/unicode"
)

func TestLines(t *testing.T) {
	var got []string
	for line := range Lines([]byte("\ufeff# top\r\n\r\n User-agent: * Disallow: /%c3%a9 # why\rCrawl-delay: 2\nALLOW: /b")) {
		got = append(got, fmt.Sprintf("%d|%d|%s|%s", line.Number, line.Key, line.Value, line.Text))
	}
	want := []string{"1|0||# top", "2|0||", "3|1|*| User-agent: * ", "3|3|/%c3%a9|Disallow: /%c3%a9 # why", "4|0||Crawl-delay: 2", "5|2|/b|ALLOW: /b"}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestLinesLeavesTheFileAlone(t *testing.T) {
	const text = "User-agent: *\r\nDisallow: /a\rAllow: /b"
	file := []byte(text)
	if got := len(directivesOf(file)); got != 3 || string(file) != text {
		t.Errorf("%d directives, and the file is now %q", got, file)
	}
}

func directivesOf(file []byte) (out []string) {
	for line := range Lines(file) {
		if line.Key != Other {
			out = append(out, fmt.Sprintf("%d %s", line.Key, line.Value))
		}
	}
	return out
}

// FuzzLines holds what merging relies on: no text is lost, and the lines, written out again, say the same.
func FuzzLines(f *testing.F) {
	for _, seed := range []string{
		"User-agent: *\nDisallow: /a%2fb*$\nAllow: /é/index.html # c\r\n",
		"User-agent: Owl Disallow: /aAllow: /b Sitemap: https://example.com/\rdisallow /%",
		"\xef\xbbuser agent :\u00a0*\n\v\nDisallow: /allow: \n:\n",
		"Allow: /a b\n\xefUser-agent: *\nDisallow: /b\x00\nx\nDisallow: /",
		utf16(f, unicode.LittleEndian, "User-agent: *\r\nDisallow: /ü"),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		var tidy strings.Builder
		for line := range Lines(file) {
			tidy.WriteString(string(line.Text) + "\n")
		}
		if strings.ReplaceAll(tidy.String(), "\n", "") != strings.ReplaceAll(string(decode(file)), "\n", "") {
			t.Fatalf("the text changed to %q", tidy.String())
		}
		again := directivesOf([]byte("\ufeff" + tidy.String())) // so that a second mark is not taken for the first
		if first := directivesOf(file); tidy.Len() < MaxBytes/2 && !slices.Equal(again, first) {
			t.Fatalf("written out again, %+v becomes %+v", first, again)
		}
	})
}

// FuzzSpelling holds that a rule matches its own path, however each of them escapes it.
func FuzzSpelling(f *testing.F) {
	f.Add([]byte("~pat/café *$%41#?\xff"), uint64(0x5a5a), uint64(0xf00f))
	f.Fuzz(func(t *testing.T, path []byte, inRule, inURL uint64) {
		spell := func(choices uint64) string {
			out := []byte("/a")
			for i, c := range path[:min(len(path), 32)] {
				switch choice := choices >> (2 * i) & 3; {
				case strings.IndexByte("/?&=;+", c) >= 0 || choice < 2 && c > ' ' && strings.IndexByte("%*$#", c) < 0:
					out = append(out, c)
				case choice%2 == 0:
					out = fmt.Appendf(out, "%%%02x", c)
				default:
					out = fmt.Appendf(out, "%%%02X", c)
				}
			}
			return string(out)
		}
		file, url := "User-agent: *\nDisallow: "+spell(inRule)+"$", spell(inURL)
		if ask(file, url) != -2 || ask(file, url+"x") != 0 {
			t.Fatalf("%q does not match exactly %q", file, url)
		}
	})
}

// FuzzVerdicts holds that normalising and reducing a file change no verdict that grobotstxt gets right alone.
func FuzzVerdicts(f *testing.F) {
	f.Add([]byte{0, 5, 20, 1, 36, 21, 6, 2, 0, 52, 7}, uint8(1))
	f.Add([]byte{2, 3, 0, 21, 68, 8, 1, 9, 37, 84}, uint8(4))
	keys := []string{"User-agent: *#", "useragent: owl/1 #", "User-agent: Bat#", "Crawl-delay: ", "Allow:", "Disallow: ", "DISALOW ", "Allow /a ", "#", "allowed : "}
	paths := []string{"/", "/a", "/a/", "/a/index.html", "/ab?b", "/b"}
	patterns := append([]string{"", "/*b", "/a$", "*", "/a*/$"}, paths...)
	f.Fuzz(func(t *testing.T, choices []byte, choice uint8) {
		var file strings.Builder
		for _, c := range choices[:min(len(choices), 100)] {
			file.WriteString(keys[int(c&15)%len(keys)] + patterns[int(c>>4)%len(patterns)] + "\n")
		}
		path := paths[int(choice)%len(paths)]
		got := Parse([]byte(file.String()), "Owl").Check(path)
		if want := grobotstxt.AgentAllowed(file.String(), "Owl", path); got.Allowed != want {
			t.Fatalf("%s is allowed: %v (%v), by\n%s", path, got.Allowed, got, &file)
		}
	})
}
