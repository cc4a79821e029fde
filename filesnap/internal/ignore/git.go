package ignore

import (
	"os"
	"path/filepath"
	"strings"
)

// maxFileSize is the size above which git does not read an ignore file either.
const maxFileSize = 100 << 20

// Git returns the rules that reach root from outside it: the global ignore
// file, the repository's info/exclude, and the .gitignore files above root.
// Files that cannot be read count as empty.
//
// A repository that ignores root as a whole, as one for dotfiles in the home
// folder does, is taken to have no say over what is inside root.
func Git(root string) *Rules {
	root = resolved(root)
	for top := root; ; top = filepath.Dir(top) {
		if repo, ok := openRepository(top); ok {
			if rules, ok := repo.rulesDownTo(root); ok {
				return rules
			}
			break
		}
		if top == filepath.Dir(top) {
			break
		}
	}
	return repository{top: root}.rules("", "")
}

// Repository returns the rules for the repository nested at dir in root, in
// which those of r do not apply. Paths stay relative to root.
func (r *Rules) Repository(root, dir string) *Rules {
	repo, _ := openRepository(resolved(filepath.Join(root, filepath.FromSlash(dir))))
	return repo.rules(asPrefix(dir), "")
}

// repository locates git's files. Outside a repository only top is set.
type repository struct {
	top       string // the work tree
	gitDir    string // this work tree's own files
	commonDir string // the files that linked work trees share
}

func openRepository(top string) (repository, bool) {
	gitDir := filepath.Join(top, ".git")
	if target, ok := strings.CutPrefix(readLine(gitDir), "gitdir: "); ok {
		gitDir = resolved(against(top, target))
	}
	commonDir := against(gitDir, readLine(filepath.Join(gitDir, "commondir")))
	for _, needed := range []string{filepath.Join(gitDir, "HEAD"), filepath.Join(commonDir, "objects")} {
		if _, err := os.Lstat(needed); err != nil {
			return repository{top: top}, false
		}
	}
	return repository{top: top, gitDir: gitDir, commonDir: commonDir}, true
}

// rules returns the global ignore file and info/exclude.
func (repo repository) rules(below, above string) *Rules {
	config := readConfig(repo)
	rules := &Rules{foldCase: config.ignoreCase}
	rules = rules.with(below, above, readFile(against(repo.top, config.excludesFile)))
	if repo.commonDir == "" {
		return rules
	}
	return rules.with(below, above, readFile(filepath.Join(repo.commonDir, "info", "exclude")))
}

// rulesDownTo adds the .gitignore files above root. It reports false if the
// repository ignores root.
func (repo repository) rulesDownTo(root string) (*Rules, bool) {
	above := asPrefix(strings.TrimPrefix(filepath.ToSlash(root[len(repo.top):]), "/"))
	fromRoot := repo.rules("", above)
	if above == "" {
		return fromRoot, true
	}
	fromTop := repo.rules("", "")
	for at := 0; at < len(above); {
		var content []byte
		// Git does not follow a .gitignore that is a symlink.
		file := filepath.Join(repo.top, above[:at], ".gitignore")
		if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() {
			content = readFile(file)
		}
		fromTop, fromRoot = fromTop.with(above[:at], "", content), fromRoot.with("", above[at:], content)
		at += len(firstName(above[at:])) + 1
		if fromTop.Match(above[:at-1], true) == Ignored {
			return nil, false
		}
	}
	return fromRoot, true
}

// readFile returns nothing for what is not a regular file: a FIFO would block.
func readFile(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil
	}
	content, _ := os.ReadFile(path)
	return content
}

func readLine(path string) string { return strings.TrimRight(string(readFile(path)), "\r\n") }

// against interprets a relative path from dir.
func against(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func resolved(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
