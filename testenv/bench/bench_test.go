//go:build linux

package bench

import (
	"regexp"
	"syscall"
	"testing"
	"time"

	"uhoh/testenv"
)

// BenchmarkRewrite updates every row, with no daemon, and recovers that.
func BenchmarkRewrite(b *testing.B) {
	each(b, testenv.Flavors, func(r *rig) {
		r.fill()
		r.uhoh("db", "add", r.db.URL, "--mode", "snapshot")
		r.db.Exec(r, "UPDATE big SET amount = NULL")
		syscall.Sync() // as fill does
		r.ReportMetric(r.uhoh("db", "events").Seconds(), "look-s")
		r.ReportMetric(r.uhoh("recover", "latest", "--apply").Seconds(), "recover-s")
		r.ReportMetric(float64(r.peakKiB)/1024, "peak-MiB")
	})
}

// BenchmarkDaemonNotices times a commit until the daemon has logged its event: lone deletes, and then changes to every row.
func BenchmarkDaemonNotices(b *testing.B) {
	eachMode(b, func(r *rig, mode string) {
		send := r.sender(r.application())
		r.uhoh("db", "add", r.db.URL, "--mode", mode)
		r.noticesAtRest(send)
		if mode != "snapshot" {
			r.noticesOfLarge(send)
			return
		}
		// Rounds would use up the daemon's share of the time.
		r.ReportMetric(r.notice("type=mass_update", func() { send("UPDATE big SET amount = NULL") }).Seconds(), "all-updated-s")
		time.Sleep(2 * time.Second)
		r.ReportMetric(r.notice("type=mass_delete", func() { send("DELETE FROM big") }).Seconds(), "all-deleted-s")
	})
}

var tps = regexp.MustCompile(`tps = ([\d.]+)`)

// BenchmarkBusyServer saturates PostgreSQL with pgbench on a million accounts, without the daemon and with it, in turns.
func BenchmarkBusyServer(b *testing.B) {
	each(b, []testenv.Flavor{testenv.Postgres15}, func(r *rig) {
		measure := func() float64 { return r.pgbench("-c4", "-j2", "-T40") }
		r.pgbench("-i", "-s10")
		r.uhoh("db", "add", r.db.URL, "--mode", "snapshot")
		// The tables grow, so each guarded turn is held against the turns on both sides of it.
		const turns = 3
		var alone, guarded float64
		last := measure()
		for range turns {
			r.uhoh("db", "events")
			r.uhoh("start")
			guarded += measure()
			r.uhoh("stop")
			next := measure()
			alone, last = alone+(last+next)/2, next
		}
		r.ReportMetric(alone/turns, "alone-tps")
		r.ReportMetric(guarded/alone, "guarded/alone")
	})
}
