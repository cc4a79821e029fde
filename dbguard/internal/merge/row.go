package merge

import (
	"context"
	"slices"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/state"
	"uhoh/recovery"
	"uhoh/schemas"
)

// rowMerge applies the merge rule to the rows of one table.
type rowMerge struct {
	*Plan
	t *table
	// sameTypes says that saved cells are valid in the target as they are.
	sameTypes bool
	// Of the rows that the event inserted, gone counts those that are not there
	// any more. Of those it deleted, back counts those that are.
	gone, back int64

	before, after, now []rows.Cell
	row                rows.Row
}

func newRowMerge(p *Plan, t *table, saved *state.Table) *rowMerge {
	return &rowMerge{Plan: p, t: t, row: rows.Row{}, sameTypes: saved != nil && !slices.ContainsFunc(t.Fields, func(f schemas.Field) bool {
		i := saved.Position(f.Name)
		return i < 0 || saved.Fields[i].Type != f.Type
	})}
}

// merge decides on one change. present.old is the row as it is now, or nil.
func (m *rowMerge) merge(before, after rows.Row, present op) error {
	m.before, m.after, m.now = before.Split(m.before), after.Split(m.after), present.old.Split(m.now)
	switch {
	case before == nil && after == nil:
		return nil
	case before == nil:
		return m.reverseInsert(present)
	case after == nil:
		return m.reverseDelete(before, present)
	}
	return m.reverseUpdate(before, present)
}

// differs reports whether two rows disagree in a column that both have.
func (m *rowMerge) differs(a, b []rows.Cell) bool {
	for i, f := range m.t.Fields {
		if !f.Incidental && !a[i].IsAbsent() && !b[i].IsAbsent() && !a[i].Equal(b[i]) {
			return true
		}
	}
	return false
}

func (m *rowMerge) reverseInsert(present op) error {
	if present.old == nil {
		m.gone++
		return nil
	}
	changed := m.differs(m.after, m.now)
	for i, f := range m.t.Fields {
		filledSince := m.after[i].IsAbsent() && !m.now[i].IsAbsent() && !m.now[i].IsNull()
		changed = changed || filledSince && !f.HasDefault && !f.Incidental
	}
	if changed && !m.rowConflict(m.t, present.old, recovery.SavedWork, "would be removed, but has been changed since") {
		return nil
	}
	return m.t.add(present)
}

func (m *rowMerge) reverseDelete(before rows.Row, present op) error {
	if present.old == nil {
		return m.t.add(op{new: before, exact: m.sameTypes})
	}
	m.back++
	differs := m.differs(m.before, m.now)
	if differs && !m.rowConflict(m.t, before, recovery.SavedWork, "a different row has this key now") {
		return m.t.taken.Add(nil, before)
	}
	for i, f := range m.t.Fields {
		if !m.before[i].IsAbsent() && !f.Incidental {
			m.now[i] = m.before[i]
		}
	}
	return m.write(present)
}

func (m *rowMerge) reverseUpdate(before rows.Row, present op) error {
	if present.old == nil {
		if m.selectedChange() && m.rowConflict(m.t, before, recovery.SavedWork, "has been deleted since") {
			return m.t.add(op{new: before, exact: m.sameTypes})
		}
		return nil
	}
	for i, f := range m.t.Fields {
		b, a, n := m.before[i], m.after[i], m.now[i]
		if f.Incidental || b.IsAbsent() || !m.selection.hasColumn(f.Name) {
			continue
		}
		// A column that was dropped is as the event left it until someone fills it.
		if n.IsAbsent() || a.IsAbsent() && (n.IsNull() || m.Interrupted != nil) {
			a, n = rows.Absent, rows.Absent
		}
		verdict := recovery.Merge(b, a, n, rows.Cell.Equal)
		if verdict == recovery.PutBack ||
			verdict == recovery.Clash && m.rowConflict(m.t, before, recovery.SavedWork, "%s has been changed since", f.Name) {
			m.now[i] = b
		}
	}
	return m.write(present)
}

// selectedChange reports whether the event changed a value that the request asks for.
func (m *rowMerge) selectedChange() bool {
	for i, f := range m.t.Fields {
		b, a := m.before[i], m.after[i]
		if !f.Incidental && m.selection.hasColumn(f.Name) && !b.IsAbsent() && !a.IsAbsent() && !b.Equal(a) {
			return true
		}
	}
	return false
}

// write makes an update of the merged cells, unless they are the present ones.
func (m *rowMerge) write(present op) error {
	if m.row = rows.Join(m.row[:0], m.now); slices.Equal(m.row, present.old) {
		return nil
	}
	present.new, present.exact = m.row, m.sameTypes && !m.differs(m.before, m.now) && !slices.ContainsFunc(m.now, rows.Cell.IsAbsent)
	return m.t.add(present)
}

// checkReplaced guards an update of a table without a key. A changed row that
// is gone, while its old form is not back, has been changed again; bringing the
// old form back would make two of it.
func (m *rowMerge) checkReplaced(ctx context.Context) error {
	if m.gone <= m.back || m.conflict(m.t.ID, recovery.SavedWork,
		"%d of the updated rows have changed again since, and there is no key to tell which", m.gone-m.back) == recovery.Overwritten {
		return nil
	}
	return m.t.eachOp(ctx, func(o op) error {
		m.t.skip(o)
		return nil
	})
}
