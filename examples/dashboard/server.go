package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"log"
	"net/http"
	"time"

	"github.com/favicon/favicon/catalog"
)

//go:embed report.html
var reportHTML string

var reportPage = template.Must(template.New("report").Parse(reportHTML))

// patience is how long a person is kept waiting for a site that is new to us.
const patience = 2 * time.Second

type server struct {
	customer customer
	icons    *catalog.Catalog
	visits   visits
}

func (s *server) routes() http.Handler {
	// These belong behind your authentication: an icon shows that its site is a referrer.
	private := http.NewServeMux()
	private.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { s.showReport(w, nil) })
	private.HandleFunc("POST /{$}", s.lookUp)
	private.HandleFunc("GET /report.json", s.sendReport)
	private.Handle("GET /icons/", s.icons.Handler(catalog.HandlerOptions{Track: true, Wait: patience}))

	mux := http.NewServeMux()
	mux.Handle("/", http.NewCrossOriginProtection().Handler(private))
	mux.HandleFunc("POST /event", func(w http.ResponseWriter, r *http.Request) {
		s.record(r.PostFormValue("referrer"), 1)
		w.WriteHeader(http.StatusNoContent)
	})
	return http.MaxBytesHandler(mux, 16<<10)
}

// record is on the path of every event, so it uses Track, which never waits.
func (s *server) record(referrer string, visits int) {
	s.visits.add(s.customer.source(referrer), visits)
	s.icons.Track(referrer)
}

// A lookup is the answer to the page's form.
type lookup struct{ Site, Outcome string }

// lookUp answers a person, so it uses Get, which looks a new site up at once.
func (s *server) lookUp(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	answer := lookup{Site: r.PostFormValue("site")}
	switch icon, err := s.icons.Get(ctx, answer.Site); {
	case err == nil:
		answer.Outcome = fmt.Sprintf("%s, %d bytes, from %s", icon.Format, len(icon.Data), icon.URL)
	case errors.Is(err, catalog.ErrNoIcon):
		answer.Outcome = "No icon was found."
	case ctx.Err() != nil:
		answer.Outcome = "The site is slow. The lookup goes on, so try again in a moment."
	default:
		fail(w, err)
		return
	}
	s.showReport(w, &answer)
}

func (s *server) showReport(w http.ResponseWriter, answer *lookup) {
	page := map[string]any{"Domain": s.customer.domain, "Rows": s.visits.top(), "Lookup": answer, "Stats": s.icons.Stats()}
	if err := reportPage.Execute(w, page); err != nil {
		log.Print(err)
	}
}

// sendReport puts the pictures in the answer itself, for a reader that cannot reach /icons/.
func (s *server) sendReport(w http.ResponseWriter, r *http.Request) {
	opts := catalog.PictureOptions{Size: 32, Theme: catalog.ThemeLight}
	if r.FormValue("theme") == "dark" {
		opts.Theme = catalog.ThemeDark
	}
	rows := s.visits.top()
	for i := range rows {
		picture, err := s.icons.Picture(r.Context(), rows[i].Source, opts)
		if err != nil {
			fail(w, err)
			return
		}
		rows[i].Icon = picture.DataURI()
	}
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(rows); err != nil {
		log.Print(err)
	}
}

func fail(w http.ResponseWriter, err error) {
	log.Print(err)
	http.Error(w, "the icons cannot be read just now", http.StatusServiceUnavailable)
}
