package state

import (
	"bytes"
	"math/bits"
	"slices"

	"uhoh/dbguard/internal/rows"
)

// bag counts copies of rows by their hashes. Unlike a map it need not hash those
// again, and it only indexes them once it is searched.
type bag struct {
	items []bagItem
	// slots is an open-addressed table of 1 + an index of items. It has the first indexed of them.
	// The bits that an index does not need hold some of the hash, so that most searches touch no other item.
	slots   []uint32
	indexed int
	total   int
}

type bagItem struct {
	hash   rows.Sum
	copies int
}

func (b *bag) put(hash rows.Sum, copies int) {
	if len(b.items) == cap(b.items) {
		b.items = slices.Grow(b.items, len(b.items))
	}
	b.items, b.total = append(b.items, bagItem{hash, copies}), b.total+copies
}

// find returns nil for a row that was never put.
func (b *bag) find(hash rows.Sum) *bagItem {
	if b.indexed < len(b.items) || b.slots == nil {
		b.index()
	}
	_, item := b.slot(hash)
	return item
}

func (b *bag) index() {
	if 3*len(b.items)/2 >= len(b.slots) {
		b.slots, b.indexed = make([]uint32, 1<<bits.Len(uint(3*len(b.items)/2))), 0
	}
	for _, item := range b.items[b.indexed:] {
		if slot, same := b.slot(item.hash); same != nil {
			same.copies += item.copies
		} else {
			b.items[b.indexed] = item
			b.indexed++
			*slot = b.tag(item.hash) | uint32(b.indexed)
		}
	}
	b.items = b.items[:b.indexed]
}

func (b *bag) tag(hash rows.Sum) uint32 { return uint32(hash[0]>>32) &^ uint32(len(b.slots)-1) }

// slot returns the item with a hash, or else nil and the slot for it.
func (b *bag) slot(hash rows.Sum) (*uint32, *bagItem) {
	mask, tag := uint32(len(b.slots)-1), b.tag(hash)
	for at := uint32(hash[0]); ; at++ {
		switch slot := &b.slots[at&mask]; {
		case *slot == 0:
			return slot, nil
		case *slot&^mask == tag && b.items[*slot&mask-1].hash == hash:
			return slot, &b.items[*slot&mask-1]
		}
	}
}

// take removes one copy, and reports whether there was one.
func (b *bag) take(hash rows.Sum) bool {
	if b.total == 0 {
		return false
	}
	item := b.find(hash)
	if item == nil || item.copies == 0 {
		return false
	}
	item.copies--
	b.total--
	return true
}

// takeRow is take, without the hashing while the bag is empty.
func (b *bag) takeRow(row rows.Row) bool { return b.total > 0 && b.take(rows.Hash(row)) }

// putChunk adds the rows of a chunk.
func (b *bag) putChunk(data []byte) {
	for line := range bytes.Lines(data) {
		b.put(rows.Hash(line[:len(line)-1]), 1)
	}
}

// each visits the rows of which there are copies. One may come several times.
func (b *bag) each(visit func(hash rows.Sum, copies int)) {
	for _, item := range b.items {
		if item.copies > 0 {
			visit(item.hash, item.copies)
		}
	}
}
