package main

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/favicon/favicon/catalog"
)

// metricsHandler serves a catalog's Stats, and the usual figures of a Go process.
func metricsHandler(stats func() catalog.Stats) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		single := func(name, help string, kind prometheus.ValueType, value float64) {
			out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), kind, value)
		}
		byResult := func(name, help string, counts map[string]uint64) {
			desc := prometheus.NewDesc(name, help, []string{"result"}, nil)
			for result, n := range counts {
				out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(n), result)
			}
		}
		s := stats()
		var down, lastRefresh float64
		if s.NetworkDown {
			down = 1
		}
		if !s.LastRefresh.IsZero() {
			lastRefresh = float64(s.LastRefresh.Unix())
		}
		byResult("favicon_checks_total", "Lookups of sites.",
			map[string]uint64{"found": s.Found, "not_found": s.NotFound, "unreachable": s.Unreachable})
		byResult("favicon_new_names_total", "New names that were stored, or dropped by the spam bounds.",
			map[string]uint64{"admitted": s.Admitted, "refused": s.Refused})
		byResult("favicon_cache_requests_total", "Pictures that came from memory, or needed the database.",
			map[string]uint64{"hit": s.CacheHits, "miss": s.CacheMisses})
		single("favicon_doubts_total", "Checks whose result had to wait for a second opinion.", prometheus.CounterValue, float64(s.Doubts))
		single("favicon_network_down", "1 while our own network seems to be down.", prometheus.GaugeValue, down)
		single("favicon_last_refresh_timestamp_seconds", "When a due site was last taken up, or 0.", prometheus.GaugeValue, lastRefresh)
	}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}
