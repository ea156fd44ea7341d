package robotstxt

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestLines(t *testing.T) {
	got := Lines([]byte("\ufeff# top\r\n\r\n User-agent: * Disallow: /%c3%a9 # why\rCrawl-delay: 2\nALLOW: /b"))
	want := []Line{
		{1, Other, "", "# top"},
		{2, Other, "", ""},
		{3, UserAgent, "*", " User-agent: * "},
		{3, Disallow, "/%C3%A9", "Disallow: /%c3%a9 # why"},
		{4, Other, "", "Crawl-delay: 2"},
		{5, Allow, "/b", "ALLOW: /b"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func directivesOf(lines []Line, numbered bool) (out []Line) {
	for _, line := range lines {
		if line.Text = ""; !numbered {
			line.Number = 0
		}
		if line.Key != Other {
			out = append(out, line)
		}
	}
	return out
}

// FuzzLines holds what merging relies on: Lines and Parse read a file alike, no text is lost,
// and the lines, written out again, say the same.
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
		lines := Lines(file)
		var scanned []Line
		scan(file, func(line Line) { scanned = append(scanned, line) })
		if want := directivesOf(lines, true); !slices.Equal(scanned, want) {
			t.Fatalf("scan gives %+v, Lines %+v", scanned, want)
		}
		var tidy strings.Builder
		for _, line := range lines {
			tidy.WriteString(line.Text + "\n")
		}
		if strings.ReplaceAll(tidy.String(), "\n", "") != strings.ReplaceAll(string(decode(file)), "\n", "") {
			t.Fatalf("the text changed to %q", tidy.String())
		}
		again := Lines([]byte("\ufeff" + tidy.String())) // so that a second mark is not taken for the first
		if tidy.Len() < MaxBytes/2 && !slices.Equal(directivesOf(again, false), directivesOf(lines, false)) {
			t.Fatalf("written out again, %+v becomes %+v", lines, again)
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
