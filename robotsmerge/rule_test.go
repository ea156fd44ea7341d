package robotsmerge

import (
	"strings"
	"testing"
)

func TestAcceptedLinesGoInUnedited(t *testing.T) {
	for user, lines := range map[string][]string{
		"pat": {
			"disallow: /~pat/", "DISALLOW:/~pat/a", "Disallow :\t/~pat$", "disallow: /~pat?x=/../", "disallow: /%7epat/a",
			"disallow: /~p%61t/a", "disallow: /~pat/*.pdf$", "disallow: /~pat/a..b/...", "disallow: /~pat/.*", "disallow: /~pat/café",
			"disallow: /~pat/100%", "disallow: /~pat/a%20b%0A", "disallow: /~pat/Talk:Home",
		},
		"jo ann": {"disallow: /~jo%20ann/"},
		"zoë":    {"disallow: /~zoë/", "disallow: /~zo%c3%ab/"},
		"pc$":    {"disallow: /~pc%24/"},
		"a+b@c":  {"disallow: /~a+b@c/", "disallow: /~a%2Bb%40c/"},
		"50%":    {"disallow: /~50%25/"},
	} {
		text := strings.Join(lines, "\n") + "\n"
		r := newServer(t, "", map[string]string{user: text}).merge(t)
		if !strings.Contains(string(r.File), blockStart+text+blockEnd) || r.Lines != len(lines) || len(r.Omitted) > 0 {
			t.Errorf("%s: got\n%s\nomitted %v", user, r.File, r.Omitted)
		}
	}
}

func TestRefusedLines(t *testing.T) {
	const outside, wider = "does not start with /~pat/", "longer user names"
	for reason, paths := range map[string][]string{
		outside: {
			"/", "*", "$", "/depts", "/~sam/", "/~patricia/", "/~Pat/", "/~pa", "/~p*t/", "/*/~pat/", "~pat/", "//~pat/", "/drafts/",
			"/~pat%2Fa", "%2F~pat/", "/%257Epat/", "/~pat%24", "/~pat./", "/~pat;/", "https://example.edu/~pat/",
		},
		wider: {"/~pat", "/~pat*", "/~pat*/a", "/~pat*$", "/%7Epat", "/~pat#/"},
		errDots.Error(): {
			"/~pat/..", "/~pat/../sam/", "/~pat/%2e%2E/", "/~pat/.%2e$", "/~pat/a%2F..%2F..", "/~pat/..%5Ca", "/~pat/..;/", "/~pat/..*",
		},
		errBackslash.Error():   {`/~pat/a\b`, `\~pat\`},
		errDollar.Error():      {"/~pat$/", "/~pat/a$$"},
		errSpace.Error():       {"/~pat/a /depts", "/~pat/a\tb"},
		errNoPath.Error():      {"", "# later"},
		errLong.Error():        {"/~pat/" + strings.Repeat("a", maxLineBytes), strings.Repeat(" ", 20000) + "/~pat/"},
		errSeveral.Error():     {"/~pat/a Disallow: /", "/~pat/aUser-agent: *", "/~pat/a/User-Agent:Owl"},
		errUnprintable.Error(): {"/~pat/\x1b[2J", "/~pat/\vx", "/~pat/\u0085x", "/~pat/\u2028x", "/~pat/\u202ex", "/~pat/\x7f"},
		errNotText.Error():     {"/~pat/caf\xe9", "/~pat/\x00"},
	} {
		for _, path := range paths {
			checkRefused(t, "disallow: "+path, reason)
		}
	}
	for _, line := range []string{
		"User-agent: *", "Allow: /~pat/", "Sitemap: https://example.edu/", "Crawl-delay: 9", "/~pat/", "disalow: /~pat/",
		"disallow /~pat/", "disallow /depts:/~pat/", "disallowed: /~pat/", "diſallow: /~pat/",
	} {
		checkRefused(t, line, errNotDisallow.Error())
	}
}

func checkRefused(t *testing.T, line, reason string) {
	t.Helper()
	s := newServer(t, "", map[string]string{"pat": "# mine\n" + line + "\ndisallow: /~pat/ok"})
	r := s.merge(t)
	if len(r.Omitted) != 1 || !strings.HasPrefix(r.Omitted[0].String(), s.fragment("pat")+":2: ") || !strings.Contains(r.Omitted[0].Reason, reason) {
		t.Errorf("%.40q: omitted %v, want line 2 for %q", line, r.Omitted, reason)
	}
	if !strings.Contains(string(r.File), blockStart+"disallow: /~pat/ok\n"+blockEnd) {
		t.Errorf("%.40q: got\n%s", line, r.File)
	}
}

func TestFragmentsAsPeopleSaveThem(t *testing.T) {
	const clean = "disallow: /~pat/é\ndisallow: /~pat/b\n"
	for _, text := range []string{
		"\ufeff" + clean, utf16(clean), strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		"# caf\xe9\n\n \t\n  disallow: /~pat/é  # \u2028Allow: /\n\ndisallow: /~pat/b\u00a0",
	} {
		r := newServer(t, "", map[string]string{"pat": text}).merge(t)
		if !strings.Contains(string(r.File), blockStart+clean+blockEnd) || len(r.Omitted) > 0 {
			t.Errorf("%q: got\n%s\nomitted %v", text, r.File, r.Omitted)
		}
	}
}
