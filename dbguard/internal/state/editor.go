package state

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"

	"uhoh/dbguard/internal/rows"
	"uhoh/recovery"
)

// No engine has these parts, so the next read drops them.
const (
	// addedPart holds the rows that an Editor adds.
	addedPart = math.MaxUint64
	// struckPart holds rows that other chunks still have, and the table no longer.
	struckPart = addedPart - 1
	// loosePart holds the few rows that one edit has added beside those.
	loosePart = addedPart - 2
)

const (
	// sweepAfter bounds the removals that wait in memory, and mostRemovedBytes their text.
	sweepAfter       = 1 << 20
	mostRemovedBytes = 16 << 20
	// fewChunks are rewritten at once. Removals that may touch more are struck out.
	fewChunks = 8
	// A table is swept before it has more struck rows than mostStruck or than rows of its own, or mostLooseChunks that are struck or loose.
	mostStruck      = 1_000_000
	mostLooseChunks = 1024
)

// ErrNoSuchRow says that a row was to be removed from a table that does not have it.
var ErrNoSuchRow = errors.New("a changed row is not in the saved table")

// Editor makes a table out of another, by adding and removing whole rows.
//
// Scattered removals would rewrite every chunk. So they are stored as chunks of
// struck rows, at a cost that follows their number, and swept out once there are many.
type Editor struct {
	ctx    context.Context
	table  *Table
	finder *Finder
	saver  *saver

	// The first inherited of the chunks are the table's, and untouched.
	chunks, struck []*chunk
	inherited      int
	// added is rows that have no chunk yet.
	added []byte
	// gone has the rows that are still to be removed, and removed their text unless that is too much.
	gone     bag
	removed  []byte
	overflow bool
	sweepAt  int
	// hashes has what the finder will be told of new chunks, once they have their names.
	hashes     map[*chunk][]uint64
	hashedRows int
}

// NewEditor starts from t, which it does not change.
func NewEditor(ctx context.Context, t *Table, finder *Finder) (*Editor, error) {
	held, struck, err := t.chunks()
	finder.expect(t.ID, slices.Concat(held, struck))
	e := newEditor(t, finder)
	e.ctx, e.chunks, e.struck, e.inherited = ctx, pointers(held), pointers(struck), len(held)
	return e, err
}

func newEditor(t *Table, finder *Finder) *Editor {
	return &Editor{table: t, finder: finder, saver: newSaver(t.store), sweepAt: sweepAfter, hashes: map[*chunk][]uint64{}}
}

// Add adds a row.
func (e *Editor) Add(row rows.Row) error {
	if e.added = append(append(e.added, row...), '\n'); len(e.added) < minChunk+chunkSpread {
		return nil
	}
	return e.cut(true)
}

// Expect makes room for so many removals with so much text, which costs less than growing into it.
func (e *Editor) Expect(removals, size int) {
	room := min(removals, sweepAfter)
	if e.overflow = e.overflow || size > mostRemovedBytes; e.overflow {
		room += e.struckRows() // they will be swept with these
	}
	e.gone.items = slices.Grow(e.gone.items, room)
}

// Remove removes one copy of a row, which may yet be added.
func (e *Editor) Remove(row rows.Row) error {
	if e.overflow = e.overflow || len(e.removed)+len(row) > mostRemovedBytes; e.overflow {
		e.removed = nil
	} else {
		e.removed = append(append(e.removed, row...), '\n')
	}
	return e.removeHash(rows.Hash(row))
}

func (e *Editor) removeHash(hash rows.Sum) error {
	if e.gone.put(hash, 1); len(e.gone.items) < e.sweepAt {
		return nil
	}
	err := e.sweep()
	e.sweepAt = len(e.gone.items) + sweepAfter
	return err
}

// Clear removes all rows.
func (e *Editor) Clear() {
	e.chunks, e.struck, e.inherited, e.added = nil, nil, 0, e.added[:0]
	e.gone, e.removed, e.overflow = bag{}, nil, false
}

// cut stores the added rows. With join set a few join the last chunk, so that small edits do not leave small chunks.
func (e *Editor) cut(join bool) (err error) {
	if len(e.added) == 0 {
		return nil
	}
	data, like := e.added, recovery.Ref{}
	if n := len(e.chunks) - 1; join && n >= 0 && e.chunks[n].Part == addedPart && len(data) < minChunk {
		if err := e.settle(); err != nil {
			return err
		}
		last, err := e.chunks[n].read(e.table.store)
		if err != nil {
			return err
		}
		if len(last) < minChunk {
			e.finder.forget(e.chunks[n].content)
			data, like, e.chunks, e.inherited = slices.Concat(last, data), e.chunks[n].ref, e.chunks[:n], min(e.inherited, n)
		}
	}
	part := uint64(addedPart)
	if !join && len(data) < minChunk {
		part = loosePart
	}
	c, spare, err := e.store(part, draft{data, like, false})
	e.chunks, e.added = append(e.chunks, c), spare[:0]
	return err
}

// store takes over the draft's data, and returns another buffer.
func (e *Editor) store(part uint64, d draft) (c *chunk, spare []byte, err error) {
	c = &chunk{chunkFacts: chunkFacts{Part: part}}
	e.note(c, c.countAll(d.data))
	spare, err = e.saver.save(d, &c.content)
	return c, spare, err
}

func (e *Editor) note(c *chunk, hashes []uint64) {
	if e.hashedRows += len(hashes); e.hashedRows <= sweepAfter {
		e.hashes[c] = hashes
	}
}

// settle waits until every chunk has its name.
func (e *Editor) settle() error {
	if err := e.saver.wait(); err != nil {
		return err
	}
	for c, hashes := range e.hashes {
		e.finder.remember(c.content, hashes)
	}
	e.hashes, e.hashedRows = map[*chunk][]uint64{}, 0
	return nil
}

// sift appends to kept the rows of data that are in gone, or with wanted unset the others. It takes them out of gone.
func sift(kept, data []byte, gone *bag, wanted bool) []byte {
	for line := range bytes.Lines(data) {
		if gone.takeRow(line[:len(line)-1]) == wanted {
			kept = append(kept, line...)
		}
	}
	return kept
}

// Finish stores the table, and returns its record.
func (e *Editor) Finish() (Record, error) {
	if e.strikes() {
		return e.finish(e.strikeOut)
	}
	return e.finish(e.sweep)
}

func (e *Editor) finish(remove func() error) (Record, error) {
	defer e.Close()
	record := e.table.Saved
	if err := remove(); err != nil {
		return record, err
	}
	if e.gone.total > 0 {
		return record, ErrNoSuchRow
	}
	// Beside struck rows the chunks only grow in number, which keeps a comparison to the new ones.
	if err := errors.Join(e.cut(len(e.struck) == 0), e.settle()); err != nil {
		return record, err
	}
	record.Rows, record.Sum, record.Chunks = 0, rows.Sum{}, recovery.Ref{}
	return record, record.list(e.table.store, slices.Concat(e.chunks, e.struck), e.table.Saved.Chunks)
}

// Close waits until the editor has let go of the store.
func (e *Editor) Close() { e.saver.running.Wait() }
