package page

import (
	"bytes"
	"encoding/base64"
	"net/url"
	"strings"
	"testing"
)

var resolved = map[string]string{ // against home; "" is a refusal
	"i.png":                          "https://example.com/dir/i.png",
	"../../i.png?v=1#top":            "https://example.com/i.png?v=1",
	"//CDN.example.net:443/a/./i":    "https://cdn.example.net/a/i",
	"http://cdn.example.net":         "http://cdn.example.net/",
	`\\cdn.example.net\i`:            "https://cdn.example.net/i",
	"https:i.png":                    "https://example.com/dir/i.png",
	" /a\n/b c\t":                    "https://example.com/a/b%20c",
	"/a%2Fb|100%.png":                "https://example.com/a%2Fb%7C100%25.png",
	"/a//b":                          "https://example.com/a//b",
	"/caf\xe9":                       "https://example.com/caf%E9",
	"http://127.0.0.1:8080/a":        "http://127.0.0.1:8080/a",
	"http://127.0.0.01:080":          "http://127.0.0.1/",
	"?v=2":                           "https://example.com/dir/page?v=2",
	"https://user:pw@bücher.example": "https://xn--bcher-kva.example/",
	"https://r3---a_b.example.com/":  "https://r3---a_b.example.com/",
	"http://0x7f.1:8080/":            "http://127.0.0.1:8080/",
	"http://[0::1]/":                 "http://[::1]/",

	"javascript:x": "", "file:///i": "", "https://": "", "https://a b/": "", "https://a,b.com/": "", "https://a:99999/": "",
	"/" + strings.Repeat("a", MaxHref): "", "//" + strings.Repeat("@", 99) + "a.com": "",
}

func TestResolve(t *testing.T) {
	for href, want := range resolved {
		got := ""
		if u, err := Resolve(home, href); err == nil {
			got = u.String()
		}
		if got != want {
			t.Errorf("Resolve(%.60q) = %q, want %q", href, got, want)
		}
	}
}

// FuzzResolve holds the short cut to the full parser, and each result to being a stable, printable URL.
func FuzzResolve(f *testing.F) {
	for href := range resolved {
		f.Add(href[:min(len(href), 100)])
	}
	f.Fuzz(func(t *testing.T, href string) {
		u, err := Resolve(home, href)
		if err != nil {
			return
		}
		address := u.String()
		if full, err := resolveAny(home, href); err != nil || full.String() != address {
			t.Errorf("got %s, but the full parser gives %v, %v", address, full, err)
		}
		if again, err := url.Parse(address); err != nil || again.String() != address || strings.ContainsFunc(address, func(r rune) bool { return r <= ' ' || r > '~' }) {
			t.Errorf("%q reads back as %v, %v", address, again, err)
		}
	})
}

var inline = map[string]string{ // "!" is a refusal
	"data:,":                           "",
	"data:image/png,a%20b%zz%89+#c":    "a b%zz\x89+",
	"\tDATA:image/png; Base64 ,YW\nI=": "ab",
	"data:;base64,YQ":                  "a",
	"data:;base64,Y%51%3D%3D":          "a",
	"data:base64,YQ":                   "YQ",
	"data:image/png":                   "!",
	"data:;base64,Y":                   "!",
	"data:;base64,Y*==":                "!",
	"http://a/,b":                      "!",
}

func TestDecodeData(t *testing.T) {
	for href, want := range inline {
		got, err := DecodeData(href)
		if err != nil {
			got = []byte("!")
		}
		if string(got) != want {
			t.Errorf("DecodeData(%q) = %q, want %q", href, got, want)
		}
	}
}

func FuzzDecodeData(f *testing.F) {
	for href := range inline {
		f.Add(href)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if data, _ := DecodeData(text); len(data) > len(text) {
			t.Errorf("%d bytes grew to %d", len(text), len(data))
		}
		for _, href := range []string{"data:," + url.PathEscape(text), "data:;base64," + base64.StdEncoding.EncodeToString([]byte(text))} {
			if data, err := DecodeData(href); err != nil || !bytes.Equal(data, []byte(text)) {
				t.Errorf("DecodeData(%q) = %q, %v", href, data, err)
			}
		}
	})
}
