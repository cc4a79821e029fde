package state

import (
	"bytes"
	"encoding/binary"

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

// countAll counts the rows of data, and returns what a Finder keeps of them.
func (c *chunk) countAll(data []byte) []uint64 {
	hashes := make([]uint64, 0, bytes.Count(data, []byte{'\n'}))
	for line := range bytes.Lines(data) {
		hash := rows.Hash(line[:len(line)-1])
		c.count(hash)
		hashes = append(hashes, short(hash))
	}
	return hashes
}

func pointers(chunks []chunk) []*chunk {
	list := make([]*chunk, len(chunks))
	for i := range chunks {
		list[i] = &chunks[i]
	}
	return list
}

func values(chunks []*chunk) []chunk {
	list := make([]chunk, len(chunks))
	for i, c := range chunks {
		list[i] = *c
	}
	return list
}

// list completes a record with its chunks, whose list is probably like another.
func (r *Record) list(store recovery.Store, chunks []*chunk, like recovery.Ref) (err error) {
	o := recovery.Object{Refs: make([]recovery.Ref, 0, len(chunks)), Data: make([]byte, 0, len(chunks)*(factsSize+1))}
	for _, c := range chunks {
		r.count(c)
		o.Refs, o.Data = append(o.Refs, c.ref), append(append(c.encode(o.Data), byte(len(c.patch))), c.patch...)
	}
	if len(chunks) > 0 {
		r.Chunks, err = store.Put(o, like)
	}
	return err
}

func (r *Record) count(c *chunk) {
	if c.Part == struckPart {
		r.Rows -= int64(c.Rows)
		r.Sum.Remove(c.Sum)
	} else {
		r.Rows += int64(c.Rows)
		r.Sum.Add(c.Sum)
	}
}

// chunks returns those that hold the table's rows, and those that strike some of them out.
func (t *Table) chunks() (held, struck []chunk, err error) {
	if t == nil || t.Saved.Chunks.IsZero() {
		return nil, nil, nil
	}
	o, err := t.store.Get(t.Saved.Chunks)
	if err != nil {
		return nil, nil, err
	}
	held = make([]chunk, 0, len(o.Refs))
	data := o.Data
	for _, ref := range o.Refs {
		if len(data) <= factsSize || int(data[factsSize]) >= len(data)-factsSize {
			return nil, nil, recovery.Errorf(recovery.ErrDamaged, "the list of chunks of %s is cut short", t.ID)
		}
		end := factsSize + 1 + int(data[factsSize])
		c := chunk{content{ref, patch(data[factsSize+1 : end])}, decodeFacts(data)}
		if data = data[end:]; c.Part == struckPart {
			struck = append(struck, c)
		} else {
			held = append(held, c)
		}
	}
	return held, struck, nil
}

const factsSize = 52

func (f *chunkFacts) encode(data []byte) []byte {
	le := binary.LittleEndian
	data = append(le.AppendUint64(le.AppendUint64(data, f.Part), f.Anchor), f.Digest[:]...)
	return le.AppendUint32(le.AppendUint64(le.AppendUint64(data, f.Sum[0]), f.Sum[1]), f.Rows)
}

func decodeFacts(data []byte) chunkFacts {
	le := binary.LittleEndian
	return chunkFacts{le.Uint64(data), le.Uint64(data[8:]), engine.Digest(data[16:]), rows.Sum{le.Uint64(data[32:]), le.Uint64(data[40:])}, le.Uint32(data[48:])}
}

// addUp returns the number and the sum of the rows that chunks stand for.
func addUp(chunks []*chunk) (count int64, sum rows.Sum) {
	var r Record
	for _, c := range chunks {
		r.count(c)
	}
	return r.Rows, r.Sum
}
