package svg

// A unit of work is about a nanosecond. BenchmarkCostly shows whether the prices still hold.
const (
	checkWork   = 80e6    // for a picture of up to checkEdge
	checkMemory = 2 << 20 // likewise, in bytes

	memoryPerFileByte = 6       // what a longer file adds to that,
	maxFileMemory     = 3 << 20 // up to this

	maxDepth = 128 // of elements and references within each other
)

// WorkPerByte is the price of reading a file, which a caller can count before it calls Parse.
const WorkPerByte = 25

// The price of each other kind of work.
const (
	workPerPart         = 200  // of the tree, to parse it
	workPerValueByte    = 25   // of an attribute or property, each time that it is parsed
	workPerElement      = 2500 // each time that it is used
	workPerComparison   = 12   // of a name with another, in attributes, declarations and selectors
	workPerNode         = 200  // each time that it is drawn
	workPerVertex       = 50
	workPerEdge         = 200
	workPerCrossing     = 12 // of an edge with a sample line
	workPerSwap         = 4  // of two edges
	workPerPlainPixel   = 4  // cleared, copied, filled or composited
	workPerShadedPixel  = 30 // of a gradient, a blend or a filter
	workPerSampledPixel = 45 // mixed from four others
	workPerImageUnit    = 6  // a byte or a pixel of an embedded image, beside what its reader takes
)

// A budget stops the work when its time or memory runs out.
type budget struct {
	work   float64 // left; a float, so that no product of a file's numbers can overflow it
	memory float64 // left, in bytes
}

// growth is how many times the budget for checkEdge a size gets. No cost grows faster than the area.
func growth(size int) float64 {
	ratio := float64(min(max(size, checkEdge), fullBudgetEdge)) / checkEdge
	return ratio * ratio
}

func (b budget) forSize(size int) budget {
	return budget{work: b.work + checkWork*(growth(size)-1), memory: b.memory + checkMemory*(growth(size)-1)}
}

func (b *budget) spend(count int, price float64) {
	work := float64(count) * price
	if !(work <= b.work) {
		exceed("the SVG takes too much work to draw")
	}
	b.work -= work
}

func (b *budget) hold(bytes int) {
	if b.memory -= float64(bytes); b.memory < 0 {
		exceed("the SVG takes too much memory to draw")
	}
}

func (b *budget) release(bytes int) { b.memory += float64(bytes) }

// grow appends an item of the given size to list, and holds the memory that this adds.
func grow[T any](b *budget, list []T, item T, size int) []T {
	before := cap(list)
	if list = append(list, item); cap(list) != before {
		b.hold((cap(list) - before) * size)
	}
	return list
}

func checkDepth(depth int) {
	if depth > maxDepth {
		exceed("the SVG is nested too deeply, or refers to itself")
	}
}
