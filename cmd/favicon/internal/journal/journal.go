// Package journal keeps the results of an unfinished run on disk, so that the next run can go on from there.
// Results are kept by site and not by position, so the list may change in between.
package journal

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// maxAge is how long the results of a run that stopped are kept.
const maxAge = 30 * 24 * time.Hour

const (
	recordsName = "journal-v1" // each line is a JSON object with a "site"
	maxRecord   = 1 << 20
	claimed     = -1 // in the index; any other value is 1 more than the offset of a record
)

// ErrBusy means that another process has the journal open.
var ErrBusy = errors.New("another run of the same list is under way")

// A Journal is the record of one job. Record and Printed may run beside the other methods; they may not run beside each other.
type Journal struct {
	Resumed bool // an earlier run left something
	Saved   int  // how many of its results stand

	home    *os.Root
	name    string
	lock    *flock.Flock
	records *os.File
	index   *index
	reader  *bufio.Reader
}

// Open opens or starts the journal of job in home, which holds nothing but journals.
func Open(home *os.Root, job string) (*Journal, error) {
	j := &Journal{home: home, name: dirOf(job), reader: bufio.NewReader(nil)}
	sweep(home)
	if err := j.open(); err != nil {
		return nil, errors.Join(err, j.Close())
	}
	return j, nil
}

// Exists reports whether home holds a journal of job.
func Exists(home *os.Root, job string) bool {
	_, err := home.Stat(dirOf(job))
	return err == nil
}

func dirOf(job string) string {
	sum := sha256.Sum256([]byte(job))
	return fmt.Sprintf("%x", sum[:16])
}

func sweep(home *os.Root) {
	jobs, _ := fs.ReadDir(home.FS(), ".")
	for _, job := range jobs {
		if info, err := home.Stat(filepath.Join(job.Name(), recordsName)); err == nil && time.Since(info.ModTime()) > maxAge {
			_ = home.RemoveAll(job.Name()) // the next run tries again
		}
	}
}

func (j *Journal) open() (err error) {
	if err := j.home.MkdirAll(j.name, 0o700); err != nil {
		return err
	}
	j.lock = flock.New(filepath.Join(j.home.Name(), j.name, "lock"))
	if locked, err := j.lock.TryLock(); !locked {
		return cmp.Or(err, ErrBusy)
	}
	if j.records, err = j.home.OpenFile(filepath.Join(j.name, recordsName), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return err
	}
	scratch, err := j.home.Create(filepath.Join(j.name, "index"))
	if err != nil {
		return err
	}
	_ = j.home.Remove(filepath.Join(j.name, "index")) // where an open file can go, even a crash frees its space
	if j.index, err = newIndex(scratch); err != nil {
		return err
	}
	return j.load()
}

// load indexes the records, and passes over any that a crash tore. A site that was unreachable is worth another try.
func (j *Journal) load() error {
	torn, err := eachLine(j.records, func(line []byte, offset int64) error {
		var record struct{ Site, Outcome string }
		if j.Resumed = true; json.Unmarshal(line, &record) != nil || record.Site == "" || record.Outcome == "unreachable" {
			return nil
		}
		old, err := j.index.swap(record.Site, offset+1)
		if old == 0 {
			j.Saved++
		}
		return err
	})
	if torn && err == nil {
		err = j.Record([]byte("\n"))
	}
	return err
}

// eachLine visits the whole lines of r, and reports whether something follows the last.
func eachLine(r io.Reader, visit func(line []byte, offset int64) error) (torn bool, _ error) {
	reader := bufio.NewReaderSize(r, maxRecord)
	for offset := int64(0); ; {
		line, err := reader.ReadSlice('\n')
		if err == nil {
			err = visit(line, offset)
		}
		if errors.Is(err, io.EOF) {
			return len(line) > 0, nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return false, err
		}
		offset += int64(len(line))
	}
}

// Claim reports whether this run meets site for the first time, and then returns its saved record, if any.
func (j *Journal) Claim(site string) (first bool, record []byte, err error) {
	old, err := j.index.swap(site, claimed)
	if err != nil || old <= 0 {
		return old == 0, nil, err
	}
	j.reader.Reset(io.NewSectionReader(j.records, old-1, maxRecord))
	record, err = j.reader.ReadBytes('\n')
	return true, record, err
}

// Record saves results: lines that each hold a JSON object with a "site".
func (j *Journal) Record(lines []byte) error {
	_, err := j.records.Write(lines)
	return err
}

// NoteOutput reads what earlier runs printed, for Printed, and reports whether its last line is cut short.
func (j *Journal) NoteOutput(output io.Reader) (torn bool, err error) {
	return eachLine(output, func(line []byte, _ int64) error {
		_, err := j.index.swap(string(line), claimed) // no site ends in a newline
		return err
	})
}

// Printed reports whether NoteOutput has read line.
func (j *Journal) Printed(line []byte) (bool, error) {
	old, err := j.index.swap(string(line), 0)
	return old != 0, err
}

// Scratch opens a directory for this run's own files. Finish removes it.
func (j *Journal) Scratch() (*os.Root, error) { return j.home.OpenRoot(j.name) }

// Close keeps the journal for the next run.
func (j *Journal) Close() error {
	var errs []error
	if j.index != nil {
		errs = append(errs, j.index.file.Close())
	}
	if j.records != nil {
		errs = append(errs, j.records.Close())
	}
	if j.lock != nil {
		errs = append(errs, j.lock.Close())
	}
	return errors.Join(errs...)
}

// Finish closes and removes the journal, so that the next run starts afresh.
func (j *Journal) Finish() error {
	return errors.Join(j.Close(), j.home.RemoveAll(j.name))
}
