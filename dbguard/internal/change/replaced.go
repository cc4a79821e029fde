package change

import (
	"context"
	"math"
	"math/big"
	"slices"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
	"uhoh/dbguard/internal/state"
	"uhoh/schemas"
)

const (
	// beyondChance is how many unlike rows do not leave and arrive with the same values by coincidence.
	beyondChance = 5
	// mostRemembered bounds the values that are looked for in the rest of the table.
	mostRemembered = 100_000
)

// findReplacements looks for updates that show as a delete and an insert: of a
// key, in a table without one, or across the partitions of a table.
func (d Detector) findReplacements(ctx context.Context, before *state.State, tables []*tableChange) error {
	suspects := map[schemas.ID][]*tableChange{}
	for _, c := range tables {
		if c.inserted+c.deleted > 0 && c.before != nil && c.after != nil {
			root := partitionRoot(before.Catalog, c.before.Table)
			suspects[root] = append(suspects[root], c)
		}
	}
	for _, members := range suspects {
		if err := (&inquiry{dir: d.Dir, state: before, members: members}).run(ctx); err != nil {
			return err
		}
	}
	for _, c := range tables {
		if parent := c.rekeyedParent(tables); parent != nil && !c.Replaced {
			c.Replaced, c.Doubtful = true, parent.Doubtful
		}
	}
	return nil
}

// rekeyedParent finds the table whose changed keys this one's have followed.
func (c *tableChange) rekeyedParent(all []*tableChange) *tableChange {
	for _, parent := range all {
		follows := func(o *schemas.Object) bool { return o.Reference.Parent == parent.Before }
		if c.deleted > 0 && c.deleted == c.inserted && parent.Replaced && slices.ContainsFunc(c.before.References, follows) {
			return parent
		}
	}
	return nil
}

// inquiry weighs whether the rows that arrived in a table, or in its partitions,
// are those that left. Wrongly yes, and a recovery deletes new rows; wrongly no,
// and it doubles old ones. So where the evidence is weak, the user is asked.
type inquiry struct {
	dir     spill.Dir
	state   *state.State
	members []*tableChange
	// key is nil unless there is one member, and it has a key.
	key, columns []string
	// kept lists the columns whose values are the same, as a multiset, in the rows that left and that arrived.
	kept []string
}

func (q *inquiry) run(ctx context.Context) error {
	var deleted, inserted, total int64
	first := q.members[0]
	q.columns = SharedColumns(first.before.Table, first.after)
	for _, c := range q.members {
		deleted, inserted, total = deleted+c.deleted, inserted+c.inserted, total+c.before.Count()
		q.columns = slices.DeleteFunc(q.columns, func(name string) bool { return c.before.Position(name) < 0 || c.after.Position(name) < 0 })
	}
	if deleted != inserted {
		return nil
	}
	if len(q.members) == 1 {
		q.key = SharedKey(first.before, first.after)
	}
	if err := q.findKept(ctx); err != nil {
		return err
	}
	values := slices.DeleteFunc(slices.Clone(q.columns), func(name string) bool { return slices.Contains(q.key, name) })
	lostValue := slices.ContainsFunc(values, func(name string) bool { return !slices.Contains(q.kept, name) })
	if len(q.kept) == 0 || q.key != nil && lostValue {
		return nil
	}
	same, telling, err := q.weigh(ctx, total)
	if err != nil || !same {
		return err
	}
	replaced, doubtful := telling, false
	if q.key == nil && !telling {
		replaced, doubtful = 2*len(q.kept) >= len(q.columns), true
	} else if q.key != nil && telling {
		doubtful = len(values) == 0 && deleted < beyondChance
		if !doubtful {
			if doubtful, err = q.drewFreshKeys(ctx); err != nil {
				return err
			}
		}
	}
	for _, c := range q.members {
		c.Replaced, c.Doubtful = replaced, replaced && doubtful
	}
	return nil
}

// each visits the named cells of the rows that left, and of those that arrived.
// Where there is a key, an update counts as both, since keys may have shifted onto each other.
func (q *inquiry) each(ctx context.Context, names []string, visit func(cells []rows.Cell, left bool)) error {
	var all, picked []rows.Cell
	for _, c := range q.members {
		positions := [2][]int{c.before.Positions(names), c.after.Positions(names)}
		each := c.eachStray
		if c.strays == nil || q.key != nil && c.updated > 0 {
			each = func(ctx context.Context, visit func(Pair) error) error {
				return NewDiffer(c.before, c.after).Each(ctx, q.dir, visit)
			}
		}
		err := each(ctx, func(p Pair) error {
			for side, row := range [2]rows.Row{p.Before, p.After} {
				if row != nil && (p.Before == nil || p.After == nil || q.key != nil && p.Changed > 0) {
					all, picked = row.Split(all), picked[:0]
					for _, position := range positions[side] {
						picked = append(picked, all[position])
					}
					visit(picked, side == 0)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func balance(sum *rows.Sum, hash rows.Sum, left bool) {
	if left {
		sum.Add(hash)
	} else {
		sum.Remove(hash)
	}
}

func (q *inquiry) findKept(ctx context.Context) error {
	sums := make([]rows.Sum, len(q.columns))
	err := q.each(ctx, q.columns, func(cells []rows.Cell, left bool) {
		for i, cell := range cells {
			balance(&sums[i], rows.Hash(cell), left)
		}
	})
	for i, name := range q.columns {
		if sums[i] == (rows.Sum{}) {
			q.kept = append(q.kept, name)
		}
	}
	return err
}

// weigh reports whether the kept columns are the same row for row, and whether
// they tell rows apart well enough for that to mean something.
func (q *inquiry) weigh(ctx context.Context, total int64) (same, telling bool, err error) {
	var sum rows.Sum
	var buffer []byte
	var count int64
	values := map[rows.Sum]bool{}
	err = q.each(ctx, q.kept, func(cells []rows.Cell, left bool) {
		buffer = rows.Join(buffer[:0], cells)
		if balance(&sum, rows.Hash(buffer), left); left {
			if count++; len(values) < mostRemembered {
				values[rows.Hash(buffer)] = true
			}
		}
	})
	switch {
	case err != nil || sum != rows.Sum{}:
		return false, false, err
	case len(values) >= beyondChance:
		return true, true, nil
	case count == total:
		return true, len(values) > 1 || count == 1, nil
	}
	// A few values are telling if no other row has them.
	for _, c := range q.members {
		shaper := rows.NewShaper(c.before.Names(), q.kept)
		err := c.before.Each(ctx, func(r rows.Row) error {
			count -= one(values[rows.Hash(shaper.Shape(r))])
			return nil
		})
		if err != nil {
			return false, false, err
		}
	}
	return true, count == 0, nil
}

// drewFreshKeys reports whether the rows that arrived begin with the number that the next insert would have got.
func (q *inquiry) drewFreshKeys(ctx context.Context) (bool, error) {
	c := q.members[0]
	i := slices.IndexFunc(q.state.Counters, c.drawsFrom)
	if len(q.key) != 1 || i < 0 && !c.before.Layout.ReusesKeys || c.updated > 0 {
		return false, nil
	}
	lowest := int64(math.MaxInt64)
	err := q.each(ctx, q.key, func(cells []rows.Cell, left bool) {
		if n, ok := integer(cells[0]); ok && !left {
			lowest = min(lowest, n)
		}
	})
	if err != nil {
		return false, err
	}
	if i >= 0 {
		counter := q.state.Counters[i]
		return !counter.Passed(big.NewInt(lowest)) && counter.Passed(big.NewInt(lowest-1)), nil
	}
	highest, err := highestKey(ctx, c.before, nil)
	return lowest == highest+1, err
}
