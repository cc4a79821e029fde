package merge

import (
	"context"
	"encoding/binary"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
	"uhoh/recovery"
	"uhoh/schemas"
)

// checkConstraints holds the planned rows against the target's NOT NULL, keys
// and rules. Settling one clash can cause another, as when a skipped parent
// leaves its children nowhere to go, so it goes round until none is found.
func (p *Plan) checkConstraints(ctx context.Context) error {
	for found := int64(-1); found != p.conflictCount(); {
		found = p.conflictCount()
		for _, target := range p.target.Tables() {
			if err := p.checkTable(ctx, target); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Plan) conflictCount() int64 {
	return p.Preview.Blocking + p.Preview.Skipped + p.Preview.Overwritten
}

func (p *Plan) checkTable(ctx context.Context, target *schemas.Table) error {
	if err := p.checkNotNull(ctx, p.table(target.ID)); err != nil {
		return err
	}
	for _, key := range target.Keys {
		if err := p.checkUnique(ctx, p.table(target.ID), key); err != nil {
			return err
		}
	}
	for _, rule := range target.Rules {
		if err := p.checkRule(ctx, p.table(target.ID), rule); err != nil {
			return err
		}
	}
	for _, reference := range target.References {
		if err := p.checkReference(ctx, reference); err != nil {
			return err
		}
	}
	return nil
}

// isNew reports whether the plan brings the constraint back, so that it must hold for every row.
func (p *Plan) isNew(constraint *schemas.Object) bool {
	return !schemas.Same(constraint, p.Now.Catalog.Get(constraint.ID))
}

// heldBefore reports whether the saved rows were under the same constraint.
func (p *Plan) heldBefore(constraint *schemas.Object) bool {
	return schemas.Same(constraint, p.before.Catalog.Get(constraint.ID))
}

func (p *Plan) checkNotNull(ctx context.Context, t *table) error {
	if t.now == nil || !t.readable() {
		return nil
	}
	var standing, returning []int
	for i, f := range t.Fields {
		switch was := t.now.Position(f.Name); {
		case !f.NotNull || f.Incidental:
		case was >= 0 && t.now.Fields[was].NotNull:
			standing = append(standing, i)
		default:
			returning = append(returning, i)
		}
	}
	var cells []rows.Cell
	empty := func(i int) bool { return cells[i].IsNull() || cells[i].IsAbsent() && !t.Fields[i].HasDefault }
	err := t.eachOp(ctx, func(o op) error {
		cells = o.new.Split(cells)
		for _, i := range standing {
			if o.new != nil && empty(i) {
				p.rowConflict(t, o.new, recovery.Impossible, "has no value for %s, which is NOT NULL now", t.Fields[i].Name)
				t.skip(o)
				break
			}
		}
		return nil
	})
	if err != nil || returning == nil {
		return err
	}
	lacking := make([]int64, len(t.Fields))
	err = t.result(ctx, func(row rows.Row) error {
		cells = row.Split(cells)
		for _, i := range returning {
			if empty(i) {
				lacking[i]++
			}
		}
		return nil
	})
	for i, n := range lacking {
		if err == nil && n > 0 {
			column := t.Part(schemas.KindColumn, t.Fields[i].Name)
			p.conflict(column, recovery.Impossible, "was NOT NULL, but %s no value for it; it can only come back allowing NULL", rowsHave(n))
			err = p.objects.allowNulls(ctx, column)
		}
	}
	return err
}

// join sorts rows of several tables by their value in a constraint. Within a
// value they come in the order of their roles.
type join struct {
	*spill.Sorter
	filter *spill.Filter
	tables []*table
	buffer []byte
}

type role byte

// add notes a row of tables[member] with the given value, unless that is nil or of no interest.
func (j *join) add(value []byte, r role, member int, o op) error {
	if value == nil || !j.filter.MayHold(value) {
		return nil
	}
	j.buffer = o.pack(binary.BigEndian.AppendUint32(append(j.buffer[:0], byte(r)), uint32(member)))
	return j.Add(value, j.buffer)
}

func (j *join) read(record []byte) (role, *table, op) {
	return role(record[0]), j.tables[binary.BigEndian.Uint32(record[1:])], unpackOp(record[5:])
}
