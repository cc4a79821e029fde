package state

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/recovery"
)

const (
	// addedPart holds the rows that an Editor adds. No engine has such a part, so the next read drops it.
	addedPart = math.MaxUint64
	// sweepAfter bounds the removals that wait in memory.
	sweepAfter = 500_000
)

// ErrNoSuchRow says that a row was to be removed from a table that does not have it.
var ErrNoSuchRow = errors.New("a changed row is not in the saved table")

// Editor makes a table out of another, by adding and removing whole rows.
type Editor struct {
	ctx    context.Context
	table  *Table
	finder *Finder
	saver  *saver

	chunks []*chunk
	// added is rows that have no chunk yet, and gone counts the copies of each row that are still to be removed.
	added   []byte
	gone    map[rows.Sum]int32
	sweepAt int
}

// NewEditor starts from t, which it does not change.
func NewEditor(ctx context.Context, t *Table, finder *Finder) (*Editor, error) {
	chunks, err := t.chunks()
	e := &Editor{ctx: ctx, table: t, finder: finder, saver: newSaver(t.store), gone: map[rows.Sum]int32{}, sweepAt: sweepAfter}
	for i := range chunks {
		e.chunks = append(e.chunks, &chunks[i])
	}
	return e, err
}

// Add adds a row.
func (e *Editor) Add(row rows.Row) error {
	if e.added = append(append(e.added, row...), '\n'); len(e.added) < minChunk+chunkSpread {
		return nil
	}
	return e.cut()
}

// Remove removes one copy of a row, which may yet be added.
func (e *Editor) Remove(row rows.Row) error {
	if e.gone[rows.Hash(row)]++; len(e.gone) < e.sweepAt {
		return nil
	}
	err := e.sweep()
	e.sweepAt = len(e.gone) + sweepAfter
	return err
}

// Clear removes all rows.
func (e *Editor) Clear() {
	e.chunks, e.added = nil, e.added[:0]
	clear(e.gone)
}

// cut stores the added rows. A few join the last chunk, so that small edits do not leave small chunks.
func (e *Editor) cut() error {
	if len(e.added) == 0 {
		return nil
	}
	data, like := e.added, recovery.Ref{}
	if n := len(e.chunks) - 1; n >= 0 && e.chunks[n].Part == addedPart && len(data) < minChunk {
		if err := e.saver.wait(); err != nil {
			return err
		}
		last, err := e.chunks[n].read(e.table.store)
		if err != nil {
			return err
		}
		if len(last) < minChunk {
			e.finder.forget(e.chunks[n].content)
			data, like, e.chunks = slices.Concat(last, data), e.chunks[n].ref, e.chunks[:n]
		}
	}
	c := &chunk{chunkFacts: chunkFacts{Part: addedPart}}
	for line := range bytes.Lines(data) {
		c.count(rows.Hash(line[:len(line)-1]))
	}
	e.chunks = append(e.chunks, c)
	spare, err := e.saver.save(draft{data, like, false}, &c.content)
	e.added = spare[:0]
	return err
}

// strike appends to kept the rows of data that are not to be removed, and tells keep of each.
func (e *Editor) strike(kept, data []byte, keep func(rows.Sum)) []byte {
	for line := range bytes.Lines(data) {
		switch hash := rows.Hash(line[:len(line)-1]); e.gone[hash] {
		case 0:
			kept = append(kept, line...)
			keep(hash)
		case 1:
			delete(e.gone, hash)
		default:
			e.gone[hash]--
		}
	}
	return kept
}

// sweep removes the rows that it can find. It starts at the end, where the newest are.
func (e *Editor) sweep() error {
	if len(e.gone) == 0 {
		return nil
	}
	e.added = e.strike(e.added[:0], e.added, func(rows.Sum) {})
	if err := e.saver.wait(); err != nil {
		return err
	}
	wanted := newSieve(e.gone)
	var spare []byte
	changed := map[uint64]bool{}
	for i := len(e.chunks) - 1; i >= 0 && len(e.gone) > 0; i-- {
		old := e.chunks[i]
		if hashes, known := e.finder.hashes[old.content]; known && !slices.ContainsFunc(hashes, wanted.passes) {
			continue
		}
		data, err := old.read(e.table.store)
		if err := errors.Join(err, e.ctx.Err()); err != nil {
			return err
		}
		c, hashes := &chunk{chunkFacts: chunkFacts{Part: old.Part}}, make([]uint32, 0, old.Rows)
		spare = e.strike(spare[:0], data, func(hash rows.Sum) {
			c.count(hash)
			hashes = append(hashes, uint32(hash[0]))
		})
		if e.finder.forget(old.content); c.Rows == old.Rows {
			e.finder.remember(old.content, hashes)
			continue
		}
		if e.chunks[i], changed[c.Part] = c, true; c.Rows > 0 {
			if spare, err = e.saver.save(draft{spare, old.ref, true}, &c.content); err != nil {
				return err
			}
		}
	}
	e.chunks = slices.DeleteFunc(e.chunks, func(c *chunk) bool { return c.Rows == 0 })
	for _, c := range e.chunks {
		if changed[c.Part] {
			c.Digest = engine.Digest{} // so that the next read does not take the part for the engine's
		}
	}
	return nil
}

// Finish stores the table, and returns its record.
func (e *Editor) Finish() (Record, error) {
	defer e.Close()
	record := e.table.Saved
	if err := e.sweep(); err != nil {
		return record, err
	}
	if len(e.gone) > 0 {
		return record, ErrNoSuchRow
	}
	if err := errors.Join(e.cut(), e.saver.wait()); err != nil {
		return record, err
	}
	record.Rows, record.Sum, record.Chunks = 0, rows.Sum{}, recovery.Ref{}
	return record, record.list(e.table.store, e.chunks, e.table.Saved.Chunks)
}

// Close waits until the editor has let go of the store.
func (e *Editor) Close() { e.saver.running.Wait() }
