// Package pgtest gives tests a PostgreSQL schema of their own.
package pgtest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// URL returns the address of an empty schema, which is dropped when the test
// ends. It skips the test if there is no server.
func URL(t testing.TB) string {
	t.Helper()
	server := os.Getenv("FAVICON_TEST_POSTGRES")
	if server == "" {
		t.Skip("needs PostgreSQL: run `scripts/with-postgres go test ./...`, or set FAVICON_TEST_POSTGRES to a postgres:// URL")
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal("FAVICON_TEST_POSTGRES is not a URL")
	}
	exec := func(statement string) {
		ctx := context.Background()
		conn, err := pgx.Connect(ctx, server)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(ctx)
		if _, err := conn.Exec(ctx, statement); err != nil {
			t.Fatal(err)
		}
	}
	schema := "test_" + strings.ToLower(rand.Text())
	exec("CREATE SCHEMA " + schema)
	t.Cleanup(func() { exec("DROP SCHEMA " + schema + " CASCADE") })

	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String()
}
