package state

import (
	"cmp"
	"slices"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/recovery"
	"uhoh/schemas"
)

// A chunk ends after a row that its own hash selects, so that rows added or
// removed in one place leave the chunks elsewhere as they were.
const (
	minChunk    = 64 << 10
	chunkSpread = 128 << 10 // the mean length beyond minChunk
	maxChunk    = 1 << 20
)

// Writer stores the rows of one table. It implements [engine.Sink].
type Writer struct {
	// OnChunk, if set, is told the number of rows in each chunk that was read.
	OnChunk func(rows int64)

	store recovery.Store
	// previous lists the chunks of the last state, and list is their stored form.
	previous []chunk
	list     recovery.Ref
	trusted  bool
	anchors  map[uint64]int
	next     int // the previous chunk that the open one probably replaces

	chunks []chunk
	open   chunk
	data   []byte
}

// NewWriter starts on table t. previous, which may be nil, is its last state;
// with trust set, parts whose digests have not changed are taken from there.
func NewWriter(store recovery.Store, t *schemas.Table, previous *Table, trust bool) (*Writer, error) {
	w := &Writer{store: store, anchors: map[uint64]int{}}
	if previous == nil {
		return w, nil
	}
	var err error
	if w.previous, err = previous.chunks(); err != nil {
		return nil, err
	}
	w.list, w.trusted = previous.Saved.Chunks, trust && SameLayout(t, previous.Table)
	for i, c := range w.previous {
		w.anchors[c.Anchor] = i
	}
	return w, nil
}

func (w *Writer) findPart(number uint64) (int, bool) {
	return slices.BinarySearchFunc(w.previous, number, func(c chunk, n uint64) int { return cmp.Compare(c.Part, n) })
}

// Wants implements [engine.Sink].
func (w *Writer) Wants(number uint64, digest engine.Digest) bool {
	i, found := w.findPart(number)
	return !w.trusted || !found || digest == engine.Digest{} || w.previous[i].Digest != digest
}

// Part implements [engine.Sink].
func (w *Writer) Part(number uint64, digest engine.Digest) (bool, error) {
	if err := w.cut(); err != nil {
		return false, err
	}
	w.open.Part, w.open.Digest = number, digest
	first, found := w.findPart(number)
	if found {
		w.next = first
	}
	if w.Wants(number, digest) {
		return true, nil
	}
	for ; w.next < len(w.previous) && w.previous[w.next].Part == number; w.next++ {
		w.chunks = append(w.chunks, w.previous[w.next])
	}
	return false, nil
}

// Row implements [engine.Sink].
func (w *Writer) Row(row rows.Row) error {
	hash := rows.Hash(row)
	if w.open.Rows == 0 {
		w.open.Anchor = hash[0]
	}
	w.open.Rows++
	w.open.Sum.Add(hash)
	w.data = append(append(w.data, row...), '\n')
	if len(w.data) >= maxChunk || len(w.data) >= minChunk && hash[1]%chunkSpread <= uint64(len(row)) {
		return w.cut()
	}
	return nil
}

func (w *Writer) cut() (err error) {
	if w.open.Rows == 0 {
		return nil
	}
	if i, found := w.anchors[w.open.Anchor]; found {
		w.next = i
	}
	var like recovery.Ref
	if w.next < len(w.previous) {
		like = w.previous[w.next].ref
		w.next++
	}
	if w.open.ref, err = w.store.Put(recovery.Object{Data: w.data}, like); err != nil {
		return err
	}
	if w.OnChunk != nil {
		w.OnChunk(w.open.Rows)
	}
	w.chunks = append(w.chunks, w.open)
	w.open, w.data = chunk{chunkFacts: chunkFacts{Part: w.open.Part, Digest: w.open.Digest}}, w.data[:0]
	return nil
}

// Finish stores the list of chunks, and completes the table's record.
func (w *Writer) Finish(record *Record) (err error) {
	if err := w.cut(); err != nil || len(w.chunks) == 0 {
		return err
	}
	for _, c := range w.chunks {
		record.Rows += c.Rows
		record.Sum.Add(c.Sum)
	}
	record.Chunks, err = saveChunks(w.store, w.chunks, w.list)
	return err
}
