package page

import (
	"strconv"
	"strings"
)

// Refresh returns the href that the current meta tag sends the reader on to, or "".
func (s *Scanner) Refresh() string {
	if !s.Mentions("refresh") || !strings.EqualFold(strings.TrimSpace(s.Attr("http-equiv")), "refresh") {
		return ""
	}
	return RefreshTarget(s.Attr("content"))
}

// RefreshTarget returns the href in a Refresh value such as "0; url='/next'", or "".
// A long delay is a time-out of the reader's visit, not a move, and gives "" too.
func RefreshTarget(value string) string {
	value = strings.TrimSpace(value)
	rest := strings.TrimLeft(value, "0123456789.")
	href := strings.TrimLeft(rest, ";, \t\r\n\f")
	const maxDelay = 60 // seconds
	if delay, _ := strconv.ParseFloat(value[:len(value)-len(rest)], 64); rest == value || href == rest || delay > maxDelay {
		return ""
	}
	if key, after, ok := strings.Cut(href, "="); ok && strings.EqualFold(strings.TrimSpace(key), "url") {
		href = strings.TrimSpace(after)
	}
	if href != "" && (href[0] == '"' || href[0] == '\'') {
		href, _, _ = strings.Cut(href[1:], href[:1])
	}
	return href
}
