//go:build unix

package main

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"uhoh/cmd/uhoh/internal/app"
	"uhoh/testenv"
)

// write makes files in a project, each with its own name as content unless it is given as name=content.
func (u *user) write(root string, files ...string) {
	u.Helper()
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		path := filepath.Join(root, name)
		u.check(os.MkdirAll(filepath.Dir(path), 0o755))
		u.check(os.WriteFile(path, []byte(name+content), 0o644))
	}
}

func TestDaemonWatchesAProject(t *testing.T) {
	t.Parallel()
	u, root := newUser(t).withDaemon(), filepath.Join(t.TempDir(), "app")
	u.run("config", "set", "watch.debounce_quiet_secs", "3000")
	u.run("config", "set", "watch.max_debounce_secs", "3000")
	u.run("config", "set", "watch.min_snapshot_interval_secs", "0")
	u.write(root, "a", "src/1", "src/2", "src/3", "src/4", "src/5")
	u.expect("The daemon is watching", "add", root)
	u.run("config", "set", "watch.debounce_quiet_secs", "0.3")

	u.write(root, "new/deep/file")
	u.awaitLog("1 file added: new/deep/file")
	u.write(root, "new/deep/file=edited")
	u.awaitLog("1 file modified: new/deep/file")
	u.check(os.Rename(filepath.Join(root, "src"), filepath.Join(t.TempDir(), "src")))
	u.awaitLog("type=emergency_delete")
	u.run("-C", root, "recover", "latest", "--apply")

	moved := filepath.Join(filepath.Dir(root), "moved")
	u.check(os.Rename(root, moved))
	u.expect("has moved here", "-C", moved, "commit")
	u.write(moved, "src/6")
	u.awaitLog("1 file added: src/6")
	for _, e := range report[[]app.Event](u, "timeline") {
		if e.Type == "emergency_delete" && e.RecoveredBy == 0 {
			t.Errorf("an alert still stands: %+v", e)
		}
	}
}

func TestFilesAreNeverInPlainText(t *testing.T) {
	t.Parallel()
	const marker = "zq7marker"
	u, root := newUser(t), t.TempDir()
	u.run("config", "set", "storage.compress", "false")
	u.write(root, ".env=DATABASE_URL=postgres://me:"+marker+"@localhost:1/db", "a="+marker)
	output := u.run("add", root)
	u.write(root, "a="+marker+" again")
	for _, command := range []string{"commit", "timeline", "snapshots", "show latest", "blame a", "search a", "status", "restore latest"} {
		output += u.run(append(strings.Fields(command), "-C", root, "--json")...)
	}
	u.check(filepath.WalkDir(u.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var text []byte
			text, err = os.ReadFile(path)
			output += string(text)
		}
		return err
	}))
	if strings.Contains(output, marker) {
		t.Error("a file's content is in plain text")
	}
}

func TestNamesAndLinesCannotSteerATerminal(t *testing.T) {
	t.Parallel()
	u, root := newUser(t), t.TempDir()
	const name = "a\x1b[2J\nb"
	u.write(root, "other")
	u.run("add", root)
	u.write(root, name+"=\x1b]0;title\a")
	for _, args := range [][]string{{"diff"}, {"commit", "\x1b[31m"}, {"snapshots"}, {"timeline"}, {"show", "2"}, {"recover", "2"},
		{"blame", name}, {"log", name}, {"search", "2J"}, {"trace", "2"}, {"cat", name, "latest", "--json"}} {
		if output := u.run(append(args, "-C", root)...); strings.ContainsAny(output, "\x1b\a") {
			t.Errorf("%s printed %q", args[0], output)
		}
	}
}

func TestLargeFileIsClonedWhenAsked(t *testing.T) {
	t.Parallel()
	disk := testenv.CloningFolder(t)
	u, root := newUser(t), filepath.Join(disk, "app")
	u.dir = filepath.Join(disk, "data")
	u.run("config", "set", "storage.max_copy_blob_bytes", "1000")
	content := strings.Repeat(rand.Text(), 100_000)
	u.write(root, "film="+content)
	u.expect("Not kept (larger than storage.max_copy_blob_bytes): film", "add", root)
	u.run("config", "set", "storage.reflink", "true")
	id := report[app.Snapshot](u, "-C", root, "commit").ID

	f, err := os.OpenFile(filepath.Join(root, "film"), os.O_WRONLY, 0)
	u.check(err)
	_, err = f.WriteString("written in place")
	u.check(err)
	u.check(f.Close())
	u.run("-C", root, "restore", id)
	if got, err := os.ReadFile(filepath.Join(root, "film")); err != nil || string(got) != "film"+content {
		t.Fatalf("the file did not come back: %v", err)
	}
	u.run("doctor")
}
