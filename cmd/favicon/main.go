// Command favicon finds, keeps and serves the icons of web sites.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/favicon/favicon/cmd/favicon/internal/terminal"
)

const (
	exitFailed   = 1
	exitBadInput = 2
)

// An exitError ends the program with a status other than exitFailed, or without a message if err is nil.
type exitError struct {
	status int
	err    error
}

func (e exitError) Error() string { return fmt.Sprint(e.err) }
func (e exitError) Unwrap() error { return e.err }

// badInput marks err as the user's to mend.
func badInput(err error) error { return exitError{exitBadInput, err} }

func checkWorkers(workers int) error {
	if workers < 1 || workers > 10_000 {
		return badInput(errors.New("--workers must be from 1 to 10000"))
	}
	return nil
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (status int) {
	root := &cobra.Command{
		Use:           "favicon",
		Short:         "Find, keep and serve the icons of web sites",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	started := false // until then, an error is about the command line
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	root.AddCommand(newGetCommand(), newServeCommand(), newBulkCommand(), newSurveyCommand(), newSurfCommand(), newRobotsCommand())
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	switch exit, ok := errors.AsType[exitError](err); {
	case err == nil:
		return 0
	case !started:
		printError(stderr, fmt.Errorf("%s (see '%s --help')", strings.Join(strings.Fields(err.Error()), " "), cmd.CommandPath()))
		return exitBadInput
	case ok:
		if exit.err != nil {
			printError(stderr, err)
		}
		return exit.status
	}
	printError(stderr, err)
	return exitFailed
}

func printError(w io.Writer, err error) {
	fmt.Fprintln(w, "favicon:", terminal.Text(describe(err)))
}

// describe returns an error's text with the flags that stand for the Policy fields that it names.
func describe(err error) string {
	return flagNames.Replace(strings.TrimPrefix(err.Error(), "favicon: "))
}
