package gitrepo

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const gitlinkMode = "160000"

// choice is how a snapshot changes HEAD. Its paths start at the top of the work tree.
type choice struct {
	files            []File
	deleted, leftOut []string
}

func (r repository) choose(ctx context.Context, scratch, head string, files iter.Seq2[File, error], keepAsIs func(string) bool) (choice, error) {
	snapshot, nested, err := r.collect(files)
	if err != nil {
		return choice{}, err
	}
	tracked, err := r.modesAt(ctx, head)
	if err != nil {
		return choice{}, err
	}
	var c choice
	var untracked []File
	present := make(map[string]bool, len(snapshot))
	isGitlink := func(path string) bool { return tracked[path] == gitlinkMode }
	for _, f := range snapshot {
		present[f.Path] = true
		switch parents := parentsOf(f.Path); {
		case keepAsIs(f.Path[len(r.prefix):]):
		case f.Mode.Type()&^fs.ModeSymlink != 0, isGitlink(f.Path), slices.ContainsFunc(parents, isGitlink):
			c.leftOut = append(c.leftOut, f.Path)
		case tracked[f.Path] != "":
			c.files = append(c.files, f)
		case slices.ContainsFunc(parents, nested.has):
			c.leftOut = append(c.leftOut, f.Path)
		default:
			untracked = append(untracked, f)
		}
	}
	ignored, err := r.ignored(ctx, scratch, untracked, snapshot)
	if err != nil {
		return choice{}, err
	}
	for _, f := range untracked {
		if ignored[f.Path] {
			c.leftOut = append(c.leftOut, f.Path)
		} else {
			c.files = append(c.files, f)
		}
	}
	sparse, err := r.notCheckedOut(ctx)
	for path := range tracked {
		if relative, inside := strings.CutPrefix(path, r.prefix); inside && !present[path] && !isGitlink(path) && !sparse[path] && !keepAsIs(relative) {
			c.deleted = append(c.deleted, path)
		}
	}
	return c, err
}

// collect reads the list, without folders and git's own data.
func (r repository) collect(files iter.Seq2[File, error]) ([]File, nestedRepositories, error) {
	var snapshot []File
	nested := nestedRepositories{r, map[string]bool{}}
	for f, err := range files {
		if err != nil {
			return nil, nested, err
		}
		if f.Mode.IsDir() {
			continue
		}
		if !filepath.IsLocal(f.Path) || filepath.ToSlash(filepath.Clean(f.Path)) != f.Path {
			return nil, nested, fmt.Errorf("%q is not a path inside the project", f.Path)
		}
		f.Path = r.prefix + f.Path
		if owner, _, found := strings.Cut("/"+f.Path+"/", "/.git/"); found {
			nested.known[strings.TrimPrefix(owner, "/")] = true
		} else {
			snapshot = append(snapshot, f)
		}
	}
	return snapshot, nested, nil
}

// nestedRepositories are the folders with a .git of their own, in the snapshot or today.
type nestedRepositories struct {
	repo  repository
	known map[string]bool
}

func (n nestedRepositories) has(dir string) bool {
	if len(dir) < len(n.repo.prefix) {
		return false
	}
	if _, known := n.known[dir]; !known {
		_, err := os.Lstat(filepath.Join(n.repo.dir, dir, ".git"))
		n.known[dir] = err == nil
	}
	return n.known[dir]
}

// parentsOf lists the folders above path, without the top.
func parentsOf(path string) (parents []string) {
	for i := range len(path) {
		if path[i] == '/' {
			parents = append(parents, path[:i])
		}
	}
	return parents
}

// modesAt returns git's mode for each path of a commit or tree.
func (r repository) modesAt(ctx context.Context, tree string) (map[string]string, error) {
	entries, err := r.list(ctx, nil, "ls-tree", "-r", "-z", tree)
	modes := make(map[string]string, len(entries))
	for _, entry := range entries {
		about, path, _ := strings.Cut(entry, "\t")
		modes[path], _, _ = strings.Cut(about, " ")
	}
	return modes, err
}

// notCheckedOut returns the paths that a sparse checkout omits. A snapshot lacks them, though nobody deleted them.
func (r repository) notCheckedOut(ctx context.Context) (map[string]bool, error) {
	entries, err := r.withSettings("core.fsmonitor=").list(ctx, nil, "ls-files", "-t", "-z")
	sparse := map[string]bool{}
	for _, entry := range entries {
		if path, ok := strings.CutPrefix(entry, "S "); ok {
			sparse[path] = true
		}
	}
	return sparse, err
}
