package bulk

import "testing"

func TestProgress(t *testing.T) {
	r := &report{outcomes: map[string]int{"found": 1200}, done: 2000, saved: 1000, total: 4000}
	if got, want := r.progress(10e9, 60), " 50% ███████░░░░░░░░ 2,000/4,000  1,200 found  100/s  20s le"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
