package check

import (
	"context"
	"slices"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/state"
	"uhoh/dbguard/statement"
)

const (
	batchRows  = 5000
	batchBytes = 4 << 20
)

// picked is some rows of a table. Unless it is exact, rows also holds those that only may be meant.
type picked struct {
	table     *state.Table
	rows      rowSet
	precision Precision
}

func (p picked) count() Count { return Count{p.rows.count(), p.precision} }

// none reports whether there are surely no rows.
func (p picked) none() bool {
	return p.rows.count() == 0 && (p.precision == Exact || p.precision == AtMost)
}

// remaining picks all rows of t that no earlier statement has deleted.
func (c *checker) remaining(t *state.Table) picked {
	p := picked{t, allRows(t.Count()).without(c.deleted[t.ID]), Exact}
	switch {
	case !t.Captured():
		p.precision = Unknown
	case c.rewritten[t.ID]:
		p.precision = About
	case c.conditional:
		p.precision = AtMost
	}
	return p
}

// each visits the rows that are in p, with their places.
func (p picked) each(ctx context.Context, visit func(int64, rows.Row) error) error {
	if p.rows.count() == 0 {
		return nil
	}
	place := int64(-1)
	return p.table.Each(ctx, func(row rows.Row) error {
		if place++; !p.rows.has(place) {
			return nil
		}
		return visit(place, row)
	})
}

// pick returns the rows of t that a DELETE or UPDATE reaches, and their number. Under
// a LIMIT the number is known, but not which rows they are.
func (c *checker) pick(ctx context.Context, e statement.Effect, t *state.Table) (picked, Count, error) {
	p := c.remaining(t)
	if e.Rows == nil {
		p.precision = worse(p.precision, AtMost)
		return p, p.count(), nil
	}
	if e.Rows.Where != "" {
		matched, refusal, err := c.match(ctx, p, e.Rows.Where)
		switch {
		case err != nil:
			return p, Count{}, err
		case refusal != nil:
			c.note("The condition could not be evaluated: %v", refusal)
			p.precision = worse(p.precision, AtMost)
		default:
			p.rows = matched
		}
	}
	n := p.count()
	if limit := e.Rows.Limit; limit >= 0 && limit < n.Count {
		n.Count, p.precision = limit, worse(p.precision, AtMost)
	}
	return p, n, nil
}

// match keeps the engine's failure apart from the store's: a count can do without the first.
func (c *checker) match(ctx context.Context, among picked, where string) (matched rowSet, refusal, err error) {
	var batch []rows.Row
	var places []int64
	size := 0
	flush := func() error {
		var matches []bool
		if matches, refusal = c.matcher.Match(ctx, among.table.Table, where, batch); refusal != nil {
			return refusal
		}
		for i, place := range places {
			if matches[i] {
				matched.add(place)
			}
		}
		batch, places, size = batch[:0], places[:0], 0
		return nil
	}
	err = among.each(ctx, func(place int64, row rows.Row) error {
		batch, places, size = append(batch, slices.Clone(row)), append(places, place), size+len(row)
		if len(batch) < batchRows && size < batchBytes {
			return nil
		}
		return flush()
	})
	if err == nil && len(batch) > 0 {
		err = flush()
	}
	if refusal != nil {
		return nil, refusal, ctx.Err()
	}
	return matched, nil, err
}

// values counts those of a stored column that are not NULL.
func (c *checker) values(ctx context.Context, t *state.Table, column int) (Count, error) {
	p := c.remaining(t)
	if t.Fields[column].NotNull {
		return p.count(), nil
	}
	n := Count{Precision: p.precision}
	var cells []rows.Cell
	err := p.each(ctx, func(_ int64, row rows.Row) error {
		if cells = row.Split(cells); !cells[column].IsNull() {
			n.Count++
		}
		return nil
	})
	return n, err
}
