package survey

import (
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"github.com/favicon/favicon/internal/lines"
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
