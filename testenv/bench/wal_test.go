//go:build linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"uhoh/testenv"
)

// walApplication fills the table in WAL mode, and returns a connection that stays open and never waits for a lock.
func (r *rig) walApplication() func(query string, args ...any) {
	r.fill()
	pool := r.db.Open(r)
	pool.SetMaxOpenConns(1)
	send := func(query string, args ...any) {
		if _, err := pool.Exec(query, args...); err != nil {
			r.Fatal("the application failed: ", err)
		}
	}
	send("PRAGMA journal_mode = WAL; PRAGMA busy_timeout = 0; PRAGMA synchronous = NORMAL")
	send("UPDATE big SET amount = -1 WHERE id = 1")
	return send
}

func (r *rig) logged(text string) int {
	log, _ := os.ReadFile(filepath.Join(r.data, "daemon.log"))
	return strings.Count(string(log), text)
}

// BenchmarkWALWriter has one connection commit single rows without a pause, alone and with the daemon, in turns.
func BenchmarkWALWriter(b *testing.B) {
	const turns, turn = 4, 5 * time.Second
	each(b, []testenv.Flavor{testenv.SQLite}, func(r *rig) {
		send, n := r.walApplication(), 0
		measure := func() float64 {
			first := n
			for start := time.Now(); time.Since(start) < turn; n++ {
				send("UPDATE big SET amount = ? WHERE id = ?", -n, 1+n*7919%r.rows)
			}
			return float64(n-first) / turn.Seconds()
		}
		r.uhoh("db", "add", r.db.URL, "--mode", "wal")
		var alone, guarded float64
		for range turns {
			alone += measure()
			r.uhoh("start")
			r.uhoh("db", "events")
			guarded += measure()
			r.uhoh("stop")
		}
		r.ReportMetric(alone/turns, "alone-tps")
		r.ReportMetric(guarded/alone, "guarded/alone")
		r.ReportMetric(float64(r.logged("type=gap")), "gaps")
	})
}

// BenchmarkWALNotices times deletes from a large file until the daemon has logged their events, with the feed and without.
func BenchmarkWALNotices(b *testing.B) {
	for _, mode := range []string{"wal", "snapshot"} {
		b.Run(mode, func(b *testing.B) {
			each(b, []testenv.Flavor{testenv.SQLite}, func(r *rig) {
				send := r.walApplication()
				r.uhoh("db", "add", r.db.URL, "--mode", mode)
				r.uhoh("start")
				r.uhoh("db", "events")
				// Each is far larger than the last, so it is an alert of its own.
				for i, size := range []int{100, 1000, 10000} {
					time.Sleep(3 * time.Second)
					send(fmt.Sprintf("DELETE FROM big WHERE id > %d AND id <= %d", size, 2*size))
					start := time.Now()
					for ; r.logged("type=mass_delete") <= i; time.Sleep(5 * time.Millisecond) {
						if time.Since(start) > time.Minute {
							r.Fatal("the daemon did not notice")
						}
					}
					r.ReportMetric(time.Since(start).Seconds(), fmt.Sprintf("notice-%d-s", size))
				}
			})
		})
	}
}
