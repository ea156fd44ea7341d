package bulk

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/cmd/favicon/internal/icondir"
)

// stopGrace is how long the results at hand may take to store once the run has stopped.
const stopGrace = 10 * time.Second

// keepAll stores and prints results until batches is closed. It outlasts ctx by a little, so that Ctrl-C loses nothing.
func (r *run) keepAll(ctx context.Context, batches <-chan []*visit) error {
	writeCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })()
	for batch := range batches {
		if err := r.keep(writeCtx, batch); err != nil {
			return err
		}
	}
	return nil
}

// keep stores the icons before the journal says so, and writes the journal before the output.
func (r *run) keep(ctx context.Context, batch []*visit) error {
	if err := r.addToCatalog(ctx, batch); err != nil {
		return err
	}
	var records, output []byte
	outcomes := make([]string, len(batch))
	for i, v := range batch {
		if err := r.saveIcon(v); err != nil {
			return err
		}
		outcome, line := r.Encode(v.Result)
		unprinted, err := r.unlessPrinted(line)
		if err != nil {
			return err
		}
		outcomes[i], records, output = outcome, append(records, line...), append(output, unprinted...)
	}
	if err := r.journal.Record(records); err != nil {
		return err
	}
	return r.report.add(output, false, outcomes...)
}

func (r *run) addToCatalog(ctx context.Context, batch []*visit) error {
	if r.Catalog == nil {
		return nil
	}
	var findings []catalog.Finding
	for _, v := range batch {
		if v.asked() {
			findings = append(findings, catalog.Finding{Site: v.Site, Icon: v.Icon, Err: v.Err, Unsure: !v.proof || v.report.Temporary != nil})
		}
	}
	optedOut, err := r.Catalog.Import(ctx, findings...)
	for _, v := range batch {
		if slices.Contains(optedOut, v.Site) {
			v.Result = Result{Site: v.Site, Err: catalog.ErrOptedOut}
		}
	}
	return err
}

func (r *run) saveIcon(v *visit) error {
	if v.Icon == nil || r.icons == nil {
		return nil
	}
	data, format := v.Icon.Data, v.Icon.Format
	if v.png != nil {
		data, format = v.png, favicon.FormatPNG
	}
	v.File = icondir.Name(v.Site, format)
	if err := r.icons.Write(v.File, data); err != nil {
		return fmt.Errorf("cannot write %s in %s: %w", v.File, r.Out, err)
	}
	return nil
}
