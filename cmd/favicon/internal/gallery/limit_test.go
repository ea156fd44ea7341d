package gallery

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestLimiterRefillsAndStaysBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, allowed := newLimiter[int](10), 0
		for i := range 3 * rememberedKeys {
			if l.allow(i); l.allow(-1) {
				allowed++
			}
		}
		if allowed != 10 || l.buckets.Len() > rememberedKeys {
			t.Errorf("%d allowed, %d keys", allowed, l.buckets.Len())
		}
		if time.Sleep(7 * time.Second); !l.allow(-1) || l.allow(-1) {
			t.Error("want one more try after a tenth of a minute")
		}
	})
}
