package main

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// The rows that name no site.
const (
	direct = "(direct)"
	other  = "(other)"
)

// maxSources bounds the memory, since anyone can make up a referrer.
const maxSources = 10_000

// visits stands in for your analytics database.
type visits struct {
	mu       sync.Mutex
	bySource map[string]int
}

type row struct {
	Source string `json:"source"`
	Visits int    `json:"visits"`
	Icon   string `json:"icon"` // a data: URL; only in the JSON report
}

func (v *visits) add(source string, n int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.bySource == nil {
		v.bySource = map[string]int{}
	}
	if v.bySource[source] == 0 && len(v.bySource) >= maxSources {
		source = other
	}
	v.bySource[strings.Clone(source)] += n // it may be part of a long URL
}

// top returns the 100 sources with the most visits.
func (v *visits) top() []row {
	v.mu.Lock()
	defer v.mu.Unlock()
	rows := make([]row, 0, len(v.bySource))
	for source, n := range v.bySource {
		rows = append(rows, row{Source: source, Visits: n})
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(b.Visits-a.Visits, cmp.Compare(a.Source, b.Source)) })
	return rows[:min(len(rows), 100)]
}
