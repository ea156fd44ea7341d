package survey

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"

	"github.com/miekg/dns"

	"github.com/favicon/favicon/internal/lines"
)

const (
	zoneBuffer     = 64 << 10
	maxRecordBytes = 8 << 20 // with the comments before it; the parser holds a token whole
	recentNames    = 1 << 15
)

// ErrNoOrigin means that a zone file has relative names and does not say what they are relative to.
var ErrNoOrigin = errors.New("the zone has relative names but no origin")

// Zone yields the names that a zone file (RFC 1035), plain or gzipped, delegates: the host names below its apex
// that have NS records, in lower case and with no final dot. $INCLUDE is an error.
//
// origin is the zone's name, which is needed only if the file does not give it. Memory does not grow with the
// file, so a name comes again if its records lie more than 32,768 delegations apart.
func Zone(file io.Reader, origin string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		source, err := openZone(file)
		if err != nil {
			yield("", err)
			return
		}
		head, _ := source.text.Peek(zoneBuffer)
		apex := findApex(head, origin)
		parser := newParser(source, cmp.Or(origin, apex))
		var recent recentSet
		var previous string
		empty := true
		for record, ok := parser.Next(); ok; record, ok = parser.Next() {
			source.sinceRecord, empty = 0, false
			switch header := record.Header(); {
			case header.Rrtype == dns.TypeSOA:
				apex = strings.ToLower(header.Name)
			case header.Rrtype == dns.TypeNS && header.Name != previous:
				previous = header.Name
				owner := strings.ToLower(header.Name)
				name := strings.TrimSuffix(owner, ".")
				if isBelow(owner, apex) && isHostName(name) && recent.add(name) && !yield(name, nil) {
					return
				}
			}
		}
		if err := source.explain(parser.Err(), empty); err != nil {
			yield("", err)
		}
	}
}

func newParser(text io.Reader, origin string) *dns.ZoneParser {
	parser := dns.NewZoneParser(text, origin, "")
	parser.SetDefaultTTL(0) // name servers accept a file that gives none
	return parser
}

var originDirective = regexp.MustCompile(`(?im)^\$ORIGIN[ \t]+([^\s;]*\.)[\s;]`)

// findApex returns the zone's absolute name, or "". The apex's NS records may come before its SOA.
func findApex(head []byte, origin string) string {
	parser := newParser(bytes.NewReader(head), origin)
	for range 100 {
		if record, ok := parser.Next(); ok && record.Header().Rrtype == dns.TypeSOA {
			return strings.ToLower(record.Header().Name)
		}
	}
	if origin != "" {
		return dns.CanonicalName(origin)
	}
	if match := originDirective.FindSubmatch(head); match != nil {
		return strings.ToLower(string(match[1]))
	}
	return ""
}

func isBelow(owner, apex string) bool {
	if apex == "" { // an excerpt, in which only a top-level name can be told for the apex
		return strings.Count(owner, ".") > 1
	}
	label, ok := strings.CutSuffix(owner, apex)
	return ok && (apex == "." || strings.HasSuffix(label, "."))
}

// A recentSet remembers at least the last recentNames names.
type recentSet struct{ young, old map[string]struct{} }

// add reports whether name is new.
func (s *recentSet) add(name string) bool {
	_, young := s.young[name]
	if _, old := s.old[name]; young || old {
		return false
	}
	if len(s.young) == recentNames {
		clear(s.old)
		s.young, s.old = s.old, s.young
	}
	if s.young == nil {
		s.young = map[string]struct{}{}
	}
	s.young[name] = struct{}{}
	return true
}

// A zoneSource feeds the parser, and keeps the error that the parser would report as bad syntax.
type zoneSource struct {
	io.Reader   // the parser uses ReadByte alone
	text        *bufio.Reader
	chunk       []byte
	at          int
	sinceRecord int
	err         error
}

func openZone(file io.Reader) (*zoneSource, error) {
	buffered := bufio.NewReaderSize(file, zoneBuffer)
	file = buffered
	magic, err := buffered.Peek(2)
	if string(magic) == "\x1f\x8b" {
		file, err = gzip.NewReader(buffered)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("cannot read the zone: %w", err)
	}
	text := bufio.NewReaderSize(lines.Decode(file), zoneBuffer)
	return &zoneSource{Reader: text, text: text}, nil
}

func (s *zoneSource) ReadByte() (byte, error) {
	if s.at == len(s.chunk) && !s.fill() {
		return 0, s.err
	}
	s.at++
	return s.chunk[s.at-1], nil
}

func (s *zoneSource) fill() bool {
	if s.sinceRecord > maxRecordBytes {
		s.err = fmt.Errorf("no record ends within %d MiB; is a quote or bracket left open?", maxRecordBytes>>20)
	} else if _, s.err = s.text.Peek(1); s.err == nil {
		s.chunk, _ = s.text.Peek(s.text.Buffered())
		_, _ = s.text.Discard(len(s.chunk))
		s.at, s.sinceRecord = 0, s.sinceRecord+len(s.chunk)
	}
	return s.err == nil
}

var relativeName = regexp.MustCompile(`bad (owner name|origin name|NS Ns|SOA Ns): "(@|[\w.-]*\w)" at`)

func (s *zoneSource) explain(syntax error, empty bool) error {
	switch {
	case errors.Is(s.err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the zone file is cut short: %w", s.err)
	case s.err != nil && !errors.Is(s.err, io.EOF):
		return fmt.Errorf("cannot read the zone: %w", s.err)
	case syntax != nil && empty && relativeName.MatchString(syntax.Error()):
		return fmt.Errorf("%w: %w", ErrNoOrigin, syntax)
	case syntax != nil:
		return fmt.Errorf("bad zone file: %.300s", strings.TrimPrefix(syntax.Error(), "dns: "))
	case empty:
		return errors.New("the zone file holds no records")
	}
	return nil
}
