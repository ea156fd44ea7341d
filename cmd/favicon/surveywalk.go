package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/cmd/favicon/internal/service"
	"github.com/favicon/favicon/cmd/favicon/internal/sitelist"
	"github.com/favicon/favicon/survey"
)

type walkFlags struct {
	policy          *policyFlags
	walk            survey.Walk
	depth, from, db string
	quiet           bool
}

func newWalkCommand() *cobra.Command {
	var f walkFlags
	cmd := &cobra.Command{
		Use:   "walk [URL...]",
		Short: "List the pages or hosts that links lead to",
		Long: `Follow links from the start pages, and list each page that answers, or its host or domain with --scope.

A PATTERN is a host and, if need be, the start of a path: www.campus.edu, *.campus.edu,
www.campus.edu/~ or *. With no --follow or --visit, the walk keeps to the hosts of the start pages.`,
		Example: "  favicon survey walk www.campus.edu --follow '*.campus.edu' --scope host",
		RunE:    f.run,
	}
	flags, rule := cmd.Flags(), &f.walk.Rule
	flags.StringVar(&f.from, "from", "", "also start from the pages listed in `FILE`, or - for standard input")
	flags.StringVar(&f.depth, "depth", "2", "how many links away from a start page: a `number`, or any")
	flags.StringSliceVar(&rule.Follow, "follow", nil, "visit pages that match `PATTERN`, and take their links")
	flags.StringSliceVar(&rule.Visit, "visit", nil, "visit pages that match `PATTERN`, but do not take their links")
	flags.StringSliceVar(&rule.Skip, "skip", nil, "leave out pages that match `PATTERN`, unless they are start pages")
	flags.BoolVar(&rule.SameHost, "same-host", false, "take links to other hosts only from the start pages")
	flags.IntVar(&f.walk.MaxPages, "max-pages", survey.DefaultMaxPages, "the most pages to ask for")
	flags.DurationVar(&f.walk.Delay, "delay", survey.DefaultDelay, "the wait between two requests to a host")
	flags.StringVar(&f.db, "db", "", "add what is found to the catalog in this SQLite `file` or postgres:// URL, and obey its opt-outs")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print neither the list nor the pages that fail")
	f.policy = addPolicyFlags(cmd, "agent", "user-agent", "robots", "scope", "timeout", "allow-private", "proxy")
	f.policy.scope, flags.Lookup("scope").DefValue = "page", "page"
	flags.Lookup("timeout").Usage = "three times the limit for one request"
	return cmd
}

func (f *walkFlags) run(cmd *cobra.Command, starts []string) error {
	w, err := f.resolve(cmd, starts)
	if err != nil {
		return err
	}
	var index *catalog.Catalog
	if f.db != "" {
		db, err := openCatalogDB(cmd.Context(), f.db)
		if err != nil {
			return err
		}
		defer db.Close()
		index, w.OptedOut = catalog.New(db.Store, catalog.Config{Policy: w.Policy}), db.OptOuts()
	}
	listed := map[string]bool{}
	var read, failed int
	for page, err := range w.Pages(cmd.Context()) {
		switch {
		case cmd.Context().Err() != nil:
			return errInterrupted
		case errors.Is(err, survey.ErrLimit):
			printError(cmd.ErrOrStderr(), fmt.Errorf("%w; raise --max-pages to go further", err))
		case err != nil && read+failed == 0:
			return badInput(err)
		case err != nil:
			return err
		case page.Err != nil:
			if failed++; !f.quiet || page.From == "" {
				printError(cmd.ErrOrStderr(), describeFailure(page))
			}
		default:
			read++
			if site, err := w.Policy.Site(page.URL); err == nil && !listed[site] {
				listed[site] = true
				if err := f.list(cmd, index, site); err != nil {
					return err
				}
			}
		}
	}
	if read == 0 {
		return errors.New("no start page could be read")
	}
	if !f.quiet {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s read, %d not read, %d listed\n", english.Plural(read, "page", ""), failed, len(listed))
	}
	return nil
}

func describeFailure(page survey.Page) error {
	if page.From != "" {
		page.URL += " (from " + page.From + ")"
	}
	return fmt.Errorf("%s: %s", page.URL, describe(page.Err))
}

func (f *walkFlags) list(cmd *cobra.Command, index *catalog.Catalog, site string) (err error) {
	if index != nil {
		if err := index.Add(cmd.Context(), site); errors.Is(err, favicon.ErrInvalidSite) {
			printError(cmd.ErrOrStderr(), err)
		} else if err != nil {
			return err
		}
	}
	if strings.ContainsAny(site, ",;|") {
		site = `"` + site + `"` // so that bulk sees one column
	}
	if !f.quiet {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), site)
	}
	return err
}

func (f *walkFlags) resolve(cmd *cobra.Command, starts []string) (w survey.Walk, err error) {
	w = f.walk
	if w.Policy, w.Client, err = f.policy.resolve(); err != nil {
		return w, err
	}
	if w.Depth, err = strconv.Atoi(f.depth); strings.EqualFold(f.depth, "any") {
		w.Depth, err = survey.AnyDepth, nil
	} else if err != nil || w.Depth < 0 {
		return w, badInput(fmt.Errorf("--depth %q is neither a number from 0 nor any", f.depth))
	}
	if w.MaxPages < 1 || w.Delay < 0 {
		return w, badInput(errors.New("--max-pages must be at least 1, and --delay at least 0"))
	}
	w.Delay, w.Start = cmp.Or(w.Delay, -1), starts
	if f.from != "" {
		err = f.readStarts(cmd, &w)
	}
	if err == nil && len(w.Start) == 0 {
		err = badInput(errors.New("name a start page, or a list of them with --from"))
	}
	return w, err
}

func (f *walkFlags) readStarts(cmd *cobra.Command, w *survey.Walk) error {
	in, err := openInput(cmd, f.from)
	if err != nil {
		return err
	}
	defer in.Close()
	warn := func(err error) { printError(cmd.ErrOrStderr(), fmt.Errorf("%s: %w", in.name, err)) }
	opts := sitelist.Options{Policy: w.Policy, OnTitle: warn}
	opts.Policy.Scope = favicon.ScopePage
	for entry, err := range sitelist.Read(in, opts) {
		switch {
		case err != nil:
			cause, _, _ := strings.Cut(err.Error(), "; choose") // with flags that only bulk has
			return badInput(fmt.Errorf("%s: %s; --from takes a URL on each line, in quotes if it has a comma", in.name, cause))
		case entry.Err != nil:
			warn(entry.Problem())
		default:
			w.Start = append(w.Start, entry.Site)
		}
	}
	return nil
}

func openCatalogDB(ctx context.Context, name string) (*service.DB, error) {
	db, err := service.Open(ctx, name)
	if errors.Is(err, service.ErrDatabaseName) {
		err = badInput(err)
	}
	return db, err
}
