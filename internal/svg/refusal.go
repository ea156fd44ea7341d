package svg

import (
	"errors"
	"fmt"
)

// A LimitError is about a file that is past a limit, such as the work budget.
type LimitError string

func (e LimitError) Error() string { return string(e) }

func isPastLimit(err error) bool {
	_, is := errors.AsType[LimitError](err)
	return is
}

// A stop ends building or drawing from any depth, so that no loop can run on past the budget and no
// half-read value can reach the picture. It never leaves the package.
type stop struct{ err error }

// refuse stops with the name of a feature. Text from the file must be quoted and cut: %.40q.
func refuse(format string, args ...any) {
	panic(stop{fmt.Errorf("cannot draw the SVG's "+format, args...)})
}

func exceed(reason LimitError) { panic(stop{reason}) }

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case stop:
		*err = cause.err
	default:
		panic(cause)
	}
}
