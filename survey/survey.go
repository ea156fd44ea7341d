// Package survey makes lists of sites to look up: the names that a DNS zone delegates, words and short names
// under given suffixes, and the pages that a walk along links finds.
//
// Each list is an iterator that does its work as it is read. An error is its last item.
package survey

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/idna"
)

const (
	maxLabel = 63
	maxName  = 253
)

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
