//go:build unix

package gitrepo

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"uhoh/recovery"
)

const failingCommand = "echo ran >>log; exit 7"

func install(t *testing.T, dir, command string, changed bool) Hook {
	t.Helper()
	hook, err := InstallHook(t.Context(), dir, command)
	if must(t, err); hook.Changed != changed {
		t.Fatalf("installed: %+v", hook)
	}
	return hook
}

func remove(t *testing.T, dir string, changed bool) {
	t.Helper()
	hook, err := RemoveHook(t.Context(), dir)
	if must(t, err); hook.Changed != changed {
		t.Fatalf("removed: %+v", hook)
	}
}

func expectCommitLogs(t *testing.T, dir, want string) {
	t.Helper()
	commit(t, dir)
	if log := read(t, filepath.Join(dir, "log")); log != want {
		t.Errorf("logged %q, want %q", log, want)
	}
}

func TestHookJoinsAScriptAndLeavesItExactly(t *testing.T) {
	for script, log := range map[string]string{
		"#!/bin/sh\necho theirs >>log\nexit 0\n":        "ran\ntheirs\n",
		"#!/usr/bin/env bash\nexec echo theirs >>log":   "ran\ntheirs\n",
		"#!/bin/sh -eu\n# caf\xe9\r\necho theirs >>log": "ran\ntheirs\n",
		"echo theirs >>log\n":                           "ran\ntheirs\n",
		"#!/bin/sh\n":                                   "ran\n",
		"#!/bin/sh":                                     "ran\n",
		"":                                              "ran\n",
	} {
		dir := newRepository(t, nil)
		path := filepath.Join(dir, ".git/hooks/pre-commit")
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(script), 0o700))
		install(t, dir, "echo outdated >>log", true)
		install(t, dir, failingCommand, true)
		install(t, dir, failingCommand, false)
		expectCommitLogs(t, dir, log)
		remove(t, dir, true)
		remove(t, dir, false)
		info, err := os.Stat(path)
		if must(t, err); read(t, path) != script || info.Mode() != 0o700 {
			t.Errorf("%q became %q, %v", script, read(t, path), info.Mode())
		}
	}
}

func TestHookStillRejectsACommit(t *testing.T) {
	dir := newRepository(t, nil)
	folder{".git/hooks/pre-commit": "#!/bin/sh\nfalse\n"}.writeTo(t, dir)
	install(t, dir, "true", true)
	if _, err := tryGit(dir, "commit", "--allow-empty", "-m", "m"); err == nil {
		t.Error("the commit passed")
	}
}

func TestNewHookIsRemovedUnlessTheUserAddedToIt(t *testing.T) {
	dir := newRepository(t, nil)
	remove(t, dir, false)
	path := install(t, dir, "./no-such-program", true).Path
	commit(t, dir)
	install(t, dir, failingCommand, true)
	remove(t, dir, true)
	if _, err := os.Lstat(path); !os.IsNotExist(err) {
		t.Errorf("the file stayed: %v", err)
	}
	install(t, dir, failingCommand, true)
	must(t, os.WriteFile(path, []byte(strings.ReplaceAll(read(t, path)+"theirs\n", "\n", "\r\n")), 0o755))
	remove(t, dir, true)
	if got := read(t, path); got != "#!/bin/sh\r\ntheirs\r\n" {
		t.Errorf("left %q", got)
	}
}

func TestHookIsPutWhereGitLooks(t *testing.T) {
	t.Run("core.hooksPath", func(t *testing.T) {
		dir := newRepository(t, folder{"sub/a": ""})
		runGit(t, dir, "config", "core.hooksPath", "tools/hooks")
		install(t, filepath.Join(dir, "sub"), failingCommand, true)
		expectCommitLogs(t, dir, "ran\n")
	})
	t.Run("linked work tree", func(t *testing.T) {
		dir := newRepository(t, nil)
		runGit(t, dir, "worktree", "add", "-q", "linked")
		install(t, filepath.Join(dir, "linked"), failingCommand, true)
		expectCommitLogs(t, filepath.Join(dir, "linked"), "ran\n")
	})
	t.Run("symlink", func(t *testing.T) {
		dir := newRepository(t, folder{"check": "#!/bin/sh\n"})
		folder{".git/hooks/pre-commit": "-> ../../check"}.writeTo(t, dir)
		if hook := install(t, dir, failingCommand, true); hook.Path != filepath.Join(dir, "check") {
			t.Errorf("%+v", hook)
		}
		expectCommitLogs(t, dir, "ran\n")
		remove(t, dir, true)
		if hooks := readFolder(t, filepath.Join(dir, ".git/hooks")); hooks["pre-commit"] != "-> ../../check" || read(t, filepath.Join(dir, "check")) != "#!/bin/sh\n" {
			t.Error("the link or its target changed")
		}
	})
}

func TestHookRefusals(t *testing.T) {
	dir := newRepository(t, nil)
	hooks := filepath.Join(dir, ".git/hooks")
	expectRefusal := func(want string) {
		t.Helper()
		if _, err := InstallHook(t.Context(), dir, "true"); err == nil || !strings.Contains(err.Error(), want) || recovery.Hint(err) == "" {
			t.Errorf("got %v, want %q and a hint", err, want)
		}
	}
	for script, want := range map[string]string{
		"#!/usr/bin/env python3\n": "not a shell script",
		"#!/usr/bin/fish\n":        "not a shell script",
		"\x7fELF\x00":              "not a shell script",
		"exit 1\n":                 "not executable",
		"#!/bin/sh\r\n":            "line endings",
		"-> gone":                  "broken symlink",
		"#!/bin/sh\n" + blockStart + "\ntheirs\n" + blockEnd + "\n": "edited",
	} {
		folder{"pre-commit": script}.writeTo(t, hooks)
		expectRefusal(want)
		if got := readFolder(t, hooks)["pre-commit"]; got != script {
			t.Errorf("%q became %q", script, got)
		}
	}
	runGit(t, dir, "config", "core.hooksPath", os.DevNull)
	expectRefusal("switched off")
}
