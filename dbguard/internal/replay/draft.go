package replay

import (
	"context"
	"errors"
	"slices"

	"uhoh/dbguard/internal/change"
	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/journal"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/state"
	"uhoh/schemas"
)

// Doubt says that the feed does not fit the saved rows of a table.
type Doubt struct{ Table schemas.ID }

func (d Doubt) Error() string { return "the feed does not fit the saved rows of " + d.Table.Path() }

// draft is a state with changes on their way into it.
type draft struct {
	ctx    context.Context
	finder *state.Finder
	base   *state.State
	tables map[schemas.ID]*tableDraft
	// recent spares a run of changes to one table the search.
	recent *tableDraft
	// counted has what its bulks know of the comparison with base.
	counted []*change.Counted
}

type tableDraft struct {
	*state.Editor
	id        schemas.ID
	truncated bool
	drawing   drawing
}

func newDraft(ctx context.Context, finder *state.Finder, base *state.State) *draft {
	return &draft{ctx: ctx, finder: finder, base: base, tables: map[schemas.ID]*tableDraft{}}
}

func (d *draft) table(id schemas.ID) (*tableDraft, error) {
	if d.recent == nil || d.recent.id != id {
		d.recent = d.tables[id]
	}
	if d.recent != nil {
		return d.recent, nil
	}
	saved := d.base.Table(id)
	if !saved.Captured() {
		return nil, Doubt{id}
	}
	editor, err := state.NewEditor(d.ctx, saved, d.finder)
	t := &tableDraft{Editor: editor, id: id, drawing: newDrawing(saved, d.base)}
	d.tables[id] = t
	return t, err
}

// expect says that many rows like this one are about to be removed.
func (d *draft) expect(id schemas.ID, removals int64, like rows.Row) error {
	t, err := d.table(id)
	if err == nil {
		t.Expect(int(removals), int(removals)*len(like))
	}
	return err
}

func (d *draft) apply(r record) error {
	if r.bulk != nil {
		return d.applyBulk(r.bulk)
	}
	return d.change(r.id, r.op, r.row)
}

func (d *draft) change(id schemas.ID, op journal.Op, row rows.Row) error {
	t, err := d.table(id)
	switch {
	case err != nil:
		return err
	case op == journal.Remove:
		return t.Remove(row)
	case op == journal.Truncate:
		t.Clear()
		t.truncated = true
		t.drawing.clear()
		return nil
	case !t.drawing.add(row):
		return Doubt{id}
	}
	return t.Add(row)
}

// finish returns the changed state, which is not stored yet. Its counters go no further than those of later.
func (d *draft) finish(later *state.State) (*state.State, error) {
	defer d.close()
	s := d.base.Clone()
	for id, t := range d.tables {
		record, err := t.Finish()
		if errors.Is(err, state.ErrNoSuchRow) {
			return nil, Doubt{id}
		} else if err != nil {
			return nil, err
		}
		if t.truncated {
			record.Storage += "+" // any other value tells a truncation from a delete
		}
		s.Set(record)
		for _, column := range t.drawing {
			c := s.Counter(column.counter)
			*c = column.follow(*c, later.Counter(column.counter), t.truncated)
		}
	}
	return s, nil
}

func (d *draft) close() {
	for _, t := range d.tables {
		t.Close()
	}
}

// undo takes a change out of the draft.
func (d *draft) undo(id schemas.ID, op journal.Op, row rows.Row) error {
	t, err := d.table(id)
	switch {
	case err != nil:
		return err
	case op == journal.Add:
		return t.Remove(row)
	}
	return t.Add(row)
}

// Rewind takes out of a table that has just been read what it has beyond the picture.
func Rewind(ctx context.Context, s *state.State, id schemas.ID, finder *state.Finder, ahead func(engine.ChangeSink) error) error {
	r := rewinder{newDraft(ctx, finder, s), id}
	defer r.close()
	if err := ahead(r); err != nil || len(r.tables) == 0 {
		return err
	}
	record, err := r.tables[id].Finish()
	if errors.Is(err, state.ErrNoSuchRow) {
		return engine.ErrRetry
	}
	s.Set(record)
	return err
}

// rewinder can only take back rows. After anything else, the read has to start again.
type rewinder struct {
	*draft
	id schemas.ID
}

func (r rewinder) row(t *schemas.Table, op journal.Op, row rows.Row) error {
	if t.ID != r.id {
		return nil
	}
	return r.undo(t.ID, op, row)
}

func (r rewinder) spoiled(tables ...schemas.ID) error {
	if len(tables) == 0 || slices.Contains(tables, r.id) {
		return engine.ErrRetry
	}
	return nil
}

func (r rewinder) Remove(t *schemas.Table, row rows.Row) error { return r.row(t, journal.Remove, row) }
func (r rewinder) Add(t *schemas.Table, row rows.Row) error    { return r.row(t, journal.Add, row) }
func (r rewinder) Truncate(t *schemas.Table) error             { return r.spoiled(t.ID) }
func (r rewinder) Redefine(id schemas.ID) error                { return r.spoiled(id) }
func (r rewinder) Break(_ string, tables ...schemas.ID) error  { return r.spoiled(tables...) }
func (r rewinder) Commit(engine.Transaction) error             { return nil }
