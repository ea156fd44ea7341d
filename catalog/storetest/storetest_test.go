package storetest

import (
	"reflect"
	"testing"
)

// A field that the full record leaves empty is one that a store could drop unnoticed.
func TestFullRecordSetsEveryField(t *testing.T) {
	rec := full()
	for _, part := range []any{rec, *rec.Icon, rec.History} {
		for field, value := range reflect.ValueOf(part).Fields() {
			if value.IsZero() {
				t.Errorf("%T.%s is not set", part, field.Name)
			}
		}
	}
}
