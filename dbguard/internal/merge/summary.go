package merge

import (
	"bytes"
	"context"
	"slices"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/state"
	"uhoh/recovery"
)

// summary sums up the rows that a table is to hold.
type summary struct {
	recovery.TableCount
	rows int64
	sum  rows.Sum
}

func (t *table) summarize(ctx context.Context) (*summary, error) {
	if t.summary != nil {
		return t.summary, nil
	}
	s := &summary{TableCount: recovery.TableCount{Name: t.Path()}}
	if t.wholeAsSaved() {
		s.Inserted, s.rows, s.sum = t.whole.Count(), t.whole.Count(), t.whole.Saved.Sum
		t.summary = s
		return s, nil
	}
	if t.now != nil && slices.Equal(t.now.Names(), t.Names()) {
		s.sum = t.now.Saved.Sum
	} else if err := t.shaped(ctx, t.now, func(_ int64, row rows.Row) error {
		s.sum.Add(rows.Hash(row))
		return nil
	}); err != nil {
		return nil, err
	}
	err := t.eachOp(ctx, func(o op) error {
		switch {
		case o.old == nil:
			s.Inserted++
		case o.new == nil:
			s.Deleted++
		default:
			s.Updated++
		}
		if o.old != nil {
			s.sum.Remove(rows.Hash(o.old))
		}
		if o.new != nil {
			s.sum.Add(rows.Hash(o.new))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	s.rows, t.summary = t.now.Count()+s.Inserted-s.Deleted, s
	return s, nil
}

// wholeAsSaved reports whether the table gets exactly the saved rows, and nothing else.
func (t *table) wholeAsSaved() bool {
	return t.whole != nil && t.skipped.count+t.ops.Len() == 0 && slices.Equal(t.whole.Names(), t.Names())
}

// asBefore reports whether the tables will hold just what they held before.
// Then they satisfy every constraint that they did, and need no check.
func asBefore(ctx context.Context, tables ...*table) (bool, error) {
	for _, t := range tables {
		if len(t.before) == 0 || !t.readable() || !state.SameLayout(t.before[0].Table, t.Table) {
			return false, nil
		}
		s, err := t.summarize(ctx)
		if err != nil || s.rows != t.before[0].Count() || s.sum != t.before[0].Saved.Sum {
			return false, err
		}
	}
	return true, nil
}

// values extracts the value that a row has in the columns of a constraint.
type values struct {
	folded     []bool
	positions  []int
	nullsEqual bool
	cells      []rows.Cell
	value      []byte
}

// values returns nil if the table does not store all the columns.
func (t *table) values(columns []string, folded []bool) *values {
	v := &values{positions: t.Positions(columns), folded: folded}
	if len(v.positions) == 0 {
		return nil
	}
	return v
}

// folding says which of the columns compare without regard to case.
func (t *table) folding(columns []string) []bool {
	folded := make([]bool, len(columns))
	for i, position := range t.Positions(columns) {
		folded[i] = t.Fields[position].Folded
	}
	return folded
}

// of returns nil for no row, or one that the constraint does not apply to. The
// result, valid until the next call, ends in a newline so that none is the start of another.
func (v *values) of(row rows.Row) []byte {
	if row == nil {
		return nil
	}
	v.cells, v.value = row.Split(v.cells), v.value[:0]
	for i, position := range v.positions {
		cell := v.cells[position]
		if cell.IsAbsent() || cell.IsNull() && !v.nullsEqual {
			return nil
		}
		start := len(v.value)
		v.value = append(append(v.value, cell...), '\n')
		for j := start; v.folded[i] && j < len(v.value); j++ {
			// Only ASCII: every case-blind collation agrees on it, so no clash is invented.
			if c := v.value[j]; 'A' <= c && c <= 'Z' {
				v.value[j] += 'a' - 'A'
			}
		}
	}
	return v.value
}

// changes reports whether an operation gives the row another value.
func (v *values) changes(o op) bool {
	if o.old == nil || o.new == nil {
		return true
	}
	return !bytes.Equal(slices.Clone(v.of(o.old)), v.of(o.new))
}
