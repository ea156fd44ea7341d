package survey_test

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/favicon/favicon/survey"
)

// A maze is so many pages on 100 hosts, each with 20 links.
type maze int

func (m maze) RoundTrip(req *http.Request) (*http.Response, error) {
	var page strings.Builder
	if n, err := strconv.Atoi(req.URL.Path[1:]); err == nil {
		for i := range 20 {
			to := (20*n + i) % int(m)
			fmt.Fprintf(&page, "<a href=https://h%d.campus.edu/%d>page</a>", to%100, to)
		}
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(page.String()))}, nil
}

// BenchmarkWalk compares the time for each page of a long walk with that of a short one.
func BenchmarkWalk(b *testing.B) {
	perPage := func(pages int) float64 {
		w := survey.Walk{
			Start: []string{"h0.campus.edu/0"}, Depth: 9, Rule: survey.Rule{Follow: []string{"*.campus.edu"}},
			MaxPages: pages, Delay: -1, Client: &http.Client{Transport: maze(pages)},
		}
		start, read := time.Now(), 0
		for page, err := range w.Pages(b.Context()) {
			if read++; err != nil || page.Err != nil {
				b.Fatal(page, err)
			}
		}
		if read != pages {
			b.Fatalf("%d pages of %d", read, pages)
		}
		return time.Since(start).Seconds() / float64(pages)
	}
	var short, long float64
	for b.Loop() {
		short += perPage(10_000)
		long += perPage(100_000)
	}
	b.ReportMetric(float64(b.N)/long, "pages/s")
	b.ReportMetric(long/short, "page-100k/10k")
}
