// Package pgtest gives tests a PostgreSQL schema of their own.
package pgtest

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"strings"
	"testing"
)

// URL returns the address of an empty schema, which is dropped when the test
// ends, with the one that the command makes for its River. It skips the test if
// there is no server. The test's own module brings the driver,
// github.com/jackc/pgx/v5/stdlib, so that the library's does not.
func URL(t testing.TB) string {
	t.Helper()
	server := os.Getenv("FAVICON_TEST_POSTGRES")
	if server == "" {
		t.Skip("needs PostgreSQL: run `scripts/with-postgres go test work`, or set FAVICON_TEST_POSTGRES to a postgres:// URL")
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal("FAVICON_TEST_POSTGRES is not a URL")
	}
	exec := func(statement string) {
		db, err := sql.Open("pgx", server)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		if _, err := db.Exec(statement); err != nil {
			t.Fatal(err)
		}
	}
	schema := "test_" + strings.ToLower(rand.Text())
	exec("CREATE SCHEMA " + schema)
	t.Cleanup(func() { exec("DROP SCHEMA IF EXISTS " + schema + ", favicon_river_" + schema + " CASCADE") })

	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String()
}
