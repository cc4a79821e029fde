package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"uhoh/dbguard/internal/change"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
	"uhoh/dbguard/internal/state"
	"uhoh/recovery"
	"uhoh/schemas"
)

// Verify compares what the engine has made with what was planned: every
// definition, and every row of every table.
func (p *Plan) Verify(ctx context.Context, result *state.State) error {
	for _, c := range schemas.Diff(p.target, result.Catalog) {
		switch {
		case c.After == nil && len(c.Before.Roles) > 0:
			p.Preview.Warn("%s did not come back: this login may not set it", c.ID)
		case c.After == nil:
			return unverified("%s is missing", c.ID)
		case c.Before == nil && p.Work.Schema.Drops(c.ID):
			return unverified("%s is still there", c.ID)
		case p.objects.explained[c.ID], c.Before != nil && c.Before.Unprotected != "":
		case c.Before == nil:
			p.Preview.Warn("the server has added %s", c.ID)
		default:
			p.Preview.Warn("the definition of %s reads differently than it did; `uhoh db diff` shows how", c.ID)
		}
	}
	for _, target := range p.target.Tables() {
		t, got := p.table(target.ID), result.Table(target.ID)
		if !t.readable() {
			continue
		}
		if !got.Captured() {
			p.Preview.Warn("%s could not be read back (%s)", t.Path(), got.Saved.Unprotected)
			continue
		}
		if err := p.verifyRows(ctx, t, got); err != nil {
			return err
		}
	}
	for _, want := range p.Work.Counters {
		if got := result.Counter(want.Object); got != nil && got.Behind(want) {
			return unverified("the counter of %s is behind", want.Object)
		}
	}
	return nil
}

func unverified(format string, args ...any) error {
	return fmt.Errorf("%w: %s", recovery.ErrUnverified, fmt.Sprintf(format, args...))
}

func (p *Plan) verifyRows(ctx context.Context, t *table, got *state.Table) error {
	want, err := t.summarize(ctx)
	switch {
	case err != nil:
		return err
	case got.Count() != want.rows:
		return unverified("%s would have %d rows instead of %d", t.Path(), got.Count(), want.rows)
	case got.Saved.Sum == want.sum && slices.Equal(got.Names(), t.Names()):
		return nil
	}
	// Some cells are the engine's to choose: defaults, converted values and row
	// addresses. The other columns must match, and so must every saved row.
	firm, err := t.firmColumns(ctx)
	if err != nil {
		return err
	}
	var sum rows.Sum
	shaper := rows.NewShaper(t.Names(), firm)
	err = errors.Join(
		t.result(ctx, func(row rows.Row) error {
			sum.Add(rows.Hash(shaper.Shape(row)))
			return nil
		}),
		t.shaped(ctx, got, func(_ int64, row rows.Row) error {
			sum.Remove(rows.Hash(shaper.Shape(row)))
			return nil
		}))
	if err != nil {
		return err
	}
	if sum != (rows.Sum{}) {
		return unverified("values in %s would differ", t.Path())
	}
	if len(firm) == len(change.SharedColumns(t.Table)) {
		return nil
	}
	return p.verifyExactRows(ctx, t, got)
}

// firmColumns returns the columns in which every planned value is known to the byte.
func (t *table) firmColumns(ctx context.Context) ([]string, error) {
	loose := make([]bool, len(t.Fields))
	for i, f := range t.Fields {
		loose[i] = f.Incidental || slices.ContainsFunc(append([]*state.Table{t.now}, t.before...), func(source *state.Table) bool {
			return source != nil && source.Position(f.Name) >= 0 && source.Fields[source.Position(f.Name)].Type != f.Type
		})
	}
	var cells []rows.Cell
	err := t.result(ctx, func(row rows.Row) error {
		cells = row.Split(cells)
		for i := range loose {
			loose[i] = loose[i] || cells[i].IsAbsent()
		}
		return nil
	})
	var firm []string
	for i, f := range t.Fields {
		if !loose[i] {
			firm = append(firm, f.Name)
		}
	}
	return firm, err
}

func (p *Plan) verifyExactRows(ctx context.Context, t *table, got *state.Table) error {
	wanted, found := spill.NewSorter(p.Dir), spill.NewSorter(p.Dir)
	defer wanted.Close()
	defer found.Close()
	keyer := rows.NewKeyer(t.Positions(change.SharedColumns(t.Table)), true)
	err := errors.Join(
		t.eachOp(ctx, func(o op) error {
			if !o.exact {
				return nil
			}
			return wanted.Add(keyer.Key(o.new))
		}),
		t.shaped(ctx, got, func(_ int64, row rows.Row) error { return found.Add(keyer.Key(row)) }))
	if err != nil {
		return err
	}
	w, f := wanted.Sorted(), found.Sorted()
	for ; w.Valid; w.Next() {
		if f.SkipTo(w.Key); !f.At(w.Key) {
			return errors.Join(f.Err(), unverified("saved values in %s would not come back exactly", t.Path()))
		}
		f.Next()
	}
	return w.Err()
}
