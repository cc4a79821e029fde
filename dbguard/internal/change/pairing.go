package change

import (
	"bytes"
	"slices"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/state"
)

// Pairing counts the changes of one transaction to a table as a feed tells them, so that the comparison need read
// neither side. It manages only deletes, only inserts, or only updates that keep their keys and come in step.
type Pairing struct {
	differ *Differ
	// lastKey is the last position that belongs to the key.
	lastKey       int
	before, after *rows.Keyer
	// waiting has, from next on, the removed rows that lack a partner so far.
	waiting []byte
	next    int

	removed, added, paired int64
	// outOfStep says that pairing has been given up.
	outOfStep bool
	tally     tally
}

// NewPairing takes rows with the columns of t.
func NewPairing(t *state.Table) *Pairing {
	key := t.Positions(t.RowKey())
	return &Pairing{differ: NewDiffer(t, t), lastKey: slices.Max(append([]int{0}, key...)),
		before: rows.NewKeyer(key, false), after: rows.NewKeyer(key, false), outOfStep: len(key) == 0}
}

// Remove takes a row that went.
func (p *Pairing) Remove(row rows.Row) {
	if p.removed++; p.outOfStep || len(p.waiting)-p.next+len(row) > waitingBytes {
		p.giveUp()
		return
	}
	if p.next > len(p.waiting)/2 {
		p.waiting, p.next = append(p.waiting[:0], p.waiting[p.next:]...), 0
	}
	p.waiting = append(append(p.waiting, row...), '\n')
}

// Add takes a row that came.
func (p *Pairing) Add(row rows.Row) {
	if p.added++; p.next == len(p.waiting) {
		p.giveUp()
		return
	}
	end := p.next + bytes.IndexByte(p.waiting[p.next:], '\n')
	pair := Pair{Before: p.waiting[p.next:end], After: row}
	p.next = end + 1
	first, before, after := rows.Trim(pair.Before, pair.After)
	if first <= p.lastKey && !bytes.Equal(p.before.Key(pair.Before), p.after.Key(pair.After)) {
		p.giveUp()
		return
	}
	if p.paired++; p.differ.cellsDiffer(&pair, first, before, after) {
		_ = p.tally.add(pair) // only a stray can fail
	}
}

func (p *Pairing) giveUp() { p.outOfStep, p.waiting, p.next = true, nil, 0 }

// End follows the last row.
func (p *Pairing) End() { p.waiting, p.next = nil, 0 }

// Counted returns nil unless it has managed. It must be known that before has all the removed rows.
// count and sum are those of the table afterwards.
func (p *Pairing) Counted(before *state.Table, count int64, sum rows.Sum) *Counted {
	c := &Counted{before: before, rows: count, sum: sum}
	switch now := NewDiffer(before, before); {
	case p.removed == 0 || p.added == 0:
		c.tally = tally{deleted: p.removed, inserted: p.added}
	case p.paired == p.removed && p.paired == p.added && slices.Equal(now.key, p.differ.key) && slices.Equal(now.columns, p.differ.columns):
		c.tally = p.tally
	default:
		return nil
	}
	return c
}
