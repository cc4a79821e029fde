package change

import (
	"context"
	"errors"
	"math"
	"strconv"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
	"uhoh/dbguard/internal/state"
)

// tally counts one table's changed rows.
type tally struct {
	inserted, deleted, updated int64
	// lostValues counts the otherwise unchanged rows that had a value in a dropped column.
	lostValues int64
	// reused counts the updated rows that are really new ones.
	reused int64
	// written stands for the first updated row's new values, and varied says that another got other ones.
	written rows.Sum
	varied  bool
	// strays, if set, lists the inserted and deleted rows, so that a closer look
	// at them need not sort the table again. A deleted row has a key.
	strays *spill.List
}

var deletedMark = []byte{'-'}

func (t *tally) noteStray(mark []byte, row rows.Row) error {
	if t.strays == nil {
		return nil
	}
	return t.strays.Add(mark, row)
}

// eachStray visits the pairs that lack a side.
func (t *tally) eachStray(ctx context.Context, visit func(Pair) error) error {
	c := t.strays.Cursor()
	for ctx.Err() == nil && c.Next() {
		row := rows.Row(c.Value)
		if row == nil {
			row = rows.Row{} // nil would stand for no row
		}
		p := Pair{After: row}
		if len(c.Key) > 0 {
			p = Pair{Before: row}
		}
		if err := visit(p); err != nil {
			return err
		}
	}
	return errors.Join(c.Err(), ctx.Err())
}

func (t *tally) close() {
	if t.strays != nil {
		t.strays.Close()
	}
}

// add counts one pair that differs.
func (t *tally) add(p Pair) error {
	switch {
	case p.Before == nil:
		t.inserted++
		return t.noteStray(nil, p.After)
	case p.After == nil:
		t.deleted++
		return t.noteStray(deletedMark, p.Before)
	case p.Changed == 0:
		t.lostValues += one(p.LostValue)
	case t.updated == 0:
		t.updated, t.written = 1, p.written
	default:
		t.updated, t.varied = t.updated+1, t.varied || p.written != t.written
	}
	return nil
}

// uniform reports whether several rows were updated, all to the same values.
func (t *tally) uniform() bool { return t.updated > 1 && !t.varied }

func (d Detector) count(ctx context.Context, before, after *state.Table) (*tally, error) {
	if before.Count() == 0 || after.Count() == 0 {
		return &tally{deleted: before.Count(), inserted: after.Count()}, nil
	}
	if state.SameRows(before, after) {
		return &tally{}, nil
	}
	for _, c := range d.Counted {
		if c.covers(before, after) {
			return new(c.tally), nil
		}
	}
	t := &tally{}
	if before.Count() == after.Count() { // or those that arrived cannot be those that left
		t.strays = spill.NewList(d.Dir)
	}
	return t, NewDiffer(before, after).Each(ctx, d.Dir, t.add)
}

func one(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

func integer(cell rows.Cell) (int64, bool) {
	n, err := strconv.ParseInt(string(cell), 10, 64)
	return n, err == nil
}

// highestKey returns the highest value of a table's integer key, apart from those in the filter.
func highestKey(ctx context.Context, t *state.Table, except *spill.Filter) (int64, error) {
	highest := int64(math.MinInt64)
	shaper := rows.NewShaper(t.Names(), t.RowKey())
	err := t.Each(ctx, func(r rows.Row) error {
		key := shaper.Shape(r)
		if n, ok := integer(rows.Cell(key)); ok && (except == nil || !except.MayHold(key)) {
			highest = max(highest, n)
		}
		return nil
	})
	return highest, err
}
