package merge

import (
	"cmp"
	"context"
	"slices"

	"uhoh/filesnap/internal/change"
	"uhoh/filesnap/internal/tree"
	"uhoh/recovery"
)

// merger walks before, after and now together. Each of its methods returns what
// should be at a path, which is now itself where nothing is to change.
type merger struct {
	Input
	ctx       context.Context
	step      Step
	paths     tree.Paths
	policy    recovery.Policy
	restoring bool
	// err is the first failure. After one, the result is thrown away.
	err error

	preview *recovery.Preview
	// merged has the texts that were merged, and mended the objects of git that were damaged.
	merged, mended map[string]bool
	// unkept lists by reason what cannot come back, and left what is new but cannot be removed.
	unkept map[string][]string
	left   []string
}

func (m *merger) check(err error) { m.err = cmp.Or(m.err, err) }

func (m *merger) find(root *tree.Entry, path string) *tree.Entry {
	e, err := m.Trees.Find(root, path)
	m.check(err)
	return e
}

func (m *merger) covers(path string, before, after *tree.Entry) bool {
	return m.paths.Cover(path) && m.step.Detail.Covers(path, before, after)
}

// madeByUs reports whether path can only be the work of the interrupted apply.
func (m *merger) madeByUs(path string, kind tree.Kind) bool {
	return !m.Request.Interrupted.IsZero() && !m.find(m.Interrupted, path).Is(kind)
}

func (m *merger) merge(path string, before, after, now *tree.Entry) *tree.Entry {
	_, name := tree.Split(path)
	switch {
	case tree.Identical(before, after) || !m.paths.Touch(path) || m.err != nil || m.ctx.Err() != nil:
		return now
	case before.Is(tree.Unkept):
		if !m.restoring && after == nil && now == nil && m.step.Detail.Has(change.Deleted) {
			m.unkept[before.Text] = append(m.unkept[before.Text], path)
		}
		return now
	case after.Is(tree.Unkept):
		if m.restoring && before == nil {
			m.left = append(m.left, path)
		} else if m.restoring {
			m.clash(path, "", now)
		}
		return now
	case before.Is(tree.Database) && after.Is(tree.Database) && slices.Contains(m.Request.Delegated, path):
		return now
	case name == tree.GitFolder && (before.Is(tree.Folder) || before == nil && after.Is(tree.Folder)):
		return m.repository(path, before, after, now)
	case (before == nil || before.Kind == tree.Folder) && (after == nil || after.Kind == tree.Folder):
		return m.folder(path, before, after, now)
	case before.Is(tree.Folder):
		return m.replacedFolder(path, before, after, now)
	case !m.covers(path, before, after):
		return now
	case tree.SameKind(before, after):
		return m.edited(path, before, after, now)
	}
	return m.replaced(path, before, after, now)
}

// clash records that what is at path now is in the way, and reports whether it is to be overwritten.
func (m *merger) clash(path, reason string, now *tree.Entry) bool {
	stake := m.stake(now)
	switch {
	case now.Is(tree.Unkept):
		reason = "there is no copy of what is there now (" + now.Text + "); move it aside, and run this again"
	case stake == recovery.Uncaptured:
		reason = "it holds something of which there is no copy"
	case stake == recovery.Impossible:
		reason = "it holds a git repository, which is never removed"
	}
	outcome := m.policy.Resolve(stake)
	m.preview.AddConflict(outcome, func() recovery.Conflict {
		return recovery.Conflict{Object: tree.Printable(cmp.Or(path, ".")), Reason: reason}
	})
	return outcome == recovery.Overwritten
}

// stake says what removing e would cost.
func (m *merger) stake(e *tree.Entry) recovery.Stake {
	if e.Holds().Gaps > 0 {
		return recovery.Uncaptured
	}
	stake := recovery.SavedWork
	m.check(m.Trees.Walk("", e, func(_ string, e *tree.Entry) bool {
		if e.Kind == tree.Folder && e.Name == tree.GitFolder {
			stake = recovery.Impossible
		}
		return stake == recovery.SavedWork
	}))
	return stake
}

func since(now *tree.Entry) string {
	if now == nil {
		return "it has been deleted since"
	}
	return "another " + now.Kind.String() + " has been put there since"
}

// folder merges a path that is a folder, or nothing, on both sides of the event.
func (m *merger) folder(path string, before, after, now *tree.Entry) *tree.Entry {
	if now != nil && now.Kind != tree.Folder {
		if wanted := m.folder(path, before, after, nil); wanted != nil && m.clash(path, since(now), now) {
			return wanted
		}
		return now
	}
	removing := before == nil && m.covers(path, before, after) && path != ""
	var listing []tree.Entry
	m.check(m.Trees.Align(func(name string, e []*tree.Entry) error {
		inner := tree.Join(path, name)
		child := m.merge(inner, e[0], e[1], e[2])
		later := child != nil && (e[1] == nil || e[1].Kind == tree.Unkept)
		if removing && later && !m.restoring && m.clash(inner, "it has been added since, to a folder that the event made", child) {
			child = nil
		}
		if child != nil {
			listing = append(listing, *child)
		}
		return nil
	}, before, after, now))
	listing = slices.Clone(listing) // a plan keeps every one, so not with room to spare
	switch {
	case len(listing) == 0 && (removing || now == nil && (after != nil || !m.covers(path, before, after))):
		return nil
	case now == nil || before != nil && m.madeByUs(path, tree.Folder):
		return cmp.Or(before, after).WithListing(listing)
	}
	result := now.WithListing(listing)
	result.Time = tree.AnyTime
	if before != nil && after != nil {
		if now.Time == after.Time {
			result.Time = before.Time
		}
		if m.covers(path, before, after) {
			m.mergeMode(path, before, after, result)
		}
	}
	return result
}

// replacedFolder brings back a folder that a file or a link took the place of.
func (m *merger) replacedFolder(path string, before, after, now *tree.Entry) *tree.Entry {
	if !m.step.Detail.Has(change.Deleted) {
		return now
	}
	standing := now
	if m.same(now, after) && m.stake(now) == recovery.SavedWork {
		standing = nil
	}
	return cmp.Or(m.folder(path, before, nil, standing), now)
}

// replaced merges a file that came, went, or gave way to another kind of thing.
func (m *merger) replaced(path string, before, after, now *tree.Entry) *tree.Entry {
	before = m.newest(path, before)
	switch {
	case m.same(now, before):
		return now
	case now == nil, now.Kind == tree.Database && before.Is(tree.Database) && m.madeByUs(path, tree.Database):
		return before
	case m.addsNothing(now, after) && m.stake(now) == recovery.SavedWork:
		return before
	}
	reason := since(now)
	if tree.SameKind(now, after) {
		reason = "it has been changed since"
	}
	if m.clash(path, reason, now) {
		return before
	}
	return now
}

// newest gives a deleted database the last state that its guard saw, which may be later than the snapshot's.
func (m *merger) newest(path string, before *tree.Entry) *tree.Entry {
	if before.Is(tree.Database) && !m.restoring {
		for _, lost := range m.step.After.Lost {
			if lost.Name == path {
				lost.Name = before.Name
				return &lost
			}
		}
	}
	return before
}

// addsNothing reports whether all that is in now is in then too.
func (m *merger) addsNothing(now, then *tree.Entry) bool {
	within := true
	m.check(m.Trees.Diff("", then, now, func(_ string, a, b *tree.Entry) bool {
		folders := a.Is(tree.Folder) && b.Is(tree.Folder)
		within = within && (b == nil || folders || m.same(a, b))
		return within && folders
	}))
	return within
}

// same compares content. Two states of a database can differ in how it is laid out alone.
func (m *merger) same(a, b *tree.Entry) bool {
	return tree.SameContent(a, b) || a.Is(tree.Database) && b.Is(tree.Database) && m.databaseChange(a, b) == ""
}

func (m *merger) databaseChange(from, to *tree.Entry) string {
	summary, err := m.Databases.Describe(m.ctx, from.Ref, to.Ref)
	m.check(err)
	return summary
}
