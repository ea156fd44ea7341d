package sqlstore

import (
	"crypto/sha256"
	"database/sql"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
)

// The columns of favicon_sites that hold a record, but for its site, in the order of values and scanRecord.
const (
	recordColumns = `domain, version, state, queue, next_check, checked_at, seen_at, doubted_at, opinion, opinion_at,
		successes, failures, streak, last_error, hidden, provisional, shown,
		origin, icon_url, icon_source, icon_format, icon_width, icon_height, icon_etag, icon_last_modified, icon_hash`
	recordWidth = 26
)

// values returns the record's columns, its site and last.
func values(rec catalog.Record, last int64) []any {
	var icon favicon.Icon
	hash := []byte{}
	if rec.Icon != nil {
		sum := sha256.Sum256(rec.Icon.Data)
		icon, hash = *rec.Icon, sum[:]
	}
	return []any{
		rec.Domain, rec.Version, string(rec.State), string(rec.Queue),
		millis(rec.NextCheck), millis(rec.CheckedAt), millis(rec.SeenAt), millis(rec.DoubtedAt), string(rec.Opinion), millis(rec.OpinionAt),
		int64(rec.History.Successes), int64(rec.History.Failures), int64(rec.History.Streak), rec.LastError, rec.Hidden, rec.Provisional, rec.Shown(),
		rec.Origin, icon.URL, string(icon.Source), string(icon.Format), int64(icon.Width), int64(icon.Height), icon.ETag, icon.LastModified, hash,
		rec.Site, last,
	}
}

// scanRecord reads a record's columns and its icon's file. Its site comes first, and so is known even after an error.
func scanRecord(rows *sql.Rows) (rec catalog.Record, err error) {
	var icon favicon.Icon
	var shown bool
	var hash sql.RawBytes
	err = rows.Scan(
		&rec.Site, &rec.Domain, &rec.Version, (*string)(&rec.State), (*string)(&rec.Queue),
		(*timeColumn)(&rec.NextCheck), (*timeColumn)(&rec.CheckedAt), (*timeColumn)(&rec.SeenAt), (*timeColumn)(&rec.DoubtedAt),
		(*string)(&rec.Opinion), (*timeColumn)(&rec.OpinionAt),
		&rec.History.Successes, &rec.History.Failures, &rec.History.Streak, &rec.LastError, &rec.Hidden, &rec.Provisional, &shown,
		&rec.Origin, &icon.URL, (*string)(&icon.Source), (*string)(&icon.Format), &icon.Width, &icon.Height, &icon.ETag, &icon.LastModified, &hash,
		&icon.Data)
	if len(hash) > 0 {
		rec.Icon = &icon
	}
	return rec, err
}

func millis(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMilli()
}

// A timeColumn reads what millis wrote.
type timeColumn time.Time

func (t *timeColumn) Scan(value any) error {
	var millis sql.NullInt64
	err := millis.Scan(value)
	if millis.Valid {
		*t = timeColumn(time.UnixMilli(millis.Int64).UTC())
	}
	return err
}
