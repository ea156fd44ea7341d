// Package page reads HTML and URLs as a browser without scripts does, in bounded memory.
package page

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

// MaxBytes is how much of a page is read.
const MaxBytes = 4 << 20

// Parsing a tag makes several copies of it, so few large ones are parsed on a page.
const (
	largeTag     = 32 << 10
	maxLargeTags = 3
)

// A Scanner steps through the tags of a page that can name a URL.
type Scanner struct {
	sieve      sieve
	tag        tag
	templates  int
	headMarked bool // by a tag, so content does not end it
	base       *url.URL
	hasBase    bool
	encoding   encoding.Encoding // of the bytes in the sieve; nil until the page has said
	guess      encoding.Encoding // for tags that come before it has
	longLink   bool

	tokenizer             *html.Tokenizer
	feed                  bytes.Reader
	attrs                 []html.Attribute
	parsed                bool
	largeTags, parsedTags int
}

var scanners = sync.Pool{New: func() any {
	s := new(Scanner)
	s.sieve.buf = make([]byte, 0, window)
	s.tokenizer = html.NewTokenizer(&s.feed)
	return s
}}

// NewScanner reads the page at address from body. It passes over a tag that is longer than a URL and inlineBytes
// in base64 need. Call Close when done.
func NewScanner(body io.Reader, contentType string, address *url.URL, inlineBytes int) *Scanner {
	s := scanners.Get().(*Scanner)
	s.base = address
	s.sieve = sieve{
		src: io.LimitReader(body, MaxBytes), buf: s.sieve.buf[:0],
		tagStart: -1, maxTag: 2*MaxHref + min(inlineBytes, MaxBytes)*3/2, xml: strings.Contains(contentType, "xhtml"),
	}
	// Only a byte order mark is sought here: waiting for a <meta> would stall on a slow page.
	s.sieve.peek(2)
	start := s.sieve.buf
	if declared, name, certain := charset.DetermineEncoding(start[:min(len(start), 3)], contentType); certain {
		s.encoding = declared
		if strings.HasPrefix(name, "utf-16") || name == "iso-2022-jp" { // in these, a < byte need not be a <
			whole := io.MultiReader(bytes.NewReader(bytes.Clone(start)), s.sieve.src)
			s.sieve.src, s.sieve.buf, s.sieve.err = transform.NewReader(whole, declared.NewDecoder()), start[:0], nil
			s.encoding = encoding.Nop
		}
	}
	return s
}

// Close releases the scanner, which must not be used again. It leaves the body open.
func (s *Scanner) Close() {
	if cap(s.sieve.buf) == window && s.tokenizer.Err() == nil {
		*s = Scanner{sieve: sieve{buf: s.sieve.buf}, tokenizer: s.tokenizer}
		scanners.Put(s)
	}
}

// Next moves to the next link, meta, base, a, area, frame or iframe start tag outside a template,
// or to the end of the head, which it reports as body.
func (s *Scanner) Next() bool {
	for {
		var ok bool
		if s.tag, ok = s.sieve.next(s.tag); !ok {
			return false
		}
		s.attrs, s.parsed = nil, false
		switch t := s.tag; {
		case t.name == atom.Plaintext && !t.end:
			return false
		case t.name == atom.Template && t.end:
			s.templates = max(s.templates-1, 0)
		case t.name == atom.Template:
			s.templates++
		case s.templates > 0:
		case t.name == atom.Head && !t.end:
			s.headMarked = true
		case t.name == atom.Head, t.name == atom.Body && !t.end, !s.headMarked && isContent(t.name):
			s.tag.name, s.headMarked = atom.Body, true
			return true
		case t.end || s.sieve.foreign > 0 && t.name != atom.A:
		case t.raw == nil || len(t.raw) > largeTag && s.largeTags == maxLargeTags:
			s.longLink = s.longLink || t.name == atom.Link
		case t.name == atom.Meta:
			s.noteCharset()
			return true
		case t.name == atom.Base:
			s.noteBase()
			return true
		case t.name == atom.Link, t.name == atom.A, t.name == atom.Area, t.name == atom.Frame, t.name == atom.Iframe:
			return true
		}
	}
}

// isContent reports whether a tag ends the head of a page from which a minifier took the head's own tags.
func isContent(name atom.Atom) bool {
	return name == atom.Div || name == atom.Main || name == atom.Header || name == atom.Nav || name == atom.H1
}

// Tag returns the name of the current tag.
func (s *Scanner) Tag() atom.Atom { return s.tag.name }

// Err returns the error, other than the end of the page, at which reading stopped.
func (s *Scanner) Err() error {
	if errors.Is(s.sieve.err, io.EOF) {
		return nil
	}
	return s.sieve.err
}

// Mentions reports whether the current tag may hold word, given in lower-case letters. It is far cheaper than Attr.
func (s *Scanner) Mentions(word string) bool {
	raw := s.tag.raw
	for i, c := range raw[:max(len(raw)-len(word)+1, 0)] {
		if c|0x20 == word[0] && bytes.EqualFold(raw[i:i+len(word)], []byte(word)) {
			return true
		}
	}
	return bytes.Contains(raw, []byte("&#"))
}

// Attr returns the decoded value of the current tag's attribute, or "".
func (s *Scanner) Attr(name string) string {
	value, _ := s.LookupAttr(name)
	return value
}

// LookupAttr also reports whether the current tag has the attribute.
func (s *Scanner) LookupAttr(name string) (string, bool) {
	if !s.parsed {
		s.feed.Reset(s.decoded())
		s.tokenizer.Next()
		s.tokenizer.NextIsNotRawText()
		s.attrs, s.parsed, s.parsedTags = s.tokenizer.Token().Attr, true, s.parsedTags+1
		if len(s.tag.raw) > largeTag {
			s.largeTags++
			s.tokenizer = html.NewTokenizer(&s.feed) // its buffer never shrinks
		}
	}
	for _, attr := range s.attrs {
		if attr.Key == name {
			return attr.Val, true
		}
	}
	return "", false
}

// decoded returns the current tag in UTF-8. Decoding tag by tag spares the rest of the page.
func (s *Scanner) decoded() []byte {
	raw := s.tag.raw
	if !slices.ContainsFunc(raw, func(c byte) bool { return c >= utf8.RuneSelf }) {
		return raw
	}
	if s.encoding == nil && s.guess == nil {
		s.guess, _, _ = charset.DetermineEncoding(s.sieve.buf[s.sieve.pos-len(raw):], "")
	}
	decoded, _ := cmp.Or(s.encoding, s.guess).NewDecoder().Bytes(raw) // decoders replace bad bytes and do not fail
	return decoded
}

func (s *Scanner) noteCharset() {
	if s.encoding != nil || !s.Mentions("charset") {
		return
	}
	label := s.Attr("charset")
	if label == "" && strings.EqualFold(s.Attr("http-equiv"), "content-type") {
		_, label, _ = strings.Cut(strings.ToLower(s.Attr("content")), "charset")
		label, _, _ = strings.Cut(label, ";")
		label = strings.Trim(label, ` ="'`)
	}
	var name string
	if s.encoding, name = charset.Lookup(label); strings.HasPrefix(name, "utf-16") {
		s.encoding = encoding.Nop // or the tag could not have been read
	}
}

func (s *Scanner) noteBase() {
	if href, ok := s.LookupAttr("href"); ok && !s.hasBase {
		s.hasBase = true
		if base, err := s.Base().Resolve(href); err == nil {
			s.base = base
		}
	}
}

// Parsed returns how many tags have had their attributes read, which is the slow part.
func (s *Scanner) Parsed() int { return s.parsedTags }

// PassedLongLink reports whether a link tag was passed over for its size.
func (s *Scanner) PassedLongLink() bool { return s.longLink }

// A Base is what a document's hrefs are read against.
type Base struct {
	URL      *url.URL
	encoding encoding.Encoding
}

// Base returns the page's base, as far as the page has been read. It outlives the scanner.
func (s *Scanner) Base() Base { return Base{s.base, s.encoding} }

// maxSlashes bounds the cost of a document's many hrefs, since the URL parser is quadratic in slashes.
const maxSlashes = 256

// Resolve is the package's Resolve against b. As in a browser, a query keeps the page's character set.
func (b Base) Resolve(href string) (*url.URL, error) {
	path, query, _ := strings.Cut(href, "?")
	if strings.Count(path, "/")+strings.Count(path, `\`) > maxSlashes || b.URL != nil && strings.Count(b.URL.Path, "/") > maxSlashes {
		return nil, errBadURL
	}
	if b.encoding != nil && len(href) <= MaxHref && utf8.RuneCountInString(query) != len(query) {
		encoded, _ := b.encoding.NewEncoder().String(query)
		href = path + "?" + escapeNonASCII(encoded)
	}
	return Resolve(b.URL, href)
}
