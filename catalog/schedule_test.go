package catalog_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
)

// A step is how a site answers one check, and what must follow.
type step struct {
	status int    // 200 gives an icon, and 0 does not connect
	icon   string // "shown", "hidden" or "none"
	days   time.Duration
}

func TestSchedules(t *testing.T) {
	monthly, weekly := step{200, "shown", 30}, step{200, "shown", 7}
	for _, tt := range []struct {
		name     string
		schedule catalog.Schedule
		steps    []step
	}{
		{"monthly: found", nil, []step{monthly, monthly, monthly, monthly}},
		{"monthly: failure, icon held", catalog.Monthly, []step{
			monthly, {503, "shown", 1}, {0, "shown", 7}, {404, "shown", 14}, {429, "shown", 30}, {404, "none", 30}, {404, "none", 30}, monthly,
		}},
		{"monthly: a success starts the retries over", catalog.Monthly, []step{monthly, {0, "shown", 1}, {0, "shown", 7}, monthly, {0, "shown", 1}}},
		{"monthly: blocked", catalog.Monthly, []step{
			monthly, {403, "hidden", 1}, {503, "hidden", 7}, monthly,
			{403, "hidden", 1}, {403, "hidden", 7}, {403, "hidden", 14}, {403, "hidden", 30}, {403, "none", 30},
		}},
		{"monthly: no icon held", catalog.Monthly, []step{
			{404, "none", 30}, {403, "none", 30}, {0, "none", 1}, {0, "none", 7}, {503, "none", 14}, {0, "none", 30}, {0, "none", 30}, monthly,
		}},
		{"weekly: found", catalog.Weekly, []step{weekly, weekly, weekly, weekly, weekly, weekly, weekly, weekly, weekly}},
		{"weekly: failure, icon held", catalog.Weekly, []step{
			weekly, weekly, weekly, {503, "hidden", 7}, weekly, {404, "hidden", 7}, {0, "none", 90}, weekly, weekly, {0, "hidden", 7},
		}},
		{"weekly: failure after one success", catalog.Weekly, []step{weekly, {0, "none", 90}}},
		{"weekly: blocked", catalog.Weekly, []step{weekly, weekly, {403, "hidden", 7}, {403, "none", 90}}},
		{"weekly: no icon held", catalog.Weekly, []step{{404, "none", 90}, {0, "none", 90}, weekly}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			simulate(t, catalog.Config{Schedule: tt.schedule}, func(w *world) { followSchedule(w, tt.steps) })
		})
	}
}

func followSchedule(w *world, steps []step) {
	const site = "example.com"
	w.serve("bystander.com")
	w.must(w.Add(w.ctx, site, "bystander.com"))
	due := time.Now()
	for i, step := range steps {
		switch step.status {
		case http.StatusOK:
			w.serve(site)
		case 0:
			w.answer(site, nil)
		default:
			w.answer(site, favicontest.Status(step.status))
		}
		if i == 0 {
			w.run(w.Catalog, 2)
		}
		w.pass(time.Until(due) + 2*time.Minute)
		for !w.record(site).DoubtedAt.IsZero() && time.Since(due) < 2*day {
			w.pass(time.Hour)
		}

		rec, icon := w.record(site), "none"
		if w.shows(site) {
			icon = "shown"
		} else if rec.Icon != nil {
			icon = "hidden"
		}
		wait := rec.NextCheck.Sub(rec.CheckedAt)
		if icon != step.icon || wait > step.days*day*98/100 || wait < step.days*day*95/100 || rec.CheckedAt.Before(due) {
			w.Fatalf("after step %d (%+v): %d checks, the icon is %s, and the wait %v", i, step, w.checked(site), icon, wait)
		}
		if (step.status == http.StatusOK) != (rec.LastError == "") || rec.LastError != "" && !strings.Contains(rec.LastError, site) {
			w.Fatalf("after step %d, the last error is %q", i, rec.LastError)
		}
		due = rec.NextCheck
	}
}

func TestJitterSpreadsChecks(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		sites := names("s", 50)
		w.serve(sites...)
		w.must(w.Add(w.ctx, sites...))
		hours := map[time.Time]bool{}
		for _, site := range sites {
			w.must(w.Refresh(w.ctx, site))
			hours[w.record(site).NextCheck.Truncate(time.Hour)] = true
		}
		if len(hours) < 10 {
			t.Errorf("the next checks fall in %d hours", len(hours))
		}
	})
}
