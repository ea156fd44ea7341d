package sqlstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/favicon/favicon/catalog"
)

var (
	updateSQL = fmt.Sprintf(`UPDATE favicon_sites SET (%s) = %s WHERE site = $%d AND version = $%d`,
		recordColumns, placeholders(1, recordWidth), recordWidth+1, recordWidth+2)
	// updateButFileSQL succeeds only if the icon's file, whose hash is the last column, stays the same.
	updateButFileSQL = fmt.Sprintf(`%s AND icon_hash = $%d`, updateSQL, recordWidth)

	insertOneSQL = insertSQL(1)
	setFileSQL   = setFilesSQL(1)
)

const clearFileSQL = `DELETE FROM favicon_icons WHERE site_id = (SELECT id FROM favicon_sites WHERE site = $1)`

func insertSQL(rows int) string {
	return `INSERT INTO favicon_sites (` + recordColumns + `, site, shuffle) VALUES ` + placeholders(rows, recordWidth+2) + ` ON CONFLICT (site) DO NOTHING`
}

func setFilesSQL(rows int) string {
	files := make([]string, rows)
	for i := range files {
		files[i] = fmt.Sprintf(`((SELECT id FROM favicon_sites WHERE site = $%d), $%d)`, 2*i+1, 2*i+2)
	}
	return `INSERT INTO favicon_icons VALUES ` + strings.Join(files, ", ") + ` ON CONFLICT (site_id) DO UPDATE SET data = excluded.data`
}

// Put implements catalog.Store. It writes the icon's file only if that has changed.
func (s *Store) Put(ctx context.Context, rec catalog.Record, old int64) error {
	conflict := catalog.ErrConflict
	if old == 0 {
		existing, err := s.Create(ctx, []catalog.Record{rec})
		if err == nil && len(existing) > 0 {
			return conflict
		}
		return err
	}
	args := values(rec, old)
	if s.dialect == Postgres {
		stored, err := s.putInBatch(ctx, rec, old, args)
		if stored {
			return nil
		}
		conflict = cmp.Or(err, conflict) // a batch that failed may have taken effect
	}

	var changed int64
	err := s.write(ctx, transaction, func(c caller) (err error) {
		if changed, err = c.exec(updateButFileSQL, args...); changed > 0 || err != nil {
			return err
		}
		if changed, err = c.exec(updateSQL, args...); changed == 0 {
			return err
		}
		if rec.Icon == nil {
			_, err = c.exec(clearFileSQL, rec.Site)
			return err
		}
		return setFiles(c, []catalog.Record{rec})
	})
	if err == nil && changed == 0 {
		return conflict
	}
	return err
}

// Create implements catalog.BatchStore.
func (s *Store) Create(ctx context.Context, recs []catalog.Record) (existing []string, err error) {
	size := transaction
	if len(recs) == 1 && recs[0].Icon == nil {
		size = oneStatement
	}
	err = s.write(ctx, size, func(c caller) error {
		existing = nil
		for batch := range slices.Chunk(recs, s.rowsPerInsert()) {
			created, err := insert(c, batch)
			if err != nil {
				return err
			}
			slices.Sort(created)
			var withIcons []catalog.Record
			for _, rec := range batch {
				if _, found := slices.BinarySearch(created, rec.Site); !found {
					existing = append(existing, rec.Site)
				} else if rec.Icon != nil {
					withIcons = append(withIcons, rec)
				}
			}
			if err := setFiles(c, withIcons); err != nil {
				return err
			}
		}
		return nil
	})
	return existing, err
}

// insert returns the sites that were new.
func insert(c caller, recs []catalog.Record) ([]string, error) {
	if len(recs) == 1 {
		if n, err := c.exec(insertOneSQL, values(recs[0], newShuffle())...); n == 0 {
			return nil, err
		}
		return []string{recs[0].Site}, nil
	}
	var args []any
	for _, rec := range recs {
		args = append(args, values(rec, newShuffle())...)
	}
	return collect(c, insertSQL(len(recs))+` RETURNING site`, args, scanString)
}

// setFiles writes the files of the records' icons.
func setFiles(c caller, recs []catalog.Record) error {
	if len(recs) == 0 {
		return nil
	}
	query, args := setFileSQL, make([]any, 0, 2*len(recs))
	if len(recs) > 1 {
		query = setFilesSQL(len(recs))
	}
	for _, rec := range recs {
		file := rec.Icon.Data
		if file == nil {
			file = []byte{} // not NULL
		}
		args = append(args, rec.Site, file)
	}
	_, err := c.exec(query, args...)
	return err
}
