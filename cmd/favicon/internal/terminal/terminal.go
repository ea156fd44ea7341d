// Package terminal keeps text from sites and files from acting on a terminal.
package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Text returns s on one line, with control codes and invisible characters spelled out.
func Text(s string) string {
	return replaceUnprintable(s, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

// WriteJSON writes v as one line of JSON in one Write. encoding/json alone would let DEL and C1 controls through.
func WriteJSON(w io.Writer, v any) error {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	_, err := io.WriteString(w, replaceUnprintable(strings.TrimSuffix(line.String(), "\n"), func(r rune) (escape string) {
		for _, unit := range utf16.AppendRune(nil, r) {
			escape += fmt.Sprintf(`\u%04x`, unit)
		}
		return escape
	})+"\n")
	return err
}

func replaceUnprintable(s string, escape func(rune) string) string {
	var out strings.Builder
	out.Grow(len(s))
	for _, r := range s { // an invalid byte comes as U+FFFD
		if strconv.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(escape(r))
		}
	}
	return out.String()
}
