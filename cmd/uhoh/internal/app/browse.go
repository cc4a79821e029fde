package app

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"uhoh/cmd/uhoh/internal/textdiff"
	"uhoh/filesnap"
	"uhoh/recovery"
	"uhoh/recovery/ledger"
)

// largestPatch bounds a file whose lines are compared.
const largestPatch = 8 << 20

// FileChange is one path that differs.
type FileChange struct {
	Path   string          `json:"path"`
	Status filesnap.Status `json:"status"`
	Kind   string          `json:"kind"`
	// Note tells a difference that has no lines, such as one of mode.
	Note  string `json:"note,omitempty"`
	Patch string `json:"patch,omitempty"`
}

func viewChange(c filesnap.Change) FileChange {
	view := FileChange{Path: filesnap.Printable(c.Path), Status: c.Status}
	if c.Path == "" {
		view.Path = "."
	}
	switch {
	case c.After == nil:
		view.Kind = c.Before.Kind()
	case c.Status == filesnap.Replaced:
		view.Kind, view.Note = c.After.Kind(), "it was a "+c.Before.Kind()
	case c.Before != nil && c.Before.Mode() != c.After.Mode():
		view.Kind, view.Note = c.After.Kind(), fmt.Sprintf("mode %04o, was %04o", c.After.Mode().Perm(), c.Before.Mode().Perm())
	default:
		view.Kind = c.After.Kind()
	}
	return view
}

// Span is the two snapshots that are compared.
type Span struct {
	Project string `json:"project"`
	From    string `json:"from"`
	To      string `json:"to"`
}

// DiffOptions say what to compare. From and To may be empty: by default, the
// last change that was not committed is compared with now.
type DiffOptions struct {
	From, To string
	Paths    []string
	// NamesOnly leaves out the patches.
	NamesOnly bool
}

// DiffFiles compares two snapshots. It visits one path at a time, so that no more than one patch is in memory.
func (a *App) DiffFiles(ctx context.Context, pl Place, o DiffOptions, visit func(FileChange)) (Span, error) {
	p, err := a.current(ctx, pl)
	if err != nil {
		return Span{}, err
	}
	paths, err := p.paths(pl, o.Paths)
	if err != nil {
		return Span{}, err
	}
	from, to := ledger.Snapshot{}, ledger.Snapshot{State: p.Head.State}
	if o.From != "" {
		from, err = a.findSnapshot(ctx, p, o.From)
	} else {
		from, err = a.lastDifferent(ctx, p)
	}
	if err == nil && o.To != "" && o.To != "now" {
		to, err = a.findSnapshot(ctx, p, o.To)
	}
	if err != nil {
		return Span{}, err
	}
	return withStore(ctx, a, func(store recovery.Store) (Span, error) {
		changes, err := filesnap.NewHistory(store).Diff(from.Ref, to.Ref, paths...)
		for i := 0; i < len(changes) && err == nil; i++ {
			view := viewChange(changes[i])
			if !o.NamesOnly {
				err = a.addPatch(ctx, store, &view, changes[i])
			}
			if err == nil && (view.Kind != "database" || view.Status != filesnap.Modified || view.Note != "" || o.NamesOnly) {
				visit(view)
				err = ctx.Err()
			}
		}
		return Span{p.Name, from.Name(), to.Name()}, err
	})
}

// lastDifferent returns the newest snapshot that was asked for, or that differs from now.
func (a *App) lastDifferent(ctx context.Context, p *project) (ledger.Snapshot, error) {
	all, err := a.ledger.Snapshots(p.ID)
	if err != nil {
		return ledger.Snapshot{}, err
	}
	return withHistory(ctx, a, func(h filesnap.History) (s ledger.Snapshot, err error) {
		for _, s = range slices.Backward(all) {
			if s.Trigger == byCommit {
				break
			}
			if changes, err := h.Diff(s.Ref, p.Head.State.Ref); err != nil || len(changes) > 0 {
				return s, err
			}
		}
		return s, nil
	})
}

func (a *App) addPatch(ctx context.Context, store recovery.Store, view *FileChange, c filesnap.Change) (err error) {
	if view.Kind == "database" && c.Status == filesnap.Modified {
		from, _ := c.Before.Database()
		to, _ := c.After.Database()
		rows, err := (&sqliteFiles{App: a, store: store}).Describe(ctx, from.Ref, to.Ref)
		view.Note = joinNotes(view.Note, rows)
		return err
	}
	names, texts := [2]string{"/dev/null", "/dev/null"}, [2][]byte{}
	for i, f := range []*filesnap.File{c.Before, c.After} {
		if f == nil || !f.Readable() {
			continue
		}
		if f.Size() > largestPatch {
			view.Note = joinNotes(view.Note, "too large to compare by lines")
			return nil
		}
		names[i] = []string{"a/", "b/"}[i] + c.Path
		if texts[i], err = f.ReadAll(); err != nil {
			return err
		}
	}
	var binary bool
	if view.Patch, binary = textdiff.Unified(names[0], names[1], texts[0], texts[1]); binary {
		view.Patch, view.Note = "", joinNotes(view.Note, "binary")
	}
	return nil
}

func joinNotes(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "; " + second
}

// Cat writes a file as a snapshot has it, or the target of a link.
func (a *App) Cat(ctx context.Context, pl Place, typed, id string, w io.Writer) (Version, error) {
	p, s, err := a.snapshot(ctx, pl, id)
	if err != nil {
		return Version{}, err
	}
	path, err := p.path(pl, typed)
	if err != nil {
		return Version{}, err
	}
	return withHistory(ctx, a, func(h filesnap.History) (Version, error) {
		f, err := fileIn(h, s.Ref, path)
		switch {
		case err != nil:
			return Version{}, err
		case f == nil:
			return Version{}, recovery.WithHint(recovery.Errorf(recovery.ErrNotFound, "snapshot %s has no %s", s.Name(), typed),
				"`uhoh log <file>` lists the snapshots that have it")
		case f.Unkept() != "":
			return Version{}, recovery.WithHint(fmt.Errorf("snapshot %s did not keep %s: %s", s.Name(), typed, f.Unkept()),
				"`uhoh log <file>` shows whether an earlier one did")
		case !f.Readable():
			return Version{}, recovery.WithHint(fmt.Errorf("%s is a %s", typed, f.Kind()), "`uhoh fork "+s.Name()+"` gives a copy of everything as it was")
		}
		content, err := f.Open()
		if err != nil {
			return Version{}, err
		}
		defer content.Close()
		_, err = io.Copy(w, content)
		return viewVersion(s, f), err
	})
}

func fileIn(h filesnap.History, state recovery.Ref, path string) (*filesnap.File, error) {
	picture, err := h.Picture(state)
	if err != nil {
		return nil, err
	}
	return picture.File(path)
}

// Version is a path as one snapshot has it.
type Version struct {
	Snapshot string    `json:"snapshot"`
	Time     time.Time `json:"time"`
	Trigger  string    `json:"trigger"`
	Message  string    `json:"message"`
	// Status says how it differs from the version before: as in a diff, or "not kept".
	Status string `json:"status,omitempty"`
	Kind   string `json:"kind,omitempty"`
	Bytes  int64  `json:"bytes"`
	Note   string `json:"note,omitempty"`
}

func viewVersion(s ledger.Snapshot, f *filesnap.File) Version {
	v := Version{Snapshot: s.Name(), Time: s.Time, Trigger: s.Trigger, Message: s.Message}
	if f != nil {
		v.Kind, v.Bytes, v.Note = f.Kind(), f.Size(), f.Unkept()
	}
	return v
}

// Log lists the snapshots in which a path changed, newest first.
func (a *App) Log(ctx context.Context, pl Place, typed string) ([]Version, error) {
	p, path, err := a.currentPath(ctx, pl, typed)
	if err != nil {
		return nil, err
	}
	all, err := a.ledger.Snapshots(p.ID)
	if err != nil {
		return nil, err
	}
	return withHistory(ctx, a, func(h filesnap.History) (versions []Version, err error) {
		var last *filesnap.File
		for _, s := range all {
			f, err := fileIn(h, s.Ref, path)
			if err != nil {
				a.notice("Snapshot %s is left out: %v", s.Name(), err)
				continue
			}
			v := viewVersion(s, f)
			if v.Status, last = filesnap.Fate(last, f), f; v.Status != "" {
				versions = append(versions, v)
			}
		}
		if slices.Reverse(versions); versions == nil {
			err = neverSeen(p, typed)
		}
		return versions, err
	})
}

func neverSeen(p *project, typed string) error {
	return recovery.WithHint(recovery.Errorf(recovery.ErrNotFound, "no snapshot of %s has %s", p.Name, typed), "`uhoh search <part of the name>` finds a path")
}
