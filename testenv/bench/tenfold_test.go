//go:build linux

package bench

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// mostGrowth is how many times as long ten times the size may take.
const mostGrowth = 12

// BenchmarkTenfold does the work of BenchmarkTargets at ten times the size, and holds it against the same at its own.
func BenchmarkTenfold(b *testing.B) {
	s := &scores{}
	b.Run("databases", s.tenfoldDatabases)
	b.Run("files", s.tenfoldFiles)
	b.Run("hook", s.tenfoldHook)
	s.print()
}

// tenfold returns a rig on the same server, with ten times the rows yet to be filled in.
func (r *rig) tenfold() *rig {
	large := newRig(r.B, r.binary)
	large.db, large.rows = r.db.Server.NewDatabase(r), 10*r.rows
	return large
}

func (s *scores) tenfoldDatabases(b *testing.B) {
	eachMode(b, func(r *rig, mode string) {
		small, large := r.work(mode, r.sender(r.application())), r.tenfold()
		large.fill()
		t, subject := large.work(mode, large.sender(large.application())), fmt.Sprint(r.db.Flavor, ", ", mode)
		s.ratio("First baseline", subject, t.baseline, small.baseline, mostGrowth)
		s.ratio("Checkpoint after 100 rows changed", subject, t.checkpoint, small.checkpoint, mostGrowth)
		s.ratio("Recover 1,000 deleted rows", subject, t.rows, small.rows, mostGrowth)
		s.ratio("Recover the dropped table", subject, t.table, small.table, mostGrowth)
		s.memory(subject, large)
	})
}

// tenfoldFiles takes the median of three rounds.
func (s *scores) tenfoldFiles(b *testing.B) {
	r := newRig(b, build(b))
	trees, times := [2]string{r.sourceCopies(1), r.sourceCopies(10)}, [2]map[string][]time.Duration{{}, {}}
	for range 3 {
		for size, tree := range trees {
			for step, took := range r.snapshotTree(tree, r.ownStep).steps {
				times[size][step] = append(times[size][step], took.wall)
			}
		}
	}
	for _, t := range gitTargets {
		s.ratio(t.work, "Go's src", median(times[1][t.step]), median(times[0][t.step]), mostGrowth)
	}
	s.memory("files", r)
}

func (s *scores) tenfoldHook(b *testing.B) {
	each(b, hookFlavors, func(small *rig) {
		call := func(r *rig, copies int) time.Duration {
			tree := r.sourceCopies(copies)
			r.fill()
			r.uhoh("add", tree)
			r.uhoh("db", "add", r.db.URL, "--local", "-C", tree)
			r.startDaemon()
			r.uhoh("checkpoint", "-C", tree)
			took, _ := r.hookCalls(tree, func() time.Duration { return 0 })
			r.peakKiB = max(r.peakKiB, r.daemonKiB("VmHWM"))
			r.uhoh("stop")
			return took
		}
		large := small.tenfold()
		before := call(small, 1)
		s.ratio("Hook call", string(small.db.Flavor), call(large, 10), before, mostGrowth)
		s.memory(fmt.Sprint(small.db.Flavor, " and files"), large)
	})
}

// sourceCopies makes a folder with copies of Go's src. Each file ends with the number of its copy, so that none is stored for another.
func (r *rig) sourceCopies(copies int) (dir string) {
	dir, source := r.TempDir(), os.DirFS(r.goSource())
	for n := range copies {
		err := fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
			to := filepath.Join(dir, fmt.Sprint(n), path)
			if err != nil || entry.Name() == ".gitignore" {
				return err
			} else if entry.IsDir() {
				return os.MkdirAll(to, 0o755)
			}
			text, err := fs.ReadFile(source, path)
			if err != nil {
				return err
			}
			return os.WriteFile(to, fmt.Appendln(text, n), 0o644)
		})
		if err != nil {
			r.Fatal(err)
		}
	}
	syscall.Sync()
	return dir
}
