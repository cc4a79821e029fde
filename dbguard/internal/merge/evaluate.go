package merge

import (
	"context"
	"slices"

	"uhoh/dbguard/internal/rows"
	"uhoh/schemas"
)

// evaluation has the engine compute a rule's SQL on planned rows, in batches.
type evaluation struct {
	engine Engine
	// table has only the columns that the rule reads, which a planned row has at positions.
	table     *schemas.Table
	positions []int

	where       string
	expressions []string
	// visit gets an operation with the values of its two rows. Those of a row
	// that is nil, cannot be known ahead or does not satisfy where are nil.
	visit func(o op, first, second rows.Row) error

	ops   []op
	slots []int // two for each operation: a place in batch, or -1
	batch []rows.Row
	size  int
	cells []rows.Cell
}

// evaluationError is the engine's failure to evaluate a rule. Its text may quote values.
type evaluationError struct{ error }

// newEvaluation returns nil if the table does not store all that the rule reads.
func (p *Plan) newEvaluation(t *table, rule *schemas.Rule) *evaluation {
	e := &evaluation{engine: p.Engine, table: &schemas.Table{Object: t.Object}, positions: t.Positions(rule.Columns),
		where: "1 = 1", expressions: rule.Unique}
	if len(e.positions) == 0 {
		return nil
	}
	for _, position := range e.positions {
		e.table.Fields = append(e.table.Fields, t.Fields[position])
	}
	if rule.Check != "" {
		e.where, e.expressions = "NOT (\n"+rule.Check+"\n)", []string{"1"}
	} else if rule.Where != "" {
		e.where = rule.Where
	}
	return e
}

// input returns the cells that the rule reads, or nil if one is a default that only a write will tell.
func (e *evaluation) input(row rows.Row) rows.Row {
	if row == nil {
		return nil
	}
	e.cells = row.Split(e.cells)
	for i, position := range e.positions {
		if !e.cells[position].IsAbsent() {
			continue
		}
		if e.table.Fields[i].HasDefault {
			return nil
		}
		e.cells[position] = rows.Null
	}
	return rows.Pick(rows.Row{}, e.cells, e.positions)
}

// concerns reports whether an operation writes anything that the rule reads.
func (e *evaluation) concerns(o op) bool {
	return o.new != nil && (o.old == nil || !slices.Equal(e.input(o.old), e.input(o.new)))
}

func (e *evaluation) add(ctx context.Context, o op, first, second rows.Row) error {
	for _, row := range []rows.Row{e.input(first), e.input(second)} {
		slot := -1
		if row != nil {
			slot, e.batch = len(e.batch), append(e.batch, row)
		}
		e.slots = append(e.slots, slot)
	}
	o.old, o.new = slices.Clone(o.old), slices.Clone(o.new)
	e.ops = append(e.ops, o)
	if e.size += len(o.old) + len(o.new); len(e.ops) < batchRows && e.size < batchBytes {
		return nil
	}
	return e.flush(ctx)
}

func (e *evaluation) flush(ctx context.Context) (err error) {
	var values []rows.Row
	if len(e.batch) > 0 {
		if values, err = e.engine.Evaluate(ctx, e.table, e.where, e.expressions, e.batch); err != nil {
			return evaluationError{err}
		}
	}
	at := func(slot int) rows.Row {
		if slot < 0 {
			return nil
		}
		return values[slot]
	}
	for i, o := range e.ops {
		if err := e.visit(o, at(e.slots[2*i]), at(e.slots[2*i+1])); err != nil {
			return err
		}
	}
	e.ops, e.slots, e.batch, e.size = e.ops[:0], e.slots[:0], e.batch[:0], 0
	return nil
}
