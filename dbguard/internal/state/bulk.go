package state

import (
	"encoding/binary"
	"slices"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
)

const (
	sumBytes   = 16
	batchBytes = 4096 * sumBytes
)

// Bulk is a large edit of a table whose rows just before it are not known yet.
// It stores the added rows as they come, and keeps only the hashes of most removed ones.
type Bulk struct {
	// added edits a table without rows.
	added *Editor
	// text has the first removed rows, as far as they could be struck out. hashes has the others in batches, and batch the latest.
	text, hashes *spill.List
	textBytes    int
	batch        []byte
	count        int64
	sum          rows.Sum
}

// NewBulk starts an edit of some version of t.
func NewBulk(t *Table, finder *Finder, dir spill.Dir) *Bulk {
	return &Bulk{added: newEditor(&Table{Table: t.Table, store: t.store}, finder), text: spill.NewList(dir), hashes: spill.NewList(dir)}
}

// Add adds a row.
func (b *Bulk) Add(row rows.Row) error { return b.added.Add(row) }

// Remove removes one copy of a row, which may be one that is added.
func (b *Bulk) Remove(row rows.Row) error {
	hash := rows.Hash(row)
	b.count++
	b.sum.Add(hash)
	if b.textBytes += len(row); b.textBytes <= mostRemovedBytes {
		return b.text.Add(nil, row)
	}
	if b.batch = hash.Append(b.batch); len(b.batch) < batchBytes {
		return nil
	}
	return b.endBatch()
}

func (b *Bulk) endBatch() error {
	err := b.hashes.Add(nil, b.batch)
	b.batch = b.batch[:0]
	return err
}

// End follows the last row. It lets go of the store and of most memory.
func (b *Bulk) End() error {
	if err := b.endBatch(); err != nil {
		return err
	}
	err := b.added.settle()
	b.batch, b.added.saver = nil, newSaver(b.added.table.store)
	return err
}

// Close removes the working files.
func (b *Bulk) Close() {
	b.added.Close()
	b.text.Close()
	b.hashes.Close()
}

// Outcome returns the number and the sum of t's rows after the edit.
func (b *Bulk) Outcome(t *Table) (count int64, sum rows.Sum) {
	var last chunk
	last.countAll(b.added.added)
	count, sum = t.Saved.Rows-b.count, t.Saved.Sum
	sum.Remove(b.sum)
	for _, c := range append(values(b.added.chunks), last) {
		count += int64(c.Rows)
		sum.Add(c.Sum)
	}
	return count, sum
}

// Apply makes an edit that has ended, and leaves it as it is. With had set,
// it is known that none of the removed rows was one of the added.
func (e *Editor) Apply(b *Bulk) (had bool, err error) {
	if had, err = e.removeAll(b); err != nil {
		return false, err
	}
	e.chunks, e.added = append(e.chunks, pointers(values(b.added.chunks))...), append(e.added, b.added.added...)
	return had, nil
}

func (e *Editor) removeAll(b *Bulk) (had bool, err error) {
	if b.count == 0 {
		return true, nil
	}
	if count, sum := addUp(slices.Concat(e.chunks, e.struck)); count == b.count && sum == b.sum && e.gone.total == 0 && len(e.added) == 0 {
		err := e.settle()
		e.drop(slices.Concat(e.chunks, e.struck))
		e.Clear()
		return true, err
	}
	swept := b.textBytes > mostRemovedBytes
	e.Expect(int(b.count), b.textBytes)
	if err := b.text.Each(func(_, row []byte) error { return e.Remove(row) }); err != nil || !swept {
		return len(b.added.chunks)+len(b.added.added) == 0, err
	}
	err = b.hashes.Each(func(_, batch []byte) (err error) {
		for ; len(batch) > 0 && err == nil; batch = batch[sumBytes:] {
			err = e.removeHash(rows.Sum{binary.BigEndian.Uint64(batch), binary.BigEndian.Uint64(batch[sumBytes/2:])})
		}
		return err
	})
	if err == nil {
		err = e.sweep()
	}
	return e.gone.total == 0, err
}
