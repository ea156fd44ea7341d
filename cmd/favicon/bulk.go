package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/internal/sitelist"
)

func init() { commands = append(commands, newBulkCommand) }

const defaultBulkWorkers = 64

var separators = map[string]rune{
	"": 0, "none": sitelist.NoSeparator, "comma": ',', ",": ',', "semicolon": ';', ";": ';', "tab": '\t', "bar": '|', "|": '|', "space": ' ',
}

type bulkFlags struct {
	policy                     *policyFlags
	out, db, column, separator string
	workers                    int
	restart                    bool
}

func newBulkCommand() *cobra.Command {
	var f bulkFlags
	cmd := &cobra.Command{
		Use:   "bulk FILE",
		Short: "Find the icons of a list of sites",
		Long: `Find the icon of each site in FILE, or - for standard input, and print a line of JSON for each.
The list has a domain, host or URL on each line, or is a table with a column of them.

After Ctrl-C or a crash, the same command goes on where it stopped.

Exit status: 0 if the list was gone through, 1 if the run stopped early, 2 if the list cannot be used.`,
		Example: "  favicon bulk sites.csv --out icons > results.jsonl\n  favicon survey alphabet --length 2 | favicon bulk - --db favicon.db",
		Args:    cobra.ExactArgs(1),
		RunE:    f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "write the icons to `DIR`: as served, or as PNG with --size")
	flags.StringVar(&f.db, "db", "", "add the sites and their icons to the catalog in this SQLite `file` or postgres:// URL")
	flags.StringVar(&f.column, "column", "", "the `heading` or number of the column that holds the sites")
	flags.StringVar(&f.separator, "separator", "", "what parts the columns: `comma|semicolon|tab|bar|space|none`")
	flags.IntVar(&f.workers, "workers", defaultBulkWorkers, "lookups at a time")
	flags.BoolVar(&f.restart, "restart", false, "drop the results of a run that stopped, and start from the top")
	f.policy = addPolicyFlags(cmd)
	return cmd
}

func (f *bulkFlags) run(cmd *cobra.Command, args []string) error {
	policy, client, err := f.policy.resolve()
	if err != nil {
		return err
	}
	opts := sitelist.Options{Policy: policy, Column: f.column}
	if opts.Separator, err = choose("separator", f.separator, separators); err != nil {
		return badInput(fmt.Errorf("--separator %q is not one of comma, semicolon, tab, bar, space, none", f.separator))
	}
	if f.workers < 1 || f.workers > 10_000 {
		return badInput(errors.New("--workers must be from 1 to 10000"))
	}
	in, err := openInput(cmd, args[0])
	if err != nil {
		return err
	}
	defer in.Close()

	b := &bulkRun{flags: f, list: in, report: newBulkReport(cmd.OutOrStdout(), cmd.ErrOrStderr())}
	b.options = []favicon.Option{favicon.WithPolicy(policy), favicon.WithClient(client)}
	if f.db != "" {
		db, err := openCatalogDB(cmd.Context(), f.db)
		if err != nil {
			return err
		}
		defer db.Close()
		b.catalog = catalog.New(db.Store, catalog.Config{Policy: policy, Client: client})
	}
	if f.out != "" {
		if err = os.MkdirAll(f.out, 0o777); err == nil {
			b.out, err = os.OpenRoot(f.out)
		}
		if err != nil {
			return badInput(fmt.Errorf("--out: %w", err))
		}
		defer b.out.Close()
		if cmd.Flags().Changed("size") {
			b.pngSize = policy.Size
		}
	}
	b.job = fmt.Sprintf("%#v %d %q %q", policy, b.pngSize, f.policy.proxy, absoluteDB(f.db))

	b.report.showProgress(func() int { return countEntries(in.path, opts) })
	opts.OnTitle = titleNotice(b.report, in.name)
	return b.run(cmd.Context(), sitelist.Read(in, opts))
}

// countEntries returns 0 if the list cannot be read twice.
func countEntries(path string, opts sitelist.Options) (n int) {
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	for _, err := range sitelist.Read(file, opts) {
		if err != nil {
			return 0
		}
		n++
	}
	return n
}

func titleNotice(stderr io.Writer, list string) func(int, string) {
	return func(line int, text string) {
		printError(stderr, fmt.Errorf("%s: line %d: %q holds no site, and is taken for a heading", list, line, text))
	}
}

func badLine(entry sitelist.Entry) error {
	cause := describe(entry.Err)
	if !errors.Is(entry.Err, favicon.ErrInvalidSite) { // which quotes the site itself
		cause = fmt.Sprintf("%q: %s", entry.Site, cause)
	}
	return fmt.Errorf("line %d: %s", entry.Line, cause)
}
