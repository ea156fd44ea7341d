package main

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rs/cors"
)

// iconRoutes mounts icons at our own path, and at those of the services that people move from.
func iconRoutes(icons http.Handler) *http.ServeMux {
	google := http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		icons.ServeHTTP(w, withQuery(req, req.URL.RawQuery+"&url=&size=16"))
	})
	besticon := http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		size, err := perfectSize(req.URL.Query().Get("size"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		icons.ServeHTTP(w, withQuery(req, "size="+url.QueryEscape(size)+"&"+req.URL.RawQuery+"&url="))
	})
	mux := http.NewServeMux()
	mux.Handle("/icons/", icons)
	mux.Handle("/ip3/", icons) // DuckDuckGo's
	mux.Handle("/s2/favicons", google)
	mux.Handle("/faviconV2", google)
	mux.Handle("/icon", besticon)
	return mux
}

// withQuery returns req with another query. The handler takes a parameter's first
// value, and with any url it does not look for a site in the path.
func withQuery(req *http.Request, query string) *http.Request {
	changed, address := *req, *req.URL
	changed.URL, address.RawQuery = &address, query
	return &changed
}

// perfectSize returns the middle of besticon's min..perfect..max, and anything but a range as it is.
func perfectSize(text string) (string, error) {
	parts := strings.Split(text, "..")
	if len(parts) == 1 {
		return text, nil
	}
	var sizes []int
	for _, part := range parts {
		if size, err := strconv.Atoi(part); err == nil {
			sizes = append(sizes, size)
		}
	}
	if len(parts) != 3 || len(sizes) != 3 || !slices.IsSorted(sizes) {
		return "", fmt.Errorf("the size %.20q is not a range such as 16..32..64", text)
	}
	return parts[1], nil
}

// allowOrigins returns what lets the scripts of those origins read a handler's answers.
func allowOrigins(typed []string) (func(http.Handler) http.Handler, error) {
	if len(typed) == 0 { // which the library would take for all
		return func(h http.Handler) http.Handler { return h }, nil
	}
	origins := make([]string, len(typed))
	for i, text := range typed {
		if origins[i] = strings.TrimSpace(text); origins[i] == "*" {
			continue
		}
		u, err := url.Parse(origins[i])
		if err != nil || u.Scheme == "" || u.Host == "" || !strings.EqualFold(strings.TrimSuffix(origins[i], "/"), u.Scheme+"://"+u.Host) {
			return nil, fmt.Errorf("--cors %q is neither * nor an origin, such as https://app.example.com", text)
		}
		// As a browser sends it.
		origins[i] = u.Scheme + "://" + strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	}
	return cors.New(cors.Options{
		AllowedOrigins: origins,
		AllowedMethods: []string{http.MethodGet, http.MethodHead},
		AllowedHeaders: []string{"If-None-Match"},
		ExposedHeaders: []string{"X-Favicon-Fallback", "ETag"},
	}).Handler, nil
}
