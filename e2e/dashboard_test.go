package e2e

import (
	"slices"
	"testing"
)

func TestDashboard(t *testing.T) {
	b := newTab(t)
	origin := start(t, "./examples/dashboard")
	b.open(origin)
	const rowsWithAGlobe = `Promise.all([...document.images].map(async img =>
		(await fetch(img.src, {cache: "reload"})).headers.has("X-Favicon-Fallback") ? [img.parentNode.textContent] : [])).then(rows => rows.flat())`
	eventually(t, "globes in the rows of the two sites with no icon, and only there", func() bool {
		return slices.Equal(eval[[]string](b, rowsWithAGlobe), []string{"old-forum.example", "shut-down.example"})
	})
	b.open(origin)
	if rows := len(b.texts("td:has(img)")); rows != 9 {
		t.Errorf("%d rows", rows)
	}
	b.inspect("dashboard")
	b.stayedOn(origin)
}
