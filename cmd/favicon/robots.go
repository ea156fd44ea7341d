package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/cmd/favicon/internal/terminal"
	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/page"
	"github.com/favicon/favicon/robotsmerge"
)

func newRobotsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "robots",
		Short: "Merge users' robots.txt fragments, or check a URL against robots.txt",
		Args:  cobra.NoArgs, // with RunE, so that a mistyped subcommand fails
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newRobotsMergeCommand(), newRobotsCheckCommand())
	return cmd
}

type robotsMergeFlags struct{ base, homes, out string }

func newRobotsMergeCommand() *cobra.Command {
	var flags robotsMergeFlags
	cmd := &cobra.Command{
		Use:   "merge --base FILE --homes DIR --out FILE",
		Short: "Merge users' disallow lines into the server's robots.txt",
		Long: `Merge the "disallow: /~USER/..." lines of each DIR/USER/public_html/robots.txt into the server's
robots.txt, where they bind every robot. What is left out is reported on standard error.

Exit status: 0 if the output is up to date, even with lines left out; 1 if it could not be written;
2 for bad input. Unless it is 0, the old output stays.`,
		Example: "  favicon robots merge --base /etc/robots.base.txt --homes /home --out /var/www/html/robots.txt",
		Args:    cobra.NoArgs,
		RunE:    flags.run,
	}
	cmd.Flags().StringVar(&flags.base, "base", "", "the `FILE` of the server's own rules")
	cmd.Flags().StringVar(&flags.homes, "homes", "", "the `DIR` that holds a folder for each user")
	cmd.Flags().StringVar(&flags.out, "out", "", "the `FILE` to replace, which is served as /robots.txt")
	for _, name := range []string{"base", "homes", "out"} {
		_ = cmd.MarkFlagRequired(name) // it exists
	}
	return cmd
}

func (f *robotsMergeFlags) run(cmd *cobra.Command, _ []string) error {
	if f.base == "" || f.homes == "" || f.out == "" {
		return badInput(errors.New("--base, --homes and --out cannot be empty"))
	}
	merged, err := robotsmerge.Merge(cmd.Context(), f.base, f.homes)
	switch {
	case cmd.Context().Err() != nil:
		return cmd.Context().Err()
	case err != nil:
		return badInput(err)
	}
	switch err := merged.WriteFile(f.out); {
	case errors.Is(err, robotsmerge.ErrOutput):
		return badInput(err)
	case err != nil:
		return err
	}
	printOmissions(cmd.ErrOrStderr(), merged.Omitted)
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: %d bytes; users: %d, lines merged: %d, left out: %d\n",
		terminal.Text(f.out), len(merged.File), merged.Users, merged.Lines, len(merged.Omitted))
	return err
}

// maxOmissionsShown for each file keeps one user from burying the others' reports.
const maxOmissionsShown = 100

func printOmissions(w io.Writer, omitted []robotsmerge.Omission) {
	shown := 0
	for i, omission := range omitted {
		if shown++; shown <= maxOmissionsShown {
			fmt.Fprintln(w, terminal.Text(omission.String()))
		}
		if i+1 < len(omitted) && omitted[i+1].File == omission.File {
			continue
		}
		if more := shown - maxOmissionsShown; more > 0 {
			fmt.Fprintf(w, "%s: and %d more, up to line %d\n", terminal.Text(omission.File), more, omission.Line)
		}
		shown = 0
	}
}

func newRobotsCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check URL",
		Short: "Say whether robots.txt lets the agent fetch a URL, and by which line",
		Long: `Say whether the site's robots.txt lets the agent fetch a URL, and by which line. Only robots.txt is requested.

Exit status: 0 if it is allowed, 1 if it is disallowed or the site is unreachable, 2 for bad input.`,
		Example: "  favicon robots check https://example.edu/~pat/drafts/ --agent Googlebot",
		Args:    cobra.ExactArgs(1),
	}
	flags := addPolicyFlags(cmd, "agent", "user-agent", "allow-private", "proxy", "timeout")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return runRobotsCheck(cmd, flags, args[0]) }
	return cmd
}

func runRobotsCheck(cmd *cobra.Command, flags *policyFlags, address string) error {
	policy, client, err := flags.resolve()
	if err != nil {
		return err
	}
	// Fetch would decode the one, and take the first folder of the other for a host.
	if page.IsData(address) || strings.HasPrefix(address, "/") && !strings.HasPrefix(address, "//") {
		return badInput(fmt.Errorf("%w; give one such as https://example.edu/~pat/", page.ErrScheme))
	}
	robots, verdict, err := askPermission(cmd.Context(), address, policy, client)
	if verdict.URL == "" && errors.Is(err, fetch.ErrNoConnection) && !strings.Contains(address, "://") {
		robots, verdict, err = askPermission(cmd.Context(), "http://"+address, policy, client)
	}
	switch {
	case errors.Is(err, favicon.ErrInvalidSite):
		return badInput(err)
	case verdict.URL == "":
		return err
	}
	text := verdict.Note
	if verdict.Err != nil {
		text = strings.TrimSuffix(verdict.Err.Error(), " (Policy.Robots)")
	} else if robots.Status/100 != 2 {
		text = fmt.Sprintf("allowed: there is no robots.txt (status %d)", robots.Status)
	}
	if _, err := fmt.Fprintln(cmd.OutOrStdout(), terminal.Text(verdict.URL+": "+text)); err != nil || verdict.Err == nil {
		return err
	}
	return exitError{status: exitFailed}
}

// askPermission starts to fetch address, and stops once robots.txt has been applied to it.
func askPermission(ctx context.Context, address string, policy favicon.Policy, client *http.Client) (robots, verdict favicon.Step, err error) {
	policy.Robots = favicon.RobotsAll
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	_, err = favicon.Fetch(ctx, address, favicon.WithPolicy(policy), favicon.WithClient(client), favicon.WithTrace(func(step favicon.Step) {
		switch step.Kind {
		case favicon.StepRobots:
			robots = step
		case favicon.StepPermission:
			verdict = step
			stop()
		}
	}))
	return robots, verdict, err
}
