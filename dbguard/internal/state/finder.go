package state

import (
	"cmp"
	"encoding/binary"
	"slices"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
	"uhoh/schemas"
)

const (
	// foundRows bounds what a Finder holds in memory, at hashBytes a row.
	foundRows = 4 << 20
	hashBytes = 8
	// A Finder's file is started anew at shelfSlack times the size that its tables need.
	shelfSlack = 3
)

// Finder remembers which rows each chunk holds, so that an edit need not read a chunk to know that.
// What does not fit in memory goes to a working file. If that fails, it is forgotten.
type Finder struct {
	// Dir may be nil, for no file.
	Dir spill.Dir

	hashes map[content][]uint64
	// rows counts those hashes, and room, if set, takes the place of foundRows.
	rows, room int

	shelf   spill.Shelf
	shelved map[content]spill.Slot
	// sizes has the rows that each table's chunks held at its last edit.
	sizes map[schemas.ID]int64
	// encoded and decoded are room for one chunk's hashes.
	encoded []byte
	decoded []uint64
}

// short is what a Finder keeps of a row.
func short(hash rows.Sum) uint64 { return hash[0] }

// expect says that a table with these chunks is about to be edited.
func (f *Finder) expect(table schemas.ID, chunks []chunk) {
	if f.sizes == nil {
		f.sizes = map[schemas.ID]int64{}
	}
	f.sizes[table] = 0
	for _, c := range chunks {
		f.sizes[table] += int64(c.Rows)
	}
	var needed int64
	for _, size := range f.sizes {
		needed += size * hashBytes
	}
	if f.shelf.Size() > shelfSlack*needed {
		f.Close()
	}
}

// find returns a chunk's hashes, which are valid until its next call.
func (f *Finder) find(c content) (hashes []uint64, known bool) {
	if hashes, known = f.hashes[c]; known {
		return hashes, true
	}
	slot, known := f.shelved[c]
	f.encoded = slices.Grow(f.encoded[:0], slot.Size)[:slot.Size]
	if !known || f.shelf.Get(slot, f.encoded) != nil {
		return nil, false
	}
	f.decoded = f.decoded[:0]
	for at := 0; at < slot.Size; at += hashBytes {
		f.decoded = append(f.decoded, binary.LittleEndian.Uint64(f.encoded[at:]))
	}
	if f.fits(f.decoded) {
		f.hold(c, slices.Clone(f.decoded))
	}
	return f.decoded, true
}

func (f *Finder) remember(c content, hashes []uint64) {
	if _, held := f.hashes[c]; !held && f.fits(hashes) {
		f.hold(c, hashes)
	} else if !held {
		f.shelve(c, hashes)
	}
}

func (f *Finder) fits(hashes []uint64) bool { return f.rows+len(hashes) <= cmp.Or(f.room, foundRows) }

func (f *Finder) hold(c content, hashes []uint64) {
	if f.hashes == nil {
		f.hashes = map[content][]uint64{}
	}
	f.hashes[c], f.rows = hashes, f.rows+len(hashes)
}

func (f *Finder) shelve(c content, hashes []uint64) {
	if _, shelved := f.shelved[c]; shelved || f.Dir == nil {
		return
	}
	if f.shelved == nil {
		f.shelved = map[content]spill.Slot{}
	}
	f.encoded, _ = binary.Append(f.encoded[:0], binary.LittleEndian, hashes) // numbers always encode
	if slot, err := f.shelf.Put(f.Dir, f.encoded); err == nil {
		f.shelved[c] = slot
	}
}

func (f *Finder) forget(c content) {
	f.rows -= len(f.hashes[c])
	delete(f.hashes, c)
	delete(f.shelved, c)
}

// Park moves all that it holds to the file, until an edit needs it.
func (f *Finder) Park() {
	for c, hashes := range f.hashes {
		f.shelve(c, hashes)
	}
	f.hashes, f.rows, f.encoded, f.decoded = nil, 0, nil, nil
}

// Close removes its working file, if it has one.
func (f *Finder) Close() {
	f.shelf.Close()
	f.shelved = nil
}
