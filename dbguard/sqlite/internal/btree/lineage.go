package btree

import (
	"context"
	"encoding/binary"
	"slices"
)

// Lineage knows which page points to each page of some trees, and so which
// subtrees a write has touched. The entries of freed pages go stale, which at
// worst makes a subtree look touched that is not.
type Lineage struct {
	parents []uint32
	touched []bool
	marked  []uint32
}

// Touch marks a page of the trees as they were last seen, and all above it.
func (l *Lineage) Touch(number uint32) {
	for number != 0 && int(number) < len(l.parents) && !l.touched[number] {
		l.touched[number], l.marked = true, append(l.marked, number)
		number = l.parents[number]
	}
}

// Touched reports whether a page, or any below it, is marked.
func (l *Lineage) Touched(number uint32) bool {
	return int(number) >= len(l.touched) || l.touched[number]
}

// Forget removes all marks.
func (l *Lineage) Forget() {
	for _, number := range l.marked {
		l.touched[number] = false
	}
	l.marked = l.marked[:0]
}

// fit makes room for the pages of f.
func (l *Lineage) fit(f *File) {
	if more := int(f.pages) + 1 - len(l.parents); more > 0 {
		l.parents, l.touched = append(l.parents, make([]uint32, more)...), append(l.touched, make([]bool, more)...)
	}
}

func (l *Lineage) link(f *File, child, parent uint32) error {
	if child == 0 || child > f.pages {
		return ErrCorrupt
	}
	l.parents[child] = parent
	return nil
}

// Learn reads a whole tree.
func (l *Lineage) Learn(ctx context.Context, t Tree) error {
	l.fit(t.File)
	if err := l.link(t.File, t.Root, 0); err != nil {
		return err
	}
	var p page
	for waiting, visits := []uint32{t.Root}, uint32(0); len(waiting) > 0; visits++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		if visits == t.pages {
			return ErrCorrupt
		}
		last := len(waiting) - 1
		if err := t.load(waiting[last], &p); err != nil {
			return err
		}
		waiting = p.appendChildren(waiting[:last])
		if err := l.linkAll(t.File, waiting[last:], p.number); err != nil {
			return err
		}
		for i := 0; p.holdsRows() && i < p.cells; i++ {
			e, err := t.entry(&p, i)
			if err == nil {
				err = l.linkOverflow(t.File, e, p.number, nil)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Lineage) linkAll(f *File, children []uint32, parent uint32) error {
	for _, child := range children {
		if err := l.link(f, child, parent); err != nil {
			return err
		}
	}
	return nil
}

// linkOverflow learns the chain of an entry on the page parent, and appends its bytes to *record if that is given.
func (l *Lineage) linkOverflow(f *File, e entry, parent uint32, record *[]byte) error {
	for e.spilled > 0 {
		if err := f.read(e.next, f.overflow); err != nil {
			return err
		}
		n := min(e.spilled, f.usable-4)
		if record != nil {
			*record = append(*record, f.overflow[4:4+n]...)
		}
		l.parents[e.next], parent = parent, e.next
		e.spilled, e.next = e.spilled-n, binary.BigEndian.Uint32(f.overflow)
	}
	return nil
}

// learnRecord is File.record for an entry whose overflow pages may be new.
func (l *Lineage) learnRecord(f *File, e entry, parent uint32, buffer *[]byte) ([]byte, error) {
	if e.spilled == 0 {
		return e.local, nil
	}
	*buffer = append(slices.Grow((*buffer)[:0], len(e.local)+e.spilled), e.local...)
	err := l.linkOverflow(f, e, parent, buffer)
	return *buffer, err
}

// holdsRows is also true for the interior pages of a WITHOUT ROWID table.
func (p *page) holdsRows() bool { return p.leaf || !p.hasRowid }

func (p *page) appendChildren(to []uint32) []uint32 {
	for i := 0; !p.leaf && i <= p.cells; i++ {
		to = append(to, p.child(i))
	}
	return to
}
