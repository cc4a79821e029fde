//go:build linux

package bench

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// snapshotter is one tool's shell commands. They run in the tree, with its own empty folder in $STORE.
type snapshotter struct {
	name, prepare, first, again, restore string
}

var snapshotPeers = []snapshotter{
	{"git", `git init -q --bare "$STORE"`, gitCommit, gitCommit, `git --git-dir="$STORE" --work-tree=. checkout -qf HEAD -- .`},
	{"jj", `jj git init --no-colocate --config 'snapshot.auto-track="none()"' . && mv .jj "$STORE/jj" && ln -s "$STORE/jj" .jj`,
		`jj --config snapshot.max-new-file-size=100000000 commit -m first`, `jj util snapshot`, `jj restore --from @-`},
	{"restic", `restic init -q`, `restic backup -q .`, `restic backup -q .`, `restic restore -q latest --target .`},
}

const gitCommit = `git --git-dir="$STORE" --work-tree=. add -Af && git -c gc.auto=0 --git-dir="$STORE" --work-tree=. commit -q --allow-empty -m snapshot`

// cost is what a step took. Processor time depends less on what else the machine is doing.
type cost struct{ wall, processor time.Duration }

type snapshotCosts struct {
	steps map[string]cost
	bytes int64
}

func childTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage) // it fails only for a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

var gitTargets = []struct {
	step, work string
	ratio      float64
}{{"first", "First snapshot", 0.18}, {"again", "Snapshot with no change", 0.6}, {"restore", "Restore every file", 0.55}}

// files works on a copy of Go's own src tree, with no daemon. It leaves out the peers that are not installed.
func (s *scores) files(b *testing.B) {
	r := newRig(b, build(b))
	original := r.goSource()
	ours := r.snapshotTree(original, r.ownStep)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(r.peakKiB)/1024, "peak-MiB")
	b.ReportMetric(float64(ours.bytes)/1e6, "store-MB")
	for name, took := range ours.steps {
		b.ReportMetric(took.wall.Seconds(), name+"-s")
	}
	for _, peer := range snapshotPeers {
		if _, err := exec.LookPath(peer.name); err != nil {
			b.Log(err)
			continue
		}
		theirs := r.snapshotTree(original, r.stepsOf(peer))
		for name, took := range ours.steps {
			b.ReportMetric(took.wall.Seconds()/theirs.steps[name].wall.Seconds(), name+"/"+peer.name)
			b.ReportMetric(took.processor.Seconds()/theirs.steps[name].processor.Seconds(), name+"-cpu/"+peer.name)
		}
		b.ReportMetric(float64(ours.bytes)/float64(theirs.bytes), "store/"+peer.name)
		for _, target := range gitTargets {
			if peer.name == "git" {
				s.ratio(target.work, "Go's src", ours.steps[target.step].wall, theirs.steps[target.step].wall, target.ratio)
			}
		}
	}
}

func (r *rig) goSource() string {
	_, goroot := r.run(exec.Command("go", "env", "GOROOT"))
	return filepath.Join(strings.TrimSpace(goroot), "src")
}

func (r *rig) ownStep(tree, step string) time.Duration {
	return r.uhoh(append(map[string][]string{"prepare": {"list"}, "first": {"add"}, "again": {"commit"}, "restore": {"restore", "latest"}}[step], "-C", tree)...)
}

func (r *rig) stepsOf(peer snapshotter) func(tree, step string) time.Duration {
	return func(tree, step string) time.Duration {
		cmd := exec.Command("sh", "-ec", map[string]string{"prepare": peer.prepare, "first": peer.first, "again": peer.again, "restore": peer.restore}[step])
		cmd.Dir, cmd.Env = tree, append(os.Environ(), "STORE="+r.data, "RESTIC_REPOSITORY="+r.data, "RESTIC_PASSWORD=benchmark",
			"HOME="+filepath.Dir(r.data), "XDG_CONFIG_HOME=", "XDG_CACHE_HOME=", "EMAIL=bench@example.com", "GIT_AUTHOR_NAME=bench", "GIT_COMMITTER_NAME=bench")
		took, _ := r.run(cmd)
		return took
	}
}

// snapshotTree takes a tool through its steps on a fresh copy, and checks what it restores with diff.
func (r *rig) snapshotTree(original string, do func(tree, step string) time.Duration) snapshotCosts {
	dir := r.TempDir()
	r.scratch, r.data = filepath.Join(dir, "tree"), filepath.Join(dir, "store")
	settle := func(script string) {
		r.run(exec.Command("sh", "-ec", script+"; sync; sleep 1", "sh", original, r.scratch, r.data))
	}
	settle(`mkdir "$3"; cp -rL "$1" "$2"; chmod -R u+w "$2"; find "$2" -name .gitignore -delete`)
	do(r.scratch, "prepare")
	measure := func(step string) cost {
		before := childTime()
		return cost{do(r.scratch, step), childTime() - before}
	}
	costs := snapshotCosts{map[string]cost{"first": measure("first")}, r.stored()}
	settle("true")
	var again []cost
	for range 7 {
		again = append(again, measure("again"))
	}
	slices.SortFunc(again, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
	costs.steps["again"] = again[len(again)/2]
	settle(`find "$2" -mindepth 1 -maxdepth 1 ! -name .jj ! -name .uhoh -exec rm -rf {} +`)
	costs.steps["restore"] = measure("restore")
	r.run(exec.Command("diff", "-rq", "-x", ".jj", "-x", ".uhoh", "-x", ".gitignore", original, r.scratch))
	return costs
}
