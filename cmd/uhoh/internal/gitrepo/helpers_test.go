//go:build unix

package gitrepo

import (
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder maps paths to contents. "-> x" is a symlink, and what starts with "#!" is executable.
type folder map[string]string

func modeOf(content string) fs.FileMode {
	switch {
	case strings.HasPrefix(content, "-> "):
		return fs.ModeSymlink
	case strings.HasPrefix(content, "#!"):
		return 0o755
	}
	return 0o644
}

func (f folder) files(yield func(File, error) bool) {
	for _, path := range slices.Sorted(maps.Keys(f)) {
		content := strings.TrimPrefix(f[path], "-> ")
		open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }
		if !yield(File{path, modeOf(f[path]), int64(len(content)), open}, nil) {
			return
		}
	}
}

func (f folder) writeTo(t testing.TB, dir string) {
	t.Helper()
	for path, content := range f {
		path = filepath.Join(dir, path)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.RemoveAll(path))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(content), modeOf(content)))
		}
	}
}

func readFolder(t testing.TB, dir string) folder {
	t.Helper()
	found := folder{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		must(t, err)
		switch {
		case info.Name() == ".git" && info.IsDir():
			return filepath.SkipDir
		case info.Name() == ".git", info.IsDir():
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := os.Readlink(path)
			must(t, err)
			found[path[len(dir)+1:]] = "-> " + target
		default:
			content := read(t, path)
			if info.Mode()&0o100 != modeOf(content)&0o100 {
				content += " (wrong mode)"
			}
			found[path[len(dir)+1:]] = content
		}
		return nil
	}))
	return found
}

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

// emptyDir returns a folder from which git sees none of the user's settings.
func emptyDir(t testing.TB) string {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") || name == "XDG_CONFIG_HOME" || name == "EMAIL" {
			t.Setenv(name, "")
			must(t, os.Unsetenv(name))
		}
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CEILING_DIRECTORIES", home)
	folder{".gitconfig": "[user]\nuseConfigOnly = true\n"}.writeTo(t, home)
	dir := filepath.Join(home, "it's a repo")
	must(t, os.Mkdir(dir, 0o755))
	return dir
}

func newRepository(t testing.TB, committed folder) string {
	dir := emptyDir(t)
	runGit(t, dir, "init", "-q")
	committed.writeTo(t, dir)
	runGit(t, dir, "add", "-f", ".")
	commit(t, dir)
	return dir
}

func commit(t testing.TB, dir string) {
	t.Helper()
	runGit(t, dir, "commit", "-q", "--allow-empty", "-m", "work")
}

func tryGit(dir string, args ...string) (string, error) {
	out, err := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...).CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func runGit(t testing.TB, dir string, args ...string) string {
	t.Helper()
	out, err := tryGit(dir, args...)
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return out
}
