package sqlstore

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/favicon/favicon/catalog"
)

// On PostgreSQL, concurrent Puts share one statement. The rows travel as JSON, so
// that one prepared statement serves any number of them, with any driver. A Put
// that its batch does not settle is then made alone.

// A put is a Put over a stored record.
type put struct {
	row  []byte // the record's columns, as JSON
	old  int64
	file []byte // the icon's, once it is known to be needed
}

type putResult int

const (
	unsettled putResult = iota // the row is locked, or has another version
	written
	needsFile
)

var columnNames = strings.Fields(strings.ReplaceAll(recordColumns+" site", ",", " "))

// putManySQL waits for no row, so that batches cannot deadlock or be held up.
// The rows that it inserts exist and are locked, so each is updated instead:
// unlike a join, that uses the index whatever the statistics say.
var putManySQL = fmt.Sprintf(`WITH put AS (
		SELECT DISTINCT ON (held.id) held.id, held.shuffle, held.old_hash <> icon_hash AS new_file, site, %[1]s, start, size, ordinality
		FROM ROWS FROM (json_populate_recordset(NULL::favicon_sites, $1::text::json),
			json_to_recordset($2::text::json) AS (old BIGINT, start INTEGER, size INTEGER)) WITH ORDINALITY AS asked,
		LATERAL (SELECT id, shuffle, icon_hash AS old_hash FROM favicon_sites
			WHERE site = asked.site AND version = asked.old FOR NO KEY UPDATE SKIP LOCKED) AS held
	), sites AS (
		INSERT INTO favicon_sites (id, shuffle, site, %[1]s) SELECT id, shuffle, site, %[1]s FROM put WHERE NOT new_file OR size > 0
		ON CONFLICT (id) DO UPDATE SET (%[1]s) = (excluded.%[2]s)
	), files AS (
		INSERT INTO favicon_icons SELECT id, substr($3::bytea, start + 1, size) FROM put WHERE new_file AND size > 0
		ON CONFLICT (site_id) DO UPDATE SET data = excluded.data
	)
	SELECT ordinality - 1, CASE WHEN NOT new_file OR size > 0 THEN %[3]d ELSE %[4]d END FROM put`,
	recordColumns, strings.Join(columnNames[:recordWidth], ", excluded."), written, needsFile)

func (s *Store) putMany(ctx context.Context, puts []put) ([]putResult, error) {
	rows, details, files := make([][]byte, len(puts)), make([]string, len(puts)), []byte{}
	for i, p := range puts {
		rows[i], details[i] = p.row, fmt.Sprintf(`{"old":%d,"start":%d,"size":%d}`, p.old, len(files), len(p.file))
		files = append(files, p.file...)
	}
	args := []any{"[" + string(bytes.Join(rows, []byte(","))) + "]", "[" + strings.Join(details, ",") + "]", files}
	results := make([]putResult, len(puts))
	_, err := read(ctx, s, putManySQL, args, func(rows *sql.Rows) (i int, err error) {
		var result putResult
		err = rows.Scan(&i, &result)
		results[i] = result
		return i, err
	})
	return results, err
}

// putInBatch reports whether it stored rec. It sends the icon's file only if that has changed.
func (s *Store) putInBatch(ctx context.Context, rec catalog.Record, old int64, values []any) (bool, error) {
	row := rowJSON(values)
	result, err := s.puts.do(ctx, put{row: row, old: old})
	if result == needsFile && rec.Icon != nil {
		result, err = s.puts.do(ctx, put{row, old, bytes.Clone(rec.Icon.Data)}) // the batch may outlast this call
	}
	return result == written, err
}

// rowJSON takes the result of values. Marshalling a map would sort its keys for each row.
func rowJSON(values []any) []byte {
	row := append(make([]byte, 0, 768), '{')
	for i, name := range columnNames {
		if values[i] == nil {
			continue
		}
		row = append(append(append(row, '"'), name...), `":`...)
		switch value := values[i].(type) {
		case []byte:
			row = fmt.Appendf(row, `"\\x%x"`, value)
		default:
			text, _ := json.Marshal(value) // a string, number or bool
			row = append(row, text...)
		}
		row = append(row, ',')
	}
	row[len(row)-1] = '}'
	return row
}
