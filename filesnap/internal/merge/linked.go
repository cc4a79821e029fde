package merge

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"

	"uhoh/filesnap/internal/gitdir"
	"uhoh/filesnap/internal/tree"
)

// submodules merges the repositories that are inside the one at dir, each by itself. result is that one, merged.
func (m *merger) submodules(dir string, before, after, now, result *tree.Entry) *tree.Entry {
	inner, err := gitdir.Submodules(m.Trees, before)
	m.check(err)
	for _, name := range inner {
		was, left, is := m.find(before, name), m.find(after, name), m.find(now, name)
		if tree.Identical(was, left) || !m.paths.Touch(tree.Join(dir, name)) || is.Is(tree.Unkept) {
			continue
		}
		if merged := m.repository(tree.Join(dir, name), was, left, is); merged != nil && !tree.Identical(merged, is) {
			result = m.graft(result, before, name, merged)
		}
	}
	return result
}

func (m *merger) graft(dir, model *tree.Entry, path string, e *tree.Entry) *tree.Entry {
	grafted, err := m.Trees.Graft(dir, model, path, e)
	m.check(err)
	return cmp.Or(grafted, dir)
}

// relink brings back the git directory of each submodule or worktree that target brings back, even
// from outside the chosen paths. With a .git file that leads nowhere, git refuses to work at all.
func (m *merger) relink(target *tree.Entry) *tree.Entry {
	start := m.Now
	if !m.Request.Interrupted.IsZero() {
		start = m.Interrupted
	}
	m.paths = nil
	result := target
	m.check(m.Trees.Diff("", start, target, func(file string, was, is *tree.Entry) bool {
		link, err := gitdir.Link(m.Trees, is)
		if m.check(err); link != "" && was == nil {
			result = m.relinkOne(start, result, file, link)
		}
		return is != nil && is.Name != tree.GitFolder
	}))
	return result
}

func (m *merger) relinkOne(start, target *tree.Entry, file, link string) *tree.Entry {
	dir := path.Join(path.Dir(file), link)
	if filepath.IsAbs(link) {
		relative, _ := filepath.Rel(m.Root, link) // without one, it is not local
		dir = filepath.ToSlash(relative)
	}
	switch local := filepath.IsLocal(dir); {
	case !local && m.Request.Elsewhere:
		m.preview.Warn("%s names the git directory %s, which is not this folder's own: git commands there act on the original", tree.Printable(file), tree.Printable(link))
	case !local:
		m.preview.Warn("%s names the git directory %s, which is outside the project and was not kept; if that is gone too, only the files come back", tree.Printable(file), tree.Printable(link))
	case m.find(target, dir) != nil && m.find(m.Now, dir) == nil: // it comes back with its repository
	case gitdir.ZoneOf(dir) == gitdir.Repo && m.find(start, dir) == nil && m.inRepository(target, dir):
		for _, step := range slices.Backward(m.Steps) {
			if then := m.find(step.Before.Root, dir); then.Is(tree.Folder) {
				return m.graft(target, step.Before.Root, dir, m.overlay(dir, gitdir.Repo, then, m.find(target, dir), true))
			}
		}
	}
	return target
}

// inRepository reports whether the nearest thing that exists on the way to dir is a folder of a repository.
func (m *merger) inRepository(root *tree.Entry, dir string) bool {
	for ; ; dir, _ = tree.Split(dir) {
		if e := m.find(root, dir); e != nil {
			return e.Kind == tree.Folder && gitdir.ZoneOf(dir) == gitdir.Repo
		} else if dir == "" {
			return false
		}
	}
}
