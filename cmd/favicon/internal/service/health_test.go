package service

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/bot"
)

func TestHealthFollowsTheRefresher(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, log := t.Context(), slog.New(slog.DiscardHandler)
		db, err := Open(ctx, filepath.Join(t.TempDir(), "icons.db"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			time.Sleep(time.Minute) // until all has stopped
			db.Close()
		})
		h := &health{store: db.Store, log: log}
		go h.watchRefresher(ctx, stuckAfter+bot.Timeout)
		expect := func(what string, minutes, status int, text string) {
			t.Helper()
			for range minutes {
				time.Sleep(time.Minute)
				w := httptest.NewRecorder()
				if h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/healthz", nil)); w.Code != status || !strings.Contains(w.Body.String(), text) {
					t.Fatalf("%s: %d %s", what, w.Code, w.Body)
				}
			}
		}
		expect("with nothing to do", 5, http.StatusOK, "ok")

		web := favicontest.New(nil)
		cat := catalog.New(db.Store, catalog.Config{Client: web.Client(), Logger: log})
		for i := range 100 {
			site := fmt.Sprintf("s%d.com", i)
			web.Set("https://"+site+"/robots.txt", favicontest.Hang())
			if err := cat.Add(ctx, site); err != nil {
				t.Fatal(err)
			}
		}
		expect("soon after sites came due", 3, http.StatusOK, "ok")
		time.Sleep(time.Minute)
		expect("with no refresher", 2, http.StatusServiceUnavailable, "refresher is stuck")

		go cat.Run(ctx, 1) //nolint:errcheck // it ends with the test
		expect("with one worker, a backlog and no network", 20, http.StatusOK, "ok")
	})
}
