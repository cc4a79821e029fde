//go:build unix

package gitrepo

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"uhoh/recovery"
)

func knowsAll(string) bool { return false }

// stash also checks that the work tree and the index stay as they are.
func stash(t *testing.T, dir string, snapshot folder, keepAsIs func(string) bool) Stashed {
	t.Helper()
	index := filepath.Join(runGit(t, dir, "rev-parse", "--absolute-git-dir"), "index")
	indexBefore, filesBefore := read(t, index), readFolder(t, dir)
	stashed, err := Stash(t.Context(), dir, t.TempDir(), "-a snapshot\nof $(it)", snapshot.files, keepAsIs)
	must(t, err)
	if read(t, index) != indexBefore || !maps.Equal(readFolder(t, dir), filesBefore) {
		t.Fatal("the index or the work tree changed")
	}
	return stashed
}

func expectApplied(t *testing.T, dir string, want folder) {
	t.Helper()
	runGit(t, dir, "reset", "-q", "--hard")
	runGit(t, dir, "clean", "-qffdx")
	runGit(t, dir, "stash", "apply", "-q")
	if got := readFolder(t, dir); !maps.Equal(got, want) {
		t.Errorf("applied:\n%q\nwant:\n%q", got, want)
	}
}

func expectPaths(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func expectNoObjectHolds(t *testing.T, dir, secret string) {
	t.Helper()
	if strings.Contains(runGit(t, dir, "cat-file", "--batch-all-objects", "--batch"), secret) {
		t.Errorf("an object holds %q", secret)
	}
}

func TestStashGivesTheSnapshot(t *testing.T) {
	dir := newRepository(t, folder{"same": "1", "edited": "2", "deleted": "3", "script": "4", "was-file": "5", "was-dir/x": "6", "link": "-> same"})
	folder{"edited": "staged", "later": "7"}.writeTo(t, dir)
	runGit(t, dir, "add", "edited")
	snapshot := folder{"same": "1", "edited": "new\r\n\x00", "script": "#!/bin/sh", "was-file/x": "8", "was-dir": "-> /nowhere", "link": "9",
		"empty": "", "a b\n\"c\\": "10", ":(top)x": "11", "-f": "12", "*": "13", "é/[a]": "14"}
	if runtime.GOOS == "linux" {
		snapshot["caf\xe9"] = "15"
	}
	stashed := stash(t, dir, snapshot, knowsAll)
	if stashed.Commit != runGit(t, dir, "rev-parse", stashed.Ref) || stashed.Files != len(snapshot)-1+3 || stashed.LeftOut != nil || stashed.Converted != nil {
		t.Errorf("%+v", stashed)
	}
	if list := runGit(t, dir, "stash", "list"); list != "stash@{0}: -a snapshot of $(it)" {
		t.Errorf("listed as %q", list)
	}
	expectApplied(t, dir, snapshot)
	runGit(t, dir, "fsck", "--strict")
}

func TestStashLeavesOutWhatIsIgnoredTodayOrThen(t *testing.T) {
	dir := newRepository(t, folder{".gitignore": "today*\n", "today-tracked": "1"})
	folder{".git/info/exclude": "excluded", "../global": "global", "linked": "-> .."}.writeTo(t, dir)
	runGit(t, dir, "config", "core.excludesFile", "../global")
	want := folder{".gitignore": "then/\n", "today-tracked": "2", "linked/x": "3", "sub/.gitignore": "*.key\n!public.key", "sub/public.key": "4"}
	snapshot := maps.Clone(want)
	secrets := []string{"GIT~1", "excluded", "global", "sub/private.key", "then/x", "today\nx"}
	for _, path := range secrets {
		snapshot[path] = "hunter2"
	}
	expectPaths(t, stash(t, dir, snapshot, knowsAll).LeftOut, secrets...)
	expectNoObjectHolds(t, dir, "hunter2")
	expectApplied(t, dir, want)
}

func TestStashKeepsUnknownPathsAndOtherRepositories(t *testing.T) {
	dir := newRepository(t, folder{"app.db": "rows", "a": "1"})
	runGit(t, dir, "update-index", "--add", "--cacheinfo", "160000,"+runGit(t, dir, "rev-parse", "HEAD")+",module")
	commit(t, dir)
	runGit(t, dir, "init", "-q", "nested-today")
	snapshot := folder{"a": "2", ".git/config": "foreign", "module/x": "foreign", "nested-today/x": "foreign", "nested/.git/HEAD": "foreign", "nested/deep/x": "foreign"}
	stashed := stash(t, dir, snapshot, func(path string) bool { return path == "app.db" })
	expectPaths(t, stashed.LeftOut, "module/x", "nested-today/x", "nested/deep/x")
	expectPaths(t, strings.Fields(runGit(t, dir, "stash", "show", "--name-only")), "a")
	expectNoObjectHolds(t, dir, "foreign")
}

func TestStashFromASubfolderOfALinkedWorkTree(t *testing.T) {
	main := newRepository(t, folder{".gitignore": "/app/.env", "application": "1", "app/a": "2", "app/b": "3", "app/big": "4"})
	linked := filepath.Join(main, "../linked")
	runGit(t, main, "worktree", "add", "-q", linked)
	stashed := stash(t, filepath.Join(linked, "app"), folder{"a": "5", ".env": "6"}, func(path string) bool { return path == "big" })
	expectPaths(t, stashed.LeftOut, ".env")
	expectApplied(t, linked, folder{".gitignore": "/app/.env", "application": "1", "app/a": "5", "app/big": "4"})
}

func TestStashDoesNotDeleteWhatASparseCheckoutOmits(t *testing.T) {
	dir := newRepository(t, folder{"in/a": "1", "out/b": "2"})
	runGit(t, dir, "sparse-checkout", "set", "--cone", "--sparse-index", "in")
	stash(t, dir, folder{"in/a": "3"}, knowsAll)
	expectPaths(t, strings.Fields(runGit(t, dir, "stash", "show", "--name-only")), "in/a")
}

func TestStashAndLineEndings(t *testing.T) {
	t.Run("autocrlf=true", func(t *testing.T) {
		dir := newRepository(t, folder{"same": "1\n"})
		runGit(t, dir, "config", "core.autocrlf", "true")
		runGit(t, dir, "config", "core.safecrlf", "true")
		stashed := stash(t, dir, folder{"same": "1\r\n", "crlf": "2\r\n", "lf": "3\n", "mi\"x\ned": "4\r\n5\n"}, knowsAll)
		expectPaths(t, stashed.Converted, "lf")
		if size := runGit(t, dir, "cat-file", "-s", "stash:crlf"); stashed.Files != 3 || size != "2" {
			t.Errorf("%d files, and crlf is stored in %s bytes", stashed.Files, size)
		}
		must(t, os.Remove(filepath.Join(dir, "same")))
		expectApplied(t, dir, folder{"same": "1\r\n", "crlf": "2\r\n", "lf": "3\r\n", "mi\"x\ned": "4\r\n5\n"})
	})
	t.Run("text=auto", func(t *testing.T) {
		dir := newRepository(t, folder{".gitattributes": "* text=auto\n", "a": "1\n"})
		snapshot := folder{".gitattributes": "* text=auto\n", "a": "2\r\n", "b": "3\r\n"}
		expectPaths(t, stash(t, dir, snapshot, knowsAll).Converted)
		expectApplied(t, dir, snapshot)
	})
}

func TestStashNeverBypassesAFilter(t *testing.T) {
	const attributes = "*.secret filter=rot13 text\n"
	dir := newRepository(t, folder{".gitattributes": attributes})
	for _, direction := range []string{"clean", "smudge"} {
		runGit(t, dir, "config", "filter.rot13."+direction, "tr a-z n-za-m")
	}
	stashed := stash(t, dir, folder{".gitattributes": attributes, "a.secret": "hunter2\n", "b.secret": "hunter2\r\n"}, knowsAll)
	expectPaths(t, stashed.Converted, "b.secret")
	expectNoObjectHolds(t, dir, "hunter2")
	expectApplied(t, dir, folder{".gitattributes": attributes, "a.secret": "hunter2\n", "b.secret": "hunter2\n"})
}

func TestStashOfHeadMakesNoEntry(t *testing.T) {
	dir := newRepository(t, folder{"a": "1"})
	if stashed := stash(t, dir, folder{"a": "1"}, knowsAll); stashed.Commit+stashed.Ref != "" || stashed.Files != 0 || runGit(t, dir, "stash", "list") != "" {
		t.Errorf("%+v", stashed)
	}
}

func TestStashInsideAHook(t *testing.T) {
	other, dir := newRepository(t, nil), newRepository(t, folder{"a": "1"})
	t.Run("with its variables", func(t *testing.T) {
		for _, name := range []string{"GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY"} {
			t.Setenv(name, filepath.Join(other, ".git"))
		}
		_, err := Stash(t.Context(), dir, t.TempDir(), "", folder{"b": "2"}.files, knowsAll)
		must(t, err)
	})
	expectApplied(t, dir, folder{"b": "2"})
}

func TestStashFailsClearly(t *testing.T) {
	dir := emptyDir(t)
	expectError := func(want string, files func(func(File, error) bool)) error {
		t.Helper()
		_, err := Stash(t.Context(), dir, t.TempDir(), "m", files, knowsAll)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		return err
	}
	noRepository := expectError("no git work tree", folder{}.files)
	runGit(t, dir, "init", "-q")
	if recovery.Hint(noRepository) == "" || recovery.Hint(expectError("no commit yet", folder{}.files)) == "" {
		t.Error("a hint is missing")
	}
	commit(t, dir)
	_ = expectError("not a path inside", folder{"../x": ""}.files)
	_ = expectError("damaged", func(yield func(File, error) bool) { yield(File{}, errors.New("damaged")) })
	_ = expectError("read 1 bytes of 2", func(yield func(File, error) bool) {
		yield(File{Path: "a", Size: 2, Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("x")), nil }}, nil)
	})
	if list := runGit(t, dir, "stash", "list"); list != "" {
		t.Errorf("a failure left %q", list)
	}
}

func BenchmarkStashTenThousandFiles(b *testing.B) {
	snapshot := folder{}
	for i := range 10_000 {
		snapshot[fmt.Sprintf("%d/%d", i%100, i)] = fmt.Sprintln(i)
	}
	dir := newRepository(b, nil)
	for b.Loop() {
		if stashed, err := Stash(b.Context(), dir, b.TempDir(), "m", snapshot.files, knowsAll); err != nil || stashed.Files != len(snapshot) {
			b.Fatal(stashed.Files, err)
		}
	}
}
