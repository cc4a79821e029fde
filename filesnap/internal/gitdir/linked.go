package gitdir

import (
	"strings"

	"uhoh/filesnap/internal/tree"
)

// modules is the folder of a repository that holds those of its submodules.
const modules = "modules"

// Submodules lists the repositories of dir's own submodules, by their paths in it.
func Submodules(r *tree.Reader, dir *tree.Entry) (paths []string, err error) {
	listing, err := r.List(dir)
	walkErr := r.Walk(modules, tree.Named(listing, modules), func(path string, e *tree.Entry) bool {
		var is bool
		if err == nil {
			is, err = present(r, e)
		}
		if is {
			paths = append(paths, path)
		}
		return !is // a submodule's name may have slashes in it
	})
	if err == nil {
		err = walkErr
	}
	return paths, err
}

// Link returns the git directory that a .git file names, as a submodule's or a linked worktree's does, or "".
func Link(r *tree.Reader, e *tree.Entry) (string, error) {
	const longest = 8 << 10
	if !e.Is(tree.File) || e.Name != tree.GitFolder || e.Size > longest {
		return "", nil
	}
	line, err := firstLine(r, e)
	if target, linked := strings.CutPrefix(line, "gitdir: "); linked {
		return strings.TrimSpace(target), nil
	}
	return "", err
}
