package main

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/cmd/favicon/internal/service"
	"github.com/favicon/favicon/favicontest"
)

func runWithInput(t testing.TB, stdin string, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = run(t.Context(), args, strings.NewReader(stdin), &out, &errs)
	return status, out.String(), errs.String()
}

func TestSurvey(t *testing.T) {
	site := serveOnePage(t, "<a href=/gone></a><a href=/?a,b></a>")
	for _, test := range []struct {
		args, stdin    string
		status         int
		stdout, stderr string
	}{
		{"zone - --origin org", "a NS b\n", 0, "a.org\n", ""},
		{"zone -", "a NS b\n", 2, "", "name the zone with --origin"},
		{"zone - --origin org", "a NS b\n$INCLUDE x\n", 2, "a.org\n", "$INCLUDE"},
		{"zone no-such-file", "", 2, "", "no-such-file"},
		{"words - --suffix com,org", "Cat\n", 0, "cat.com\ncat.org\n", ""},
		{"alphabet --letters ab --length 1", "", 0, "a.com\nb.com\n", ""},
		{"alphabet --length 0", "", 2, "", "not from 1 to 63"},
		{"walk --allow-private --delay 0 " + site, "", 0, site + "/\n\"" + site + "/?a,b\"\n", "/gone (from " + site + "/): status 404"},
		{"walk --allow-private --delay 0 --scope host --max-pages 1 --from -", "url\n" + site, 0, site + "\n", "raise --max-pages"},
		{"walk --allow-private --delay 0 --quiet " + site + "/gone", "", 1, "", "status 404"},
		{"walk " + site, "", 2, "", "--allow-private permits it"},
		{"walk --depth deep " + site, "", 2, "", "--depth"},
		{"walk", "", 2, "", "name a start page"},
		{"run", "", 2, "", "unknown command"},
	} {
		status, stdout, stderr := runWithInput(t, test.stdin, strings.Fields("survey "+test.args)...)
		if status != test.status || stdout != test.stdout || !strings.Contains(stderr, test.stderr) {
			t.Errorf("survey %s: status %d, %q, %q", test.args, status, stdout, stderr)
		}
	}
}

// serveCampus is a proxy for a made-up campus, in which each page is a list of links.
func serveCampus(t *testing.T, links map[string]string) (proxy string, web *favicontest.Web) {
	web = favicontest.New(nil)
	for address, hrefs := range links {
		web.Set("http://"+address, favicontest.HTML(regexp.MustCompile(`\S+`).ReplaceAllString(hrefs, `<a href="$0"></a>`)))
	}
	web.Set("http://www.campus.edu/robots.txt", favicontest.Text("User-agent: *\nDisallow: /private"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		resp, err := web.RoundTrip(req)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer resp.Body.Close()
		w.Header().Set("Content-Type", resp.Header.Get("Content-Type"))
		w.WriteHeader(resp.StatusCode)
		_, _ = io.Copy(w, resp.Body)
	}))
	t.Cleanup(server.Close)
	return server.URL, web
}

// TestCampusPasses runs the cron lines of the manual.
func TestCampusPasses(t *testing.T) {
	manual, err := os.ReadFile("../../docs/survey.md")
	if err != nil {
		t.Fatal(err)
	}
	cronLines := regexp.MustCompile(`(?m)^0 1 \* \* (\S+) +favicon (.*)$`).FindAllStringSubmatch(string(manual), -1)
	passes := []struct{ days, asked, indexed string }{
		{days: "1,4", asked: "library/ library/books www/ www/1 www/2 www/3 www/4 www/5"},
		{days: "2", asked: "cs/ cs/2 cs/3 cs/4 ee/ www/", indexed: "cs ee www"},
		{days: "3", asked: "town.org/news www/"},
		{days: "6", asked: "cs/~kim/ www/~lee/ www/~pat/ www/~pat/cv"},
	}
	if len(cronLines) != len(passes) {
		t.Fatalf("the manual has %d passes", len(cronLines))
	}
	short := strings.NewReplacer("http://", "", ".campus.edu", "")
	for i, pass := range passes {
		proxy, web := serveCampus(t, map[string]string{
			"www.campus.edu/":  "1 private ~pat/ //library.campus.edu //cs.campus.edu //ee.campus.edu //shy.campus.edu //town.org/news //shy.org",
			"www.campus.edu/1": "2 //law.campus.edu //far.org", "www.campus.edu/2": "3", "www.campus.edu/3": "4", "www.campus.edu/4": "5", "www.campus.edu/5": "/",
			"library.campus.edu/": "books", "library.campus.edu/books": "",
			"cs.campus.edu/": "2 ~kim/ //law.campus.edu //far.org", "cs.campus.edu/2": "3", "cs.campus.edu/3": "4", "cs.campus.edu/4": "5", "cs.campus.edu/5": "",
			"ee.campus.edu/": "//www.campus.edu/1", "law.campus.edu/": "", "shy.campus.edu/": "",
			"town.org/news": "/more //far.org", "town.org/more": "", "far.org/": "", "far.org/~sam/": "", "shy.org/": "",
			"www.campus.edu/~pat/": "cv / //cs.campus.edu/%7Ekim/ //far.org/~sam/ /~shy/", "www.campus.edu/~pat/cv": "", "www.campus.edu/~lee/": "",
			"www.campus.edu/~shy/": "", "cs.campus.edu/~kim/": "/",
		})
		dir := t.TempDir()
		dbName, people := filepath.Join(dir, "campus.db"), filepath.Join(dir, "people.txt")
		db, err := service.Open(t.Context(), dbName)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		owners := catalog.New(db.Store, catalog.Config{Policy: favicon.Policy{Scope: favicon.ScopePage}})
		if err := errors.Join(os.WriteFile(people, []byte("http://www.campus.edu/~pat/\r\nhttp://www.campus.edu/~lee/\r\n"), 0o600),
			owners.OptOut(t.Context(), "shy.org"), owners.OptOut(t.Context(), "shy.campus.edu"),
			owners.OptOut(t.Context(), "http://www.campus.edu/~shy/")); err != nil {
			t.Fatal(err)
		}

		args := append(strings.Fields(strings.ReplaceAll(cronLines[i][2], "'", "")), "--proxy", proxy, "--delay", "0")
		for i := range args {
			args[i] = os.Expand(args[i], func(name string) string { return map[string]string{"DB": dbName, "PEOPLE": people}[name] })
		}
		if status, stdout, stderr := runWithInput(t, "", args...); status != 0 || stdout+stderr != "" || cronLines[i][1] != pass.days {
			t.Errorf("%s: status %d\n%s%s", cronLines[i][0], status, stdout, stderr)
		}

		asked := slices.DeleteFunc(web.URLs(), func(url string) bool { return strings.HasSuffix(url, "/robots.txt") })
		indexed, err := db.Store.Due(t.Context(), catalog.QueueAdded, time.Now(), 100)
		for want, got := range map[*string][]string{&pass.asked: asked, new(cmp.Or(pass.indexed, pass.asked)): indexed} {
			if slices.Sort(got); short.Replace(strings.Join(got, " ")) != *want || err != nil {
				t.Errorf("pass %d: got %v, %v; want %s", i+1, got, err, *want)
			}
		}
	}
}
