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
	largeBudget  = semaphore.NewWeighted(largeDecode)
)

// withMemory runs decode once there is room for the bytes that it will allocate.
// One that needs more than largeDecode runs with no other large one beside it.
func withMemory(ctx context.Context, bytes int64, decode func() error) error {
	budget := largeBudget
	switch {
	case bytes <= smallDecode:
		budget = smallBudget
	case bytes <= mediumDecode:
		budget = mediumBudget
	}
	share := min(bytes, largeDecode)
	if err := budget.Acquire(ctx, share); err != nil {
		return err
	}
	defer budget.Release(share)
	if bytes > largeDecode/4 {
		defer reclaim(bytes)
	}
	return decode()
}

// reclaim collects what a large decode left before the next one starts; otherwise the heap grows to
// several times the budget. Where the garbage is a small part of the heap, a collection is not worth its cost.
func reclaim(garbage int64) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	if live[0].Value.Uint64() < 8*uint64(garbage) {
		runtime.GC()
	}
}
