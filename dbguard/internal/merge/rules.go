package merge

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"uhoh/dbguard/internal/change"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
	"uhoh/dbguard/internal/state"
	"uhoh/recovery"
	"uhoh/schemas"
)

// ruleCheck holds the planned rows against a check, or a unique index that is
// partial or on expressions. It asks the engine only about rows that are not
// known to have kept the rule already.
type ruleCheck struct {
	*Plan
	*evaluation
	t      *table
	object *schemas.Object
	// returns says that the rule is being added to present rows, and gives way if they break it.
	returns bool
	// held says that the saved rows kept it.
	held bool
}

func (p *Plan) checkRule(ctx context.Context, t *table, o *schemas.Object) error {
	c := &ruleCheck{Plan: p, evaluation: p.newEvaluation(t, o.Rule), t: t, object: o, returns: p.isNew(o) && t.now != nil, held: p.heldBefore(o)}
	if c.evaluation == nil || !t.readable() || !c.returns && !t.hasOps() || p.target.Get(o.ID) != o || p.leftToEngine[o.ID] {
		return nil
	}
	// A check in a column's definition can only stay off if the column can stay as it is.
	if now := p.Now.Catalog.Get(o.ID); c.returns && o.Column != nil && (now == nil || now.Column.Type != o.Column.Type) {
		return nil
	}
	if same, err := asBefore(ctx, t); err != nil || same && c.held {
		return err
	}
	check := c.checkCondition
	if o.Rule.Check == "" {
		check = c.checkUniqueness
	}
	err := check(ctx)
	if errors.As(err, new(evaluationError)) {
		p.leftToEngine[o.ID] = true
		p.Preview.Warn("%s cannot be tried ahead; the engine enforces it when the plan is applied", o.ID)
		return ctx.Err()
	}
	return err
}

func (c *ruleCheck) checkCondition(ctx context.Context) error {
	var broken int64
	c.visit = func(o op, breaks, _ rows.Row) error {
		switch {
		case breaks == nil:
		case c.returns:
			broken++
		default:
			c.rowConflict(c.t, o.new, recovery.Impossible, "would break %s", checkName(c.object))
			c.t.skip(o)
		}
		return nil
	}
	err := c.t.eachOp(ctx, func(o op) error {
		if o.new == nil || o.exact && c.held || !c.returns && !c.concerns(o) {
			return nil
		}
		return c.add(ctx, o, o.new, nil)
	})
	if err == nil && c.returns {
		err = c.eachStaying(ctx, c.held, func(o op) error { return c.add(ctx, o, o.old, nil) })
	}
	if err == nil {
		err = c.flush(ctx)
	}
	if err != nil || broken == 0 {
		return err
	}
	c.conflict(c.object.ID, recovery.Impossible, "cannot come back as it was: %s a value that the check refuses", rowsHave(broken))
	return c.objects.leaveOut(ctx, c.object.ID)
}

func checkName(o *schemas.Object) string {
	if o.Column != nil {
		return "the check of " + o.String()
	}
	return o.String()
}

func (c *ruleCheck) checkUniqueness(ctx context.Context) error {
	claims, allSaved := false, c.held && !c.returns
	err := c.t.eachOp(ctx, func(o op) error {
		if c.concerns(o) {
			claims, allSaved = true, allSaved && o.exact
		}
		return nil
	})
	if err != nil || !claims && !c.returns {
		return err
	}
	j := &join{Sorter: spill.NewSorter(c.Dir), tables: []*table{c.t}}
	defer j.Close()
	c.visit = func(o op, is, was rows.Row) error {
		switch value := c.uniqueValue(is); {
		case o.new == nil:
			return j.add(value, holder, 0, o)
		case !c.concerns(o) || was != nil && bytes.Equal(is, was):
			return j.add(value, keeper, 0, op{})
		default:
			return j.add(value, claimant, 0, o)
		}
	}
	// Saved rows did not clash with each other, so those that return can only clash with rows written since.
	rivals := false
	err = c.eachStaying(ctx, allSaved, func(o op) error {
		rivals = true
		return c.add(ctx, o, o.old, nil)
	})
	if err == nil {
		err = c.t.eachOp(ctx, func(o op) error {
			rivals = rivals || o.new != nil && !o.exact
			return nil
		})
	}
	if err != nil || allSaved && !rivals {
		return err
	}
	err = c.t.eachOp(ctx, func(o op) error {
		switch {
		case o.new == nil:
			return nil
		case c.concerns(o):
			return c.add(ctx, o, o.new, o.old)
		}
		return c.add(ctx, o, o.new, nil)
	})
	if err == nil {
		err = c.flush(ctx)
	}
	if err != nil {
		return err
	}
	return c.settleUnique(ctx, j, c.object, "value in "+c.object.String(), c.returns)
}

// uniqueValue returns a row's values as a join takes them, or nil if they cannot clash.
func (c *ruleCheck) uniqueValue(values rows.Row) []byte {
	if values == nil || !c.object.Rule.NullsEqual && slices.ContainsFunc(values.Split(nil), rows.Cell.IsNull) {
		return nil
	}
	return append(slices.Clip(values), '\n')
}

// eachStaying visits the present rows that the plan does not touch. With
// onlyLater set it may leave out those that were there before the event.
func (c *ruleCheck) eachStaying(ctx context.Context, onlyLater bool, visit func(op) error) error {
	var later *spill.Filter
	if t := c.t; onlyLater && t.now != nil && len(t.before) > 0 && state.SameLayout(t.before[0].Table, t.Table) && state.SameLayout(t.now.Table, t.Table) {
		later = spill.NewFilter(t.now.Count())
		err := change.NewDiffer(t.before[0], t.now).Each(ctx, c.Dir, func(p change.Pair) error {
			if p.After != nil {
				later.Add(p.After)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return c.t.staying(ctx, func(ordinal int64, row rows.Row) error {
		if !later.MayHold(row) {
			return nil
		}
		return visit(op{ordinal: ordinal, old: row})
	})
}
