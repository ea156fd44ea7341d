package page

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"
)

// escapeBytes percent-encodes the bytes of text at the positions that needed picks.
func escapeBytes(text string, needed func(i int) bool) string {
	out := make([]byte, 0, len(text))
	for i := range len(text) {
		if needed(i) {
			out = AppendEscape(out, text[i])
		} else {
			out = append(out, text[i])
		}
	}
	return string(out)
}

// AppendEscape writes the escape of c, such as %7E.
func AppendEscape(out []byte, c byte) []byte {
	const digits = "0123456789ABCDEF"
	return append(out, '%', digits[c>>4], digits[c&15])
}

func escapeNonASCII(text string) string {
	return escapeBytes(text, func(i int) bool { return text[i] >= utf8.RuneSelf })
}

// CutEscape returns the byte that text starts with an escape of, such as %7e.
func CutEscape[Text string | []byte](text Text) (c byte, ok bool) {
	var decoded [1]byte
	if len(text) >= 3 && text[0] == '%' {
		_, err := hex.Decode(decoded[:], []byte(text[1:3]))
		ok = err == nil
	}
	return decoded[0], ok
}

// Unescape is url.PathUnescape, except that a stray % stays, as it does in a browser.
func Unescape(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c, escaped := CutEscape(text[i:])
		if escaped {
			i += 2
		} else {
			c = text[i]
		}
		out = append(out, c)
	}
	return string(out)
}
