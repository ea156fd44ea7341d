package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newHome(t testing.TB) *os.Root {
	home := must(os.OpenRoot(t.TempDir()))
	t.Cleanup(func() { _ = home.Close() })
	return home
}

func record(site string) string { return fmt.Sprintf("{\"site\":%q}\n", site) }

func write(t *testing.T, home *os.Root, job, records string) (dir string) {
	j := must(Open(home, job))
	if err := errors.Join(j.Record([]byte(records)), j.Close()); err != nil {
		t.Fatal(err)
	}
	return j.name
}

func TestTornRecordIsHarmless(t *testing.T) {
	home := newHome(t)
	write(t, home, "job", record("a")+"\x00\x00\n"+record("b")[:9])
	write(t, home, "job", record("c"))
	write(t, home, "another job", record("b"))
	j := must(Open(home, "job"))
	defer j.Close()
	for site, want := range map[string]string{"a": record("a"), "b": "", "c": record("c")} {
		if first, got, err := j.Claim(site); !first || string(got) != want || err != nil || j.Saved != 2 {
			t.Errorf("%s of %d: %v, %q, %v", site, j.Saved, first, got, err)
		}
	}
}

func TestClaimsOnceAsTheIndexGrows(t *testing.T) {
	j := must(Open(newHome(t), "job"))
	defer j.Close()
	for _, want := range []bool{true, false} {
		for i := range 20_000 {
			if first, _, err := j.Claim(strconv.Itoa(i)); first != want || err != nil {
				t.Fatalf("claim of %d: %v, %v", i, first, err)
			}
		}
	}
}

func TestOneRunAtATime(t *testing.T) {
	home := newHome(t)
	write(t, home, "job", record("a"))
	j := must(Open(home, "job"))
	if _, err := Open(home, "job"); !errors.Is(err, ErrBusy) {
		t.Errorf("a second Open: %v", err)
	}
	if err := j.Finish(); err != nil || len(must(os.ReadDir(home.Name()))) != 0 {
		t.Errorf("Finish left something: %v", err)
	}
}

func TestOldRunsAreDropped(t *testing.T) {
	home, old := newHome(t), time.Now().Add(-maxAge-time.Hour)
	if err := home.Chtimes(filepath.Join(write(t, home, "job", record("a")), recordsName), old, old); err != nil {
		t.Fatal(err)
	}
	j := must(Open(home, "job"))
	defer j.Close()
	if j.Saved != 0 {
		t.Errorf("%d results are left", j.Saved)
	}
}

func BenchmarkClaim(b *testing.B) {
	j := must(Open(newHome(b), "job"))
	defer j.Close()
	for i := 0; b.Loop(); i++ {
		if _, _, err := j.Claim(strconv.Itoa(i)); err != nil {
			b.Fatal(err)
		}
	}
}
