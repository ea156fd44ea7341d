package sitelist

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/lines"
)

// sampleRows is how many rows choose the column where no heading does.
const sampleRows = 500

// errNeedSample means that a table's first row cannot show its column: "kim.li," may be a user with no referrer.
var errNeedSample = errors.New("more rows are needed")

// columnOf returns the column that holds a row's site.
func (t *table) columnOf(fields []string) (int, error) {
	switch {
	case len(t.columns) == 1 && t.columns[0] >= len(fields):
		return 0, fmt.Errorf("it has no column %d", t.columns[0]+1)
	case len(t.columns) == 1:
		return t.columns[0], nil
	case t.columns == nil && len(fields) == t.width && t.started:
		return t.inferred, nil
	case !slices.ContainsFunc(fields, isLikeSite):
		return 0, errors.New("no column holds a site")
	}
	site := slices.IndexFunc(fields, isLikeSite)
	onlyNumbersBeside := !slices.ContainsFunc(slices.Delete(slices.Clone(fields), site, site+1), func(field string) bool {
		return !isNumber(field) || isLikeSite(field)
	})
	switch {
	case onlyNumbersBeside && t.columns == nil && likeness(fields[site]) != likeDottedWord:
		return site, nil
	case !t.started:
		return 0, errNeedSample
	}
	return t.columnWithMostSites([][]string{fields})
}

func readSample(first lines.Line, next func() (lines.Line, error, bool)) ([]lines.Line, error) {
	sample := []lines.Line{first}
	for len(sample) < sampleRows {
		row, err, more := next()
		if err != nil || !more {
			return sample, err
		}
		sample = append(sample, row)
	}
	return sample, nil
}

// chooseColumn settles the table's column by its first rows.
func (t *table) chooseColumn(sample []lines.Line) error {
	first, sep := t.split(trim(sample[0]))
	if t.width == 0 || t.columns == nil {
		t.width, t.usual = len(first), sep
	}
	var cells [][]string
	for _, row := range sample {
		if text := trim(row); !isComment(text) {
			cells = append(cells, splitAt(text, sep))
		}
	}
	column, err := t.columnWithMostSites(cells)
	if err != nil {
		return fmt.Errorf("line %d: %w", sample[0].Number, err)
	}
	if t.inferred, t.started = column, true; t.columns != nil {
		t.columns = []int{column}
	}
	return nil
}

// A tally counts the sites in a column.
type tally struct {
	column, sites int
	example       string
}

// columnWithMostSites returns the column that has far more sites than any other.
func (t *table) columnWithMostSites(cells [][]string) (int, error) {
	kinds := []int{likeName, likeAddress}
	if t.Policy.AllowPrivate {
		kinds = []int{likeName, likeDottedWord, likeAddress}
	}
	for _, kind := range kinds {
		var best, rival tally
		for column := range len(cells[0]) {
			if t.columns != nil && !slices.Contains(t.columns, column) {
				continue
			}
			if this := t.count(cells, column, kind); this.sites > best.sites {
				best, rival = this, best
			} else if this.sites > rival.sites {
				rival = this
			}
		}
		switch {
		case best.sites == 0:
			continue
		case best.sites > rival.sites && best.sites > 4*(rival.sites-1): // a company may be called Booking.com
			return best.column, nil
		case rival.column < best.column:
			best, rival = rival, best
		}
		return 0, fmt.Errorf("columns %d (%q) and %d (%q) both look like sites; choose one with --column",
			best.column+1, excerpt(best.example), rival.column+1, excerpt(rival.example))
	}
	return 0, errors.New("no column clearly holds the sites; choose one with --column")
}

// count leaves out a site that its row has named already. Among words such as john.doe, kim.li is no site either.
func (t *table) count(cells [][]string, column, kind int) tally {
	total := tally{column: column}
	for _, row := range cells {
		if column >= len(row) {
			continue
		}
		switch cell := row[column]; likeness(cell) {
		case kind:
			if !slices.ContainsFunc(row[:column], func(earlier string) bool { return isLikeSite(earlier) && t.same(earlier, cell) }) {
				total.sites++
				total.example = cmp.Or(total.example, cell)
			}
		case likeDottedWord:
			total.sites--
		}
	}
	return total
}

func (t *table) same(a, b string) bool {
	policy := favicon.Policy{Scope: t.Policy.Scope, AllowPrivate: true}
	siteA, _ := policy.Site(a)
	siteB, _ := policy.Site(b)
	return siteA == siteB
}
