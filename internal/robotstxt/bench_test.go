package robotstxt

import (
	"fmt"
	"strings"
	"testing"
)

// fill returns a group for * of at most size bytes. A %d in lines counts.
func fill(size int, lines string) []byte {
	file := []byte("User-agent: *\n")
	for i := 0; ; i++ {
		next := strings.ReplaceAll(lines, "%d", fmt.Sprint(i))
		if len(file)+len(next) > size {
			return file
		}
		file = append(file, next...)
	}
}

const usualLines = "# Section %d\nDisallow: /section-%d/drafts/\nDisallow: /*?sort=%d\nAllow: /section-%d/drafts/*.css$\n"

var benchmarks = []struct {
	name string
	file []byte
	path string
}{
	{"2KB", fill(2<<10, usualLines), "/"},
	{"50KB", fill(50<<10, usualLines), "/section-7/drafts/site.css"},
	{"500KB", fill(MaxBytes, usualLines), "/section-7/drafts/site.css"},
	{"500KB-escapes", fill(MaxBytes, "Disallow: /caf%c3%a9/ü/%d\r\n"), "/caf%C3%A9/"},
	{"500KB-one-line", fill(MaxBytes, "Disallow: /%d "), "/7"},
	{"500KB-blank", fill(MaxBytes, "\n"), "/"},
	{"500KB-unknown-keys", fill(MaxBytes, "aaaa\xff:\nbbbb\xff:\n"), "/"},
	{"500KB-agents", fill(MaxBytes, "useragent:a\n"), "/"},
	{"500KB-shortest-rules", fill(MaxBytes, "allow:*\n"), "/"},
	{"500KB-stray-percents", fill(MaxBytes, "allow:/"+strings.Repeat("%", 1000)+"\n"), "/"},
	{"500KB-short-percents", fill(MaxBytes, "allow:%%%\n"), "/"},
	{"500KB-not-ASCII", fill(MaxBytes, "allow:/"+strings.Repeat("é", 500)+"\n"), "/"},
	{"500KB-one-value", append(fill(100, "allow:/"), strings.Repeat("%", MaxBytes-100)...), "/"},
	{"500KB-colons", fill(MaxBytes, ":"), "/"},
	{"500KB-many-stars", fill(MaxBytes, "Disallow: /"+strings.Repeat("*a", 500)+"*b\n"), "/b" + strings.Repeat("a", 8<<10)},
	{"500KB-long-near-misses", fill(MaxBytes, "allow:*"+strings.Repeat("a", 32)+"b\n"), "/b" + strings.Repeat("a", 8<<10)},
	{"500KB-near-misses", fill(MaxBytes, "allow:*aab\n"), "/b" + strings.Repeat("a", 8<<10)},
}

func BenchmarkParse(b *testing.B) {
	for _, bench := range benchmarks {
		b.Run(bench.name, func(b *testing.B) {
			b.SetBytes(int64(len(bench.file)))
			b.ReportAllocs()
			for b.Loop() {
				Parse(bench.file, "FaviconBot")
			}
		})
	}
}

func BenchmarkCheck(b *testing.B) {
	for _, bench := range benchmarks {
		b.Run(bench.name, func(b *testing.B) {
			rules := Parse(bench.file, "FaviconBot")
			b.ReportAllocs()
			for b.Loop() {
				rules.Check(bench.path)
			}
		})
	}
}
