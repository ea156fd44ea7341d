package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/favicon/favicon/internal/journal"
)

// journalsInOut is where --out DIR keeps unfinished runs. No icon's name starts with a dot.
const journalsInOut = ".favicon-bulk"

// openJournal finds the run to go on with. A stream has no name, so it is known by its first entry.
func (b *bulkRun) openJournal(firstEntry string) (err error) {
	if b.home, err = b.openJournalHome(); err != nil {
		return err
	}
	job := fmt.Sprintf("%s %q", b.job, cmp.Or(b.list.path, "-"+firstEntry))
	b.journal, err = journal.Open(b.home, job)
	if err == nil && b.flags.restart {
		if err = b.journal.Finish(); err == nil {
			b.journal, err = journal.Open(b.home, job)
		}
	}
	if errors.Is(err, journal.ErrBusy) {
		b.warnNoResume(err)
		b.journal, err = journal.Open(b.home, job+rand.Text())
	}
	if err != nil || b.journal.Saved == 0 {
		return err
	}
	printError(b.report, fmt.Errorf("resuming an unfinished run: %s done before will not be looked up again (--restart starts from the top)",
		plural(b.journal.Saved, "site")))
	return b.noteOutput()
}

func (b *bulkRun) warnNoResume(cause error) {
	b.temporary = true
	printError(b.report, fmt.Errorf("this run starts from the top and cannot be resumed: %w", cause))
}

func (b *bulkRun) openJournalHome() (*os.Root, error) {
	if b.out != nil {
		if err := b.out.MkdirAll(journalsInOut, 0o777); err != nil {
			return nil, fmt.Errorf("cannot write in %s: %w", b.flags.out, err)
		}
		return b.out.OpenRoot(journalsInOut)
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
		b.warnNoResume(err)
		if dir, err = os.MkdirTemp("", "favicon-bulk-"); err != nil {
			return nil, err
		}
	}
	return os.OpenRoot(dir)
}

func (b *bulkRun) scratchDir() string { return filepath.Join(journalsInOut, b.journal.Dir()) }

// noteOutput lets a rerun with >> leave out the lines that its file has. Wherever they cannot be seen, as after >
// or in a pipe, they are printed again.
func (b *bulkRun) noteOutput() error {
	stdout, ok := b.report.stdout.(*os.File)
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
	torn, err := b.journal.NoteOutput(earlier)
	if b.appending = err == nil; torn {
		_, err = stdout.WriteString("\n")
	}
	return err
}

func (b *bulkRun) closeJournal(finished bool) (err error) {
	if b.home == nil {
		return nil
	}
	if b.journal != nil && (finished || b.temporary) {
		err = b.journal.Finish()
	} else if b.journal != nil {
		err = b.journal.Close()
	}
	_ = b.home.Close()
	if b.out != nil || b.temporary {
		_ = os.Remove(b.home.Name()) // unless it holds other runs
	}
	return err
}

// absoluteDB tells apart the databases that one name means in different directories.
func absoluteDB(name string) string {
	if path, err := filepath.Abs(name); err == nil && name != "" && !strings.Contains(name, "://") {
		return path
	}
	return name
}
