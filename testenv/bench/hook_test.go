//go:build linux

package bench

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"uhoh/testenv"
)

var hookFlavors = []testenv.Flavor{testenv.Postgres18, testenv.MySQL, testenv.SQLite}

// hook times a hook call with the daemon running and nothing changed: in a project of one file with an
// empty database, and in Go's src tree with a million rows. The peer is git's snapshot of that tree, in turns with it.
func (s *scores) hook(b *testing.B) {
	each(b, hookFlavors, func(r *rig) {
		tree, repository := filepath.Join(r.scratch, "tree"), filepath.Join(r.scratch, "git")
		shell := func(script string) time.Duration {
			cmd := exec.Command("sh", "-ec", script)
			cmd.Dir, cmd.Env = tree, append(os.Environ(), "STORE="+repository, "EMAIL=bench@example.com", "GIT_AUTHOR_NAME=bench", "GIT_COMMITTER_NAME=bench")
			took, _ := r.run(cmd)
			return took
		}

		r.run(exec.Command("mkdir", tree))
		shell("echo small > file")
		r.db.Exec(r, "CREATE TABLE small (id int)")
		r.uhoh("add", tree)
		r.uhoh("db", "add", r.db.URL, "--local")
		r.uhoh("start")
		small, _ := r.hookCalls(tree, func() time.Duration { return shell("true") })

		r.fill()
		shell(`cp -rL "$(go env GOROOT)/src/." .; chmod -R u+w .; git init -q --bare "$STORE"; sleep 1; ` + gitCommit + "; sync")
		r.uhoh("checkpoint", "-C", tree)
		large, git := r.hookCalls(tree, func() time.Duration { return shell(gitCommit) })
		r.ReportMetric(1000*small.Seconds(), "small-ms")
		s.ratio("Hook call", string(r.db.Flavor), large, git, 0.15)
	})
}

// hookCalls returns the median of the slower hook, before a shell call or after it, and that of a peer that runs in turns with them.
func (r *rig) hookCalls(tree string, peer func() time.Duration) (hook, theirs time.Duration) {
	var times [3][]time.Duration
	for range 25 {
		call := rand.Text()
		for i, event := range []string{"PreToolUse", "PostToolUse"} {
			cmd := r.command("agent", "hook", "claude")
			cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name": %q, "session_id": "s", "cwd": %q, "tool_use_id": %q,
				"tool_name": "Bash", "tool_input": {"command": "go test ./... && rm -r os"}}`, event, tree, call))
			took, _ := r.run(cmd)
			times[i] = append(times[i], took)
		}
		times[2] = append(times[2], peer())
	}
	if _, timeline := r.run(r.command("timeline")); strings.Contains(timeline, "the hook of") {
		r.Fatal(timeline)
	}
	return max(median(times[0]), median(times[1])), median(times[2])
}
