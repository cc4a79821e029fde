package btree

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
)

// Tree is one table in one version of a file.
type Tree struct {
	*File
	Root uint32
}

// Change receives a row that was added, or else removed. It does not keep row's memory.
type Change func(added bool, row rows.Row) error

// Differ finds the rows that a write changed, from the pages that it touched.
// It keeps its Lineage up to date with each tree that it compares.
type Differ struct {
	Lineage
	// Dir is for sorting the changes of a WITHOUT ROWID table.
	Dir spill.Dir

	before, after side
}

// side is one version of the tree, with buffers that outlive a comparison.
type side struct {
	Tree
	// level lists the subtrees to look into, and below their children.
	level, below []uint32
	// holders lists the pages with rows that the other side may lack. Leaves are in key order.
	holders []uint32
	page    page
	decoder decoder
	buffer  []byte
}

func (s *side) start(t Tree, format Format) {
	s.Tree, s.decoder.Format, s.level, s.holders = t, format, append(s.level[:0], t.Root), s.holders[:0]
	s.page.number = 0
}

// turnTo loads a page, unless it is the one that was loaded last.
func (s *side) turnTo(number uint32) error {
	if number == s.page.number && number != 0 {
		return nil
	}
	return s.load(number, &s.page)
}

// Diff tells how after's rows differ from before's. The Lineage must know before,
// and have every page marked that differs in after. Rows that only moved are not told.
func (d *Differ) Diff(ctx context.Context, before, after Tree, format Format, tell Change) error {
	d.fit(after.File)
	if err := d.link(after.File, after.Root, 0); err != nil {
		return err
	}
	d.before.start(before, format)
	d.after.start(after, format)
	for depth := 0; len(d.before.level)+len(d.after.level) > 0; depth++ {
		if depth == deepestTree {
			return ErrCorrupt
		}
		d.dropShared()
		if passed, err := d.passThrough(); err != nil {
			return err
		} else if passed {
			continue
		}
		for _, s := range []*side{&d.before, &d.after} {
			if err := d.descend(ctx, s); err != nil {
				return err
			}
		}
	}
	if len(d.before.holders)+len(d.after.holders) == 0 {
		return nil
	}
	if d.after.page.hasRowid {
		return d.mergeByRowid(ctx, tell)
	}
	return d.mergeBySorting(ctx, tell)
}

// dropShared takes the untouched subtrees that both sides have off their levels.
func (d *Differ) dropShared() {
	b, a := d.before.level, d.after.level
	// Most pages keep their place from the start or from the end, and need no set.
	head, tail := 0, 0
	for head < min(len(b), len(a)) && b[head] == a[head] {
		head++
	}
	for head+tail < min(len(b), len(a)) && b[len(b)-1-tail] == a[len(a)-1-tail] {
		tail++
	}
	sides := map[uint32]int{}
	for i, level := range [][]uint32{b, a} {
		for _, number := range level[head : len(level)-tail] {
			sides[number] |= 1 << i
		}
	}
	unshared := func(level []uint32) []uint32 {
		kept := level[:0]
		for i, number := range level {
			shared := i < head || i >= len(level)-tail || sides[number] == 0b11
			if !shared || d.Touched(number) {
				kept = append(kept, number)
			}
		}
		return kept
	}
	d.before.level, d.after.level = unshared(b), unshared(a)
}

// passThrough takes a level that is one page without rows, the same on both sides, to its touched children.
// That is the way from the root to most small commits, and the Lineage knows it already.
func (d *Differ) passThrough() (bool, error) {
	b, a := &d.before, &d.after
	if len(b.level) != 1 || !slices.Equal(b.level, a.level) {
		return false, nil
	}
	if err := cmp.Or(b.turnTo(b.level[0]), a.turnTo(a.level[0])); err != nil {
		return false, err
	}
	if a.page.holdsRows() || !bytes.Equal(b.page.data, a.page.data) {
		return false, nil
	}
	a.below, a.level = a.page.appendChildren(a.below[:0]), a.level[:0]
	for _, child := range a.below {
		if child == 0 || child > a.pages {
			return false, ErrCorrupt
		} else if d.Touched(child) {
			a.level = append(a.level, child)
		}
	}
	b.level = append(b.level[:0], a.level...)
	return true, nil
}

// descend replaces a side's level by the next.
func (d *Differ) descend(ctx context.Context, s *side) error {
	s.below = s.below[:0]
	for _, number := range s.level {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.turnTo(number); err != nil {
			return err
		}
		if s.page.holdsRows() {
			s.holders = append(s.holders, number)
		}
		first := len(s.below)
		if s.below = s.page.appendChildren(s.below); len(s.below) > int(s.pages) {
			return ErrCorrupt
		}
		if s == &d.after {
			if err := d.linkAll(s.File, s.below[first:], number); err != nil {
				return err
			}
		}
	}
	s.level, s.below = s.below, s.level
	return nil
}

// entries steps through the rows on a side's holders.
type entries struct {
	*side
	left        []uint32
	cell, cells int
	current     entry
	valid       bool
}

func (s *side) entries() *entries { return &entries{side: s, left: s.holders} }

func (e *entries) step(ctx context.Context) (err error) {
	for ; e.cell == e.cells; e.cell, e.cells, e.left = 0, e.page.cells, e.left[1:] {
		if len(e.left) == 0 {
			e.valid = false
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := e.turnTo(e.left[0]); err != nil {
			return err
		}
	}
	e.current, err = e.entry(&e.page, e.cell)
	e.cell, e.valid = e.cell+1, true
	return err
}

func (d *Differ) record(e *entries) ([]byte, error) {
	if e.side == &d.after {
		return d.learnRecord(e.File, e.current, e.page.number, &e.buffer)
	}
	return e.record(e.current, &e.buffer)
}

func (d *Differ) row(e *entries) (rows.Row, error) {
	record, err := d.record(e)
	if err != nil {
		return nil, err
	}
	return e.decoder.decode(e.current.rowid, record)
}

func (d *Differ) mergeByRowid(ctx context.Context, tell Change) error {
	b, a := d.before.entries(), d.after.entries()
	for inBefore, inAfter := true, true; ; {
		var err error
		if inBefore {
			err = b.step(ctx)
		}
		if inAfter && err == nil {
			err = a.step(ctx)
		}
		if err != nil || !b.valid && !a.valid {
			return err
		}
		inBefore = b.valid && (!a.valid || b.current.rowid <= a.current.rowid)
		inAfter = a.valid && (!b.valid || a.current.rowid <= b.current.rowid)
		switch {
		case inBefore && inAfter:
			err = d.compare(b, a, tell)
		case inBefore:
			err = d.tellRow(b, tell)
		default:
			err = d.tellRow(a, tell)
		}
		if err != nil {
			return err
		}
	}
}

func (d *Differ) tellRow(e *entries, tell Change) error {
	row, err := d.row(e)
	if err != nil {
		return err
	}
	return tell(e.side == &d.after, row)
}

// compare tells two entries with one rowid, if they differ.
func (d *Differ) compare(b, a *entries, tell Change) error {
	if was, is := b.current, a.current; was.spilled == is.spilled && was.next == is.next && bytes.Equal(was.local, is.local) {
		if is.spilled == 0 {
			return nil
		}
		if !d.Touched(is.next) {
			return d.link(a.File, is.next, a.page.number)
		}
	}
	was, err := d.row(b)
	if err != nil {
		return err
	}
	record, err := d.record(a)
	if err != nil {
		return err
	}
	is, err := a.decoder.decodeLike(&b.decoder, a.current.rowid, record)
	if err != nil || bytes.Equal(was, is) {
		return err
	}
	if err := tell(false, was); err != nil {
		return err
	}
	return tell(true, is)
}

// mergeBySorting is for a WITHOUT ROWID table, whose order depends on collations. No two of its records are equal.
func (d *Differ) mergeBySorting(ctx context.Context, tell Change) error {
	const inBefore, inAfter = 0, 1
	sorter := spill.NewSorter(d.Dir)
	defer sorter.Close()
	for which, s := range []*side{inBefore: &d.before, inAfter: &d.after} {
		for e := s.entries(); ; {
			if err := e.step(ctx); err != nil {
				return err
			}
			if !e.valid {
				break
			}
			record, err := d.record(e)
			if err == nil {
				err = sorter.Add(record, []byte{byte(which)})
			}
			if err != nil {
				return err
			}
		}
	}
	var record []byte
	sorted := sorter.Sorted()
	for sorted.Valid {
		added := sorted.Value[0] == inAfter
		record = append(record[:0], sorted.Key...)
		if sorted.Next(); sorted.At(record) {
			sorted.Next()
			continue
		}
		row, err := d.after.decoder.decode(0, record)
		if err == nil {
			err = tell(added, row)
		}
		if err != nil {
			return err
		}
	}
	return sorted.Err()
}
