package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/spf13/cobra"

	"github.com/favicon/favicon/survey"
)

func newSurveyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "survey",
		Short: "Print a list of sites for bulk",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newZoneCommand(), newWordsCommand(), newAlphabetCommand(), newWalkCommand())
	return cmd
}

func newZoneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "zone FILE",
		Short:   "List the names that a DNS zone file delegates",
		Long:    "List the names that a DNS zone file delegates. FILE is plain or gzipped; - is standard input.",
		Example: "  favicon survey zone org.txt.gz | favicon bulk -",
		Args:    cobra.ExactArgs(1),
	}
	origin := cmd.Flags().String("origin", "", "the zone's `name`, if the file does not give it")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		err := printNamesFrom(cmd, args[0], func(file io.Reader) iter.Seq2[string, error] { return survey.Zone(file, *origin) })
		if errors.Is(err, survey.ErrNoOrigin) {
			return badInput(fmt.Errorf("%w; name the zone with --origin", err))
		}
		return err
	}
	return cmd
}

func newWordsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "words FILE",
		Short:   "List the words of a dictionary under each suffix",
		Long:    "List the words of a dictionary under each suffix. FILE has a word on each line; - is standard input.",
		Example: "  favicon survey words /usr/share/dict/words --suffix com,org",
		Args:    cobra.ExactArgs(1),
	}
	suffixes := addSuffixFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return printNamesFrom(cmd, args[0], func(file io.Reader) iter.Seq2[string, error] { return survey.Words(file, *suffixes...) })
	}
	return cmd
}

func newAlphabetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "alphabet",
		Short:   "List all names up to a length under each suffix",
		Example: "  favicon survey alphabet --length 3 --suffix com",
		Args:    cobra.NoArgs,
	}
	length := cmd.Flags().Int("length", 3, "the longest name, in `characters`")
	letters := cmd.Flags().String("letters", survey.Letters, "the `characters` to use, in order")
	suffixes := addSuffixFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		return printNames(cmd, survey.Alphabet(*letters, *length, *suffixes...))
	}
	return cmd
}

func addSuffixFlag(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringSlice("suffix", []string{"com"}, "a `list` of suffixes such as org or co.uk")
}

func printNamesFrom(cmd *cobra.Command, file string, list func(io.Reader) iter.Seq2[string, error]) error {
	in, err := openInput(cmd, file)
	if err != nil {
		return err
	}
	defer in.Close()
	return printNames(cmd, list(in))
}

func printNames(cmd *cobra.Command, names iter.Seq2[string, error]) error {
	out, ctx := bufio.NewWriterSize(cmd.OutOrStdout(), 32<<10), cmd.Context()
	for name, err := range names {
		if ctx.Err() != nil {
			return cmp.Or(out.Flush(), errInterrupted)
		}
		if err != nil {
			return cmp.Or(out.Flush(), badInput(err))
		}
		if out.Available() <= len(name) { // a kill must not leave half a name, which may be another site
			if err := out.Flush(); err != nil {
				return err
			}
		}
		_, _ = out.Write(append(append(out.AvailableBuffer(), name...), '\n')) // it fits
	}
	return out.Flush()
}

var errInterrupted = errors.New("interrupted")
