package robotsmerge

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestABadFileCostsOnlyItsOwner(t *testing.T) {
	for name, tt := range map[string]struct {
		spoil func(file, aside string) error // after file has moved aside
		want  error
	}{
		"symlink": {func(file, aside string) error { return os.Symlink(aside, file) }, errLinkedFile},
		"symlinked folder": {func(file, aside string) error {
			return errors.Join(os.Remove(filepath.Dir(file)), os.Symlink(filepath.Dir(aside), filepath.Dir(file)))
		}, errLinkedFolder},
		"private hard link": {func(file, aside string) error { return errors.Join(os.Chmod(aside, 0o600), os.Link(aside, file)) }, errPrivate},
		"pipe":              {func(file, _ string) error { return syscall.Mkfifo(file, 0o644) }, errIrregular},
		"folder":            {func(file, _ string) error { return os.Mkdir(file, 0o755) }, errIrregular},
		"huge":              {func(file, aside string) error { return errors.Join(os.Rename(aside, file), os.Truncate(file, 1<<32)) }, errHuge},
		"unreadable":        {func(file, aside string) error { return errors.Join(os.Rename(aside, file), os.Chmod(file, 0)) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t, "", map[string]string{"pat": "disallow: /~pat/secret\nsecret", "sam": "disallow: /~sam/"})
			file, aside := s.fragment("pat"), filepath.Join(t.TempDir(), "robots.txt")
			must(t, os.Rename(file, aside), tt.spoil(file, aside))
			r := s.merge(t)
			if len(r.Omitted) != 1 || r.Omitted[0].Line != 0 || tt.want != nil && r.Omitted[0].String() != file+": "+tt.want.Error() {
				t.Errorf("omitted %v, want the file for %v", r.Omitted, tt.want)
			}
			if !strings.Contains(string(r.File), blockStart+"disallow: /~sam/\n"+blockEnd) {
				t.Errorf("got\n%s", r.File)
			}
		})
	}
}

// The checks by name can be outrun, so opening and reading must refuse the same things alone.
func TestASwapAfterTheChecksIsRefused(t *testing.T) {
	s := newServer(t, "", map[string]string{"file": "", "pipe": "", "target": "secret"})
	must(t, os.Remove(s.fragment("file")), os.Symlink(s.fragment("target"), s.fragment("file")),
		os.Remove(s.fragment("pipe")), syscall.Mkfifo(s.fragment("pipe"), 0o644),
		os.Mkdir(filepath.Join(s.homes, "folder"), 0o755), os.Symlink("../target/public_html", filepath.Dir(s.fragment("folder"))))
	for _, user := range []string{"file", "pipe", "folder"} {
		home := filepath.Join(s.homes, user)
		file, err := openFragment(home)
		if err == nil {
			_, err = readOpenFragment(file, home)
			must(t, file.Close())
		}
		if err == nil {
			t.Errorf("the swapped %s was read", user)
		}
	}
}

func TestAnotherUsersPrivateFileIsRefused(t *testing.T) {
	s := newServer(t, "", map[string]string{"pat": "disallow: /~pat/"})
	must(t, os.Chmod(s.fragment("pat"), 0o640))
	if r := s.merge(t); r.Lines != 1 {
		t.Errorf("the user's own file: omitted %v", r.Omitted)
	}
	if err := os.Chown(s.fragment("pat"), os.Getuid()+1, -1); err != nil {
		t.Skip("only root can give a file away")
	}
	if r := s.merge(t); r.Lines != 0 || len(r.Omitted) != 1 {
		t.Errorf("%d lines, omitted %v", r.Lines, r.Omitted)
	}
}

func TestHomesAsAdminsKeepThem(t *testing.T) {
	s := newServer(t, "", map[string]string{"pat": "disallow: /~pat/", "*": "disallow: /~*/\ndisallow: /~%2A/"})
	volume := filepath.Join(t.TempDir(), "pat")
	must(t, os.Rename(filepath.Join(s.homes, "pat"), volume), os.Symlink(volume, filepath.Join(s.homes, "pat")),
		os.Mkdir(filepath.Join(s.homes, "no-site"), 0o755), os.WriteFile(filepath.Join(s.homes, "quota"), nil, 0o600))
	r := s.merge(t)
	if !strings.Contains(string(r.File), blockStart+"disallow: /~%2A/\ndisallow: /~pat/\n"+blockEnd) || len(r.Omitted) != 1 {
		t.Errorf("got\n%s\nomitted %v", r.File, r.Omitted)
	}
}

func TestWriteFile(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	s := newServer(t, "", map[string]string{"pat": "disallow: /~pat/"})
	r, link := s.merge(t), s.out+".link"
	write := func(name string) os.FileInfo {
		t.Helper()
		must(t, r.WriteFile(name))
		info, errStat := os.Lstat(s.out)
		got, errRead := os.ReadFile(s.out)
		if must(t, errStat, errRead); info.Mode() != 0o644 || !slices.Equal(got, r.File) {
			t.Errorf("mode %v, text %q", info.Mode(), got)
		}
		return info
	}
	if !os.SameFile(write(s.out), write(s.out)) {
		t.Error("an unchanged file was replaced")
	}
	must(t, os.WriteFile(s.out, []byte("old"), 0), os.Chmod(s.out, 0o600), os.Link(s.out, s.out+".old"), os.Symlink(s.out, link))
	write(link)
	if old, _ := os.ReadFile(s.out + ".old"); string(old) != "old" || !isLink(link) {
		t.Errorf("the old file was written in place (%q), or the link is gone", old)
	}
}

func TestWriteFileRefuses(t *testing.T) {
	s := newServer(t, "# base\n", map[string]string{"pat": "disallow: /~pat/"})
	soft, hard, pipe, dangling := s.out+"1", s.out+"2", s.out+"3", s.out+"4"
	must(t, os.Symlink(s.base, soft), os.Link(s.base, hard), syscall.Mkfifo(pipe, 0o644), os.Symlink(s.out, dangling))
	for _, name := range []string{s.base, soft, hard, pipe, dangling, s.homes} {
		if err := s.merge(t).WriteFile(name); !errors.Is(err, ErrOutput) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if base, _ := os.ReadFile(s.base); string(base) != "# base\n" {
		t.Errorf("the base is now %q", base)
	}
}
