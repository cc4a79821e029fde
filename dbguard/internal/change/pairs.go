package change

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
	"uhoh/dbguard/internal/state"
	"uhoh/schemas"
)

// SharedKey returns the columns that identify a row in both tables, either of
// which may be nil. It returns nil if rows can only be matched whole.
func SharedKey(a, b *state.Table) []string {
	switch {
	case a == nil:
		return b.RowKey()
	case b == nil:
		return a.RowKey()
	}
	for _, key := range a.RowKeys() {
		if slices.ContainsFunc(b.RowKeys(), func(other []string) bool { return slices.Equal(key, other) }) {
			return key
		}
	}
	return nil
}

// SharedColumns returns the columns of t that count in a comparison and that
// each of the others, unless nil, has too.
func SharedColumns(t *schemas.Table, others ...*state.Table) []string {
	var names []string
	for _, f := range t.Fields {
		if !f.Incidental && !slices.ContainsFunc(others, func(o *state.Table) bool { return o != nil && o.Position(f.Name) < 0 }) {
			names = append(names, f.Name)
		}
	}
	return names
}

// Pair is a row in two states. A side that lacks it is nil.
type Pair struct {
	Before, After rows.Row
	// Changed counts the shared columns that differ, when both sides have the row.
	Changed int
	// Unlinked says that all of those are foreign keys that became NULL.
	Unlinked bool
	// LostValue says that the row had a value in a column that is gone.
	LostValue bool
	// written stands for the new values of the changed columns.
	written rows.Sum
}

// ID names the pair among those of a table in an event's nth step.
func (p Pair) ID(step int) string {
	sides := []byte{byte(one(p.Before != nil)), byte(one(p.After != nil))}
	both := rows.Hash(p.After).Append(rows.Hash(p.Before).Append(binary.AppendUvarint(sides, uint64(step))))
	return string(rows.Hash(both).Text())
}

// Differ compares the rows of a table in two states.
type Differ struct {
	before, after *state.Table
	// key is nil if rows are matched whole, by the shared columns.
	key, shared []string
	// columns has one for each cell of a row before. aligned says that the rows after have the same.
	columns     []column
	aligned     bool
	dropped     []int
	beforeCells []rows.Cell
	afterCells  []rows.Cell
}

type column struct {
	// inAfter is its position in the other table, or -1 if it is not compared.
	inAfter int
	// link says that it is a foreign key.
	link bool
}

// NewDiffer compares two tables, one of which may be nil.
func NewDiffer(before, after *state.Table) *Differ {
	d := &Differ{before: before, after: after}
	if before == nil || after == nil {
		return d
	}
	d.key, d.shared = SharedKey(before, after), SharedColumns(before.Table, after)
	d.aligned = slices.Equal(before.Names(), after.Names())
	for i, f := range before.Fields {
		c := column{after.Position(f.Name), slices.ContainsFunc(before.References, func(o *schemas.Object) bool {
			return slices.Contains(o.Reference.Columns, f.Name)
		})}
		if f.Incidental {
			c.inAfter = -1
		} else if c.inAfter < 0 {
			d.dropped = append(d.dropped, i)
		}
		d.columns = append(d.columns, c)
	}
	return d
}

// Each visits every row that differs, in no particular order. If a column is gone, that is every row.
func (d *Differ) Each(ctx context.Context, dir spill.Dir, visit func(Pair) error) error {
	switch {
	case d.after.Count() == 0:
		return d.before.Each(ctx, func(r rows.Row) error { return visit(Pair{Before: r}) })
	case d.before.Count() == 0:
		return d.after.Each(ctx, func(r rows.Row) error { return visit(Pair{After: r}) })
	case state.SameRows(d.before, d.after):
		return nil
	}
	unshared := func(walk func(before, after *state.Cursor) error) error {
		return state.Unshared(ctx, d.before, d.after, walk)
	}
	return d.join(dir, unshared, visit)
}

// join pairs the rows that source gives to its walk, and visits those that differ.
func (d *Differ) join(dir spill.Dir, source func(walk func(before, after *state.Cursor) error) error, visit func(Pair) error) error {
	pair := func(before, after rows.Row) error {
		p := Pair{Before: before, After: after}
		if before != nil && after != nil && (d.aligned && bytes.Equal(before, after) || !d.differs(&p)) {
			return nil
		}
		return visit(p)
	}
	left, right := d.side(d.before, dir), d.side(d.after, dir)
	defer left.rest.Close()
	defer right.rest.Close()
	left.other, left.pair = right, pair
	right.other, right.pair = left, func(after, before rows.Row) error { return pair(before, after) }
	left.byBytes, right.byBytes = d.aligned && d.key == nil, d.aligned && d.key == nil
	err := source(func(before, after *state.Cursor) error {
		left.cursor, right.cursor = before, after
		return walk(left, right)
	})
	if err != nil {
		return err
	}
	return finish(left, right, pair)
}

func (d *Differ) side(t *state.Table, dir spill.Dir) *side {
	names := d.key
	if names == nil {
		names = d.shared
	}
	return &side{keyer: rows.NewKeyer(t.Positions(names), d.key == nil), waiting: map[rows.Sum][2]int{}, rest: spill.NewSorter(dir)}
}

func (d *Differ) differs(p *Pair) bool {
	first, before, after := 0, p.Before, p.After
	if d.aligned {
		first, before, after = rows.Trim(before, after)
	}
	return d.cellsDiffer(p, first, before, after)
}

// cellsDiffer takes the cells of a pair from the position first on, as far as they may differ.
func (d *Differ) cellsDiffer(p *Pair, first int, before, after rows.Row) bool {
	d.beforeCells, d.afterCells = before.Split(d.beforeCells), after.Split(d.afterCells)
	unlinked := 0
	for i, c := range d.columns[first:min(first+len(d.beforeCells), len(d.columns))] {
		if c.inAfter < 0 {
			continue
		}
		if after := d.afterCells[c.inAfter-first]; !after.Equal(d.beforeCells[i]) {
			p.Changed++
			p.written.Add(rows.Hash(after))
			if c.link && after.IsNull() {
				unlinked++
			}
		}
	}
	p.Unlinked = unlinked > 0 && unlinked == p.Changed
	p.LostValue = slices.ContainsFunc(d.dropped, func(i int) bool { return !d.beforeCells[i].IsNull() })
	return p.Changed > 0 || len(d.dropped) > 0
}
