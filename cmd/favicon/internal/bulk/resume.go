package bulk

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"

	"github.com/dustin/go-humanize/english"

	"github.com/favicon/favicon/cmd/favicon/internal/icondir"
	"github.com/favicon/favicon/cmd/favicon/internal/journal"
)

// journalsInOut is where --out DIR keeps unfinished runs. No icon's name starts with a dot.
const journalsInOut = ".favicon-bulk"

// openJournal finds the run to go on with. A stream has no name, so it is known by its first entry.
func (r *run) openJournal(firstEntry string) (err error) {
	if r.home, err = r.openJournalHome(); err != nil {
		return err
	}
	job := r.jobName("", firstEntry)
	if former := r.jobName(r.Proxy, firstEntry); journal.Exists(r.home, former) {
		job = former
	}
	r.journal, err = journal.Open(r.home, job)
	if err == nil && r.Restart {
		if err = r.journal.Finish(); err == nil {
			r.journal, err = journal.Open(r.home, job)
		}
	}
	if errors.Is(err, journal.ErrBusy) {
		r.warnNoResume(err)
		r.journal, err = journal.Open(r.home, job+rand.Text())
	}
	if err == nil && r.Out != "" {
		r.icons = &icondir.Writer{Dir: r.Out}
		r.icons.Scratch, err = r.journal.Scratch()
	}
	if err != nil || !r.journal.Resumed {
		return err
	}
	r.warn(fmt.Errorf("resuming an unfinished run: %s done before will not be looked up again (--restart starts from the top)",
		english.Plural(r.journal.Saved, "site", "")))
	return r.noteOutput()
}

// jobName spells out what decides a result. Journals on disk are found by it, so a new setting may only add to it when
// it is set. The proxy is in the names of the first release alone: a run goes on when its password has been mended.
func (r *run) jobName(proxy, firstEntry string) string {
	p := r.Options.Policy
	name := fmt.Sprintf("favicon.Policy{Agent:%q, UserAgent:%q, Robots:%d, Scope:%d, Sources:%#v, SameDomain:%t, Formats:%#v, "+
		"MaxBytes:%d, Size:%d, Timeout:%d, AllowPrivate:%t, ViaProxy:%t} %d %q %q",
		p.Agent, p.UserAgent, p.Robots, p.Scope, p.Sources, p.SameDomain, p.Formats, p.MaxBytes, p.Size, p.Timeout, p.AllowPrivate, p.ViaProxy,
		r.PNGSize, proxy+" "+r.Database, cmp.Or(r.ListPath, "-"+firstEntry))
	if p.Fallback {
		name += " Fallback"
	}
	return name
}

func (r *run) warnNoResume(cause error) {
	r.temporary = true
	r.warn(fmt.Errorf("this run starts from the top and cannot be resumed: %w", cause))
}

func (r *run) openJournalHome() (*os.Root, error) {
	if r.Out != "" {
		out, err := os.OpenRoot(r.Out)
		if err == nil {
			defer out.Close()
			err = out.MkdirAll(journalsInOut, 0o777)
		}
		if err != nil {
			return nil, InputError{fmt.Errorf("cannot write in %s: %w", r.Out, err)}
		}
		return out.OpenRoot(journalsInOut)
	}
	dir, err := os.UserCacheDir()
	if err != nil { // a service may run with no $HOME
		if account, _ := user.Current(); account != nil && account.HomeDir != "" {
			dir, err = filepath.Join(account.HomeDir, ".cache"), nil
		}
	}
	if dir = filepath.Join(dir, "favicon", "bulk"); err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		r.warnNoResume(err)
		if dir, err = os.MkdirTemp("", "favicon-bulk-"); err != nil {
			return nil, err
		}
	}
	return os.OpenRoot(dir)
}

// stillHolds reports whether what an earlier run stored for site is still there.
func (r *run) stillHolds(ctx context.Context, site, file string) bool {
	if r.Catalog != nil {
		if _, err := r.Catalog.Record(ctx, site); err != nil {
			return false
		}
	}
	return r.icons == nil || file == "" || r.icons.Has(file)
}

// unlessPrinted returns nil for a line that standard output holds already.
func (r *run) unlessPrinted(line []byte) ([]byte, error) {
	if !r.appending {
		return line, nil
	}
	if printed, err := r.journal.Printed(line); printed || err != nil {
		return nil, err
	}
	return line, nil
}

func (r *run) print(outcome string, line []byte, saved bool) error {
	line, err := r.unlessPrinted(line)
	if err != nil {
		return err
	}
	return r.report.add(line, saved, outcome)
}

// noteOutput lets a rerun with >> leave out the lines that its file has. Wherever they cannot be seen, as after >
// or in a pipe, they are printed again.
func (r *run) noteOutput() error {
	stdout, ok := r.Stdout.(*os.File)
	if !ok {
		return nil
	}
	info, err := stdout.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil
	}
	earlier, err := os.Open(stdout.Name())
	if err != nil {
		return nil
	}
	defer earlier.Close()
	torn, err := r.journal.NoteOutput(earlier)
	if r.appending = err == nil; torn {
		_, err = stdout.WriteString("\n")
	}
	return err
}

func (r *run) closeJournal(finished bool) (err error) {
	if r.home == nil {
		return nil
	}
	if r.icons != nil && r.icons.Scratch != nil {
		_ = r.icons.Scratch.Close()
	}
	if r.journal != nil && (finished || r.temporary) {
		err = r.journal.Finish()
	} else if r.journal != nil {
		err = r.journal.Close()
	}
	_ = r.home.Close()
	if r.Out != "" || r.temporary {
		_ = os.Remove(r.home.Name()) // unless it holds other runs
	}
	return err
}
