package robotsmerge

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/favicontest"
)

type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) pattern(root string) string {
	for range d.IntN(4) {
		root += d.pick("/", "/", "/", "/a", "a", "/b", "*", "*", ".css", "?q", "/index.html", "/..", "%61", "%2F")
	}
	return root + d.pick("", "", "", "$")
}

func (d dice) base() string {
	var lines []string
	for range d.IntN(14) {
		root := d.pick("", "/", "/*", "/~", "/~pat", "/~pat/", "/%7Epat/a", "/~patricia/", "/depts")
		lines = append(lines, d.pick(
			"User-agent: *", "User-agent: "+d.pick("Owl", "Bat"), "user-agent: "+d.pick("OWL/2", "* all", "Bat # night", ""),
			"Allow: "+d.pattern(root), "Allow: "+d.pattern(root), "Disallow: "+d.pattern(root),
			d.pick("Disallow:", "Disallow: /", "Allow: /"), d.pick("", "# note", "Crawl-delay: 3", "Sitemap: https://example.edu/s.xml"),
		))
	}
	end := d.pick("\n", "\n", "\r\n", "\r", " ")
	text := strings.Join(lines, end) + d.pick("", end)
	return d.pick(text, text, "\ufeff"+text, utf16(text))
}

func (d dice) fragment(user string) (lines []string) {
	for range d.IntN(4) {
		own := "disallow: " + d.pattern(d.pick("/~", "/%7e")+user+d.pick("/", "/", ""))
		stray := d.pick("disallow: "+d.pattern(d.pick("/", "/~pat", "/~patricia")), "User-agent: Owl", "Allow: /", own+" Allow: /depts")
		lines = append(lines, d.pick(own, own, own, stray))
	}
	return lines
}

// forbids asks the root package, as a robot that visits the server would.
func forbids(t *testing.T, file []byte, agent string) func(path string) bool {
	web := favicontest.New(favicontest.Pages{"https://example.edu/robots.txt": favicontest.Text(string(file))})
	client := favicon.Policy{Agent: agent}.Client(&http.Client{Transport: robotsOnly{web}})
	return func(path string) bool {
		_, err := client.Get("https://example.edu" + path)
		if !errors.Is(err, favicon.ErrDisallowed) && !errors.Is(err, errLetThrough) {
			t.Fatal(err)
		}
		return errors.Is(err, favicon.ErrDisallowed)
	}
}

var errLetThrough = errors.New("let through")

// robotsOnly spares the test the cost of serving pages.
type robotsOnly struct{ http.RoundTripper }

func (r robotsOnly) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Path != "/robots.txt" {
		return nil, errLetThrough
	}
	return r.RoundTripper.RoundTrip(req)
}

// meaning reads a line without the evaluator.
func meaning(line string) *regexp.Regexp {
	path, _ := url.PathUnescape(strings.ReplaceAll(strings.TrimPrefix(line, "disallow: "), "%2F", "%252F"))
	return regexp.MustCompile("^" + strings.NewReplacer(`\*`, ".*", `\$`, "$").Replace(regexp.QuoteMeta(path)))
}

func TestMergedFileForbidsExactlyTheBaseAndTheAcceptedLines(t *testing.T) {
	paths := []string{"/", "/depts/a", "/a.css", "/~pa", "/~pata"}
	for _, root := range []string{"/~pat", "/~patricia"} {
		for _, rest := range []string{"", "?q", "/", "//", "/a", "/aa", "/b", "/a/", "/a/b", "/a/a.css", "/.css", "/index.html", "/b?q", "/%2F"} {
			paths = append(paths, root+rest)
		}
	}
	verdicts, byUsers := 0, 0
	for seed := range uint64(500) {
		d := dice{rand.New(rand.NewPCG(seed, 9309))}
		base, lines := d.base(), map[string][]string{"pat": d.fragment("pat"), "patricia": d.fragment("patricia")}
		s := newServer(t, base, map[string]string{"pat": strings.Join(lines["pat"], "\n"), "patricia": strings.Join(lines["patricia"], "\r\n")})
		r := s.merge(t)
		claimed := map[string]bool{}
		for user := range lines {
			tree := regexp.MustCompile("^/~" + user + "($|[/?])")
			for i, line := range lines[user] {
				if slices.ContainsFunc(r.Omitted, func(o Omission) bool { return o.File == s.fragment(user) && o.Line == i+1 }) {
					continue
				}
				rule := meaning(line)
				for _, path := range paths {
					if claimed[path] = claimed[path] || rule.MatchString(path); rule.MatchString(path) && !tree.MatchString(path) {
						t.Fatalf("seed %d: %s's %q reaches %s", seed, user, line, path)
					}
				}
			}
		}
		for _, agent := range []string{"Owl", "Bat", "Stranger"} {
			before, after := forbids(t, []byte(base), agent), forbids(t, r.File, agent)
			for _, path := range paths {
				byBase := before(path)
				if want := byBase || claimed[path]; after(path) != want {
					t.Fatalf("seed %d: %s on %s: forbidden is %v\nbase %q\nmerged:\n%s", seed, agent, path, !want, base, r.File)
				}
				if verdicts++; claimed[path] && !byBase {
					byUsers++
				}
			}
		}
	}
	if t.Logf("%d verdicts, %d of them forbidden by users alone", verdicts, byUsers); byUsers < verdicts/10 {
		t.Error("too few lines were accepted to show anything")
	}
}
