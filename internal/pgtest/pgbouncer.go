package pgtest

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// BehindPgBouncer returns another address for what URL gave: that of a PgBouncer
// in transaction mode, with so many server connections, which ends with the test.
// Outside CI, it skips the test if PgBouncer is not installed.
func BehindPgBouncer(t testing.TB, direct string, connections int) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer")
	}
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("needs PgBouncer: on Debian, install the package pgbouncer")
	}
	must(err)
	server, err := url.Parse(direct)
	must(err)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	must(free.Close())

	password, _ := server.User.Password()
	config := filepath.Join(t.TempDir(), "pgbouncer.ini")
	must(os.WriteFile(config, fmt.Appendf(nil, `[databases]
icons = host=%s port=%s dbname=%s user=%s password='%s' connect_query='SET search_path = %s'
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = %d
server_round_robin = 1
`, server.Hostname(), cmp.Or(server.Port(), "5432"), strings.TrimPrefix(server.Path, "/"), server.User.Username(), password,
		server.Query().Get("search_path"), free.Addr().(*net.TCPAddr).Port, connections), 0o600))

	cmd := exec.CommandContext(t.Context(), program, config)
	if os.Getuid() == 0 { // it refuses to run as root
		cmd.Args = append(cmd.Args, "--user", "nobody")
	}
	var log bytes.Buffer
	cmd.Stderr = &log
	must(cmd.Start())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait()
	}()
	t.Cleanup(func() { <-exited })
	for {
		if conn, err := net.Dial("tcp", free.Addr().String()); err == nil {
			must(conn.Close())
			return "postgres://icons@" + free.Addr().String() + "/icons?sslmode=disable"
		}
		select {
		case <-exited:
			t.Fatalf("PgBouncer did not start: %s", &log)
		case <-time.After(10 * time.Millisecond):
		}
	}
}
