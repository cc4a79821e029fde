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
	content
	chunkFacts
}

// content says where a chunk's rows are: in a stored object, after a patch.
type content struct {
	ref   recovery.Ref
	patch patch
}

// chunkFacts is stored as it stands, in little-endian order. What an edit
// changes comes last, next to the patch, so that it is one run of the list's delta.
type chunkFacts struct {
	// Part and Digest are the engine's, and let the next capture skip the read.
	// Only a part's first chunk has the digest.
	Part uint64
	// Anchor is a hash of the first row, by which an edited chunk finds its forerunner.
	Anchor uint64
	Digest engine.Digest
	Sum    rows.Sum
	Rows   uint32
}

func (c content) read(store recovery.Store) ([]byte, error) {
	o, err := store.Get(c.ref)
	if err != nil {
		return nil, err
	}
	return c.patch.apply(o.Data)
}

func (c *chunk) count(hash rows.Sum) {
	if c.Rows == 0 {
		c.Anchor = hash[0]
	}
	c.Rows++
	c.Sum.Add(hash)
}

// list completes a record with its chunks, whose list is probably like another.
func (r *Record) list(store recovery.Store, chunks []*chunk, like recovery.Ref) (err error) {
	for _, c := range chunks {
		r.Rows += int64(c.Rows)
		r.Sum.Add(c.Sum)
	}
	if len(chunks) > 0 {
		r.Chunks, err = saveChunks(store, chunks, like)
	}
	return err
}

func (t *Table) chunks() ([]chunk, error) {
	if t == nil || t.Saved.Chunks.IsZero() {
		return nil, nil
	}
	o, err := t.store.Get(t.Saved.Chunks)
	if err != nil {
		return nil, err
	}
	chunks, data := make([]chunk, len(o.Refs)), o.Data
	for i, ref := range o.Refs {
		n, err := binary.Decode(data, binary.LittleEndian, &chunks[i].chunkFacts)
		if err != nil || n == len(data) || int(data[n]) >= len(data)-n {
			return nil, recovery.Errorf(recovery.ErrDamaged, "the list of chunks of %s is cut short", t.ID)
		}
		end := n + 1 + int(data[n])
		chunks[i].content, data = content{ref, patch(data[n+1 : end])}, data[end:]
	}
	return chunks, nil
}

func saveChunks(store recovery.Store, chunks []*chunk, like recovery.Ref) (ref recovery.Ref, err error) {
	var o recovery.Object
	for _, c := range chunks {
		if o.Data, err = binary.Append(o.Data, binary.LittleEndian, c.chunkFacts); err != nil {
			return ref, fmt.Errorf("list a table's chunks: %w", err)
		}
		o.Refs, o.Data = append(o.Refs, c.ref), append(append(o.Data, byte(len(c.patch))), c.patch...)
	}
	return store.Put(o, like)
}
