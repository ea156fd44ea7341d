package imaging

import (
	"context"
	"fmt"

	"github.com/favicon/favicon/internal/svg"
)

// Work is counted, not timed, so that a file's verdict does not depend on the machine's load.
// A unit is about a nanosecond of one core, on the worst input.
const (
	budgetWork = 150_000_000
	floorWork  = 4_000_000 // what a file may still take of an empty budget: enough for an ordinary icon
	decodeWork = 1 << 30   // enough for any one frame

	// The JPEG and WebP decoders hold whole pictures, and any number of checks may run at once.
	maxCheckMemory = 768 << 10
)

// workPerByte is for reading a file, whatever its pixels cost. PNG and bitmap frames count their own bytes.
var workPerByte = map[string]int{GIF: 20, JPEG: 60, WebP: 60, SVG: svg.WorkPerByte}

var errTooCostly = fmt.Errorf("%w: it takes too much work to decode", ErrTooLarge)

// A Budget bounds the work of a series of checks, such as one lookup's. The zero value is a full one.
// It is not safe for concurrent use.
type Budget struct{ used int }

// A meter stops a check or a decode that is cancelled or has used up its work.
type meter struct {
	ctx      context.Context
	checking bool // no pixels are kept
	left     int
	stopped  error
}

// spend is called before work is done, and reports whether to do it. Once it has refused, it always does.
// A frame then need only return: stopped overrules whatever it says.
func (m *meter) spend(work int) bool {
	switch {
	case m.stopped != nil:
	case work > m.left:
		m.stopped = errTooCostly
	default:
		m.left, m.stopped = m.left-work, m.ctx.Err()
	}
	return m.stopped == nil
}

// spendOnInput counts the first MiB only: a caller who allows larger files has accepted their cost.
func (m *meter) spendOnInput(data []byte, perByte int) bool {
	return m.spend(perByte * min(len(data), 1<<20))
}
