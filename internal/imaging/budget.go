package imaging

import (
	"context"
	"runtime"
	"runtime/metrics"

	"golang.org/x/sync/semaphore"
)

const (
	smallDecode  = 512 << 10
	mediumDecode = 8 << 20
	largeDecode  = 128 << 20
)

// The process's memory for decoding. Each class of decode has a queue of its own, so that an ordinary
// icon never waits behind a huge one.
var (
	smallBudget  = semaphore.NewWeighted(16 * smallDecode)
	mediumBudget = semaphore.NewWeighted(2 * mediumDecode)
	largeBudget  = semaphore.NewWeighted(largeDecode + 2*mediumDecode)

	// Decodes that are sure to be large queue here first. That keeps largeBudget's queue short, and part
	// of it free, for small pictures that are large only in their worst case.
	largeQueue = semaphore.NewWeighted(largeDecode)
)

// A cost is the memory that a decode allocates.
type cost struct {
	bytes int64 // as the header shows
	risk  int64 // what a file made to do harm can add
}

// withMemory runs decode once there is room for it. One that may need more than largeDecode runs with
// no other such one beside it.
func withMemory(ctx context.Context, c cost, decode func() error) error {
	share := min(c.bytes+c.risk, largeDecode)
	switch {
	case share <= smallDecode:
		return holding(ctx, smallBudget, share, decode)
	case share <= mediumDecode:
		return holding(ctx, mediumBudget, share, decode)
	}
	large := func() error {
		return holding(ctx, largeBudget, share, func() error { return reclaiming(share, decode) })
	}
	if c.bytes <= mediumDecode {
		return large()
	}
	return holding(ctx, largeQueue, share, large)
}

func holding(ctx context.Context, budget *semaphore.Weighted, share int64, run func() error) error {
	if err := budget.Acquire(ctx, share); err != nil {
		return err
	}
	defer budget.Release(share)
	return run()
}

// reclaiming collects what a large decode left before the next one starts; otherwise the heap grows to
// several times the budget. Where the garbage is a small part of the heap, that is not worth a collection.
func reclaiming(share int64, decode func() error) error {
	heap := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	before := heap[0].Value.Uint64()
	err := decode()
	metrics.Read(heap)
	garbage := min(heap[0].Value.Uint64()-before, uint64(share))
	if garbage > mediumDecode && garbage > heap[1].Value.Uint64()/8 {
		runtime.GC()
	}
	return err
}
