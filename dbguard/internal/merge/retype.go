package merge

import (
	"context"
	"errors"
	"slices"

	"uhoh/dbguard/internal/change"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/sqltype"
	"uhoh/dbguard/internal/state"
	"uhoh/recovery"
	"uhoh/schemas"
)

// spareLaterValues looks into each column that gets its old type back. Values
// written since go through that change too, and it must not cut or round them unasked.
func (m *objectMerge) spareLaterValues(ctx context.Context) (amended bool, err error) {
	for _, n := range m.Now.Tables() {
		kept, view := m.successorOf(n)
		if kept == nil || !n.Captured() {
			continue
		}
		for i, now := range view.Fields {
			cause, holds := m.retyping(kept, now)
			column := n.Part(schemas.KindColumn, n.Fields[i].Name)
			if holds == nil || m.convertible[column] {
				continue
			}
			err := m.eachLaterValue(ctx, n, n.Fields[i].Name, func(cell rows.Cell) error {
				if !holds(cell) {
					return errFound
				}
				return nil
			})
			if err != nil && !errors.Is(err, errFound) {
				return false, err
			}
			m.convertible[column] = err == nil ||
				m.conflict(cause, recovery.SavedWork, "as it was, may not hold a value written to %s since", column.Path()) == recovery.Overwritten
			if !m.convertible[column] {
				m.keepType(cause)
				return true, nil
			}
		}
	}
	return false, nil
}

// retyping returns the object whose change narrows a column, and a test for values. That is nil if there is none.
func (m *objectMerge) retyping(kept *schemas.Table, now schemas.Field) (schemas.ID, func(rows.Cell) bool) {
	position := kept.Position(now.Name)
	if position < 0 {
		return schemas.ID{}, nil
	}
	field, column := kept.Fields[position], m.target.Get(kept.Part(schemas.KindColumn, now.Name))
	for _, id := range column.Needs {
		enum := m.target.Get(id)
		if enum == nil || enum.Labels == nil || field.Type[len(field.Type)-1] == ']' {
			continue
		}
		holds := func(cell rows.Cell) bool { return slices.Contains(enum.Labels, string(cell.Value())) }
		if field.Type != now.Type {
			return column.ID, holds
		} else if !schemas.Same(enum, m.Now.Catalog.Get(id)) {
			return id, holds
		}
	}
	if field.Type == now.Type {
		return schemas.ID{}, nil
	}
	return column.ID, func(cell rows.Cell) bool { return m.Engine.Holds(field, cell) == sqltype.Yes }
}

// keepType leaves a column or type as it is now, with the defaults that are written in it.
func (m *objectMerge) keepType(id schemas.ID) {
	m.reset(id)
	for _, part := range slices.Concat(m.Now.Catalog.Parts(id), m.target.Parts(id)) {
		m.reset(part.ID)
	}
}

// eachLaterValue visits the values of a column that the plan has no saved ones for.
func (m *objectMerge) eachLaterValue(ctx context.Context, n *state.Table, name string, visit func(rows.Cell) error) error {
	a := m.after.Table(n.ID)
	if err := eachWritten(ctx, m.Dir, a, n, name, visit); err != nil || a == nil || a.Position(name) < 0 || m.Steps[0].Detail.Part != change.Loss {
		return err
	}
	// The rows that arrived together with the loss stay as well.
	detail := change.TableDetail{Before: n.ID, After: n.ID}
	for _, d := range m.Steps[0].Detail.Tables {
		if d.After == n.ID {
			detail = d
		}
	}
	b, view := detail.Sides(m.before, m.after)
	var cells []rows.Cell
	return detail.Each(ctx, m.Dir, b, view, change.Rest, func(p change.Pair) error {
		if cells = p.After.Split(cells); cells[a.Position(name)].IsNull() {
			return nil
		}
		return visit(cells[a.Position(name)])
	})
}

// eachWritten visits the values, other than NULL, that a column has in now and did not have in then.
func eachWritten(ctx context.Context, dir func() (string, error), then, now *state.Table, name string, visit func(rows.Cell) error) error {
	var was, is []rows.Cell
	return change.NewDiffer(then, now).Each(ctx, dir, func(p change.Pair) error {
		if p.After == nil {
			return nil
		}
		was, is = p.Before.Split(was), p.After.Split(is)
		value := is[now.Position(name)]
		if value.IsNull() || p.Before != nil && then.Position(name) >= 0 && value.Equal(was[then.Position(name)]) {
			return nil
		}
		return visit(value)
	})
}

// isDefault reports whether a cell holds its column's literal default, as it does where nobody has written to it.
func (p *Plan) isDefault(c *schemas.Catalog, t *schemas.Table, position int, cell rows.Cell) bool {
	f := t.Fields[position]
	definition := c.Get(t.Part(schemas.KindDefault, f.Name))
	if definition == nil {
		definition = c.Get(t.Part(schemas.KindColumn, f.Name))
	}
	return f.HasDefault && sqltype.IsDefault(definition.Definition, p.Engine.Display(f, cell))
}
