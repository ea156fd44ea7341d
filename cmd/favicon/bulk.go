package main

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/cmd/favicon/internal/bulk"
	"github.com/favicon/favicon/cmd/favicon/internal/sitelist"
	"github.com/favicon/favicon/cmd/favicon/internal/terminal"
)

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

It stops if our own network or proxy fails. After that, Ctrl-C or a crash, the same command goes on where it stopped.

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
	if err := checkWorkers(f.workers); err != nil {
		return err
	}
	in, err := openInput(cmd, args[0])
	if err != nil {
		return err
	}
	defer in.Close()

	job := bulk.Job{
		List: in, ListName: in.name, ListPath: in.path, Options: opts,
		Client: client, Workers: f.workers, Out: f.out,
		Database: absoluteDB(f.db), Proxy: f.policy.proxy, Restart: f.restart,
		Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(), Encode: encodeBulkResult, Warn: printError,
	}
	if f.out != "" && cmd.Flags().Changed("size") {
		job.PNGSize = policy.Size
	}
	if f.db != "" {
		db, err := openCatalogDB(cmd.Context(), f.db)
		if err != nil {
			return err
		}
		defer db.Close()
		cfg := catalog.Config{Policy: policy, Client: client}
		if f.policy.strict {
			cfg.Schedule = catalog.Weekly // that of surf
		}
		job.Catalog = catalog.New(db.Store, cfg)
	}
	err = job.Run(cmd.Context())
	if _, ok := errors.AsType[bulk.InputError](err); ok {
		return badInput(err)
	}
	return err
}

func encodeBulkResult(from bulk.Result) (outcome string, _ []byte) {
	r := newResult(from.Site, from.Icon, from.Err, nil)
	r.File, r.Line = from.File, from.BadLine
	switch {
	case from.BadLine != 0:
		r.Outcome = "invalid"
	case errors.Is(from.Err, catalog.ErrOptedOut) && !errors.Is(from.Err, favicon.ErrNotFound) && !errors.Is(from.Err, favicon.ErrUnreachable):
		r.Outcome = "opted-out" // itself, and not a site that it leads to
	}
	var line bytes.Buffer
	_ = terminal.WriteJSON(&line, r) // strings and numbers always encode
	return r.Outcome, line.Bytes()
}

// absoluteDB tells apart the databases that one name means in different directories.
func absoluteDB(name string) string {
	if path, err := filepath.Abs(name); err == nil && name != "" && !strings.Contains(name, "://") {
		return path
	}
	return name
}
