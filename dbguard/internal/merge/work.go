package merge

import (
	"bytes"
	"context"
	"slices"

	"uhoh/dbguard/internal/change"
	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/schemas"
)

// makeWork turns the plan into what the engine writes, and what the user reads.
func (p *Plan) makeWork(ctx context.Context) error {
	p.Work.Schema = schemas.Migrate(p.Now.Catalog, p.target)
	p.Preview.Objects = change.Describe(schemas.Diff(p.Now.Catalog, p.target))
	for _, id := range p.parentsFirst() {
		t := p.table(id)
		if err := p.previewTable(ctx, t); err != nil {
			return err
		}
		work := engine.TableWork{Table: t.Table}
		var err error
		switch {
		case p.Work.Schema.Creates(id):
			work.Insert, err = t.inserts(ctx, func(visit func(rows.Row) error) error { return t.result(ctx, visit) })
		case t.hasOps():
			err = t.changes(ctx, &work)
		}
		if err != nil {
			return err
		}
		if work.Delete.Count+work.Update.Count > 0 || len(work.Insert) > 0 {
			p.Work.Tables = append(p.Work.Tables, work)
		}
	}
	p.previewRemovals()
	if scope := p.Request.Scope; !p.matched && p.Request.Steps != nil && scope.Columns != nil {
		p.Preview.Warn("nothing in this event matches; --columns only takes values that were overwritten, not rows that were deleted")
	} else if !p.matched && p.Request.Steps != nil && !scope.IsZero() {
		p.Preview.Warn("nothing in this event matches the chosen tables or rows")
	}
	return p.planCounters(ctx)
}

func (p *Plan) parentsFirst() []schemas.ID {
	var order []schemas.ID
	seen := map[schemas.ID]bool{}
	var place func(*schemas.Table)
	place = func(t *schemas.Table) {
		if t == nil || seen[t.ID] {
			return
		}
		seen[t.ID] = true
		place(p.target.Table(t.Layout.Parent))
		for _, key := range t.References {
			for _, parent := range p.holders(key.Reference.Parent) {
				place(parent.Table)
			}
		}
		order = append(order, t.ID)
	}
	for _, t := range p.target.Tables() {
		place(t)
	}
	return order
}

// changes fills in the work for a table that stays. An update is only one
// while the table has a key and the row keeps it.
func (t *table) changes(ctx context.Context, work *engine.TableWork) error {
	work.Key = t.now.RowKey()
	keyer := rows.NewKeyer(t.Positions(work.Key), false)
	var oldKey []byte
	isUpdate := func(o op) bool {
		if work.Key == nil || o.old == nil || o.new == nil {
			return false
		}
		oldKey = append(oldKey[:0], keyer.Key(o.old)...)
		return bytes.Equal(oldKey, keyer.Key(o.new))
	}
	stream := func(updates bool, side func(op) rows.Row) rows.Stream {
		return func(visit func(rows.Row) error) error {
			return t.eachOp(ctx, func(o op) error {
				if row := side(o); row != nil && isUpdate(o) == updates {
					return visit(row)
				}
				return nil
			})
		}
	}
	oldRow, newRow := func(o op) rows.Row { return o.old }, func(o op) rows.Row { return o.new }
	work.Delete = engine.Rows{Columns: t.Names(), Each: stream(false, oldRow)}
	work.Update = engine.Rows{Columns: t.Names(), Each: stream(true, newRow)}

	var err error
	if work.Insert, err = t.inserts(ctx, stream(false, newRow)); err != nil || t.touched.count == 0 {
		return err
	}
	var was, is []rows.Cell
	return t.eachOp(ctx, func(o op) error {
		if !isUpdate(o) {
			if o.old != nil {
				work.Delete.Count++
			}
			return nil
		}
		work.Update.Count++
		was, is = o.old.Split(was), o.new.Split(is)
		for i, f := range t.Fields {
			if !was[i].Equal(is[i]) && !slices.Contains(work.Updated, f.Name) {
				work.Updated = append(work.Updated, f.Name)
			}
		}
		return nil
	})
}

// inserts groups rows by the columns that they have values for. Rows that have
// them all come first, so that a default never takes a number that one of them needs.
func (t *table) inserts(ctx context.Context, all rows.Stream) ([]engine.Rows, error) {
	if t.wholeAsSaved() {
		if t.whole.Count() == 0 {
			return nil, nil
		}
		return []engine.Rows{{Columns: t.Names(), Count: t.whole.Count(), Each: all}}, nil
	}
	names := t.Names()
	var cells []rows.Cell
	var present []string
	columnsOf := func(row rows.Row) []string {
		if !bytes.Contains(row, rows.Absent) {
			return names
		}
		cells, present = row.Split(cells), present[:0]
		for i, name := range names {
			if !cells[i].IsAbsent() {
				present = append(present, name)
			}
		}
		return present
	}
	var groups []engine.Rows
	err := all(func(row rows.Row) error {
		columns := columnsOf(row)
		i := slices.IndexFunc(groups, func(g engine.Rows) bool { return slices.Equal(g.Columns, columns) })
		if i < 0 {
			i, groups = len(groups), append(groups, engine.Rows{Columns: slices.Clone(columns)})
		}
		groups[i].Count++
		return ctx.Err()
	})
	for i, g := range groups {
		shaper := rows.NewShaper(names, g.Columns)
		groups[i].Each = func(visit func(rows.Row) error) error {
			return all(func(row rows.Row) error {
				if !slices.Equal(columnsOf(row), g.Columns) {
					return nil
				}
				return visit(shaper.Shape(row))
			})
		}
	}
	slices.SortStableFunc(groups, func(a, b engine.Rows) int { return len(b.Columns) - len(a.Columns) })
	return groups, err
}
