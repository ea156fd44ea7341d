package catalog_test

import (
	"encoding/json"
	"testing"

	"github.com/favicon/favicon/catalog"
)

// Callers store records, and the icons in them, as JSON. Every later version must read this text and lose none of it.
const storedRecord = `{"Site":"www.a.io","Domain":"a.io","Version":7,"State":"added",` +
	`"Icon":{"URL":"https://a.io/i.gif","Source":"link","Format":"image/gif","Width":32,"Height":16,"Data":"R0lGAA==",` +
	`"ETag":"\"e\"","LastModified":"Fri, 01 Jan 2027 00:00:00 GMT"},"Hidden":true,` +
	`"History":{"Successes":3,"Failures":2,"Streak":1},"LastError":"status 503",` +
	`"CheckedAt":"2027-01-01T00:00:00Z","DoubtedAt":"2027-01-01T01:00:00Z","Queue":"retry","NextCheck":"2027-01-02T00:00:00Z"}`

func TestStoredJSONOpens(t *testing.T) {
	var rec catalog.Record
	if err := json.Unmarshal([]byte(storedRecord), &rec); err != nil {
		t.Fatal(err)
	}
	if again, _ := json.Marshal(rec); string(again) != storedRecord {
		t.Errorf("it reads back as %s", again)
	}
}
