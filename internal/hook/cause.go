package hook

import (
	"errors"
	"fmt"

	"github.com/favicon/favicon/internal/imaging"
)

// The types of a lookup's causes, for packages that put them in words of their own. Package fetch has those of requests.

// ErrNoLink is a page or manifest that was read, and names no icon.
var ErrNoLink = errors.New("declares no usable icon")

// ErrSignIn is a URL at the sign-in gate of another party, whose icons are not the site's.
var ErrSignIn = errors.New("it is a sign-in gate on another domain")

// A FormatError is an image in a format that the policy leaves out.
type FormatError struct{ Format string }

func (e FormatError) Error() string {
	return fmt.Sprintf("%v: %s is not among Policy.Formats", imaging.ErrFormat, e.Format)
}
func (FormatError) Unwrap() error { return imaging.ErrFormat }

// A NoImageError is a file that is no image at all.
type NoImageError struct{ LooksLike string } // a media type, or "" for an empty file

func (e NoImageError) Error() string {
	if e.LooksLike == "" {
		return fmt.Sprintf("%v: it is empty", imaging.ErrFormat)
	}
	return fmt.Sprintf("%v: it looks like %s", imaging.ErrFormat, e.LooksLike)
}
func (NoImageError) Unwrap() error { return imaging.ErrFormat }

// A BytesError is a file that is longer than the policy allows.
type BytesError struct{ Limit int64 }

func (e BytesError) Error() string {
	return fmt.Sprintf("%v: over %d bytes (Policy.MaxBytes)", imaging.ErrTooLarge, e.Limit)
}
func (BytesError) Unwrap() error { return imaging.ErrTooLarge }

// A DomainError is a URL that lies off the domain to which the policy keeps a lookup.
type DomainError struct{ Domain string }

func (e DomainError) Error() string { return "not on " + e.Domain + " (Policy.SameDomain)" }
