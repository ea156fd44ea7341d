package sqlstore

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// A sleeper is a batcher whose batches take as long as their first call says, and echo the calls.
type sleeper struct {
	batcher[time.Duration, time.Duration]
	batches chan []time.Duration
	ended   chan error
}

func newSleeper() *sleeper {
	s := &sleeper{batches: make(chan []time.Duration, 10), ended: make(chan error, 10)}
	s.patience = time.Minute
	s.run = func(ctx context.Context, ins []time.Duration) ([]time.Duration, error) {
		s.batches <- ins
		select {
		case <-time.After(ins[0]):
		case <-ctx.Done():
		}
		s.ended <- ctx.Err()
		return slices.Clone(ins), ctx.Err()
	}
	return s
}

// start makes a call that gives up after limit, and checks its result.
func (s *sleeper) start(t *testing.T, in, limit time.Duration, want error) {
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), limit)
		defer cancel()
		if out, err := s.do(ctx, in); !errors.Is(err, want) || err == nil && out != in {
			t.Errorf("the call of %v got %v, %v", in, out, err)
		}
	}()
	synctest.Wait()
}

func (s *sleeper) expect(t *testing.T, want ...[]time.Duration) {
	time.Sleep(24 * time.Hour)
	synctest.Wait()
	close(s.batches)
	var got [][]time.Duration
	for batch := range s.batches {
		got = append(got, batch)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the batches were %v, want %v", got, want)
	}
}

func TestCallsThatWaitShareABatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSleeper()
		s.start(t, 10, time.Hour, nil)
		s.start(t, 20, 15, context.DeadlineExceeded) // it gives up during its batch
		s.start(t, 30, 5, context.DeadlineExceeded)  // and this one before
		s.start(t, 40, time.Hour, nil)
		s.expect(t, []time.Duration{10}, []time.Duration{20, 40})
	})
}

func TestStuckBatchIsPassedAndEndsWithItsCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSleeper()
		s.start(t, 10*time.Hour, time.Hour, context.DeadlineExceeded)
		s.start(t, 1, 2*time.Minute, nil)
		s.expect(t, []time.Duration{10 * time.Hour}, []time.Duration{1})
		if passed, stuck := <-s.ended, <-s.ended; passed != nil || stuck == nil {
			t.Errorf("the batches ended with %v and %v", passed, stuck)
		}
	})
}
