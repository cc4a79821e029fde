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
	// warmth only keeps the compiler from leaving out the reads of warm.
	warmth uint32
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
	fresh := slices.DeleteFunc(b.items[b.indexed:], func(item bagItem) bool { return item.copies == 0 })
	b.items = b.items[:b.indexed+len(fresh)]
	if 3*len(b.items)/2 >= len(b.slots) {
		b.slots, b.indexed = make([]uint32, 1<<bits.Len(uint(3*len(b.items)/2))), 0
	}
	for batch := range slices.Chunk(b.items[b.indexed:], warmAtOnce) {
		for _, item := range batch {
			b.warm(item.hash)
		}
		for _, item := range batch {
			if slot, same := b.slot(item.hash); same != nil {
				same.copies += item.copies
			} else {
				b.items[b.indexed] = item
				b.indexed++
				*slot = b.tag(item.hash) | uint32(b.indexed)
			}
		}
	}
	b.items = b.items[:b.indexed]
}

const warmAtOnce = 1024

// warm reads a slot that is about to be searched. The processor fetches many together this way, and one by one in searches.
func (b *bag) warm(hash rows.Sum) {
	if len(b.slots) > 0 {
		b.warmth += b.slots[uint32(hash[0])&uint32(len(b.slots)-1)]
	}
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

// takeRun removes a copy of each of count items in a row, if they add up to sum.
func (b *bag) takeRun(from, count int, sum rows.Sum) bool {
	if from+count > len(b.items) {
		return false
	}
	run := b.items[from : from+count]
	for _, item := range run {
		if sum.Remove(item.hash); item.copies == 0 {
			return false
		}
	}
	if sum != (rows.Sum{}) {
		return false
	}
	for i := range run {
		run[i].copies--
	}
	b.total -= count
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
