package imaging

import (
	"context"
	"errors"
	"testing"

	"github.com/favicon/favicon/internal/imagetest"
)

// occupy starts a decode of the given cost that lasts until the test ends.
func occupy(t *testing.T, c cost) {
	started, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		_ = withMemory(context.Background(), c, func() error {
			close(started)
			<-t.Context().Done()
			return nil
		})
	}()
	<-started
	t.Cleanup(func() { <-ended })
}

func TestOnlyLargeDecodesWaitBehindLargeOnes(t *testing.T) {
	occupy(t, cost{bytes: 2 * largeDecode})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	waiting := make(chan error, 1)
	go func() {
		waiting <- withMemory(ctx, cost{bytes: mediumDecode + 1}, func() error { return errors.New("ran over the budget") })
	}()

	for _, data := range [][]byte{imagetest.ICO("a", 32), imagetest.JPEG(512, "a"), imagetest.WebP(64, "a")} {
		if _, err := Check(ctx, data); err != nil {
			t.Error(err)
		}
		if _, err := Decode(data, 64); err != nil {
			t.Error(err)
		}
	}
	if err := withMemory(ctx, cost{bytes: 1, risk: mediumDecode}, func() error { return nil }); err != nil {
		t.Error(err)
	}

	cancel()
	if err := <-waiting; !errors.Is(err, context.Canceled) {
		t.Errorf("the waiting decode got %v", err)
	}
}

func TestCancelDoesNotWaitForDecoder(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	f := frame{width: 2, height: 2, cost: cost{bytes: smallDecode + 1}, draw: func(*canvas) error {
		cancel()
		<-t.Context().Done()
		return nil
	}}
	if err := f.check(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
