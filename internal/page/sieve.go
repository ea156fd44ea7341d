package page

import (
	"bytes"
	"io"

	"golang.org/x/net/html/atom"
)

const (
	firstRead = 4 << 10 // most heads are short, and what is not read is not paid for
	window    = 32 << 10

	maxAttributes = 100 // the tokenizer spends some 200 bytes on each
)

// A sieve finds the tags in a stream of HTML and drops everything else as it passes.
// The html tokenizer holds each token whole, so one large script would cost a lookup megabytes.
// Behind the sieve it sees only the few tags whose attributes matter.
type sieve struct {
	src      io.Reader
	err      error
	buf      []byte
	pos      int
	total    int
	tagStart int // where the tag being held starts in buf, or -1
	maxTag   int
	foreign  int  // open svg and math elements, in which no element holds raw text
	xml      bool // XHTML, in which <script/> is whole
}

type tag struct {
	name        atom.Atom
	end         bool
	selfClosing bool
	raw         []byte // nil if it is past the limits; valid until the sieve moves
}

// next returns the next tag, once the text of the previous one has been skipped.
func (s *sieve) next(previous tag) (tag, bool) {
	s.tagStart = -1
	s.skipTextOf(previous)
	for s.skipPast('<') {
		s.tagStart = s.pos - 1
		end := s.accept("/")
		c, _ := s.peek(0)
		if isLetter(c) {
			return s.readTag(end)
		}
		s.tagStart = -1
		switch {
		case !end && s.accept("!--"):
			s.skipComment()
		case !end && s.foreign > 0 && s.accept("![cdata["):
			for s.skipPast(']') && !s.accept("]>") { //nolint:revive // the condition does the work
			}
		case end || c == '!' || c == '?':
			s.skipPast('>')
		}
	}
	return tag{}, false
}

func (s *sieve) readTag(end bool) (tag, bool) {
	var name [14]byte // longer than any name that matters
	n := 0
	for c, ok := s.peek(0); ok && !endsName(c); c, ok = s.peek(0) {
		if n < len(name) {
			name[n] = lower(c)
			n++
		}
		s.pos++
	}
	t := tag{name: atom.Lookup(name[:n]), end: end}
	var whole bool
	t.selfClosing, whole = s.skipAttributes()
	if s.tagStart >= 0 && s.pos-s.tagStart <= s.maxTag {
		t.raw = s.buf[s.tagStart:s.pos]
	}
	s.trackForeign(t)
	return t, whole
}

func (s *sieve) trackForeign(t tag) {
	switch t.name {
	case atom.Svg, atom.Math:
		if t.end {
			s.foreign = max(s.foreign-1, 0)
		} else if !t.selfClosing {
			s.foreign++
		}
	case atom.Foreignobject:
		if t.end { // the HTML inside it ended the count
			s.foreign = max(s.foreign, 1)
		}
	case atom.Body, atom.Head, atom.Meta, atom.Div, atom.Span, atom.P, atom.Br, atom.Img, atom.Ul, atom.Li, atom.Table,
		atom.B, atom.I, atom.H1, atom.H2, atom.H3, atom.Button, atom.Header, atom.Nav, atom.Main, atom.Footer:
		s.foreign = 0 // HTML ends an svg that was left open
	}
}

// skipAttributes moves past the > that ends a tag. A quote counts only where a value starts.
func (s *sieve) skipAttributes() (selfClosing, whole bool) {
	named, attributes, previous := false, 0, byte(0)
	for c, ok := s.peek(0); ok; c, ok = s.peek(0) {
		s.pos++
		switch {
		case c == '>':
			return previous == '/', true
		case c == '=' && named:
			s.skipValue()
			named = false
		case !isSpace(c):
			if !named || isSpace(previous) {
				attributes++
			}
			named = c != '/'
		}
		if attributes > maxAttributes {
			s.tagStart = -1
		}
		previous = c
	}
	return false, false
}

func (s *sieve) skipValue() {
	c, ok := s.peek(0)
	for ; isSpace(c); c, ok = s.peek(0) {
		s.pos++
	}
	if c == '"' || c == '\'' {
		s.pos++
		s.skipPast(c)
		return
	}
	for ; ok && c != '>' && !isSpace(c); c, ok = s.peek(0) {
		s.pos++
	}
}

func (s *sieve) skipComment() {
	done := s.accept(">") || s.accept("->")
	for !done && s.skipPast('-') {
		done = s.accept("->") || s.accept("-!>")
	}
}

// skipTextOf moves past the content and end tag of an element that holds text, not markup.
func (s *sieve) skipTextOf(t tag) {
	if t.end || s.foreign > 0 || t.selfClosing && s.xml {
		return
	}
	switch t.name {
	case atom.Script, atom.Style, atom.Title, atom.Textarea, atom.Xmp, atom.Iframe, atom.Noembed, atom.Noframes:
		endTag := "/" + t.name.String()
		for s.skipPast('<') && !s.acceptName(endTag) {
			if t.name == atom.Script && s.ahead("!--") && s.skipScriptComment() {
				break
			}
		}
		s.skipAttributes()
	}
}

// skipScriptComment follows the HTML standard's script states: after <!-- a nested <script> has its own end tag.
// It reports whether the outer script ended before the comment did.
func (s *sieve) skipScriptComment() bool {
	for nested := false; !s.accept("-->"); {
		c, ok := s.peek(0)
		if !ok {
			return true
		}
		s.pos++
		switch {
		case c != '<':
		case s.acceptName("script"):
			nested = true
		case s.acceptName("/script"):
			if !nested {
				return true
			}
			nested = false
		}
	}
	return false
}

// ahead reports whether text, given in lower case, comes next. It waits for no more input than it needs.
func (s *sieve) ahead(text string) bool {
	for i := range len(text) {
		if c, _ := s.peek(i); lower(c) != text[i] {
			return false
		}
	}
	return true
}

func (s *sieve) accept(text string) bool {
	if !s.ahead(text) {
		return false
	}
	s.pos += len(text)
	return true
}

func (s *sieve) acceptName(name string) bool {
	if !s.ahead(name) {
		return false
	}
	c, _ := s.peek(len(name))
	return endsName(c) && s.accept(name)
}

func (s *sieve) skipPast(c byte) bool {
	for {
		if i := bytes.IndexByte(s.buf[s.pos:], c); i >= 0 {
			s.pos += i + 1
			return true
		}
		s.pos = len(s.buf)
		if !s.fill(0) {
			return false
		}
	}
}

func (s *sieve) peek(offset int) (byte, bool) {
	if s.pos+offset >= len(s.buf) && !s.fill(offset) {
		return 0, false
	}
	return s.buf[s.pos+offset], true
}

// fill reads until the byte at offset from the position is there, dropping all that is behind but the tag being held.
func (s *sieve) fill(offset int) bool {
	for s.pos+offset >= len(s.buf) {
		if s.err != nil {
			return false
		}
		from := s.pos
		if s.tagStart >= 0 && s.pos-s.tagStart <= s.maxTag {
			from, s.tagStart = s.tagStart, 0
		} else {
			s.tagStart = -1
		}
		if from > 0 {
			s.buf = s.buf[:copy(s.buf, s.buf[from:])]
			s.pos -= from
		}
		if cap(s.buf)-len(s.buf) < firstRead {
			s.buf = append(make([]byte, 0, min(2*cap(s.buf), s.maxTag)+window), s.buf...)
		}
		var n int
		n, s.err = s.src.Read(s.buf[len(s.buf):min(cap(s.buf), len(s.buf)+max(firstRead, s.total/8))])
		s.buf = s.buf[:len(s.buf)+n]
		s.total += n
	}
	return true
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isSpace(c byte) bool  { return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f' }
func endsName(c byte) bool { return c == '>' || c == '/' || isSpace(c) }

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c | 0x20
	}
	return c
}
