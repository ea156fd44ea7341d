// Package robotsmerge merges users' robots.txt fragments into their server's one robots.txt.
//
// Robots read only the file at a server's root, which its users cannot edit. So each user keeps lines such as
//
//	disallow: /~pat/drafts/
//
// in HOMES/USER/public_html/robots.txt, and a daily [Merge] adds them to the server's own base file.
// For every robot, the result forbids exactly what the base file or an accepted line forbids.
package robotsmerge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A Result is a merged robots.txt, with an account of what is in it.
type Result struct {
	File    []byte     // at most 500 KiB, and the same for the same input
	Lines   int        // of users, that were accepted
	Users   int        // who have an accepted line
	Omitted []Omission // by user, then by line

	base fs.FileInfo
}

// An Omission is a line, or a whole fragment, that was left out.
type Omission struct {
	File   string
	Line   int    // 0 for the whole file
	Reason string // never quotes the file
}

// String returns o as FILE:LINE: REASON.
func (o Omission) String() string {
	if o.Line == 0 {
		return fmt.Sprintf("%s: %s", o.File, o.Reason)
	}
	return fmt.Sprintf("%s:%d: %s", o.File, o.Line, o.Reason)
}

// Merge adds the fragments under the folder homes to the file baseFile. It writes nothing.
// A fault in a fragment is an [Omission]; an error is about baseFile, homes itself or ctx.
func Merge(ctx context.Context, baseFile, homes string) (*Result, error) {
	text, info, err := readBase(baseFile)
	var b *base
	if err == nil {
		b, err = parseBase(text)
	}
	if err != nil {
		return nil, fmt.Errorf("base file %s: %w", baseFile, withoutPath(err))
	}
	users, err := os.ReadDir(homes)
	if err != nil {
		return nil, fmt.Errorf("homes folder %s: %w", homes, withoutPath(err))
	}
	r := &Result{base: info}
	var entries []entry
	for _, user := range users {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		entries = append(entries, r.collect(b, filepath.Join(homes, user.Name()))...)
	}
	r.File = b.render(r.share(entries, b.room()))
	slices.SortStableFunc(r.Omitted, func(a, b Omission) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return r, nil
}

// An entry is a user's line that is fit to go in.
type entry struct {
	file  string
	line  int
	text  string // for the merged file
	spent int    // bytes of this entry and the user's earlier ones
}

// collect returns the entries of one user, and records what is wrong with the rest.
func (r *Result) collect(b *base, home string) (entries []entry) {
	file := fragmentPath(home)
	fragment, err := readFragment(home)
	if err != nil {
		r.omit(file, 0, withoutPath(err))
		return nil
	}
	spent := 0
	for number, line := range directives(fragment) {
		rule, err := parseRule(line, filepath.Base(home))
		var text string
		if err == nil {
			text, err = b.enforce(rule)
		}
		if err != nil {
			r.omit(file, number, err)
			continue
		}
		spent += len(text)
		entries = append(entries, entry{file, number, text, spent})
	}
	return entries
}

var errNoRoom = errors.New("no room: the merged file is at the 500 KiB that robots read, and this user has had an equal share")

// share returns the text of the entries that fit in room. The user who has had least goes next,
// so nobody loses a line to someone who wants more.
func (r *Result) share(entries []entry, room int) (block []byte) {
	turns := make([]*entry, len(entries))
	for i := range entries {
		turns[i] = &entries[i]
	}
	slices.SortFunc(turns, func(a, b *entry) int {
		if a.spent != b.spent {
			return a.spent - b.spent
		}
		return cmp.Compare(a.file, b.file)
	})
	for _, e := range turns {
		if room -= len(e.text); room < 0 {
			r.omit(e.file, e.line, errNoRoom)
			e.text = ""
		}
	}
	last := ""
	for _, e := range entries {
		if e.text == "" {
			continue
		}
		if e.file != last {
			r.Users, last = r.Users+1, e.file
		}
		r.Lines++
		block = append(block, e.text...)
	}
	return block
}

func (r *Result) omit(file string, line int, reason error) {
	r.Omitted = append(r.Omitted, Omission{file, line, reason.Error()})
}
