//go:build linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"uhoh/testenv"
)

var triggerFlavors = []testenv.Flavor{testenv.Postgres15}

// unguarded is the same rig on a second database of its server.
func (r *rig) unguarded() *rig {
	twin := *r
	twin.db = r.db.Server.NewDatabase(r)
	return &twin
}

func (r *rig) pgbench(args ...string) (rate float64) {
	_, out := r.run(exec.Command(r.db.Server.Tool("pgbench"), append(args, r.db.URL)...))
	if m := tps.FindStringSubmatch(out); m != nil {
		rate, _ = strconv.ParseFloat(m[1], 64)
	}
	return rate
}

// expectNoGap catches up, and fails if the feed broke, which would have made it cheaper.
func (r *rig) expectNoGap() {
	if _, events := r.run(r.command("db", "events", "--json")); strings.Contains(events, `"gap"`) {
		r.Fatal(events)
	}
}

// BenchmarkTriggersBusyServer saturates a database without uhoh, and one with triggers and the daemon, in turns.
func BenchmarkTriggersBusyServer(b *testing.B) {
	each(b, triggerFlavors, func(r *rig) {
		twin := r.unguarded()
		twin.pgbench("-i", "-s10")
		r.pgbench("-i", "-s10")
		r.uhoh("db", "add", r.db.URL, "--mode", "triggers")
		const rounds = 4
		load := []string{"-n", "-c4", "-j2", "-T10"}
		var alone, guarded float64
		for range rounds {
			alone += twin.pgbench(load...)
			r.uhoh("start")
			guarded += r.pgbench(load...)
			r.expectNoGap()
			r.uhoh("stop")
		}
		r.ReportMetric(alone/rounds, "alone-tps")
		r.ReportMetric(guarded/alone, "guarded/alone")
	})
}

// BenchmarkTriggersLargeDelete times a DELETE of every row, without triggers and with them.
func BenchmarkTriggersLargeDelete(b *testing.B) {
	each(b, triggerFlavors, func(r *rig) {
		deleteAll := func(r *rig) time.Duration {
			start := time.Now()
			r.db.Exec(r, "DELETE FROM big")
			return time.Since(start)
		}
		twin := r.unguarded()
		twin.fill()
		r.fill()
		r.uhoh("db", "add", r.db.URL, "--mode", "triggers")
		alone := deleteAll(twin)
		r.report("delete", deleteAll(r), alone)
		r.peakKiB = 0
		r.ReportMetric(r.uhoh("db", "events").Seconds(), "look-s")
		r.ReportMetric(float64(r.peakKiB)/1024, "look-MiB")
		r.expectNoGap()
		r.uhoh("recover", "latest", "--apply")
		r.expectAllRows()
	})
}

// BenchmarkTriggersNotice times a commit until the daemon has logged its event: the slowest of three.
func BenchmarkTriggersNotice(b *testing.B) {
	each(b, triggerFlavors, func(r *rig) {
		r.fill()
		r.uhoh("db", "add", r.db.URL, "--mode", "triggers")
		r.uhoh("start")
		var slowest time.Duration
		// Each is far larger than the last, so it is an alert of its own.
		for i, size := range []int{100, 1000, 10000} {
			time.Sleep(5 * time.Second)
			r.db.Exec(r, fmt.Sprintf("DELETE FROM big WHERE id > %d AND id <= %d", size, 2*size))
			start := time.Now()
			for log := []byte{}; strings.Count(string(log), "type=mass_delete") <= i; time.Sleep(10 * time.Millisecond) {
				if log, _ = os.ReadFile(filepath.Join(r.data, "daemon.log")); time.Since(start) > time.Minute {
					r.Fatal("the daemon did not notice:\n", string(log))
				}
			}
			slowest = max(slowest, time.Since(start))
		}
		r.ReportMetric(slowest.Seconds(), "notice-s")
	})
}
