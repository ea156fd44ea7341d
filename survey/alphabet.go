package survey

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// Letters are all the characters that a registered name may hold.
const Letters = "abcdefghijklmnopqrstuvwxyz0123456789-"

// Alphabet yields every name of up to length characters under each suffix: the shortest first, and then in the
// order of letters, which are some or all of [Letters], or ranges of them as in "a-f0-9".
// Names that no registry sells are left out: those with a hyphen at an end, or in both the third and fourth places.
func Alphabet(letters string, length int, suffixes ...string) iter.Seq2[string, error] {
	return under(suffixes, func(yield func(string, error) bool) {
		var alphabet []byte
		for _, letter := range []byte(letterRange.ReplaceAllStringFunc(strings.ToLower(letters), spellOut)) {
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
			for n := range length {
				if !spell(make([]byte, 0, n+1), alphabet, yield) {
					return
				}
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

var letterRange = regexp.MustCompile(`[a-z]-[a-z]|[0-9]-[0-9]`)

// spellOut turns "a-c" into "abc". It leaves "c-a", which is no range.
func spellOut(span string) string {
	from, to := strings.IndexByte(Letters, span[0]), strings.IndexByte(Letters, span[2])
	if from >= to {
		return span
	}
	return Letters[from : to+1]
}
