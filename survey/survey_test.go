package survey_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"iter"
	"strings"
	"testing"

	"github.com/favicon/favicon/survey"
)

func collect(names iter.Seq2[string, error]) (string, error) {
	var got []string
	for name, err := range names {
		if err != nil {
			return strings.Join(got, " "), err
		}
		got = append(got, name)
	}
	return strings.Join(got, " "), nil
}

func check(t *testing.T, names iter.Seq2[string, error], want, wantErr string) {
	t.Helper()
	got, err := collect(names)
	if got != want || (err == nil) != (wantErr == "") || !strings.Contains(fmt.Sprint(err), wantErr) {
		t.Errorf("got %q, %v\nwant %q, %s", got, err, want, wantErr)
	}
}

func TestWords(t *testing.T) {
	words := func(dictionary string, suffixes ...string) iter.Seq2[string, error] {
		return survey.Words(strings.NewReader(dictionary), suffixes...)
	}
	check(t, words("\ufeffApple\r\n# fruit\r\n\r\no'clock\nice cream\napple\n café \n-ish\ne.g.\n", "com", ".CO.uk", "com"),
		"apple.com apple.co.uk xn--caf-dma.com xn--caf-dma.co.uk", "")
	check(t, words("2\ncat/SM\ndog\t41\n", "рф"), "cat.xn--p1ai dog.xn--p1ai", "")
	check(t, words("cat\ncaf\xe9\n", "com"), "cat.com", "line 2 of the dictionary is not UTF-8")
	check(t, words("cat", "c/m"), "", `"c/m" is not a suffix`)
	check(t, words("cat"), "", "a suffix such as com is needed")
}

func TestAlphabet(t *testing.T) {
	check(t, survey.Alphabet("Bab", 2, "com"), "b.com a.com bb.com ba.com ab.com aa.com", "")
	check(t, survey.Alphabet("a-", 5, "x"), "a.x aa.x aaa.x a-a.x aaaa.x aa-a.x a-aa.x a--a.x aaaaa.x aaa-a.x aa-aa.x a-aaa.x a-a-a.x a--aa.x", "")
	check(t, survey.Alphabet("X-Z0-2", 1, "x"), "x.x y.x z.x 0.x 1.x 2.x", "")
	check(t, survey.Alphabet("a_b", 2, "com"), "", "are not some of")
	check(t, survey.Alphabet("-", 2, "com"), "", "are not some of")
	check(t, survey.Alphabet("a", 64, "com"), "", "not from 1 to 63")
	if all, _ := collect(survey.Alphabet(survey.Letters, 3, "com")); len(strings.Fields(all)) != 36+36*36+36*37*36 {
		t.Errorf("%d names of up to three characters", len(strings.Fields(all)))
	}
}

const zone = `; a made-up registry
$ORIGIN Test.
@ NS a.nic
@ IN SOA a.nic admin.nic ( 1 7200
	900 1209600 86400 ) ; the serial comes first
a.nic A 192.0.2.1
Apple NS ns1.apple
      NS ns2.example.net.
APPLE 3600 IN DS 1 13 2 ABCDEF
      RRSIG NS 13 2 3600 20300101000000 20200101000000 1 test. AAAA
ns1.apple AAAA 2001:db8::1
0p9mhaveqvm6t7vbl5lop2u3t2rp3tom NSEC3 1 1 0 - 2t7b4g4vsa5smi47k61mv5bv1a22bojr NS DS
xn--caf-dma.test. 60 in ns ns1.apple
note TXT "pear NS ns1"
* NS ns1.apple
_tcp NS ns1.apple
a\032b NS ns1.apple
elsewhere.contest. NS ns1.apple
apple NS ns3.example.net.
$GENERATE 1-2 shop$ NS ns1.apple
$ORIGIN co.test.
plum NS ns1.apple.test.`

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func TestZone(t *testing.T) {
	const all = "apple.test xn--caf-dma.test shop1.test shop2.test plum.co.test"
	packed := gzipped(zone + "\n")
	for _, test := range []struct{ file, origin, want, err string }{
		{zone, "", all, ""},
		{packed, "", all, ""},
		{"\ufeff" + strings.ReplaceAll(zone, "\n", "\r\n"), "", all, ""},
		{strings.Replace(zone, "$ORIGIN Test.", "", 1), "test", all, ""},
		{packed[:len(packed)-4], "", all, "cut short"},
		{"co.uk. SOA a. b. 1 1 1 1 1\nco.uk. NS a.\nfoo NS a.\n", "", "foo.co.uk", ""},
		{"$ORIGIN co.uk.\n@ NS a.\nfoo NS a.\n", "", "foo.co.uk", ""},
		{"com. NS a.\nfoo.com. NS a.\n", "", "foo.com", ""},
		{". SOA a. b. 1 1 1 1 1\n. NS a.\ncom. NS a.\n", "", "com", ""},
		{"a NS b.\n$INCLUDE zone.go\n", "com", "a.com", "$INCLUDE directive not allowed"},
		{"a NS b.\nb BOGUS c.\n", "com", "a.com", "line: 2"},
		{"a TXT \"" + strings.Repeat("b NS c.\n", 2<<20), "com", "", "left open"},
		{"; nothing\n", "", "", "no records"},
	} {
		check(t, survey.Zone(strings.NewReader(test.file), test.origin), test.want, test.err)
	}
	if _, err := collect(survey.Zone(strings.NewReader("foo NS ns1.foo\n"), "")); !errors.Is(err, survey.ErrNoOrigin) {
		t.Errorf("relative names: %v", err)
	}
}
