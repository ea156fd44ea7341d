package lines

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func describe(r io.Reader) string {
	var got []string
	for line, err := range Read(r) {
		switch {
		case err != nil:
			got = append(got, err.Error())
		case line.TooLong:
			got = append(got, fmt.Sprint(line.Number, "=long"))
		default:
			got = append(got, fmt.Sprint(line.Number, "=", line.Text))
		}
	}
	return strings.Join(got, " ")
}

func TestRead(t *testing.T) {
	for _, test := range [][2]string{
		{"", ""},
		{"a\nb", "1=a 2=b"},
		{"a\r\n\r\nb\r\n", "1=a 2= 3=b"},
		{"a\r\rb\r", "1=a 2= 3=b"},
		{"a\n\nb\n", "1=a 2= 3=b"},
		{"\ufeffa\n", "1=a"},
		{"\xff\xfea\x00\r\x00\n\x00\xe9\x00", "1=a 2=é"},
		{"\xfe\xff\x00a", "1=a"},
		{"a\x00b\x00\n\x00", "it is binary, or UTF-16 with no byte order mark; save it as UTF-8"},
		{"\x1f\x8b\x08", "it is compressed with gzip; unpack it first"},
	} {
		for _, r := range []io.Reader{strings.NewReader(test[0]), iotest.OneByteReader(strings.NewReader(test[0]))} {
			if got := describe(r); got != test[1] {
				t.Errorf("%q gives %q, want %q", test[0], got, test[1])
			}
		}
	}
}

func TestLongLinesKeepTheCount(t *testing.T) {
	long := strings.Repeat("x", 5*MaxBytes)
	if got, want := describe(strings.NewReader("a\r"+long+"\r\nb\n"+long)), "1=a 2=long 3=b 4=long"; got != want {
		t.Errorf("got %.80q, want %q", got, want)
	}
}

func TestFailureDropsHalfALine(t *testing.T) {
	r := io.MultiReader(strings.NewReader("a.com\nb.co"), iotest.ErrReader(errors.New("broken")))
	if got, want := describe(r), "1=a.com broken"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
