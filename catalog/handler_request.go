package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/favicon/favicon/internal/page"
)

// A pictureRequest is what a URL asks for.
type pictureRequest struct {
	ref   string
	size  int // 0 if it names none
	theme Theme
}

func parseRequest(u *url.URL) (pictureRequest, error) {
	var ref, size, theme string
	var inQuery bool
	// url.ParseQuery would cost more than all the rest of a cached answer, and it drops values that hold a semicolon.
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		var field *string
		name, value, _ := strings.Cut(pair, "=")
		switch name {
		case "size", "sz":
			field = &size
		case "theme":
			field = &theme
		case "domain", "domain_url", "url":
			field, inQuery = &ref, true
		default:
			continue
		}
		*field = cmp.Or(*field, unescapeQuery(value))
	}
	if !inQuery {
		ref = refInPath(u)
	}
	req := pictureRequest{ref: ref, theme: Theme(theme)}
	if size != "" {
		pixels, err := strconv.Atoi(size)
		if errors.Is(err, strconv.ErrSyntax) {
			return req, fmt.Errorf("the size %.20q is not a whole number of pixels, such as 32", size)
		}
		req.size = clampSize(pixels)
	}
	return req, req.theme.validate()
}

func unescapeQuery(value string) string { return page.Unescape(strings.ReplaceAll(value, "+", " ")) }

// refInPath returns the end of the path, since the prefix under which the handler is mounted is not known:
// a whole URL if there is one, or else the last segment.
func refInPath(u *url.URL) string {
	path := cmp.Or(u.RawPath, u.Path) // RawPath tells an escaped slash from a real one
	end := strings.Index(path, ":/")
	if end < 0 {
		if trimmed := strings.TrimSuffix(path, "/"); strings.Contains(trimmed[strings.LastIndexByte(trimmed, '/')+1:], ".") {
			path = trimmed
		}
		end = len(path)
	}
	ref := path[strings.LastIndexByte(path[:end], '/')+1:]
	if u.RawPath != "" {
		ref = page.Unescape(ref)
	}
	// http.ServeMux, like most proxies, turns the two slashes into one.
	scheme, rest, isURL := strings.Cut(ref, ":/")
	if !isURL {
		rest = ref
	} else if rest = strings.TrimPrefix(rest, "/"); len(ref) == len(scheme)+len(":/")+len(rest) {
		ref = scheme + "://" + rest
	}

	// Neither is a top-level domain. After a slash, though, it belongs to a page's name.
	if at := len(ref) - len(".png"); at > 0 && !strings.Contains(rest, "/") &&
		(strings.EqualFold(ref[at:], ".png") || strings.EqualFold(ref[at:], ".ico")) {
		return ref[:at]
	}
	return ref
}
