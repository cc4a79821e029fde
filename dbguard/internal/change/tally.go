package change

import (
	"context"
	"slices"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
	"uhoh/dbguard/internal/state"
)

// tally counts one table's changed rows, in enough ways to tell afterwards what happened to them.
type tally struct {
	inserted, deleted, updated int64
	// Of the updated rows, those that would be new ones under each kind of Reuse.
	newIfAll, newIfSome int64
	// lostValues counts the otherwise unchanged rows that had a value in a dropped column.
	lostValues  int64
	left, came  content
	keyed, bare bool // bare: every shared column is part of the key
}

// content sums up a set of rows: their values outside the key, and each column alone.
type content struct {
	values  rows.Sum
	columns []rows.Sum
	first   []rows.Sum
	varies  []bool
	cells   []rows.Cell
	buffer  []byte
}

func (c *content) add(row rows.Row, positions []int, keyed bool) {
	c.cells = row.Split(c.cells)
	if keyed {
		c.buffer = rows.Pick(c.buffer[:0], c.cells, positions)
		c.values.Add(rows.Hash(c.buffer))
		return
	}
	if c.columns == nil {
		c.columns, c.varies = make([]rows.Sum, len(positions)), make([]bool, len(positions))
		for _, p := range positions {
			c.first = append(c.first, rows.Hash(c.cells[p]))
		}
	}
	for i, p := range positions {
		hash := rows.Hash(c.cells[p])
		c.columns[i].Add(hash)
		c.varies[i] = c.varies[i] || hash != c.first[i]
	}
}

func count(ctx context.Context, dir spill.Dir, before, after *state.Table) (*tally, error) {
	if before.Count() == 0 || after.Count() == 0 {
		return &tally{deleted: before.Count(), inserted: after.Count()}, nil
	}
	d := NewDiffer(before, after)
	values := slices.DeleteFunc(slices.Clone(d.shared), func(name string) bool { return slices.Contains(d.key, name) })
	inBefore, inAfter := before.Positions(values), after.Positions(values)
	t := &tally{keyed: d.key != nil, bare: len(values) == 0}
	return t, d.Each(ctx, dir, func(p Pair) error {
		switch {
		case p.Before == nil:
			t.inserted++
		case p.After == nil:
			t.deleted++
		case p.Changed == 0:
			t.lostValues += one(p.LostValue)
			return nil
		default:
			t.updated++
			t.newIfAll += one(d.isNewRow(p, AllReused))
			t.newIfSome += one(d.isNewRow(p, SomeReused))
		}
		if p.Before != nil {
			t.left.add(p.Before, inBefore, t.keyed)
		}
		if p.After != nil {
			t.came.add(p.After, inAfter, t.keyed)
		}
		return nil
	})
}

func one(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

func (t *tally) balanced() bool { return t.deleted > 0 && t.deleted == t.inserted }

// replaced reports whether the rows that arrived are those that left. With a
// key, all their other values must be the same. Without one, it takes half of
// the columns, or one that tells the rows apart.
func (t *tally) replaced() bool {
	if !t.balanced() || t.bare {
		return false
	}
	if t.keyed {
		return t.left.values == t.came.values
	}
	same := 0
	for i, sum := range t.left.columns {
		if sum == t.came.columns[i] {
			if same++; t.left.varies[i] {
				return true
			}
		}
	}
	return same > 0 && 2*same >= len(t.left.columns)
}

// reused returns how many apparent updates are new rows.
func (t *tally) reused(reuse Reuse) int64 {
	switch reuse {
	case AllReused:
		return t.newIfAll
	case SomeReused:
		return t.newIfSome
	}
	return 0
}
