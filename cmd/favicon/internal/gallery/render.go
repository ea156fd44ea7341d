package gallery

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"strconv"
	"strings"
)

var (
	//go:embed pages/*.html
	pageFiles embed.FS
	//go:embed pages/style.css
	style string

	styleSum = sha256.Sum256([]byte(style))
	csp      = "default-src 'none'; img-src 'self'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleSum[:]) +
		"'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

	templates = parseTemplates("wall", "submit", "remove", "robot", "problem")
)

func parseTemplates(pages ...string) map[string]*template.Template {
	parsed := map[string]*template.Template{}
	for _, page := range pages {
		parsed[page] = template.Must(template.ParseFS(pageFiles, "pages/layout.html", "pages/"+page+".html"))
	}
	return parsed
}

// A view is what every template is given.
type view struct {
	Root, Path       string // the way up to the gallery's root, and the request's path
	Style            template.CSS
	Agent, ProofFile string
	Terms            terms
	Page             any
}

func (g *gallery) render(w http.ResponseWriter, r *http.Request, status int, name string, page any) {
	var body bytes.Buffer
	err := templates[name].Execute(&body, view{
		Root: "./" + strings.Repeat("../", min(max(strings.Count(r.URL.EscapedPath(), "/")-1, 0), 20)), Path: r.URL.Path,
		Style: template.CSS(style), Agent: g.agent(), ProofFile: g.proofFile(), Terms: g.terms(), Page: page,
	})
	if err != nil {
		g.log.Error("gallery: cannot render a page", "page", name, "error", err)
		http.Error(w, "the page cannot be shown", http.StatusInternalServerError)
		return
	}
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Length", strconv.Itoa(body.Len()))
	header.Set("Content-Security-Policy", csp)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin") // no-referrer would blank the Origin of our own forms
	header.Set("X-DNS-Prefetch-Control", "off")
	header.Set("Cache-Control", "no-cache")
	w.WriteHeader(status)
	_, _ = w.Write(body.Bytes())
}

func (g *gallery) problem(w http.ResponseWriter, r *http.Request, status int, title, text string) {
	g.render(w, r, status, "problem", struct{ Title, Text string }{title, text})
}

// fail answers for an error of ours, whose text is for the log alone.
func (g *gallery) fail(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() == nil {
		g.log.Error("gallery: request failed", "path", r.URL.Path, "error", err)
	}
	g.problem(w, r, http.StatusServiceUnavailable, "The index is not available", "The fault is on our side. Please try again in a minute.")
}
