package crashtest

import (
	"bufio"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/favicon/favicon/catalog/sqlstore"
	"github.com/favicon/favicon/cmd/favicon/internal/service"
	"github.com/favicon/favicon/internal/imagetest"
)

var (
	program   = flag.String("favicon", "", "the path of the favicon program")
	siteCount = flag.Int("sites", 10_000, "how many sites to serve")
)

const workers = 32

// A rig is a set of sites, each with a loopback port and an icon of its own, and a database.
type rig struct {
	*testing.T
	db      string
	sites   []string
	visits  []atomic.Int32
	visited atomic.Int32
	settled []int32 // a site's visits when an audit first saw its icon
}

func newRig(t *testing.T, database func(testing.TB) string) *rig {
	if *program == "" {
		t.Skip("run scripts/crash-test")
	}
	n := *siteCount
	r := &rig{T: t, db: database(t), visits: make([]atomic.Int32, n), settled: make([]int32, n)}
	for i := range n {
		// Spread over addresses, so that the ports do not run out.
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.1.%d:0", 1+i%250))
		r.must(err)
		server := &http.Server{Handler: r.site(i)}
		go server.Serve(listener) //nolint:errcheck // it ends with Close
		t.Cleanup(func() { server.Close() })
		r.sites = append(r.sites, "http://"+listener.Addr().String())
	}
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func iconOf(i int) []byte { return imagetest.PNG(16, strconv.Itoa(i)) }

func (r *rig) site(i int) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		switch req.URL.Path {
		case "/robots.txt":
			if r.visits[i].Add(1) == 1 {
				r.visited.Add(1)
			}
			http.NotFound(w, req)
		case "/":
			time.Sleep(200 * time.Millisecond) // so that a kill finds lookups in flight
			_, _ = io.WriteString(w, "<link rel=icon href=/i.png>")
		default:
			_, _ = w.Write(iconOf(i))
		}
	}
}

type process struct {
	*exec.Cmd
	base string
}

// start starts n copies at once, and waits until they listen.
func (r *rig) start(n int) []process {
	copies, logs := make([]process, n), make([]io.Reader, n)
	for i := range copies {
		// Requests do not wait, so that the refresher makes the lookups.
		cmd := exec.Command(*program, "serve", "--wait", "0", "--listen", "127.0.0.1:0", "--db", r.db, "--allow-private", "--workers", strconv.Itoa(workers))
		var err error
		logs[i], err = cmd.StderrPipe()
		r.must(errors.Join(err, cmd.Start()))
		r.Cleanup(func() { _ = cmd.Process.Kill() })
		copies[i].Cmd = cmd
	}
	for i := range copies {
		lines := bufio.NewScanner(logs[i])
		for copies[i].base == "" {
			if !lines.Scan() {
				r.Fatal("a copy did not start")
			}
			if _, try, ok := strings.Cut(lines.Text(), "try="); ok {
				copies[i].base = strings.TrimSuffix(try, "/icons/example.com")
			} else {
				r.Log(lines.Text())
			}
		}
		go io.Copy(io.Discard, logs[i]) //nolint:errcheck // it ends with the process
	}
	return copies
}

// ask requests each site's icon from one of the copies, and returns how many did not get it.
func (r *rig) ask(copies []process) (misses int) {
	for i, site := range r.sites {
		resp, err := http.Get(copies[i%len(copies)].base + "/icons/?domain=" + url.QueryEscape(site))
		if err == nil {
			_, err = io.Copy(io.Discard, resp.Body)
			resp.Body.Close()
		}
		if err != nil || resp.StatusCode != http.StatusOK || resp.Header.Get("X-Favicon-Fallback") != "" {
			misses++
		}
	}
	return misses
}

func (r *rig) await(what string, done func() bool) {
	r.Helper()
	start := time.Now()
	for ; !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > 10*time.Minute {
			r.Fatalf("gave up waiting until %s", what)
		}
	}
	r.Logf("%s after %v", what, time.Since(start).Round(100*time.Millisecond))
}

func (r *rig) awaitVisits(percent int) {
	r.Helper()
	r.await(fmt.Sprintf("%d%% are visited", percent), func() bool { return int(r.visited.Load()) >= len(r.sites)*percent/100 })
}

// audit returns how many icons are stored. It fails if one that an earlier
// audit saw is gone or has been fetched again.
func (r *rig) audit() int {
	r.Helper()
	db, err := service.Open(r.Context(), r.db)
	r.must(err)
	defer db.Close()
	shown := map[string]bool{}
	for page, first := (sqlstore.Page{}), true; first || page.Next != ""; first = false {
		page, err = db.Store.List(r.Context(), sqlstore.Query{After: page.Next, Limit: 1000})
		r.must(err)
		for _, site := range page.Sites {
			shown[site] = true
		}
	}
	for i, site := range r.sites {
		visits := r.visits[i].Load()
		if r.settled[i] > 0 && (!shown[site] || visits != r.settled[i]) {
			r.Fatalf("%s: its icon is lost or was fetched again (%d visits)", site, visits)
		}
		if shown[site] {
			r.settled[i] = visits
		}
	}
	return len(shown)
}

// compareIcons checks that each site has the icon that it served.
func (r *rig) compareIcons() {
	db, err := service.Open(r.Context(), r.db)
	r.must(err)
	defer db.Close()
	for i, site := range r.sites {
		if rec, err := db.Store.Get(r.Context(), site); !rec.Shown() || !bytes.Equal(rec.Icon.Data, iconOf(i)) {
			r.Fatalf("%s has no icon, or another's: %v", site, err)
		}
	}
}

func (r *rig) kill(p process) {
	r.Helper()
	r.Logf("%d icons are stored; SIGKILL", r.audit())
	r.must(p.Process.Kill())
	_ = p.Wait()
	if r.audit() == len(r.sites) {
		r.Fatal("the run was over before the kill; use more sites")
	}
}

// finish waits for every icon, allowing so many second visits, and stops the copies.
func (r *rig) finish(copies []process, allowed int) {
	r.Helper()
	r.await("every icon is served", func() bool {
		misses := r.ask(copies)
		if misses > 0 {
			time.Sleep(5 * time.Second)
		}
		return misses == 0
	})
	repeats := -len(r.sites)
	for i := range r.visits {
		repeats += int(r.visits[i].Load())
	}
	for _, p := range copies {
		r.must(errors.Join(p.Process.Signal(syscall.SIGTERM), p.Wait()))
	}
	r.compareIcons()
	icons := r.audit()
	r.Logf("%d of %d sites have their icon; %d second visits", icons, len(r.sites), repeats)
	if icons != len(r.sites) || repeats > allowed {
		r.Errorf("want all, with at most %d second visits", allowed)
	}
}
