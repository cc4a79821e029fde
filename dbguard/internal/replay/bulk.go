package replay

import (
	"encoding/binary"
	"errors"
	"slices"

	"uhoh/dbguard/internal/change"
	"uhoh/dbguard/internal/journal"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
	"uhoh/dbguard/internal/state"
)

// bulkOp marks the record that stands for a bulk, and holds its index.
const bulkOp journal.Op = 'B'

// BulkBytes is the usual [Config.BulkBytes].
const BulkBytes = 2 << 20

// mostBulks bounds those of one look, since each keeps some memory and gets states of its own.
const mostBulks = 64

// ErrRowsNeeded says that the feed has to be told again, with Config.BulkBytes unset.
var ErrRowsNeeded = errors.New("a cascade needs the rows of a large transaction")

// bulk is a large run of one transaction's changes to a table as it was saved. They are
// stored and counted as they come, which is far quicker than a way through the log's file.
type bulk struct {
	table   *track
	at      int
	edit    *state.Bulk
	pairing *change.Pairing
	drawing drawing
	// It has taken over its table's records among those numbered from first up to end.
	first, end int64
}

// spell is the open transaction's changes to a table since it last truncated that.
type spell struct {
	start spill.Mark
	// bytes counts their text, and one more for each.
	bytes int
	// bulk is set once they are many, and declined says that they have to stay in the log all the same.
	bulk     *bulk
	declined bool
}

// recordRow records a change to a table as it was saved.
func (l *Log) recordRow(t *track, op journal.Op, row rows.Row) error {
	s := &t.spell
	if s.bulk != nil {
		return s.bulk.change(op, row)
	}
	if s.bytes == 0 {
		s.start = l.records.Mark()
	}
	s.bytes += len(row) + 1
	if err := l.record(t, op, oldEpoch, row); err != nil || s.bytes <= l.BulkBytes || s.declined {
		return err
	}
	if s.declined = l.BulkBytes == 0 || len(l.bulks) == mostBulks || l.cascadesNeed(t); s.declined {
		return nil
	}
	return l.startBulk(t)
}

func (l *Log) startBulk(t *track) (err error) {
	b := &bulk{table: t, at: l.count, edit: state.NewBulk(t.old, l.Finder, l.Detector.Dir), pairing: change.NewPairing(t.old),
		drawing: newDrawing(t.old, l.last, l.next), first: t.spell.start.Before, end: l.records.Len()}
	l.bulks, t.bulks, t.spell.bulk = append(l.bulks, b), append(t.bulks, b), b
	c := l.records.From(t.spell.start)
	for err == nil && c.Next() {
		if r := l.parse(c.Key, c.Value); r.track == t {
			err = b.change(r.op, r.row)
		}
	}
	if err = errors.Join(err, c.Err()); err != nil {
		return err
	}
	return l.record(t, bulkOp, oldEpoch, binary.AppendUvarint(nil, uint64(len(l.bulks)-1)))
}

func (b *bulk) change(op journal.Op, row rows.Row) error {
	if op == journal.Remove {
		b.pairing.Remove(row)
		return b.edit.Remove(row)
	}
	if !b.drawing.add(row) {
		return Doubt{b.table.id}
	}
	b.pairing.Add(row)
	return b.edit.Add(row)
}

func (t *track) endSpell() error {
	b := t.spell.bulk
	if t.spell = (spell{}); b == nil {
		return nil
	}
	b.pairing.End()
	return b.edit.End()
}

// takenOver reports whether a bulk has the change in the log's nth record.
func (t *track) takenOver(n int64) bool {
	return slices.ContainsFunc(t.bulks, func(b *bulk) bool { return b.first <= n && n < b.end })
}

// cascadesNeed reports whether the cascades so far have to see each change to a table.
func (l *Log) cascadesNeed(t *track) bool {
	return l.cascades != nil && (l.cascades.marked[t] || slices.Contains(l.cascades.reached(), t))
}

// applyBulk notes what the bulk has counted, if that holds.
func (d *draft) applyBulk(b *bulk) error {
	t, err := d.table(b.table.id)
	if err != nil {
		return err
	}
	t.drawing.merge(b.drawing)
	had, err := t.Apply(b.edit)
	if had && err == nil {
		before := d.base.Table(t.id)
		count, sum := b.edit.Outcome(before)
		d.counted = append(d.counted, b.pairing.Counted(before, count, sum))
	}
	return err
}
