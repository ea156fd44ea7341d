package gallery

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
)

// maxFolders is how many of the folders around a page are considered, since each may cost a request.
const maxFolders = 4

var (
	// Servers disagree on which folder such a path is in.
	unclearPath   = regexp.MustCompile(`(?i)[;\\]|//|%(2f|5c|3b|25)`)
	pageFile      = regexp.MustCompile(`(?i)\.(s?html?|php|aspx?|jsp|cgi|txt)$`)
	indexFile     = regexp.MustCompile(`(?i)/(index|default)\.[a-z]+$`)
	trackingField = regexp.MustCompile(`^(utm_\w+|fbclid|gclid|msclkid)(=|$)`)
)

func onHost(u *url.URL, host string) *url.URL {
	moved := *u
	moved.Host = host
	return &moved
}

// withPath returns the URL of an escaped path on u's origin.
func withPath(u *url.URL, escaped string) *url.URL {
	plain, _ := url.PathUnescape(escaped) // it is cut from a valid path, at slashes
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: plain, RawPath: escaped}
}

// withoutTracking drops the fields that a campaign adds to a link.
func withoutTracking(page *url.URL) *url.URL {
	clean := *page
	clean.RawQuery, clean.ForceQuery = strings.Join(slices.DeleteFunc(strings.Split(page.RawQuery, "&"), trackingField.MatchString), "&"), false
	return &clean
}

// plainForm returns the address that page most likely has without its query, index file and needless escapes.
func plainForm(page *url.URL) *url.URL {
	if unclearPath.MatchString(page.EscapedPath()) {
		return withPath(page, page.EscapedPath())
	}
	return &url.URL{Scheme: page.Scheme, Host: page.Host, Path: indexFile.ReplaceAllString(page.Path, "/")}
}

// asFolder returns page's path with a last slash.
func asFolder(page *url.URL) *url.URL {
	return withPath(page, strings.TrimSuffix(page.EscapedPath(), "/")+"/")
}

// foldersOf returns the folders around page, nearest first and short of the root. The page may be one itself,
// as /~pat and /~j.doe are.
func foldersOf(page *url.URL) (folders []*url.URL) {
	if unclearPath.MatchString(page.EscapedPath()) {
		return nil
	}
	dir := strings.NewReplacer("%7E", "~", "%7e", "~").Replace(page.EscapedPath())
	if pageFile.MatchString(dir) {
		dir = path.Dir(dir)
	}
	for dir = path.Clean(dir); len(dir) > 1 && len(folders) < maxFolders; dir = path.Dir(dir) {
		folders = append(folders, withPath(page, dir+"/"))
	}
	return folders
}

// spellings returns the keys that people take for page: on any of hosts, with either scheme, and with or without a
// last slash.
func spellings(page *url.URL, hosts []string) []string {
	keys := []string{page.String()}
	bare := strings.TrimSuffix(page.EscapedPath(), "/")
	for _, host := range hosts {
		for _, scheme := range []string{"https", "http"} {
			for _, escaped := range []string{bare + "/", bare} {
				u := withPath(&url.URL{Scheme: scheme, Host: host}, escaped)
				if u.RawQuery = page.RawQuery; escaped != "" && u.String() != keys[0] {
					keys = append(keys, u.String())
				}
			}
		}
	}
	return keys
}
