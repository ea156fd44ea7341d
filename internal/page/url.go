package page

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// MaxHref is the longest href that is resolved.
const MaxHref = 8 << 10

// maxAtSigns keeps the URL parser, which is quadratic in them, quick.
const maxAtSigns = 32

var (
	errLongHref = fmt.Errorf("the URL is longer than %d bytes", MaxHref)
	errBadURL   = errors.New("not a valid URL")
	// ErrScheme refuses a URL such as javascript: or android-app://.
	ErrScheme = errors.New("not an http or https URL")
)

// Resolve reads href against base, which may be nil, as a browser does.
// The result is an http or https URL with no credentials and no fragment.
func Resolve(base *url.URL, href string) (*url.URL, error) {
	if len(href) > MaxHref {
		return nil, errLongHref
	}
	if u := resolvePlain(base, href); u != nil {
		return u, nil
	}
	return resolveAny(base, href)
}

func resolveAny(base *url.URL, href string) (*url.URL, error) {
	if strings.Count(href, "@") > maxAtSigns {
		return nil, errBadURL
	}
	if !utf8.ValidString(href) { // a header in a legacy character set keeps its bytes
		href = escapeNonASCII(href)
	}
	baseURL := ""
	if base != nil {
		baseURL = base.String()
	}
	parsed, err := whatwg.ParseRef(baseURL, href)
	if err != nil {
		return nil, errBadURL
	}
	// net/url would encode the whole path afresh, %2F included, on meeting one of these.
	path := parsed.Pathname()
	escaped := escapeBytes(path, func(i int) bool {
		_, isEscape := CutEscape(path[i:])
		return strings.IndexByte(`|^\`, path[i]) >= 0 || path[i] == '%' && !isEscape
	})
	u := &url.URL{Scheme: parsed.Scheme(), Host: parsed.Host(), Path: Unescape(escaped), RawPath: escaped, RawQuery: parsed.Query()}
	switch {
	case u.Scheme != "http" && u.Scheme != "https":
		return nil, ErrScheme
	case !parsed.IsIPv6() && !isPlain(parsed.Hostname(), inHost):
		return nil, errBadURL // the standard lets through punctuation that no DNS name has
	case len(u.RawPath)+len(u.RawQuery) > MaxHref:
		return nil, errLongHref
	}
	return u, nil
}

// resolvePlain resolves an href that needs no clean-up far faster than the full parser, and returns nil for any other.
func resolvePlain(base *url.URL, href string) *url.URL {
	path, query, _ := strings.Cut(href, "?")
	scheme, rest, absolute := strings.Cut(path, "//")
	var u url.URL
	switch {
	case absolute && (scheme == "https:" || scheme == "http:" || scheme == "" && base != nil):
		if u.Scheme = strings.TrimSuffix(scheme, ":"); scheme == "" {
			u.Scheme = base.Scheme
		}
		u.Host, path = rest, "/"
		if i := strings.IndexByte(rest, '/'); i >= 0 {
			u.Host, path = rest[:i], rest[i:]
		}
		if !isPlainAuthority(u.Host) {
			return nil
		}
	case base == nil || path == "":
		return nil
	default:
		u.Scheme, u.Host = base.Scheme, base.Host
		if path[0] != '/' {
			directory := base.EscapedPath()
			path = directory[:strings.LastIndexByte(directory, '/')+1] + path
		}
	}
	if path[0] != '/' || len(path)+len(query) > MaxHref || !isPlain(path, inPath) || strings.Contains(path, "/.") || !isPlain(query, inQuery) {
		return nil
	}
	u.Path, u.RawQuery = path, query
	return new(u)
}

func isPlainAuthority(authority string) bool {
	host, port, hasPort := strings.Cut(authority, ":")
	if hasPort {
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || port[0] == '0' || n == 80 || n == 443 {
			return false
		}
	}
	if IsPlainHost(host) {
		return true
	}
	_, err := netip.ParseAddr(host) // which takes IPv4 only in its canonical form
	return err == nil
}

// IsPlainHost reports whether host is a name that URL parsing would leave as it is.
func IsPlainHost(host string) bool {
	lastLabel := host[strings.LastIndexByte(host, '.')+1:]
	return lastLabel != "" && isLetter(lastLabel[0]) && isPlain(host, inHost) && !strings.Contains(host, "xn--")
}

// Redact returns text, which is meant as a URL but may not be one, without what may be a password.
func Redact(text string) string {
	at := strings.LastIndexByte(text, '@')
	if at >= 0 && strings.Contains(strings.Replace(text[:at], "://", "", 1), ":") {
		return "..." + text[at:]
	}
	return text
}

// What each part of a URL may hold, besides lower-case letters and digits, and need no clean-up.
const (
	inHost  = "-._"
	inPath  = inHost + "/~ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	inQuery = inPath + "=&%+,:"
)

func isPlain(text, others string) bool {
	for _, c := range []byte(text) {
		if (c < 'a' || c > 'z') && (c < '0' || c > '9') && strings.IndexByte(others, c) < 0 {
			return false
		}
	}
	return true
}
