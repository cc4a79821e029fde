package state

import "uhoh/dbguard/internal/rows"

// foundRows bounds what a Finder remembers, at four bytes a row.
const foundRows = 8 << 20

// Finder remembers which rows each chunk may hold, so that an edit reads only the chunks that it changes.
type Finder struct {
	hashes map[content][]uint32
	rows   int
}

func (f *Finder) remember(c content, hashes []uint32) {
	if f.hashes == nil || f.rows > foundRows {
		f.hashes, f.rows = map[content][]uint32{}, 0
	}
	f.hashes[c] = hashes
	f.rows += len(hashes)
}

func (f *Finder) forget(c content) {
	f.rows -= len(f.hashes[c])
	delete(f.hashes, c)
}

// sieve tests the hashes that a Finder keeps. Its bits spare most of them the map.
type sieve struct {
	bits  [1 << 10]uint64
	exact map[uint32]bool
}

func newSieve(gone map[rows.Sum]int32) *sieve {
	s := &sieve{exact: make(map[uint32]bool, len(gone))}
	for hash := range gone {
		short := uint32(hash[0])
		s.exact[short] = true
		s.bits[short>>22] |= 1 << (short & 63)
	}
	return s
}

func (s *sieve) passes(hash uint32) bool {
	return s.bits[hash>>22]&(1<<(hash&63)) != 0 && s.exact[hash]
}
