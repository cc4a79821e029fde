//go:build linux

package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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

type snapshotTimes struct {
	first, again, restore time.Duration
	bytes                 int64
}

// BenchmarkFiles works on a copy of Go's own src tree, with no daemon. It needs git, jj and restic.
func BenchmarkFiles(b *testing.B) {
	r := &rig{B: b, binary: filepath.Join(b.TempDir(), "uhoh")}
	r.run(exec.Command("go", "build", "-o", r.binary, "uhoh/cmd/uhoh"))
	_, goroot := r.run(exec.Command("go", "env", "GOROOT"))
	original := filepath.Join(strings.TrimSpace(goroot), "src")

	ours := r.snapshotTree(original, func(_, step string) time.Duration {
		return r.uhoh(append(map[string][]string{"prepare": {"list"}, "first": {"add"}, "again": {"commit"}, "restore": {"restore", "latest"}}[step], "-C", r.scratch)...)
	})
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(r.peakKiB)/1024, "peak-MiB")
	b.ReportMetric(float64(ours.bytes)/1e6, "store-MB")
	for name, took := range map[string]time.Duration{"first": ours.first, "again": ours.again, "restore": ours.restore} {
		b.ReportMetric(took.Seconds(), name+"-s")
	}
	for _, peer := range snapshotPeers {
		theirs := r.snapshotTree(original, func(tree, step string) time.Duration {
			cmd := exec.Command("sh", "-ec", map[string]string{"prepare": peer.prepare, "first": peer.first, "again": peer.again, "restore": peer.restore}[step])
			cmd.Dir, cmd.Env = tree, append(os.Environ(), "STORE="+r.data, "RESTIC_REPOSITORY="+r.data, "RESTIC_PASSWORD=benchmark",
				"HOME="+filepath.Dir(r.data), "XDG_CONFIG_HOME=", "XDG_CACHE_HOME=", "EMAIL=bench@example.com", "GIT_AUTHOR_NAME=bench", "GIT_COMMITTER_NAME=bench")
			took, _ := r.run(cmd)
			return took
		})
		b.ReportMetric(ours.first.Seconds()/theirs.first.Seconds(), "first/"+peer.name)
		b.ReportMetric(ours.again.Seconds()/theirs.again.Seconds(), "again/"+peer.name)
		b.ReportMetric(ours.restore.Seconds()/theirs.restore.Seconds(), "restore/"+peer.name)
		b.ReportMetric(float64(ours.bytes)/float64(theirs.bytes), "store/"+peer.name)
	}
}

// snapshotTree takes a tool through its steps on a fresh copy, and checks what it restores with diff.
func (r *rig) snapshotTree(original string, do func(tree, step string) time.Duration) (times snapshotTimes) {
	dir := r.TempDir()
	r.scratch, r.data = filepath.Join(dir, "tree"), filepath.Join(dir, "store")
	settle := func(script string) {
		r.run(exec.Command("sh", "-ec", script+"; sync; sleep 1", "sh", original, r.scratch, r.data))
	}
	settle(`mkdir "$3"; cp -rL "$1" "$2"; chmod -R u+w "$2"; find "$2" -name .gitignore -delete`)
	do(r.scratch, "prepare")
	times.first = do(r.scratch, "first")
	times.bytes = r.stored()
	settle("true")
	var again []time.Duration
	for range 7 {
		again = append(again, do(r.scratch, "again"))
	}
	slices.Sort(again)
	times.again = again[len(again)/2]
	settle(`find "$2" -mindepth 1 -maxdepth 1 ! -name .jj ! -name .uhoh -exec rm -rf {} +`)
	times.restore = do(r.scratch, "restore")
	r.run(exec.Command("diff", "-rq", "-x", ".jj", "-x", ".uhoh", "-x", ".gitignore", original, r.scratch))
	return times
}
