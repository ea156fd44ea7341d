package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/cmd/favicon/internal/terminal"
)

type getFlags struct {
	policy             *policyFlags
	json, explain, all bool
	output             string
}

func newGetCommand() *cobra.Command {
	var flags getFlags
	cmd := &cobra.Command{
		Use:   "get SITE...",
		Short: "Find the icon of each site",
		Long: `Find the icon of each site, given as a domain, host or URL.

Exit status: 0 if every icon was found, 1 if a site has none or is unreachable, 2 for bad input.`,
		Example: "  favicon get go.dev\n  favicon get go.dev -o go.png --size 64\n  favicon get --explain example.com",
		Args:    cobra.MinimumNArgs(1),
		RunE:    flags.run,
	}
	cmd.Flags().BoolVar(&flags.json, "json", false, "print each line as JSON")
	cmd.Flags().BoolVar(&flags.all, "all", false, "print a line for each working icon, and not only the best")
	cmd.Flags().BoolVar(&flags.explain, "explain", false, "show each step, and why it was passed over")
	cmd.Flags().StringVarP(&flags.output, "output", "o", "", "write the icon to `FILE`, or - for standard output: as served, or as PNG with --size")
	flags.policy = addPolicyFlags(cmd)
	return cmd
}

func (f *getFlags) run(cmd *cobra.Command, sites []string) error {
	policy, client, err := f.policy.resolve()
	if err != nil {
		return err
	}
	if f.output != "" && len(sites) > 1 {
		return badInput(errors.New("-o takes one site; for many, use 'favicon bulk --out DIR'"))
	}
	if f.output != "" && f.all {
		return badInput(errors.New("-o takes one icon, so it cannot go with --all"))
	}
	report := cmd.OutOrStdout()
	if f.output == "-" {
		if isTerminal(report) {
			return badInput(errors.New("-o - would write an image to the terminal; redirect it, or name a file"))
		}
		report = cmd.ErrOrStderr()
	}
	status := 0
	for _, site := range sites {
		var steps []string
		opts := []favicon.Option{favicon.WithPolicy(policy), favicon.WithClient(client)}
		if f.explain {
			opts = append(opts, favicon.WithTrace(func(step favicon.Step) {
				if steps = append(steps, flagNames.Replace(step.String())); !f.json {
					fmt.Fprintln(report, " ", terminal.Text(steps[len(steps)-1]))
				}
			}))
		}
		find := discoverOne
		if f.all {
			find = favicon.All
		}
		name, err := policy.Site(site)
		if err != nil {
			name = site
		}
		for icon, err := range find(cmd.Context(), site, opts...) {
			switch {
			case cmd.Context().Err() != nil:
				return cmd.Context().Err()
			case errors.Is(err, favicon.ErrInvalidSite):
				status = exitBadInput
			case err != nil:
				status = max(status, exitFailed)
			case f.output != "":
				if err := f.save(cmd, icon, policy.Size); err != nil {
					return err
				}
			}
			if err := f.print(report, cmd.ErrOrStderr(), newResult(name, icon, err, steps), err); err != nil {
				return err
			}
			steps = nil
		}
	}
	if status != 0 {
		return exitError{status: status}
	}
	return nil
}

func discoverOne(ctx context.Context, site string, opts ...favicon.Option) iter.Seq2[*favicon.Icon, error] {
	return func(yield func(*favicon.Icon, error) bool) { yield(favicon.Discover(ctx, site, opts...)) }
}

func (f *getFlags) print(stdout, stderr io.Writer, r result, failure error) (err error) {
	switch {
	case f.json:
		err = terminal.WriteJSON(stdout, r)
	case failure != nil:
		printError(stderr, failure)
	default:
		_, err = fmt.Fprintln(stdout, terminal.Text(r.String()))
	}
	return err
}

func (f *getFlags) save(cmd *cobra.Command, icon *favicon.Icon, size int) (err error) {
	data := icon.Data
	if cmd.Flags().Changed("size") {
		if data, err = icon.PNG(size); err != nil {
			return fmt.Errorf("%w; leave out --size to save it as served", err)
		}
	}
	if f.output == "-" {
		_, err = cmd.OutOrStdout().Write(data)
		return err
	}
	if info, err := os.Lstat(f.output); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(f.output, data, 0o666) // a device, pipe or link must not be replaced
	}
	if err := maybe.WriteFile(f.output, data, 0o666); err != nil {
		return fmt.Errorf("cannot write %s: %w", f.output, err)
	}
	return nil
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
