//go:build unix

package ignore

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"
)

// isolate hides the user's git configuration, and returns an empty home folder.
func isolate(t *testing.T) string {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") || name == "XDG_CONFIG_HOME" {
			t.Setenv(name, "")
			must(t, os.Unsetenv(name))
		}
	}
	home := resolved(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_SYSTEM", filepath.Join(home, "system"))
	return home
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t rapid.TB, file, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(file), 0o755))
	must(t, os.WriteFile(file, []byte(content), 0o644))
}

func git(t rapid.TB, dir string, args ...string) {
	t.Helper()
	if out, err := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

// gitVerdicts asks the real git about paths in dir.
func gitVerdicts(t rapid.TB, dir string, paths []string) []Verdict {
	t.Helper()
	cmd := exec.Command("git", "-C", dir, "check-ignore", "--no-index", "--stdin", "-z", "-v", "-n")
	cmd.Stdin = strings.NewReader("./" + strings.Join(paths, "\x00./") + "\x00")
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
		t.Fatalf("git check-ignore: %v", err)
	}
	fields := strings.Split(string(out), "\x00")
	verdicts := make([]Verdict, len(paths))
	for i := range paths {
		if source, pattern := fields[4*i], fields[4*i+2]; strings.HasPrefix(pattern, "!") {
			verdicts[i] = Included
		} else if source != "" {
			verdicts[i] = Ignored
		}
	}
	return verdicts
}

// walk judges everything below dir as a scan does, not entering ignored folders.
func walk(t rapid.TB, root, dir string, rules *Rules, visit func(string, Verdict)) {
	rules = rules.With(dir, readFile(filepath.Join(root, dir, ".gitignore")))
	entries, err := os.ReadDir(filepath.Join(root, dir))
	must(t, err)
	for _, entry := range entries {
		if entry.Name() == ".git" {
			continue
		}
		name := path.Join(dir, entry.Name())
		verdict := rules.Match(name, entry.IsDir())
		visit(name, verdict)
		if entry.IsDir() && verdict != Ignored {
			walk(t, root, name, rules, visit)
		}
	}
}

// Older versions of git let these stars cross folders, against their manual.
var starsAfterPlainText = regexp.MustCompile(`^[^*?[\\]*[^*?[\\/]\*\*`)

func ignoreFiles() *rapid.Generator[string] {
	piece := rapid.OneOf(
		rapid.SampledFrom([]string{"a", "b", "*", "/", "sub", "**", "?", "A", "**/", "/**", ".c", "ab"}),
		rapid.SampledFrom([]string{"a", "*", "/", "[ab]", "[!a]", "[^b]", "[A-Z]", "[a-]", "[]a]", "[[:upper:]]", "[[:punct:][:space:]]", "[[:no:]]", "[[:a]", `[+-\a]`, "[b-a]", "[A]", "[a/]"}),
		rapid.SampledFrom([]string{"*", " ", `\ `, `\`, `\/`, `\*`, `\A`, `\!`, `\#`, "#", "!", "[", "]", "-", "\xe9", "\t", "\r", "\x00"}),
	)
	line := rapid.Custom(func(t *rapid.T) string {
		body := rapid.Map(rapid.SliceOfN(piece, 1, 4), func(p []string) string { return strings.Join(p, "") }).
			Filter(func(body string) bool { return !starsAfterPlainText.MatchString(body) })
		return rapid.SampledFrom([]string{"", "!", "/", "!/"}).Draw(t, "start") + body.Draw(t, "body") +
			rapid.SampledFrom([]string{"\n", "/\n", "\r\n", "  \n"}).Draw(t, "end")
	})
	return rapid.Custom(func(t *rapid.T) string {
		text := rapid.SampledFrom([]string{"", byteOrderMark}).Draw(t, "mark") + strings.Join(rapid.SliceOfN(line, 0, 6).Draw(t, "lines"), "")
		return strings.TrimSuffix(text, rapid.SampledFrom([]string{"", "\n"}).Draw(t, "unfinished"))
	})
}

func TestAgreesWithGit(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		must(t, seed.Value.Set("1"))
	}
	home := isolate(t)
	top := filepath.Join(home, "repo")
	git(t, home, "init", "-q", top)
	names := []string{"b", "ab", "a.c", "B.C", "a ", " ", "*", "!a", "#a", "[", "]", "-", `a\`, "a\r", "a\nb", "é"}
	if runtime.GOOS == "linux" {
		names = append(names, "A", "\xe9")
	}
	dirs := []string{"", "a", "sub", "a/a", "sub/a", "sub/a/sub", "sub/Ba"}
	for _, dir := range dirs {
		for _, name := range names {
			write(t, filepath.Join(top, dir, name), "")
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		write(t, filepath.Join(top, ".git/config"), "[core]\nignoreCase = "+strconv.FormatBool(rapid.Bool().Draw(t, "ignoreCase")))
		for _, file := range []string{"../.config/git/ignore", ".git/info/exclude", ".gitignore", "a/.gitignore", "sub/.gitignore", "sub/a/.gitignore"} {
			write(t, filepath.Join(top, file), ignoreFiles().Draw(t, file))
		}
		var paths []string
		var got []Verdict
		walk(t, top, "", Git(top), func(name string, v Verdict) { paths, got = append(paths, name), append(got, v) })
		for _, sub := range []string{"sub", "sub/a"} {
			if at := slices.Index(paths, sub); at >= 0 && got[at] != Ignored {
				root := filepath.Join(top, sub)
				walk(t, root, "", Git(root), func(name string, v Verdict) { paths, got = append(paths, sub+"/"+name), append(got, v) })
			}
		}
		for i, want := range gitVerdicts(t, top, paths) {
			if got[i] != want {
				t.Fatalf("%q: got %d, git says %d", paths[i], got[i], want)
			}
		}
	})
}

func TestConfigurationAgreesWithGit(t *testing.T) {
	const chosen = "[core]\nexcludesFile = ~/chosen\n"
	includeIf := func(condition string) map[string]string {
		return map[string]string{".gitconfig": "[includeIf \"" + condition + "\"]\npath = more\n", "more": chosen}
	}
	for name, c := range map[string]struct {
		files   map[string]string
		ignored string
	}{
		"default":          {nil, "default"},
		"system":           {map[string]string{"system": chosen}, "chosen"},
		"XDG":              {map[string]string{".config/git/config": chosen}, "chosen"},
		"repository wins":  {map[string]string{".gitconfig": "[core]\nexcludesFile=/none", "repo/.git/config": chosen}, "chosen"},
		"relative":         {map[string]string{".gitconfig": "[core]excludesfile=../chosen"}, "chosen"},
		"emptied":          {map[string]string{".gitconfig": "[core]\nexcludesFile ="}, ""},
		"syntax":           {map[string]string{".gitconfig": byteOrderMark + "; x\r\n[CORE] # y\r\n bare2\r\n\tExcludesFile = \"~/ch\"o\\\r\nsen  ; z\r\n"}, "chosen"},
		"subsection":       {map[string]string{".gitconfig": "[core \"x\"]\nexcludesFile = ~/chosen"}, "default"},
		"case":             {map[string]string{".gitconfig": "[core]\nignorecase", ".config/git/ignore": "CHOSEN"}, "chosen"},
		"include":          {map[string]string{".gitconfig": "[include]\npath = ~/d/one", "d/one": "[include]\npath = two", "d/two": chosen}, "chosen"},
		"gitdir":           {includeIf("gitdir:~/repo/"), "chosen"},
		"gitdir, relative": {includeIf("gitdir:./repo/"), "chosen"},
		"gitdir, any case": {includeIf("gitdir/i:REPO/.git"), "chosen"},
		"another gitdir":   {includeIf("gitdir:~/work/"), "default"},
		"branch":           {includeIf("onbranch:topic/"), "chosen"},
		"another branch":   {includeIf("onbranch:main"), "default"},
		"remote":           {includeIf("hasconfig:remote.*.url:https://example.com/**"), "chosen"},
		"another remote":   {includeIf("hasconfig:remote.*.url:https://example.org/**"), "default"},
		"work tree":        {map[string]string{"repo/.git/config": "[core]\nrepositoryFormatVersion=1\n[extensions]\nworktreeConfig=true", "repo/.git/config.worktree": chosen}, "chosen"},
	} {
		t.Run(name, func(t *testing.T) {
			home := isolate(t)
			top := filepath.Join(home, "repo")
			git(t, home, "init", "-q", "-b", "topic/x", top)
			git(t, top, "remote", "add", "origin", "https://example.com/a/b")
			write(t, filepath.Join(home, "chosen"), "chosen")
			write(t, filepath.Join(home, ".config/git/ignore"), "default")
			for file, content := range c.files {
				write(t, filepath.Join(home, file), content)
			}
			paths := []string{"default", "chosen"}
			for i, want := range gitVerdicts(t, top, paths) {
				if got := Git(top).Match(paths[i], false); got != want || (got == Ignored) != (paths[i] == c.ignored) {
					t.Errorf("%s: got %d, git says %d", paths[i], got, want)
				}
			}
		})
	}
}

func TestRepositoryLayouts(t *testing.T) {
	home := isolate(t)
	top := filepath.Join(home, "repo")
	git(t, home, "init", "-q", top)
	git(t, top, "commit", "-q", "--allow-empty", "-m", "first")
	git(t, top, "worktree", "add", "-q", "../linked")
	git(t, top, "init", "-q", "--separate-git-dir", filepath.Join(home, "apart"), "lib/nested")
	write(t, filepath.Join(home, ".config/git/ignore"), "/global")
	write(t, filepath.Join(top, ".git/info/exclude"), "outer\n/scratch")
	write(t, filepath.Join(home, "apart/info/exclude"), "/inner")
	write(t, filepath.Join(top, "scratch/project/file"), "")
	for name, c := range map[string]struct {
		rules        *Rules
		prefix, want string
	}{
		"linked work tree": {Git(filepath.Join(home, "linked")), "", "global outer"},
		"a .git file":      {Git(filepath.Join(top, "lib/nested")), "", "global inner"},
		"nested":           {Git(top).Repository(top, "lib/nested"), "lib/nested/", "global inner"},
		"no repository":    {Git(t.TempDir()), "", "global"},
		"an ignored root":  {Git(filepath.Join(top, "scratch/project")), "", "global"},
	} {
		ignored := slices.DeleteFunc([]string{"global", "outer", "inner"}, func(name string) bool { return c.rules.Match(c.prefix+name, false) != Ignored })
		if got := strings.Join(ignored, " "); got != c.want {
			t.Errorf("%s ignores %q, want %q", name, got, c.want)
		}
	}
}

func TestBrokenConfigurationIsSurvived(t *testing.T) {
	home := isolate(t)
	write(t, filepath.Join(home, ".config/git/ignore"), "a")
	must(t, syscall.Mkfifo(filepath.Join(home, "fifo"), 0o600))
	config := "[include]\npath = fifo\npath = .gitconfig\npath = .gitconfig\n[x \"y\\\"\"]\nz = \"q\\t\" \\\n"
	for end := range len(config) + 1 {
		write(t, filepath.Join(home, ".gitconfig"), config[:end])
		if Git(home).Match("a", false) != Ignored {
			t.Fatalf("%q hid the global file", config[:end])
		}
	}
}
