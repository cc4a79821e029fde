package check

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"strings"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
	"uhoh/dbguard/internal/state"
	"uhoh/dbguard/statement"
	"uhoh/schemas"
)

// foreignKey is a foreign key with what it does to the rows that refer to a parent's.
type foreignKey struct {
	*schemas.Object
	statement.KeyActions
}

func foreignKeys(catalog *schemas.Catalog, d statement.Dialect) []foreignKey {
	var keys []foreignKey
	for _, o := range catalog.Objects() {
		if o.Reference != nil {
			keys = append(keys, foreignKey{o, statement.ActionsOf(d, o.Definition)})
		}
	}
	return keys
}

// label is the key as people know it. SQLite's keys often have no name.
func (k foreignKey) label() string {
	return "foreign key " + k.Of.Path() + " (" + strings.Join(k.Reference.Columns, ", ") + ")"
}

// keysTo returns the foreign keys that refer to the rows of a table.
func (c *checker) keysTo(table schemas.ID) []foreignKey {
	lineage := c.lineage(table)
	var keys []foreignKey
	for _, k := range c.keys {
		if slices.Contains(lineage, k.Reference.Parent) && !c.dropped[k.ID] {
			keys = append(keys, k)
		}
	}
	return keys
}

// children returns the tables that hold a key's rows. Partitions share their table's keys; heirs do not.
func (c *checker) children(k foreignKey) []*state.Table {
	t := c.catalog.Table(k.Of)
	return c.holders(k.Of, t == nil || !t.Layout.NoRows)
}

// referring picks the rows of child that refer to one of parents through k.
func (c *checker) referring(ctx context.Context, k foreignKey, parents picked, child *state.Table) (picked, error) {
	p := c.remaining(child)
	p.precision = worse(p.precision, parents.precision)
	if c.keysInDoubt {
		p.precision = worse(p.precision, AtMost)
	}
	from, to := child.Positions(k.Reference.Columns), parents.table.Positions(k.Reference.ParentColumns)
	if parents.precision == Unknown || from == nil || len(to) != len(from) {
		p.precision = worse(c.remaining(child).precision, AtMost)
		return p, nil
	}
	folded := make([]bool, len(to))
	for i, position := range to {
		folded[i] = parents.table.Fields[position].Folded
	}
	// Both sides are sorted on disk, so that memory does not grow with them.
	wanted, offered, filter := spill.NewSorter(c.dir), spill.NewSorter(c.dir), spill.NewFilter(parents.rows.count())
	defer wanted.Close()
	defer offered.Close()
	err := eachKey(ctx, parents, to, folded, func(_ int64, key []byte) error {
		filter.Add(key)
		return wanted.Add(key)
	})
	if err != nil {
		return p, err
	}
	err = eachKey(ctx, p, from, folded, func(place int64, key []byte) error {
		if !filter.MayHold(key) {
			return nil
		}
		return offered.Add(key, binary.BigEndian.AppendUint64(nil, uint64(place)))
	})
	if err != nil {
		return p, err
	}
	p.rows = nil
	parent, row := wanted.Sorted(), offered.Sorted()
	for ; row.Valid; row.Next() {
		if parent.SkipTo(row.Key); parent.At(row.Key) {
			p.rows.add(int64(binary.BigEndian.Uint64(row.Value)))
		}
	}
	if err := parent.Err(); err != nil {
		return p, err
	}
	return p, row.Err()
}

// eachKey visits the keys of p's rows. A key with a NULL in it refers to nothing.
func eachKey(ctx context.Context, p picked, positions []int, folded []bool, visit func(int64, []byte) error) error {
	var cells []rows.Cell
	var key []byte
	return p.each(ctx, func(place int64, row rows.Row) error {
		cells, key = row.Split(cells), key[:0]
		for i, position := range positions {
			cell := cells[position]
			if cell.IsNull() {
				return nil
			}
			if folded[i] {
				cell = bytes.ToLower(cell)
			}
			key = append(append(key, cell...), '\t')
		}
		return visit(place, key)
	})
}
