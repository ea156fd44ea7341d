package sitelist

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/favicon/favicon"
)

// summarize gives each site, !N for a bad line, ~N for a title, and the error.
func summarize(list string, opts Options) string {
	var got []string
	opts.OnTitle = func(notice error) { got = append(got, "~"+strings.Trim(strings.Fields(notice.Error())[1], ":")) }
	for entry, err := range Read(strings.NewReader(list), opts) {
		switch {
		case err != nil:
			got = append(got, err.Error())
		case entry.Err != nil:
			got = append(got, fmt.Sprint("!", entry.Line))
		default:
			got = append(got, entry.Site)
		}
	}
	return strings.Join(got, " ")
}

func TestSameListInManyForms(t *testing.T) {
	for _, list := range []string{
		"a.com\nb.org",
		"\ufeff# top sites\r\n\r\n  A.COM.  # the first, see c.net\r\n// more\r\nhttps://www.b.org/x#y\r\n",
		"https://a.com/@1.5,2.5\nhttps://b.org/?q=1,c.net;d.net",
		"a.com/x,y\nb.org/#a,c.net",
		"domain\na.com\ndomain\nb.org",
		"1,a.com\n2,b.org\n",
		"#N/A,a.com\n#2,c.net\n#DIV/0!,b.org\n",
		"Domains\n1,a.com\n2,b.org\n",
		"16843009,a.com\n1.5,b.org",
		"1 a.com\n  20 b.org",
		"a.com   1200  5%\nhttps://b.org/x 7 1% # c.net",
		"'a.com'\n'b.org",
		"a.com,1.5\nb.org,2.25.1",
		"8.8.8.8,a.com\n1.1.1.1,b.org",
		"a.com,\nb.org,\n,,\n",
		"a.com\n2,b.org",
		"1,a.com\nb.org",
		"rank;domain;share\n1;a.com;1,5\n2;b.org;0,5",
		"1,5;a.com\n0,5;b.org",
		"Foo, Inc.\ta.com\nBar\tb.org",
		"\t1\ta.com\n\t2\tb.org",
		"sep=;\nx,c.net;a.com\ny;b.org",
		`"Rank","Domain"` + "\n" + `"1", "a.com"` + "\n" + `"2","https://b.org/a,b"`,
		`"Foo, ""c.net"" Inc",a.com` + "\nBooking.com,b.org",
		"bob@c.net,a.com\nann@d.net,b.org",
		"a.com,https://www.a.com/x\nb.org,https://b.org",
		"1,https://a.com/\n2,https://b.org/?q=1,c.net",
		"#,Domain\n1,a.com\n2,b.org",
		"Site,URL\nA,https://a.com\nB.net,https://b.org",
		"Site name,Website URL\nc.net,a.com\nd.net,b.org",
		"GlobalRank,TldRank,Domain,TLD,RefIPs,IDN_Domain\n1,1,a.com,com,9,c.net\n2,1,b.org,co.uk,8,d.net",
		"domain,note\na.com,\"see\nc.net, \"\"too\"\"\n\"\nb.org,Item #3",
		"domain,note\na.com,\"never closed\nb.org,x",
	} {
		if got := summarize(list, Options{}); got != "a.com b.org" {
			t.Errorf("%q gives %q", list, got)
		}
	}
}

func TestRead(t *testing.T) {
	private, pages := Options{Policy: favicon.Policy{AllowPrivate: true}}, Options{Policy: favicon.Policy{Scope: favicon.ScopePage}}
	for _, test := range []struct {
		list string
		opts Options
		want string
	}{
		{"Top sites, from c.net in May\n\nrank,domain\n1,a.com\nTotal,", Options{}, "~1 a.com !5"},
		{"a..com\nftp://a.com\na.com\nnot a site\n12345\n1.5\nb.org,c.net\n\xe9.fr\nb.org", Options{}, "!1 !2 a.com !4 !5 !6 !7 !8 b.org"},
		{"a.com\n" + strings.Repeat("x", 1<<20) + "\nb.org", Options{}, "a.com !2 b.org"},
		{"rank,domain\n1,\n2\n3,no site\n4,a.com", Options{}, "!2 !3 !4 a.com"},
		{strings.Repeat("some words\n", 11), Options{}, "~1 ~2 ~3 ~4 ~5 ~6 ~7 ~8 ~9 ~10 !11"},
		{"1,http://127.0.0.1:8000\n2,localhost:81\n3,[::1]:82", private, "http://127.0.0.1:8000 localhost:81 [::1]:82"},
		{"Intranet\nwiki\n2130706433", private, "~1 wiki !3"},
		{"http://127.0.0.1:8000\na.com", Options{}, "!1 a.com"},
		{"url\nhttps://a.com/x,y", pages, "https://a.com/x,y"},
		{"https://a.com/\nhttps://a.com/x,y\nhttps://a.com/,z", pages, "https://a.com/ https://a.com/x,y https://a.com/,z"},
		{"url,hits\nhttps://a.com/x,5", pages, "https://a.com/x"},
		{`"https://a.com/x,y"`, pages, "https://a.com/x,y"},
		{"https://a.com/x,5", pages, `line 1: the ',' may be part of a URL or start a column; choose with --separator none or --column 1`},
		{"https://a.com/x,5", Options{Policy: pages.Policy, Column: "1"}, "https://a.com/x"},
		{"https://a.com/x,5", Options{Policy: pages.Policy, Separator: NoSeparator}, "https://a.com/x,5"},
		{"a.com b.org c.net", Options{}, `line 1: columns 1 ("a.com") and 2 ("b.org") both look like sites; choose one with --column`},
		{"https://a.com/my page\nhttps://a.com/pats'\nb.org c.net", pages, "https://a.com/my%20page https://a.com/pats' !3"},
		{"Domain   Visits\na.com    12\nb.org    7", Options{}, "~1 a.com b.org"},
		{"c.net referrers\n1,a.com", Options{}, "~1 a.com"},
		{"a.com,b.org", Options{}, `line 1: columns 1 ("a.com") and 2 ("b.org") both look like sites; choose one with --column`},
		{"https://a.com/x,https://b.org/", Options{}, `line 1: columns 1 ("https://a.com/x") and 2 ("https://b.org/") both look like sites; choose one with --column`},
		{"Landing page,Source\nindex.html,(direct)\nabout.html,a.com", Options{}, "~1 !2 a.com"},
		{"user,source\njohn.doe,\nann.lee,a.com\nbob,b.org", Options{}, "~1 !2 a.com b.org"},
		{"user,source\njohn.doe,\nann.lee,http://127.0.0.1:81", private, "~1 !2 http://127.0.0.1:81"},
		{"kim.li,\njohn.doe,a.com\nli.ma,\nann.lee,", Options{}, "!1 a.com !3 !4"},
		{"README.md,c.net\nLICENSE,a.com\nNOTES,b.org", Options{}, "c.net a.com b.org"},
		{"Site,URL\nc.net,\nA,a.com\nB,b.org", Options{}, "!2 a.com b.org"},
		{"Pat,bücher.рф\nKim,pat.github.io", Options{}, "xn--bcher-kva.xn--p1ai pat.github.io"},
		{"wiki.corp,10.0.0.1,Wiki", private, "wiki.corp"},
		{"user,source\njohn.doe,", Options{}, "~1 line 2: no column clearly holds the sites; choose one with --column"},
		{"index.html,12", Options{}, "line 1: no column clearly holds the sites; choose one with --column"},
		{"page,source\nhttps://a.com/,\nhttps://a.com/x,b.org\nhttps://a.com/y,c.net", Options{},
			`~1 line 2: columns 1 ("https://a.com/") and 2 ("b.org") both look like sites; choose one with --column`},
		{"from,to\na.com,b.org", Options{Column: "TO"}, "b.org"},
		{"from,to\na.com,b.org\nc.net", Options{Column: "2"}, "~1 b.org !3"},
		{"from,to\na.com,b.org", Options{Column: "via"}, `~1 no header row has a column "via"; give --column a heading, or a number from 1`},
		{"a.com", Options{Column: "0"}, "--column counts from 1"},
	} {
		if got := summarize(test.list, test.opts); got != test.want {
			t.Errorf("%.80q gives\n%q, want\n%q", test.list, got, test.want)
		}
	}
}

func TestOnlyADoubtfulTableIsReadAhead(t *testing.T) {
	for list, ahead := range map[string]bool{"a.com\n": false, "1,a.com,2.5\n": false, "name,domain\nA,a.com\n": false, "A,a.com\n": true} {
		idle := errors.New("the pipe is idle")
		for _, err := range Read(io.MultiReader(strings.NewReader(list), iotest.ErrReader(idle)), Options{}) {
			if errors.Is(err, idle) != ahead {
				t.Errorf("%q starts with the error %v", list, err)
			}
			break
		}
	}
}

func TestBadLineHidesPassword(t *testing.T) {
	var text string
	for entry, err := range Read(strings.NewReader("ftp://bob:secret@a.com"), Options{}) {
		text = fmt.Sprint(entry, err)
	}
	if !strings.Contains(text, "@a.com") || strings.Contains(text, "secret") {
		t.Errorf("the entry is %q", text)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("sep=;\nrank;domain\n1;\"a.com\n\";x", "")
	f.Add("1,https://a.com/x,y\nb.org # c", "2")
	f.Fuzz(func(t *testing.T, list, column string) {
		last := 0
		for entry, err := range Read(strings.NewReader(list), Options{Column: column}) {
			if err != nil {
				return
			}
			if site, _ := favicon.Domain(entry.Site); entry.Line <= last || entry.Err == nil && site != entry.Site {
				t.Fatalf("after line %d: %+v", last, entry)
			}
			last = entry.Line
		}
	})
}
