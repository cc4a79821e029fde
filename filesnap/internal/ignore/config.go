package ignore

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Git stops at the same depth. The count also ends files that include themselves many times.
const (
	maxIncludeDepth = 10
	maxConfigFiles  = 200
)

// config is the part of git's configuration that bears on ignore rules.
type config struct {
	excludesFile string
	ignoreCase   bool
}

type configReader struct {
	config
	repo        repository
	perWorkTree bool
	filesRead   int
	remoteURLs  []string
	asksRemotes bool // an include depends on remoteURLs
}

func readConfig(repo repository) config {
	reader := configReader{repo: repo}
	reader.readAll()
	if reader.asksRemotes {
		// The remotes are named in the last file, after the includes that ask for them.
		reader = configReader{repo: repo, remoteURLs: reader.remoteURLs}
		reader.readAll()
	}
	return reader.config
}

func (c *configReader) readAll() {
	xdg := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), expandHome("~/.config")), "git")
	c.excludesFile = filepath.Join(xdg, "ignore")
	if !isTrue(os.Getenv("GIT_CONFIG_NOSYSTEM")) {
		c.readScope("GIT_CONFIG_SYSTEM", systemConfig())
	}
	c.readScope("GIT_CONFIG_GLOBAL", filepath.Join(xdg, "config"), expandHome("~/.gitconfig"))
	if c.repo.gitDir == "" {
		return
	}
	c.read(filepath.Join(c.repo.commonDir, "config"), 0)
	if c.perWorkTree {
		c.read(filepath.Join(c.repo.gitDir, "config.worktree"), 0)
	}
}

func (c *configReader) readScope(variable string, files ...string) {
	if file, set := os.LookupEnv(variable); set {
		files = []string{file}
	}
	for _, file := range files {
		c.read(file, 0)
	}
}

func (c *configReader) read(file string, depth int) {
	if c.filesRead++; depth > maxIncludeDepth || c.filesRead > maxConfigFiles {
		return
	}
	for s := range settings(string(readFile(file))) {
		switch name := s.section + "." + s.key; {
		case name == "remote.url":
			c.remoteURLs = append(c.remoteURLs, s.value)
		case name == "includeif.path" && c.holds(s.subsection, file), name == "include.path" && s.subsection == "":
			c.read(against(filepath.Dir(file), expandHome(s.value)), depth+1)
		case s.subsection != "":
		case name == "core.excludesfile":
			c.excludesFile = expandHome(s.value)
		case name == "core.ignorecase":
			c.ignoreCase = isTrue(s.value)
		case name == "extensions.worktreeconfig":
			c.perWorkTree = isTrue(s.value)
		}
	}
}

// holds evaluates the condition of an includeIf section in file.
func (c *configReader) holds(condition, file string) bool {
	if c.repo.gitDir == "" {
		return false
	}
	kind, pattern, _ := strings.Cut(condition, ":")
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	switch kind {
	case "gitdir", "gitdir/i":
		switch {
		case strings.HasPrefix(pattern, "./"):
			pattern = filepath.ToSlash(filepath.Dir(resolved(file))) + pattern[1:]
		case strings.HasPrefix(pattern, "~/"):
			pattern = filepath.ToSlash(resolved(expandHome("~"))) + pattern[1:]
		case !filepath.IsAbs(pattern):
			pattern = "**/" + pattern
		}
		return globMatches(pattern, filepath.ToSlash(c.repo.gitDir), kind == "gitdir/i")
	case "onbranch":
		branch, ok := strings.CutPrefix(readLine(filepath.Join(c.repo.gitDir, "HEAD")), "ref: refs/heads/")
		return ok && globMatches(pattern, branch, false)
	case "hasconfig":
		c.asksRemotes = true
		pattern, ok := strings.CutPrefix(condition, "hasconfig:remote.*.url:")
		return ok && slices.ContainsFunc(c.remoteURLs, func(url string) bool { return globMatches(pattern, url, false) })
	}
	return false
}

func globMatches(pattern, path string, foldCase bool) bool {
	if foldCase {
		path = lower(path)
	}
	g, ok := compile(pattern, foldCase)
	return ok && g.matches(path)
}

func systemConfig() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(os.Getenv("ProgramFiles"), "Git", "etc", "gitconfig")
	}
	return "/etc/gitconfig"
}

// expandHome replaces a leading "~" or "~name". It returns "" if there is no such home.
func expandHome(path string) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, rest, _ := strings.Cut(path[1:], "/")
	var home string
	if name == "" {
		// Git prefers HOME on Windows too.
		profile, _ := os.UserHomeDir()
		home = cmp.Or(os.Getenv("HOME"), profile)
	} else if account, err := user.Lookup(name); err == nil {
		home = account.HomeDir
	}
	if home == "" {
		return ""
	}
	return filepath.Join(home, rest)
}

func isTrue(value string) bool {
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, lower(value))
}
