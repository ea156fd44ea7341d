package bulk

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/term"
)

const clearToEnd = "\x1b[K"

// A report prints results, and keeps the counts for the progress bar and the summary.
// As a Writer it is standard error, above the bar.
type report struct {
	stdout, stderr io.Writer
	sharesScreen   bool // results scroll past the bar
	started        time.Time
	ended          chan struct{}

	mu                   sync.Mutex
	outcomes             map[string]int
	done, saved, repeats int    // done counts every entry, the other two included
	total                int    // 0 if unknown
	bar                  string // as the screen shows it
}

func newReport(stdout, stderr io.Writer) *report {
	return &report{
		stdout: stdout, stderr: stderr, sharesScreen: screenWidth(stdout) > 0,
		started: time.Now(), ended: make(chan struct{}), outcomes: map[string]int{},
	}
}

// add counts results, and prints their lines if there are any.
func (r *report) add(lines []byte, saved bool, outcomes ...string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, outcome := range outcomes {
		r.outcomes[outcome]++
	}
	if r.done += len(outcomes); saved {
		r.saved += len(outcomes)
	}
	if lines == nil {
		return nil
	}
	if r.sharesScreen {
		defer r.showBar(r.hideBar())
	}
	_, err := r.stdout.Write(lines)
	return err
}

func (r *report) countRepeat() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.done++
	r.repeats++
}

func (r *report) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.showBar(r.hideBar())
	return r.stderr.Write(p)
}

func (r *report) hideBar() (bar string) {
	if bar, r.bar = r.bar, ""; bar != "" {
		fmt.Fprint(r.stderr, "\r"+clearToEnd)
	}
	return bar
}

func (r *report) showBar(bar string) {
	if r.bar = bar; bar != "" {
		fmt.Fprint(r.stderr, "\r"+bar+clearToEnd)
	}
}

// showProgress draws a bar until summarize, if standard error is a terminal.
func (r *report) showProgress(countEntries func() int) {
	if screenWidth(r.stderr) == 0 || os.Getenv("TERM") == "dumb" {
		return
	}
	go func() {
		total := countEntries()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.total = total
	}()
	go func() {
		for range time.Tick(100 * time.Millisecond) {
			if !r.drawBar() {
				return
			}
		}
	}()
}

func (r *report) drawBar() (more bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	select {
	case <-r.ended:
		return false
	default:
	}
	r.showBar(r.progress(time.Since(r.started), max(screenWidth(r.stderr)-1, 1)))
	return true
}

// progress returns a line of at most width characters.
func (r *report) progress(elapsed time.Duration, width int) string {
	rate := float64(r.done-r.saved) / elapsed.Seconds()
	text := humanize.Comma(int64(r.done))
	if r.total > 0 {
		text += "/" + humanize.Comma(int64(r.total))
	}
	text += fmt.Sprintf("  %s found  %.0f/s", humanize.Comma(int64(r.outcomes["found"])), rate)
	if r.total > 0 {
		done := min(r.done, r.total)
		if rate > 0 {
			text += fmt.Sprintf("  %v left", time.Duration(float64(r.total-done)/rate)*time.Second)
		}
		cells := min(width/4, 40)
		full := cells * done / r.total
		text = fmt.Sprintf("%3d%% %s%s %s", 100*done/r.total, strings.Repeat("█", full), strings.Repeat("░", cells-full), text)
	}
	return fmt.Sprintf("%.*s", width, text)
}

// summarize ends the bar. A run that could not read its list says nothing unless it did something.
func (r *report) summarize(always bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.ended)
	if r.hideBar(); r.done == 0 && !always {
		return
	}
	counts := []string{fmt.Sprintf("%d found", r.outcomes["found"])}
	for _, outcome := range slices.Sorted(maps.Keys(r.outcomes)) {
		if outcome != "found" {
			counts = append(counts, fmt.Sprintf("%d %s", r.outcomes[outcome], strings.ReplaceAll(outcome, "-", " ")))
		}
	}
	summary := fmt.Sprintf("%s in %v: %s", english.Plural(r.done-r.repeats, "site", ""), time.Since(r.started).Round(100*time.Millisecond), strings.Join(counts, ", "))
	if r.saved > 0 {
		summary += fmt.Sprintf("; %d from the earlier run", r.saved)
	}
	if r.repeats > 0 {
		summary += "; " + english.Plural(r.repeats, "repeat", "") + " passed over"
	}
	fmt.Fprintln(r.stderr, summary)
}

// onlyBadLines reports whether the list held something, if only titles, but no site.
func (r *report) onlyBadLines(titled bool) bool {
	return (r.done > 0 || titled) && r.done == r.outcomes["invalid"]
}

// screenWidth returns 0 unless w is a terminal.
func screenWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok {
		return 0
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return cmp.Or(width, 80)
}
