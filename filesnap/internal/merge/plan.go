// Package merge plans the recovery of a folder. It merges an event's before and
// after with the folder now into the picture that should result, and lists the
// writes that lead there.
package merge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"uhoh/filesnap/internal/change"
	"uhoh/filesnap/internal/gitdir"
	"uhoh/filesnap/internal/tree"
	"uhoh/recovery"
)

// Step is a difference to take back.
type Step struct {
	Before, After tree.State
	Detail        change.Detail
	// Paths, if set, takes the place of the request's.
	Paths tree.Paths
}

// Input is what a plan is made from.
type Input struct {
	// Root is the folder's place on disk.
	Root      string
	Trees     *tree.Reader
	Databases tree.Databases
	Request   recovery.Request
	// Steps are oldest first.
	Steps []Step
	Now   *tree.Entry
	// Interrupted is the folder as an unfinished apply of the request found it.
	Interrupted *tree.Entry
}

// Write changes one path from Was to Is. Either may be nil. A folder that stays
// has a Write if anything below it does.
type Write struct {
	Path    string
	Was, Is *tree.Entry
}

// Plan is a recovery that has been worked out.
type Plan struct {
	// Writes has parents before their children.
	Writes  []Write
	Preview recovery.Preview
}

// New works out a plan.
func New(ctx context.Context, in Input) (*Plan, error) {
	p := &Plan{}
	m := &merger{Input: in, ctx: ctx, preview: &p.Preview, paths: in.Request.Scope.Paths, restoring: len(in.Request.Steps) == 0,
		merged: map[string]bool{}, mended: map[string]bool{}, unkept: map[string][]string{}}
	if m.policy = in.Request.OnConflict; m.restoring {
		m.policy = recovery.Skip // nothing is later than now, so only what is not kept can be in the way
	}
	m.checkPaths()
	target := in.Now
	for _, m.step = range slices.Backward(in.Steps) {
		if m.step.Paths != nil {
			m.paths = m.step.Paths
		}
		target = m.merge("", m.step.Before.Root, m.step.After.Root, target)
		m.paths = in.Request.Scope.Paths
	}
	if m.restoring {
		m.noteGaps(m.step.Before.Root)
	}
	target = m.relink(target)
	if len(m.mended) > 0 {
		p.Preview.Warn("%d of git's objects have been damaged, and are replaced; if `git fsck` still complains afterwards, --git also puts back the index and refs", len(m.mended))
	}
	for _, reason := range slices.Sorted(maps.Keys(m.unkept)) {
		p.Preview.Warn("not kept, so it cannot come back (%s): %s", reason, tree.Mention(m.unkept[reason], mentioned))
	}
	if len(m.left) > 0 {
		p.Preview.Warn("left in place, because there is no copy of it: %s", tree.Mention(m.left, mentioned))
	}
	m.check(in.Trees.Diff("", in.Now, target, func(path string, was, is *tree.Entry) bool {
		if !is.Is(tree.Unkept) {
			p.add(Write{path, was, is})
		}
		return true
	}))
	p.dropIdle("", true)
	var remade []string
	p.Preview.Files = slices.Grow(p.Preview.Files, len(p.Writes))
	for _, w := range p.Writes {
		if m.describe(w); w.Is.Is(tree.Database) && !w.Was.Is(tree.Database) && !in.Request.Elsewhere {
			remade = append(remade, w.Path)
		}
	}
	if len(remade) > 0 {
		p.Preview.Warn("afterwards, restart any program that had %s open, or it goes on writing to the deleted file", tree.Mention(remade, mentioned))
	}
	return p, cmp.Or(m.err, ctx.Err())
}

// mentioned is how many paths a warning names.
const mentioned = 20

// Idle reports whether w is only there for what is below it.
func (w Write) Idle() bool {
	return w.Was.Is(tree.Folder) && w.Is.Is(tree.Folder) && w.Was.Mode == w.Is.Mode
}

func (p *Plan) add(w Write) {
	p.dropIdle(w.Path, false)
	p.Writes = append(p.Writes, w)
}

// dropIdle takes off the last folders again if nothing below them has followed.
func (p *Plan) dropIdle(next string, end bool) {
	for n := len(p.Writes) - 1; n >= 0 && p.Writes[n].Idle() && (end || !tree.Within(next, p.Writes[n].Path)); n-- {
		p.Writes = p.Writes[:n]
	}
}

// checkPaths refuses a misspelt path, which would otherwise look like nothing to do.
func (m *merger) checkPaths() {
	for _, path := range m.paths {
		known := m.find(m.Now, path) != nil
		for _, step := range m.Steps {
			known = known || m.find(step.Before.Root, path) != nil || m.find(step.After.Root, path) != nil
		}
		if !known {
			m.check(recovery.WithHint(recovery.Errorf(recovery.ErrNotFound, "there is no %s, then or now", tree.Printable(path)),
				"`uhoh search <part of the name>` finds a path, and `uhoh log <path>` the snapshots that have it"))
		}
	}
}

func (m *merger) noteGaps(root *tree.Entry) {
	m.check(m.Trees.Walk("", root, func(path string, e *tree.Entry) bool {
		if e.Kind == tree.Unkept && m.paths.Touch(path) {
			m.unkept[e.Text] = append(m.unkept[e.Text], path)
		}
		return e.Holds().Gaps > 0
	}))
}

func (m *merger) describe(w Write) {
	e := cmp.Or(w.Is, w.Was)
	c := recovery.FileChange{Action: recovery.FileWrite, Kind: e.Kind.String(), Path: tree.Printable(cmp.Or(w.Path, "."))}
	if dir, _ := tree.Split(w.Path); gitdir.ZoneOf(dir) != gitdir.Work || e.Kind == tree.Folder && e.Name == tree.GitFolder {
		c.Kind = "git"
	}
	switch {
	case w.Idle():
		return
	case w.Is == nil:
		c.Action = recovery.FileDelete
	case w.Was == nil:
		c.Action = recovery.FileCreate
	case !tree.SameKind(w.Was, w.Is):
		c.Note = "in place of a " + w.Was.Kind.String()
	case m.merged[w.Path]:
		c.Action, c.Note = recovery.FileMerge, "later edits stay"
	case e.Kind != tree.Folder && !tree.SameContent(w.Was, w.Is):
		if e.Kind == tree.Database {
			c.Note = m.databaseChange(w.Was, w.Is)
		}
	case w.Was.Mode != w.Is.Mode:
		c.Action, c.Note = recovery.FileMode, fmt.Sprintf("%04o, now %04o", w.Is.Mode.Perm(), w.Was.Mode.Perm())
	default:
		c.Action = recovery.FileTouch
	}
	if w.Is.Is(tree.Database) && w.Is.Text != "" {
		m.preview.Warn("%s was not kept in full: %s", c.Path, w.Is.Text)
	}
	m.preview.Files = append(m.preview.Files, c)
}

// Verify checks the picture that was taken after the writes.
func (p *Plan) Verify(trees *tree.Reader, after *tree.Entry) error {
	var unchecked, modes []string
	for _, w := range p.Writes {
		got, err := trees.Find(after, w.Path)
		switch {
		case err != nil:
			return err
		case got == nil && w.Is == nil:
		case got.Is(tree.Unkept):
			unchecked = append(unchecked, w.Path) // the rules that were put back leave it out
		case !tree.SameKind(got, w.Is), got.Kind == w.Is.Kind && got.Kind != tree.Folder && got.Kind != tree.Database && !tree.SameContent(got, w.Is):
			return fmt.Errorf("%w: %s", recovery.ErrUnverified, tree.Printable(w.Path))
		case got.Mode != w.Is.Mode:
			modes = append(modes, cmp.Or(w.Path, "."))
		}
	}
	if len(unchecked) > 0 {
		p.Preview.Warn("written, but not read back, because it is not kept now: %s", tree.Mention(unchecked, mentioned))
	}
	if len(modes) > 0 {
		p.Preview.Warn("the file system did not take the mode of %s", tree.Mention(modes, mentioned))
	}
	return nil
}
