package favicontest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/favicon/favicon/internal/imagetest"
)

// File answers with data. It has an ETag, and answers a conditional request with 304.
func File(contentType string, data []byte) http.Handler {
	sum := sha256.Sum256(data)
	etag := fmt.Sprintf(`"%x"`, sum[:8])
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("ETag", etag)
		http.ServeContent(w, req, "", time.Time{}, bytes.NewReader(data))
	})
}

// HTML answers with a page.
func HTML(page string) http.Handler { return File("text/html; charset=utf-8", []byte(page)) }

// Text answers with plain text, such as a robots.txt.
func Text(text string) http.Handler { return File("text/plain; charset=utf-8", []byte(text)) }

// PNG answers with a square picture whose edge is size pixels.
func PNG(size int) http.Handler { return File("image/png", imagetest.PNG(size, "")) }

// ICO answers with an icon file that has a frame of each size.
func ICO(sizes ...int) http.Handler { return File("image/x-icon", imagetest.ICO("", sizes...)) }

// Redirect answers with status 302.
func Redirect(location string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", location)
		w.WriteHeader(http.StatusFound)
	})
}

// Status answers with a status and no body.
func Status(status int) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
}

// Hang never answers.
func Hang() http.Handler {
	return http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() })
}
