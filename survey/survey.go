// Package survey makes lists of sites to look up: the names that a DNS zone delegates, words and short names
// under given suffixes, and the pages that a walk along links finds.
//
// Each list is an iterator that does its work as it is read. An error is its last item.
package survey

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"github.com/favicon/favicon/internal/lines"
)

// Letters are all the characters that a registered name may hold.
const Letters = "abcdefghijklmnopqrstuvwxyz0123456789-"

const (
	maxLabel = 63
	maxName  = 253
)

// Words yields each word of a dictionary under each suffix: "apple.com", "apple.org", "apricot.com".
// The dictionary has a word on each line, which may be followed by Hunspell's /FLAGS or a tab and anything else.
// Names are in lower case and punycode. Repeats, and words that cannot be a name, such as "o'clock", are left out.
func Words(dictionary io.Reader, suffixes ...string) iter.Seq2[string, error] {
	return under(suffixes, func(yield func(string, error) bool) {
		seen := map[string]bool{}
		for line, err := range lines.Read(dictionary) {
			if err != nil {
				yield("", fmt.Errorf("cannot read the dictionary: %w", err))
				return
			}
			word := strings.TrimSpace(line.Text)
			if end := strings.IndexAny(word, "/\t"); end >= 0 {
				word = word[:end]
			}
			if line.Number == 1 && strings.Trim(word, "0123456789") == "" {
				continue // Hunspell's count of words
			}
			if !utf8.ValidString(word) {
				yield("", fmt.Errorf("line %d of the dictionary is not UTF-8; convert the file first", line.Number))
				return
			}
			label, err := idna.Lookup.ToASCII(word)
			if err != nil || !isLabel(label) || seen[label] {
				continue
			}
			if seen[strings.Clone(label)] = true; !yield(label, nil) {
				return
			}
		}
	})
}

// Alphabet yields every name of up to length characters under each suffix: the shortest first, and then in the
// order of letters, which are some or all of [Letters]. Names that no registry sells are left out: those with a
// hyphen at an end, or in both the third and fourth places.
func Alphabet(letters string, length int, suffixes ...string) iter.Seq2[string, error] {
	return under(suffixes, func(yield func(string, error) bool) {
		var alphabet []byte
		for _, letter := range []byte(strings.ToLower(letters)) {
			if !slices.Contains(alphabet, letter) {
				alphabet = append(alphabet, letter)
			}
		}
		switch {
		case strings.Trim(string(alphabet), Letters) != "" || strings.Trim(letters, "-") == "":
			yield("", fmt.Errorf("the letters %q are not some of %s", letters, Letters))
		case length < 1 || length > maxLabel:
			yield("", fmt.Errorf("the length %d is not from 1 to %d", length, maxLabel))
		default:
			for n := 1; n <= length && spell(make([]byte, 0, n), alphabet, yield); n++ { //nolint:revive // the condition does the work
			}
		}
	})
}

// spell yields each way to fill label to its capacity.
func spell(label, alphabet []byte, yield func(string, error) bool) bool {
	at := len(label)
	if at == cap(label) {
		return yield(string(label), nil)
	}
	for _, letter := range alphabet {
		if letter == '-' && (at == 0 || at == cap(label)-1 || at == 3 && label[2] == '-') {
			continue
		}
		if !spell(append(label, letter), alphabet, yield) {
			return false
		}
	}
	return true
}

// under yields each label under each suffix.
func under(suffixes []string, labels iter.Seq2[string, error]) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		var endings []string
		for _, suffix := range suffixes {
			ascii, err := idna.Lookup.ToASCII(strings.Trim(suffix, ". "))
			if err != nil || !isHostName(ascii) {
				yield("", fmt.Errorf("%q is not a suffix such as com or co.uk", suffix))
				return
			}
			if !slices.Contains(endings, "."+ascii) {
				endings = append(endings, "."+ascii)
			}
		}
		if endings == nil {
			yield("", errors.New("a suffix such as com is needed"))
			return
		}
		for label, err := range labels {
			if err != nil {
				yield("", err)
				return
			}
			for _, ending := range endings {
				if len(label)+len(ending) <= maxName && !yield(label+ending, nil) {
					return
				}
			}
		}
	}
}

func isHostName(name string) bool {
	for label := range strings.SplitSeq(name, ".") {
		if !isLabel(label) {
			return false
		}
	}
	return len(name) <= maxName
}

func isLabel(label string) bool {
	for _, c := range []byte(label) {
		if (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '-' {
			return false
		}
	}
	return label != "" && len(label) <= maxLabel
}
