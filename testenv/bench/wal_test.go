//go:build linux

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"uhoh/testenv"
)

// BenchmarkWAL has one connection, which never waits for a lock, commit single rows without a pause.
func BenchmarkWAL(b *testing.B) {
	each(b, []testenv.Flavor{testenv.SQLite}, func(r *rig) {
		r.fill()
		r.makeVictims("big", "id")
		app, n := r.application(), 0
		busy := func(d time.Duration) float64 {
			first, start := n, time.Now()
			for ; time.Since(start) < d; n++ {
				if _, err := app.Exec("UPDATE big SET amount = ? WHERE id = ?", -n, 1+n*7919%r.rows); err != nil {
					r.Errorf("the writer failed: %v", err)
					break
				}
			}
			return float64(n-first) / time.Since(start).Seconds()
		}
		r.uhoh("db", "add", r.db.URL, "--mode", "wal")
		r.keptShare(busy, busy)
		r.noticesUnder(busy, r.sender(app))
	})
}

// BenchmarkBriefConnections gives each write a sqlite3 process of its own, and counts those that come to be told singly.
func BenchmarkBriefConnections(b *testing.B) {
	each(b, []testenv.Flavor{testenv.SQLite}, func(r *rig) {
		const turns, writes = 15, 500
		r.fill()
		r.db.Exec(r, "PRAGMA journal_mode = WAL")
		r.uhoh("db", "add", r.db.URL, "--name", "app", "--mode", "wal")
		write := func(id int) time.Duration {
			start := time.Now()
			for n := range writes {
				r.db.Exec(r, fmt.Sprintf("UPDATE big SET amount = %d WHERE id = %d", -1-n, id))
			}
			return time.Since(start)
		}
		var without, with time.Duration
		var told int
		for id := 1; id <= turns; id++ {
			without += write(turns + id)
			r.startDaemon()
			with += write(id)
			r.uhoh("db", "events")
			r.uhoh("stop")
			_, versions := r.run(r.command("db", "history", "app", "big", fmt.Sprint(id), "--json"))
			told += strings.Count(versions, `"transaction"`)
		}
		r.ReportMetric(turns*writes/without.Seconds(), "alone-tps")
		r.ReportMetric(without.Seconds()/with.Seconds(), "guarded/alone")
		r.ReportMetric(float64(told)/(turns*writes), "told-singly")
	})
}
