//go:build linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"uhoh/testenv"
)

// BenchmarkLooks runs every command without the daemon, so each time includes all of its work.
func BenchmarkLooks(b *testing.B) {
	each(b, testenv.Flavors, func(r *rig) {
		r.fill()
		dump := r.peerDump()
		r.report("baseline", r.uhoh("db", "add", r.db.URL, "--mode", "snapshot"), dump)
		first := r.stored()

		r.db.Exec(r, fmt.Sprintf("UPDATE big SET amount = -1 WHERE id %% %d = 17", r.rows/100))
		r.report("look", r.uhoh("db", "events"), dump)
		r.ReportMetric(100*float64(r.stored()-first)/float64(first), "look-stores-%")
		r.ReportMetric(float64(first)/1e6, "baseline-MB")

		r.db.Exec(r, "UPDATE big SET amount = NULL")
		r.ReportMetric(r.uhoh("db", "events").Seconds(), "look-all-updated-s")
		r.ReportMetric(r.lastCPU.Seconds(), "look-all-updated-cpu-s")
		r.ReportMetric(float64(r.peakKiB)/1024, "peak-MiB")
	})
}

// BenchmarkRecoveries does the same for recoveries.
func BenchmarkRecoveries(b *testing.B) {
	each(b, testenv.Flavors, func(r *rig) {
		r.fill()
		r.peerDump()
		r.uhoh("db", "add", r.db.URL, "--mode", "snapshot")
		r.db.Exec(r, fmt.Sprintf("DELETE FROM big WHERE id %% %d = 3", r.rows/1000))
		r.uhoh("db", "events")
		rows := r.uhoh("recover", "latest", "--apply")
		r.db.Exec(r, "DROP TABLE big")
		r.uhoh("db", "events")
		table := r.uhoh("recover", "latest", "--apply")
		r.expectAllRows()
		r.db.Exec(r, "UPDATE big SET amount = NULL")
		r.uhoh("db", "events")
		r.ReportMetric(r.uhoh("recover", "latest", "--apply").Seconds(), "recover-all-updated-s")

		restore := r.peerRestore()
		r.report("recover-1000", rows, restore)
		r.report("recover-table", table, restore)
		r.ReportMetric(float64(r.peakKiB)/1024, "peak-MiB")
	})
}

// BenchmarkMemory reports the peak of each command. Set UHOH_BENCH_ROWS to see that it does not grow with the table.
func BenchmarkMemory(b *testing.B) {
	each(b, testenv.Flavors, func(r *rig) {
		peak := func(name string, args ...string) {
			r.peakKiB = 0
			r.uhoh(args...)
			r.ReportMetric(float64(r.peakKiB)/1024, name+"-MiB")
		}
		r.fill()
		peak("baseline", "db", "add", r.db.URL, "--mode", "snapshot")
		r.db.Exec(r, fmt.Sprintf("DELETE FROM big WHERE id %% %d = 3", r.rows/1000))
		peak("recover-1000", "recover", "latest", "--apply")
		r.db.Exec(r, "DROP TABLE big")
		peak("recover-table", "recover", "latest", "--apply")
		r.expectAllRows()
	})
}

// BenchmarkDaemonNotices times a commit until the daemon has logged its event: the slowest of three.
func BenchmarkDaemonNotices(b *testing.B) {
	each(b, testenv.Flavors, func(r *rig) {
		r.fill()
		r.uhoh("db", "add", r.db.URL, "--mode", "snapshot")
		r.uhoh("start")
		var slowest time.Duration
		for i := range 3 {
			// A lone change, after the daemon has rested. Each is far larger than the last, so it is an alert of its own.
			time.Sleep(20 * time.Second)
			size := []int{100, 1000, 10000}[i]
			r.db.Exec(r, fmt.Sprintf("DELETE FROM big WHERE id > %d AND id <= %d", size, 2*size))
			start := time.Now()
			for ; ; time.Sleep(10 * time.Millisecond) {
				log, _ := os.ReadFile(filepath.Join(r.data, "daemon.log"))
				if strings.Count(string(log), "type=mass_delete") > i {
					break
				}
				if time.Since(start) > time.Minute {
					r.Fatal("the daemon did not notice:\n", string(log))
				}
			}
			slowest = max(slowest, time.Since(start))
		}
		r.ReportMetric(slowest.Seconds(), "notice-s")
	})
}

var tps = regexp.MustCompile(`tps = ([\d.]+)`)

// BenchmarkBusyServer saturates PostgreSQL with pgbench on a million accounts, without the daemon and with it, in turns.
func BenchmarkBusyServer(b *testing.B) {
	each(b, []testenv.Flavor{testenv.Postgres15}, func(r *rig) {
		pgbench := func(args ...string) string {
			_, out := r.run(exec.Command(r.db.Server.Tool("pgbench"), append(args, r.db.URL)...))
			return out
		}
		measure := func() float64 {
			rate, _ := strconv.ParseFloat(tps.FindStringSubmatch(pgbench("-c4", "-j2", "-T40"))[1], 64)
			return rate
		}
		pgbench("-i", "-s10")
		r.uhoh("db", "add", r.db.URL, "--mode", "snapshot")
		var alone, guarded float64
		for range 2 {
			alone += measure()
			r.uhoh("db", "events")
			r.uhoh("start")
			guarded += measure()
			r.uhoh("stop")
		}
		r.ReportMetric(alone/2, "alone-tps")
		r.ReportMetric(guarded/alone, "guarded/alone")
	})
}
