package robotstxt

import "github.com/jimsmart/grobotstxt"

// A Key is the kind of a line.
type Key uint8

// The kinds of line. Other is a sitemap or an extension such as Crawl-delay.
const (
	Other Key = iota
	UserAgent
	Allow
	Disallow
)

// A Line is one directive. Several share a Number where a group was pasted onto one line.
type Line struct {
	Number int
	Key    Key
	Value  string
}

// Scan calls visit with each directive of file, in order.
func Scan(file []byte, visit func(Line)) {
	text, splits := normalize(file)
	grobotstxt.Parse(text, &lineHandler{visit: visit, splits: splits})
}

// lineHandler adapts the parser's callbacks, and gives lines the numbers that they have in the file.
type lineHandler struct {
	visit  func(Line)
	splits []int
	passed int
}

func (h *lineHandler) emit(number int, key Key, value string) {
	for h.passed < len(h.splits) && h.splits[h.passed] <= number {
		h.passed++
	}
	h.visit(Line{number - h.passed, key, value})
}

func (h *lineHandler) HandleRobotsStart()                         {}
func (h *lineHandler) HandleRobotsEnd()                           {}
func (h *lineHandler) HandleUserAgent(n int, value string)        { h.emit(n, UserAgent, value) }
func (h *lineHandler) HandleAllow(n int, value string)            { h.emit(n, Allow, value) }
func (h *lineHandler) HandleDisallow(n int, value string)         { h.emit(n, Disallow, value) }
func (h *lineHandler) HandleSitemap(n int, value string)          { h.emit(n, Other, value) }
func (h *lineHandler) HandleUnknownAction(n int, _, value string) { h.emit(n, Other, value) }
