package merge

import (
	"cmp"
	"slices"

	"uhoh/filesnap/internal/change"
	"uhoh/filesnap/internal/gitdir"
	"uhoh/filesnap/internal/tree"
	"uhoh/recovery/phrase"
)

// repository merges git's own folder. Objects are only added. The rest is one
// unit, which goes back if the repository was lost or if that is asked for.
func (m *merger) repository(path string, before, after, now *tree.Entry) *tree.Entry {
	switch {
	case !m.step.Detail.Has(change.Git) && before != nil, now == nil && after.Is(tree.Folder):
		return now
	case before == nil:
		if now != nil && m.covers(path, before, after) {
			m.preview.Warn("the repository %s was not there then, and stays: uhoh never removes one", tree.Printable(path))
		}
		return now
	case now != nil && now.Kind != tree.Folder:
		if m.same(now, after) || m.clash(path, since(now), now) {
			return m.overlay(path, gitdir.Repo, before, nil, true)
		}
		return now
	}
	asked := m.Request.Git || slices.ContainsFunc(m.paths, func(p string) bool { return tree.Within(p, path) })
	interrupted := !m.Request.Interrupted.IsZero()
	was, left, is := m.refs(before), m.refs(after), m.refs(now)
	// Of events, only a recovery has the quiet part, and what a recovery moved goes back with it.
	ours := m.Request.Target.Event != 0 && m.step.Detail.Has(change.Quiet) && len(gitdir.Differing(was, left)) > 0
	whole := asked || ours || m.lost(before, after) || interrupted && m.lost(before, m.find(m.Interrupted, path))
	if whole && !m.restoring && !interrupted && len(gitdir.Differing(left, is)) > 0 {
		switch {
		case len(gitdir.Differing(was, is)) == 0 && !m.lost(before, now):
			whole = false // it is back already
		case len(is) > 1: // a repository that has only HEAD holds no work
			whole = m.clash(path, "the repository has other commits or branches since", nil)
		}
	}
	if whole {
		if m.restoring && !asked && !interrupted && len(is) > 1 && len(gitdir.Differing(was, is)) > 0 {
			m.preview.Warn("%s is another repository now, and its branches give way to the snapshot's; its commits stay in it", tree.Printable(path))
		}
		return m.overlay(path, gitdir.Repo, before, now, true)
	}
	m.nameMovedRefs(path, was, left, is)
	m.nameMissingFiles(path, before, after, now)
	return m.submodules(path, before, after, now, m.overlay(path, gitdir.Repo, before, now, false))
}

func (m *merger) lost(then, now *tree.Entry) bool {
	lost, err := gitdir.Lost(m.Trees, then, now)
	m.check(err)
	return lost
}

func (m *merger) refs(dir *tree.Entry) gitdir.Refs {
	refs, err := gitdir.ReadRefs(m.Trees, dir)
	m.check(err)
	return refs
}

// overlay lays then over now: all of it if whole is set, and else only the objects that are missing or damaged.
func (m *merger) overlay(path string, zone gitdir.Zone, then, now *tree.Entry, whole bool) *tree.Entry {
	either := cmp.Or(then, now)
	if either.Kind == tree.Folder {
		zone = zone.Enter(path)
	}
	writable := whole && zone == gitdir.Repo || zone == gitdir.Objects && now == nil
	switch {
	case tree.Identical(then, now) || !m.paths.Touch(path) || then.Is(tree.Unkept) || now.Is(tree.Unkept):
		return now
	case then == nil && m.find(now, "objects").Is(tree.Folder) && m.find(now, gitdir.Head) != nil:
		return now // a later submodule's repository, which is never removed either
	case zone == gitdir.Objects && m.isDamaged(path, then, now):
		return then
	case either.Kind != tree.Folder && writable && (!tree.SameContent(then, now) || then.Mode != now.Mode):
		return then
	case either.Kind != tree.Folder, !now.Is(tree.Folder) && !writable, then == nil && !writable:
		return now
	}
	var listing []tree.Entry
	m.check(m.Trees.Align(func(name string, e []*tree.Entry) error {
		if child := m.overlay(tree.Join(path, name), zone, e[0], e[1], whole); child != nil {
			listing = append(listing, *child)
		}
		return nil
	}, then, now))
	if then == nil && len(listing) == 0 {
		return nil
	}
	if !now.Is(tree.Folder) {
		return then.WithListing(listing)
	}
	result := now.WithListing(listing)
	result.Time = tree.AnyTime
	return result
}

func (m *merger) isDamaged(path string, then, now *tree.Entry) bool {
	damaged, err := gitdir.Damaged(m.Trees, path, then, now)
	if m.check(err); damaged {
		m.mended[path] = true
	}
	return damaged
}

// nameMissingFiles names what git does not delete by itself, and a recovery does not put back unasked.
func (m *merger) nameMissingFiles(path string, before, after, now *tree.Entry) {
	var missing []string
	for _, name := range []string{"config", "hooks", "index", "info/exclude", "logs", "packed-refs"} {
		if m.find(before, name) != nil && m.find(after, name) == nil && m.find(now, name) == nil {
			missing = append(missing, tree.Join(path, name))
		}
	}
	if len(missing) > 0 {
		m.preview.Warn("deleted since, and left so unless you name it or add --git: %s", tree.Mention(missing, mentioned))
	}
}

// refsNamed bounds the warnings about one repository.
const refsNamed = 10

func (m *merger) nameMovedRefs(path string, before, after, now gitdir.Refs) {
	moved := slices.DeleteFunc(gitdir.Differing(before, after), func(name string) bool { return before[name] == "" || before[name] == now[name] })
	m.preview.LeavesRefs = m.preview.LeavesRefs || len(moved) > 0
	missing := gitdir.Deleted(before, now)
	for _, name := range gitdir.Deleted(before, after) {
		_, stillMissing := slices.BinarySearch(missing, name)
		m.preview.LeavesDeletedRefs = m.preview.LeavesDeletedRefs || stillMissing
	}
	command := "git"
	if dir, name := tree.Split(path); name != tree.GitFolder {
		command += " --git-dir " + phrase.Word(path)
	} else if dir != "" {
		command += " -C " + phrase.Word(dir)
	}
	var where string
	if path != tree.GitFolder {
		where = " in " + tree.Printable(path)
	}
	shown, more := phrase.First(moved, refsNamed)
	for _, name := range shown {
		fate := "has moved"
		if now[name] == "" {
			fate = "has been deleted"
		}
		way := command
		for _, argument := range before.WayBack(name) {
			way += " " + phrase.Word(argument)
		}
		if way == command {
			m.preview.Warn("git's refs have changed since, and are left as they are; --git puts them back")
			continue
		}
		m.preview.Warn("git's %s%s %s since, and is left as it is; afterwards `%s` puts it back, or add --git", tree.Printable(gitdir.Short(name)), where, fate, tree.Printable(way))
	}
	if more > 0 {
		m.preview.Warn("%d more of git's refs have changed since; --git puts them back", more)
	}
}
