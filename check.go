package favicon

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/favicon/favicon/internal/imaging"
	"github.com/favicon/favicon/internal/wire"
)

// check returns data as an Icon if it is a whole, visible image that the policy accepts.
func (s *session) check(data []byte) (*Icon, error) {
	if err := s.policy.checkFormat(data); err != nil {
		return nil, err
	}
	if int64(len(data)) > s.policy.MaxBytes {
		return nil, s.policy.errOverMaxBytes()
	}
	info, err := imaging.Check(s.ctx, data)
	if errors.Is(err, context.DeadlineExceeded) {
		err = wire.ErrTimeout
	}
	if err != nil {
		return nil, err
	}
	return &Icon{Format: Format(info.Format), Width: info.Width, Height: info.Height, Data: data}, nil
}

func (s *session) checkInline(data []byte) (*Icon, error) {
	icon, err := s.check(data)
	if err == nil {
		icon.URL = "data:" + string(icon.Format)
	}
	return icon, err
}

func (p *Policy) checkFormat(data []byte) error {
	format := Format(imaging.Sniff(data[:min(len(data), imaging.SniffLen)]))
	switch {
	case len(data) == 0:
		return fmt.Errorf("%w: it is empty", ErrFormat)
	case format == "":
		looks, _, _ := strings.Cut(http.DetectContentType(data), ";")
		return fmt.Errorf("%w: it looks like %s", ErrFormat, looks)
	case !p.accepts(format):
		return errFormatOff(format)
	}
	return nil
}

func errFormatOff(format Format) error {
	return fmt.Errorf("%w: %s is not among Policy.Formats", ErrFormat, format)
}

func (p *Policy) errOverMaxBytes() error {
	return fmt.Errorf("%w: over %d bytes (Policy.MaxBytes)", ErrTooLarge, p.MaxBytes)
}
