package merge

import (
	"context"
	"slices"

	"uhoh/dbguard/internal/change"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/sqltype"
	"uhoh/dbguard/internal/state"
	"uhoh/recovery"
)

// rowMerge applies the merge rule to the rows of one table.
type rowMerge struct {
	*Plan
	t *table
	// sameTypes says that saved cells are valid in the target as they are.
	sameTypes bool
	// retyped marks the columns whose type is not the saved one.
	retyped []bool
	// doubtful says that the event's inserts may be no part of it.
	doubtful bool
	// Of the rows that the event inserted, gone counts those that are not there
	// any more. Of those it deleted, back counts those that are.
	gone, back int64

	before, after, now []rows.Cell
	row                rows.Row
}

func newRowMerge(p *Plan, t *table, saved *state.Table) *rowMerge {
	m := &rowMerge{Plan: p, t: t, row: rows.Row{}, retyped: make([]bool, len(t.Fields))}
	for i, f := range t.Fields {
		m.retyped[i] = saved != nil && saved.Position(f.Name) >= 0 && saved.Fields[saved.Position(f.Name)].Type != f.Type
	}
	m.sameTypes = saved != nil && !slices.Contains(m.retyped, true)
	for _, step := range p.Steps {
		m.doubtful = m.doubtful || step.Detail.Part == change.Loss &&
			slices.ContainsFunc(step.Detail.Tables, func(d change.TableDetail) bool { return d.Before == t.ID && d.Doubtful })
	}
	return m
}

// same compares two cells of a column. A value is still the same after its column has been widened.
func (m *rowMerge) same(position int, a, b rows.Cell) bool {
	return a.Equal(b) || m.retyped[position] && sqltype.Plain(string(a)) == sqltype.Plain(string(b))
}

// fits reports a conflict if the present type would cut or round the saved value at position, or with -1 any.
func (m *rowMerge) fits(before rows.Row, position int) bool {
	for i, f := range m.t.Fields {
		if cell := m.before[i]; (position < 0 || i == position) && m.retyped[i] && !cell.IsNull() && m.Engine.Holds(f, cell) == sqltype.No {
			return m.rowConflict(m.t, before, recovery.SavedWork, "its value does not fit the type that %s has now", f.Name)
		}
	}
	return true
}

func (m *rowMerge) insert(before rows.Row) error {
	if !m.fits(before, -1) {
		return nil
	}
	return m.t.add(op{new: before, exact: m.sameTypes && !slices.ContainsFunc(m.before, rows.Cell.IsAbsent)})
}

// unwritten reports whether the present row has nothing in a column but what it got when that was added.
func (m *rowMerge) unwritten(position int) bool {
	cell := m.now[position]
	return cell.IsAbsent() || cell.IsNull() || m.isDefault(m.target, m.t.Table, position, cell)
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

// differing counts the columns in which two rows both have a value, and disagree.
func (m *rowMerge) differing(a, b []rows.Cell) (count int) {
	for i, f := range m.t.Fields {
		if !f.Incidental && !a[i].IsAbsent() && !b[i].IsAbsent() && !m.same(i, a[i], b[i]) {
			count++
		}
	}
	return count
}

func (m *rowMerge) reverseInsert(present op) error {
	if present.old == nil {
		m.gone++
		return nil
	}
	changed := m.differing(m.after, m.now) > 0
	for i, f := range m.t.Fields {
		changed = changed || !f.Incidental && m.after[i].IsAbsent() && !m.unwritten(i)
	}
	reason := "would be removed, but has been changed since"
	if m.doubtful {
		reason = "may be a new row, which skip keeps, or a lost row's changed form, which overwrite removes"
	}
	if (changed || m.doubtful) && !m.rowConflict(m.t, present.old, recovery.SavedWork, "%s", reason) {
		return nil
	}
	return m.t.add(present)
}

func (m *rowMerge) reverseDelete(before rows.Row, present op) error {
	if present.old == nil {
		return m.insert(before)
	}
	m.back++
	differing := m.differing(m.before, m.now)
	present.supplants = differing > 0 && 2*differing >= len(m.t.Fields)-len(m.t.RowKey())
	if differing > 0 && !m.rowConflict(m.t, before, recovery.SavedWork, "a different row has this key now") {
		return m.t.taken.Add(nil, before)
	}
	for i, f := range m.t.Fields {
		if !m.before[i].IsAbsent() && !f.Incidental && !m.same(i, m.before[i], m.now[i]) {
			m.now[i] = m.before[i]
		}
	}
	return m.write(present)
}

func (m *rowMerge) reverseUpdate(before rows.Row, present op) error {
	if present.old == nil {
		if m.selectedChange() && m.rowConflict(m.t, before, recovery.SavedWork, "has been deleted since") {
			return m.insert(before)
		}
		return nil
	}
	for i, f := range m.t.Fields {
		b, a, n := m.before[i], m.after[i], m.now[i]
		if f.Incidental || b.IsAbsent() || !m.selection.hasColumn(f.Name) {
			continue
		}
		// A column that was dropped is as the event left it until someone fills it.
		if n.IsAbsent() || a.IsAbsent() && (m.Interrupted != nil || !b.Equal(n) && m.unwritten(i)) {
			a, n = rows.Absent, rows.Absent
		}
		verdict := recovery.Merge(b, a, n, func(x, y rows.Cell) bool { return m.same(i, x, y) })
		if verdict == recovery.Clash && m.rowConflict(m.t, before, recovery.SavedWork, "%s has been changed since", f.Name) {
			verdict = recovery.PutBack
		}
		if verdict == recovery.PutBack && m.fits(before, i) {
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
	present.new, present.exact = m.row, m.sameTypes && slices.EqualFunc(m.before, m.now, rows.Cell.Equal) && !slices.ContainsFunc(m.now, rows.Cell.IsAbsent)
	return m.t.add(present)
}

// checkReplaced guards an update of a table without a key. A changed row that
// is gone, while its old form is not back, has been changed again; bringing the
// old form back would make two of it.
func (m *rowMerge) checkReplaced(ctx context.Context) error {
	if m.gone <= m.back || m.doubtful || m.conflict(m.t.ID, recovery.SavedWork,
		"%d of the updated rows have changed again since, and there is no key to tell which", m.gone-m.back) == recovery.Overwritten {
		return nil
	}
	return m.t.eachOp(ctx, func(o op) error {
		m.t.skip(o)
		return nil
	})
}
