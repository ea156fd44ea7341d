package robotstxt

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func utf16(t testing.TB, order unicode.Endianness, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

// ask returns the line that decides path for Owl: negative if it forbids, 0 if there is none.
func ask(file, path string) int {
	verdict := Parse([]byte(file), "Owl").Check(path)
	if !verdict.Allowed {
		return -verdict.Line
	}
	return verdict.Line
}

func TestFiles(t *testing.T) {
	const closed = "User-agent: *\nDisallow: /x\n"
	for _, tt := range []struct {
		name, file string
		want       int // for Owl and /x
	}{
		{"empty", "", 0},
		{"star", closed, -2},
		{"star with words after it", "User-agent: * everyone\nDisallow: /x", -2},
		{"star that starts a name", "User-agent: *Owl\nDisallow: /x", 0},
		{"own group replaces star", closed + "User-agent: Owl\nDisallow: /y", 0},
		{"own group before star", "User-agent: Owl\nDisallow: /y\n" + closed, 0},
		{"own group with no rules", closed + "User-agent: Owl", 0},
		{"own group that forbids nothing", "User-agent: Owl\nDisallow:\n" + closed, 0},
		{"own group shared with star", "User-agent: *\nUser-agent: Owl\nDisallow: /x", -3},
		{"own groups combine", "User-agent: Owl\nDisallow: /\n" + closed + "User-agent: owl\nAllow: /x", 6},
		{"star groups combine", "User-agent: *\nDisallow: /y\nUser-agent: Bat\nAllow: /x\n" + closed, -6},
		{"name with a version", "User-agent: OWL/2.1 (+https://example.com)\nDisallow: /x", -2},
		{"longer names", "User-agent: Owlet\nUser-agent: Owl-News\nUser-agent: Owl2go\nDisallow: /x", 0},
		{"name with a version", "User-agent: owl2\nDisallow: /x", -2},
		{"name with a star after it", "User-agent: Owl*\nDisallow: /x", -2},
		{"shorter name", "User-agent: Ow\nDisallow: /x", 0},
		{"rules before any group", "Disallow: /x\nUser-agent: *\nDisallow: /y", 0},
		{"other records end no group", "User-agent: Owl\nCrawl-delay: 5\n\nSitemap: https://example.com/s\nUser-agent: Bat\nDisallow: /x", -6},
		{"comments", "# top\n\n  User-agent : * # all\n#Allow: /x\n\tDisallow:\t/x#y", -5},
		{"typos", "Useragent: *\nDisalow /x", -2},
		{"CRLF", "User-agent: *\r\n\r\nDisallow: /x\r\n", -3},
		{"CR", "User-agent: *\r\rDisallow: /x\r", -3},
		{"BOM", "\ufeff" + closed, -2},
		{"broken BOM", "\xef\xbb" + closed, -2},
		{"UTF-16LE", utf16(t, unicode.LittleEndian, closed), -2},
		{"UTF-16BE", utf16(t, unicode.BigEndian, closed), -2},
		{"Latin-1 comment", "# caf\xe9\n" + closed, -3},
		{"no-break spaces", "User-agent:\u00a0*\nDisallow:\u00a0/x\u00a0", -2},
		{"one line", "\nUser-agent: Bat Allow: /x User-agent: * Disallow: /x Sitemap: https://example.com/s", -2},
		{"line ends lost", "User-agent: *Disallow: /yDisallow: /x", -1},
		{"numbers after a pasted line", "User-agent: * Disallow: /y Disallow: /z\nDisallow: /x", -2},
		{"key inside a path", "User-agent: *\nDisallow: /Sitemap:Index", 0},
		{"key ending a path, before a space", "User-agent: *\nDisallow: /Sitemap: \nDisallow: /allow: # wiki", 0},
		{"HTML", "<!doctype html><p style=\"color:red\">Not found", 0},
	} {
		if got := ask(tt.file, "/x"); got != tt.want {
			t.Errorf("%s: line %d, want %d", tt.name, got, tt.want)
		}
	}
}

func TestPatterns(t *testing.T) {
	for _, tt := range []struct{ pattern, match, miss string }{
		{"/a", "/a /ab /a/b /a?b", "/ /A /b/a"},
		{"/a/", "/a/ /a//b", "/a /a%2F"},
		{"/a$", "/a", "/a/ /a?b /a$"},
		{"a", "", "/a"},
		{"*.gif", "/a.gif /a.gifs", "/agif"},
		{"/*a*a$", "/aa /baba /aaa", "/a /aab"},
		{"/ab*b$", "/abb", "/ab"},
		{"/a***", "/a /ab", "/b"},
		{"/a*$", "/a /ab", "/b"},
		{"/a$b", "/a$b /a%24b", "/a /ab"},
		{"/a%24", "/a$ /a%24x", "/a"},
		{"/a$$", "/a$", "/a /a$$"},
		{"/a%2ab", "/a*b /a%2Ab", "/ab /axb"},
		{"/%7epat", "/~pat /%7Epat /%7e%70at", "/%257Epat"},
		{"/~pat", "/%7epat", "/pat"},
		{"/a%2fb", "/a%2Fb /a%2fb", "/a/b"},
		{"/?a=b&c", "/?a=b&c", "/?a%3Db&c /?a=b%26c /%3Fa=b&c"},
		{"/né/%c3%a0", "/n%C3%A9/%C3%A0 /n%c3%a9/à", "/n%E9/%E0"},
		{"/voilà", "/voil%C3%A0", "/voil%C3%A1"},
		{"/n\xe9", "/n%E9", "/n%C3%A9"},
		{"/a b", "/a%20b", "/a /a+b"},
		{"/a%0ab", "/a%0Ab", "/a /ab"},
		{"/50%", "/50%25 /50%", "/50"},
		{"/", "/ /robots.txt?x /robots.txt/", "/robots.txt"},
	} {
		for want, paths := range map[int]string{-2: tt.match, 0: tt.miss} {
			for path := range strings.FieldsSeq(paths) {
				if got := ask("User-agent: *\nDisallow: "+tt.pattern, path); got != want {
					t.Errorf("%q on %q: line %d, want %d", tt.pattern, path, got, want)
				}
			}
		}
	}
}

func TestPrecedence(t *testing.T) {
	for _, tt := range []struct {
		first, second, path string
		want                int
	}{
		{"Allow: /a", "Disallow: /ab", "/abc", -3},
		{"Allow: /ab", "Disallow: /a", "/abc", 2},
		{"Allow: /a", "Disallow: /a", "/a", 2},
		{"Disallow: /a", "Allow: /a", "/a", 3},
		{"Allow: /a", "Allow: /*", "/a", 2},
		{"Disallow: /a", "Disallow: /*", "/a", -2},
		{"Allow: /ab", "Disallow: /a**", "/ab", -3},
		{"Allow: /~a", "Disallow: /%7Ea", "/~a", 2},
		{"Allow: /é", "Disallow: /*abcd", "/%C3%A9abcd", 2},
		{"Allow: /a%20b", "Disallow: /a*bc", "/a%20bc", 2},
		{"Disallow: /", "Allow:", "/a", -2},
		{"Disallow: /", "Allow: /a/index.html", "/a/", 3},
		{"Disallow: /", "Allow: /a/index.html", "/a/b", -2},
		{"Allow: /", "Disallow: /a/index.html", "/a/", 2},
	} {
		if got := ask("User-agent: *\n"+tt.first+"\n"+tt.second, tt.path); got != tt.want {
			t.Errorf("%q and %q on %q: line %d, want %d", tt.first, tt.second, tt.path, got, tt.want)
		}
	}
}

func TestOnlyWholeLinesBeforeTheLimitCount(t *testing.T) {
	const head, last = "User-agent: *\n#", "\nDisallow: /ab"
	full := head + strings.Repeat("-", MaxBytes-len(head)-len(last)) + last
	if got := ask(full, "/abc"); got != -3 {
		t.Errorf("a file of MaxBytes: line %d, want -3", got)
	}
	if got := ask(full+"c\nDisallow: /", "/abc"); got != 0 {
		t.Errorf("a longer file: line %d, want none", got)
	}
}

func TestTheLastLineAndTheLongestPatternKeepTheirVerdicts(t *testing.T) {
	const blank = 400_000
	long := "/" + strings.Repeat("%", 2*maxValueBytes)
	file := "User-agent: *\nDisallow: " + long + strings.Repeat("\n", blank) + "Allow: /b"
	if first, last := ask(file, long), ask(file, "/b"); first != -2 || last != blank+2 {
		t.Errorf("lines %d and %d", first, last)
	}
}

func TestVerdictString(t *testing.T) {
	rules := Parse([]byte("User-agent: *\nDisallow: /a\x1b\nAllow: /b"), "Owl")
	for path, want := range map[string]string{"/a%1B": `line 2, "Disallow: /a\x1b"`, "/b": `line 3, "Allow: /b"`, "/c": "no rule applies"} {
		if got := rules.Check(path).String(); got != want {
			t.Errorf("%s: %s, want %s", path, got, want)
		}
	}
}

func TestRulesHoldOnlyTheAgentsLines(t *testing.T) {
	file := append(fill(100<<10, usualLines), "User-agent: Owl\nDisallow: /a\n"...)
	if owl, bat := Parse(file, "Owl").Size(), Parse(file, "Bat").Size(); owl > 16 || bat < 10<<10 || bat > len(file) {
		t.Errorf("sizes %d and %d for a file of %d bytes", owl, bat, len(file))
	}
}

func TestRulesTakeAboutTheRoomOfTheirFile(t *testing.T) {
	for _, bench := range benchmarks {
		if size := Parse(bench.file, "Owl").Size(); size > MaxBytes*11/10 {
			t.Errorf("%s: %d bytes", bench.name, size)
		}
	}
}

func TestOnlyALongPathAgainstVeryManyStarsIsTooCostly(t *testing.T) {
	long := "/0123456789-b." + strings.Repeat("a", 8<<10)
	for _, tt := range []struct {
		file    []byte
		path    string
		allowed bool
	}{
		{fill(MaxBytes, "Disallow: /*b%d\n"), long, false},
		{fill(MaxBytes, "Disallow: /*b%d\n"), long[:256], true},
		{fill(MaxBytes, "Disallow: /*a*a*c%d\n"), long, true},
		{fill(16<<10, "Disallow: /*b%d\n"), long, true},
		{fill(MaxBytes, "Disallow: /b*%d\nDisallow: /*.%d$\nDisallow: /a%d\n"), long, true},
	} {
		if got := Parse(tt.file, "Owl").Check(tt.path); got.Allowed != tt.allowed || strings.Contains(got.String(), "too many") == tt.allowed {
			t.Errorf("%.40q on %d bytes: allowed is %v: %v", tt.file, len(tt.path), got.Allowed, got)
		}
	}
}

func TestIsToken(t *testing.T) {
	for agent, want := range map[string]bool{"Owl": true, "a-b_c.9": true, "": false, "*": false, "Owl/1": false, "a b": false, "Eulé": false} {
		if IsToken(agent) != want {
			t.Errorf("IsToken(%q) = %v", agent, !want)
		}
	}
}
