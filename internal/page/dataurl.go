package page

import (
	"encoding/base64"
	"errors"
	"strings"
)

// ErrBadData is DecodeData's only error.
var ErrBadData = errors.New("not a valid data: URL")

// IsData reports whether href is a data: URL.
func IsData(href string) bool {
	href = trimControls(href)
	return len(href) >= 5 && strings.EqualFold(href[:5], "data:")
}

// DecodeData returns the bytes of a data: URL, read as the Fetch standard says.
func DecodeData(href string) ([]byte, error) {
	href, _, _ = strings.Cut(dropBytes(trimControls(href), "\t\r\n"), "#")
	mediaType, body, ok := strings.Cut(href, ",")
	if !ok || !IsData(href) {
		return nil, ErrBadData
	}
	body = Unescape(body)
	i := strings.LastIndexByte(mediaType, ';')
	if i < 0 || !strings.EqualFold(strings.Trim(mediaType[i+1:], " "), "base64") {
		return []byte(body), nil
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(dropBytes(body, " \t\r\n\f"), "="))
	if err != nil {
		return nil, ErrBadData
	}
	return data, nil
}

func trimControls(href string) string {
	return strings.TrimFunc(href, func(r rune) bool { return r <= ' ' })
}

func dropBytes(text, unwanted string) string {
	for i := range len(unwanted) {
		text = strings.ReplaceAll(text, unwanted[i:i+1], "")
	}
	return text
}
