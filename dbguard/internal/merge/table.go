package merge

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"uhoh/dbguard/internal/change"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
	"uhoh/dbguard/internal/state"
	"uhoh/schemas"
)

// table is one table of the target: its present rows, and the operations on them.
// All rows here have the target's columns, with rows.Absent where there is no value.
type table struct {
	*schemas.Table
	// now is nil if the table does not exist yet.
	now *state.Table
	// before is the table before the first and, if another, the last step.
	before []*state.Table
	// laterNames maps the saved names of columns that have been renamed since to their present ones.
	laterNames map[string]string
	// whole, if set, stands for an insert of each of its rows.
	whole *state.Table
	ops   *spill.List
	// skipped marks operations by index, and touched the present rows that have an active one.
	skipped, touched bitset
	// taken lists lost rows that stay lost because another row has their key.
	taken *spill.List

	summary *summary // nil when the operations have changed
	buffer  []byte
}

// op replaces the row old, the ordinal-th of the table, with new. Either may be nil.
type op struct {
	index, ordinal int64
	old, new       rows.Row
	// exact says that new is a saved row, byte for byte.
	exact bool
	// supplants says that old is not new's later form, but another row under its key.
	supplants bool
}

// table returns the plan for a table of the target, or nil if there is no such table.
func (p *Plan) table(id schemas.ID) *table {
	target := p.target.Table(id)
	if target == nil {
		return nil
	}
	t := p.tables[id]
	if t == nil {
		t = &table{now: p.present(id), ops: spill.NewList(p.Dir), taken: spill.NewList(p.Dir)}
		for _, step := range []Step{p.Steps[0], p.Steps[len(p.Steps)-1]} {
			if b := step.Before.Table(id); b.Captured() && (t.before == nil || b.Saved.Chunks != t.before[0].Saved.Chunks) {
				t.before = append(t.before, b)
			}
		}
		p.tables[id] = t
	}
	t.Table = target // constraints may have been left out since; the columns stay
	return t
}

// present returns the rows that the target's table id starts from, following
// the renames that the plan reverses.
func (p *Plan) present(id schemas.ID) *state.Table {
	n := p.Now.Table(id)
	i := slices.IndexFunc(p.Steps[0].Detail.Tables, func(d change.TableDetail) bool { return d.Before == id })
	if i < 0 {
		return n
	}
	detail, target := p.Steps[0].Detail.Tables[i], p.target.Table(id)
	if n == nil && p.target.Table(detail.After) == nil {
		n = p.Now.Table(detail.After)
	}
	names := map[string]string{}
	for name, old := range detail.OldNames {
		if n != nil && n.Position(old) < 0 && target.Position(name) < 0 {
			names[name] = old
		}
	}
	return n.WithNames(names)
}

// readable reports whether the table's present rows are known.
func (t *table) readable() bool { return t.now == nil || t.now.Captured() }

func (t *table) hasOps() bool { return t.ops.Len()+t.whole.Count() > t.skipped.count }

// shaped visits the rows of source, which may be nil, with the target's columns.
func (t *table) shaped(ctx context.Context, source *state.Table, visit func(ordinal int64, row rows.Row) error) error {
	if source == nil {
		return nil
	}
	shaper := rows.NewShaper(source.Names(), t.Names())
	ordinal := int64(-1)
	return source.Each(ctx, func(r rows.Row) error {
		ordinal++
		return visit(ordinal, shaper.Shape(r))
	})
}

// staying visits the present rows that no operation touches.
func (t *table) staying(ctx context.Context, visit func(ordinal int64, row rows.Row) error) error {
	if t.touched.count == t.now.Count() {
		return nil
	}
	return t.shaped(ctx, t.now, func(ordinal int64, row rows.Row) error {
		if t.touched.has(ordinal) {
			return nil
		}
		return visit(ordinal, row)
	})
}

// result visits the rows that the table is to hold.
func (t *table) result(ctx context.Context, visit func(rows.Row) error) error {
	if err := t.staying(ctx, func(_ int64, row rows.Row) error { return visit(row) }); err != nil {
		return err
	}
	return t.eachOp(ctx, func(o op) error {
		if o.new == nil {
			return nil
		}
		return visit(o.new)
	})
}

func (t *table) add(o op) error {
	if o.old != nil {
		t.touched.set(o.ordinal, true)
	}
	t.summary = nil
	t.buffer = o.pack(t.buffer[:0])
	return t.ops.Add(nil, t.buffer)
}

// skip calls off an operation.
func (t *table) skip(o op) {
	t.skipped.set(o.index, true)
	if o.old != nil {
		t.touched.set(o.ordinal, false)
	}
	t.summary = nil
}

// eachOp visits the active operations. It may skip them, but not add any.
func (t *table) eachOp(ctx context.Context, visit func(op) error) error {
	exact := t.whole != nil && state.SameLayout(t.whole.Table, t.Table)
	err := t.shaped(ctx, t.whole, func(index int64, row rows.Row) error {
		if t.skipped.has(index) {
			return nil
		}
		return visit(op{index: index, new: row, exact: exact})
	})
	c := t.ops.Cursor()
	for index := t.whole.Count(); err == nil && c.Next(); index++ {
		if o := unpackOp(c.Value); !t.skipped.has(index) {
			o.index = index
			err = visit(o)
		}
	}
	if err != nil {
		return err
	}
	return c.Err()
}

// The flags of a packed op.
const (
	hasOld = 1 << iota
	hasNew
	isExact
	doesSupplant
)

// pack puts the rows first, so that packed ops sort as their rows do.
func (o op) pack(dst []byte) []byte {
	var flags byte
	if o.old != nil {
		flags |= hasOld
	}
	if o.new != nil {
		flags |= hasNew
	}
	if o.exact {
		flags |= isExact
	}
	if o.supplants {
		flags |= doesSupplant
	}
	dst = append(append(append(dst, o.old...), '\n'), o.new...)
	return append(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(o.index)), uint64(o.ordinal)), flags)
}

func unpackOp(packed []byte) op {
	body, tail := packed[:len(packed)-17], packed[len(packed)-17:]
	o := op{index: int64(binary.BigEndian.Uint64(tail)), ordinal: int64(binary.BigEndian.Uint64(tail[8:])), exact: tail[16]&isExact != 0}
	o.supplants = tail[16]&doesSupplant != 0
	split := bytes.IndexByte(body, '\n')
	if tail[16]&hasOld != 0 {
		o.old = body[:split]
	}
	if tail[16]&hasNew != 0 {
		o.new = body[split+1:]
	}
	return o
}

type bitset struct {
	words []uint64
	count int64
}

func (b *bitset) has(i int64) bool { return int(i/64) < len(b.words) && b.words[i/64]&(1<<(i%64)) != 0 }

func (b *bitset) set(i int64, on bool) {
	if b.has(i) == on {
		return
	}
	for int(i/64) >= len(b.words) {
		b.words = append(b.words, 0)
	}
	b.words[i/64] ^= 1 << (i % 64)
	if b.count--; on {
		b.count += 2
	}
}
