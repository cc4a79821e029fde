//go:build linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// timings are those of whole commands.
type timings struct{ baseline, checkpoint, rows, table time.Duration }

// work guards the large table, and then with the daemon running changes it, damages it and recovers it.
func (r *rig) work(mode string, send func(statement string)) (t timings) {
	project := filepath.Join(r.scratch, "project")
	if err := os.Mkdir(project, 0o700); err != nil {
		r.Fatal(err)
	}
	r.uhoh("add", project)
	t.baseline = r.uhoh("db", "add", r.db.URL, "--mode", mode, "-C", project)
	first := r.stored()
	r.startDaemon()

	var checkpoints []time.Duration
	for round := range 5 {
		send(fmt.Sprintf("UPDATE big SET amount = -1 WHERE id %% %d = %d", r.rows/100, 10+round))
		checkpoints = append(checkpoints, r.uhoh("checkpoint", "-C", project))
		time.Sleep(time.Second)
	}
	t.checkpoint = median(checkpoints)
	r.ReportMetric(float64(first)/1e6, "baseline-MB")

	recoverFrom := func(damage string) time.Duration {
		send(damage)
		r.uhoh("db", "events")
		time.Sleep(time.Second)
		defer r.expectAllRows()
		return r.uhoh("recover", "latest", "--apply")
	}
	t.rows = recoverFrom(fmt.Sprintf("DELETE FROM big WHERE id %% %d = 3", r.rows/1000))
	t.table = recoverFrom("DROP TABLE big")
	r.expectNoGap()
	r.peakKiB = max(r.peakKiB, r.daemonKiB("VmHWM"))
	r.uhoh("stop")
	return t
}

func (s *scores) databases(b *testing.B) {
	eachMode(b, func(r *rig, mode string) {
		subject, checkpoint, rows := fmt.Sprint(r.db.Flavor, ", ", mode), 0.02, 0.05
		if mode == "snapshot" {
			if checkpoint, rows = 0.15, 0.25; r.db.Flavor.Engine() == "mysql" {
				checkpoint = 0 // the server cannot say which rows have changed
			}
		}
		send := r.sender(r.application())
		dump := r.peerDump()
		t := r.work(mode, send)
		r.uhoh("db", "remove", r.db.Name)
		restore := r.peerRestore()
		s.ratio("First baseline", subject, t.baseline, dump, 0.4)
		s.ratio("Checkpoint after 100 rows changed", subject, t.checkpoint, dump, checkpoint)
		s.ratio("Recover 1,000 deleted rows", subject, t.rows, restore, rows)
		s.ratio("Recover the dropped table", subject, t.table, restore, 1)
		s.memory(subject, r)
	})
}
