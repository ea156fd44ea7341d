package crashtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/favicon/favicon/internal/pgtest"
)

func TestPostgresUndisturbed(t *testing.T) {
	r := newRig(t, pgtest.URL)
	copies := r.start(3)
	go r.ask(copies)
	r.awaitVisits(100)
	r.finish(copies, 0)
}

func TestPostgresKillAndRestart(t *testing.T) {
	r := newRig(t, pgtest.URL)
	copies := r.start(3)
	go r.ask(copies)
	r.awaitVisits(20)
	r.kill(copies[0])

	r.awaitVisits(45)
	r.Logf("%d icons are stored; stopping the database without a checkpoint", r.audit())
	pgCtl := os.Getenv("FAVICON_TEST_PG_CTL")
	r.must(exec.Command(pgCtl, "stop", "--mode", "immediate").Run())
	if int(r.visited.Load()) == len(r.sites) {
		t.Error("the run was over before the restart; use more sites")
	}
	time.Sleep(3 * time.Second)
	r.must(exec.Command(pgCtl, "start").Run())
	r.audit()

	// Only the lookups that died with their process may be repeated.
	r.finish(copies[1:], workers)
}

func TestSQLiteKill(t *testing.T) {
	r := newRig(t, func(t testing.TB) string { return filepath.Join(t.TempDir(), "icons.db") })
	copies := r.start(1)
	go r.ask(copies)
	r.awaitVisits(30)
	r.kill(copies[0])
	r.finish(r.start(1), workers)
}
