package page

import (
	"io"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var home = &url.URL{Scheme: "https", Host: "example.com", Path: "/dir/page"}

func hrefs(body io.Reader) (found []string) {
	s := NewScanner(body, "text/html; charset=utf-8", home, 100)
	defer s.Close()
	for s.Next() {
		if s.Tag() == atom.Link || s.Tag() == atom.A {
			found = append(found, s.Attr("href"))
		}
	}
	return found
}

var pages = map[string]string{ // to the hrefs in them
	`<LINK HREF=1><a href='2'><link href = "3" href=no/>`:                        "1 2 3",
	`<link title="a > b" href=1><p title='<link href=no>'>`:                      "1",
	`<p a"b><link href=1><p ="><link href=2><p a/="><link href=3>`:               "1 2 3",
	`<link href="a&amp;b&copy=1&#x2F;">`:                                         "a&b&copy=1/",
	`<!--><link href=1><!---><link href=2><!-- <link href=no> --!><a href=3>`:    "1 2 3",
	`<?php <link href=no><link href=1></ <link href=no><!x <a href=no>`:          "1",
	`<title><link href=no></titles></TITLE ><link href=1>`:                       "1",
	`<textarea/><link href=no></textarea><style></style x=">"><link href=1>`:     "1",
	`<script>"</scripts><link href=no>"</script/><link href=1>`:                  "1",
	`<script><!--<script></script><link href=no>--></script><link href=1>`:       "1",
	`<script><!--</script><link href=1><script><!--><script></script><a href=2>`: "1 2",
	`<noscript><link href=1></noscript><iframe><link href=no></iframe>`:          "1",
	`<template><template></template><link href=no></template><link href=1>`:      "1",
	`<svg><title/><style/><![CDATA[ > <link href=no> ]]></svg><link href=1>`:     "1",
	`<svg><link href=no><title>x</svg><link href=1><p><svg></p><link href=2>`:    "1 2",
	`<svg/><title/><link href=no>`:                                               "",
	`<link href=1><plaintext></plaintext><link href=no>`:                         "1",
	`<link href=1><link href="2`:                                                 "1",
	`a < b <<link href=1><linkish href=no></link href=no>`:                       "1",
	`<link href=no title="` + strings.Repeat("x", 3*MaxHref) + `"><a href=1>`:    "1",
	`<link href=no` + strings.Repeat(" a", maxAttributes) + `><a href=1>`:        "1",
	strings.Repeat(" ", window-9) + `<link href=1>`:                              "1",
}

func TestScanner(t *testing.T) {
	for page, want := range pages {
		for _, body := range []io.Reader{strings.NewReader(page), iotest.OneByteReader(strings.NewReader(page))} {
			if got := strings.Join(hrefs(body), " "); got != want {
				t.Errorf("%.90s: got %q, want %q", page, got, want)
			}
		}
	}
}

// FuzzSieve holds the sieve to the html tokenizer: both must see the same tags.
func FuzzSieve(f *testing.F) {
	for page := range pages {
		f.Add(page[:min(len(page), 200)])
	}
	f.Fuzz(func(t *testing.T, page string) {
		hrefs(strings.NewReader(page))
		if lower := strings.ToLower(page); strings.Contains(lower, "<svg") || strings.Contains(lower, "<math") || strings.Contains(lower, "foreignobject") || strings.Contains(lower, "<plaintext") {
			return // the tokenizer leaves these to a tree builder
		}
		var want, got []string
		for z := html.NewTokenizer(strings.NewReader(page)); z.Next() != html.ErrorToken; {
			raw := string(z.Raw())
			if token := z.Token(); token.Type == html.StartTagToken || token.Type == html.SelfClosingTagToken {
				if want = append(want, raw); token.DataAtom == atom.Noscript {
					z.NextIsNotRawText()
				}
			}
		}
		s := sieve{src: iotest.HalfReader(strings.NewReader(page)), maxTag: len(page)}
		for tag, ok := s.next(tag{}); ok; tag, ok = s.next(tag) {
			if tag.raw == nil {
				return // too many attributes
			}
			if !tag.end {
				got = append(got, string(tag.raw))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestRefreshTarget(t *testing.T) {
	for value, want := range map[string]string{
		"0;url=/a": "/a", " 1.5 , URL = '/a b' x": "/a b", `0; url="/a`: "/a", "0; /a?url=b": "/a?url=b", "3 /a": "/a",
		"30": "", "1800;url=/logout": "", "0;": "", "url=/a": "", "5x; url=/a": "", "": "",
	} {
		if got := RefreshTarget(value); got != want {
			t.Errorf("RefreshTarget(%q) = %q, want %q", value, got, want)
		}
	}
}
