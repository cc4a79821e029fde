package state

import (
	"encoding/binary"
	"fmt"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/recovery"
)

// chunk is an entry of a table's list of chunks.
type chunk struct {
	ref recovery.Ref
	chunkFacts
}

// chunkFacts is stored as it stands, in little-endian order.
type chunkFacts struct {
	// Part and Digest are the engine's, and let the next capture skip the read.
	Part   uint64
	Digest engine.Digest
	// Anchor is a hash of the first row, by which an edited chunk finds its forerunner.
	Anchor uint64
	Rows   int64
	Sum    rows.Sum
}

func (t *Table) chunks() ([]chunk, error) {
	if t == nil || t.Saved.Chunks.IsZero() {
		return nil, nil
	}
	o, err := t.store.Get(t.Saved.Chunks)
	if err != nil {
		return nil, err
	}
	facts := make([]chunkFacts, len(o.Refs))
	if _, err := binary.Decode(o.Data, binary.LittleEndian, facts); err != nil {
		return nil, fmt.Errorf("the chunks of %s: %w", t.ID, err)
	}
	chunks := make([]chunk, len(facts))
	for i := range chunks {
		chunks[i] = chunk{o.Refs[i], facts[i]}
	}
	return chunks, nil
}

func saveChunks(store recovery.Store, chunks []chunk, like recovery.Ref) (recovery.Ref, error) {
	var o recovery.Object
	facts := make([]chunkFacts, len(chunks))
	for i, c := range chunks {
		o.Refs, facts[i] = append(o.Refs, c.ref), c.chunkFacts
	}
	var err error
	if o.Data, err = binary.Append(nil, binary.LittleEndian, facts); err != nil {
		return recovery.Ref{}, err
	}
	return store.Put(o, like)
}
