package state

import (
	"math/bits"

	"uhoh/dbguard/internal/rows"
)

// sieve counts rows by what a Finder keeps of them. Its bits spare most others the search.
type sieve struct {
	bits   []uint64
	shift  int
	copies bag
}

func newSieve(wanted *bag) *sieve {
	size := min(max(bits.Len(uint(wanted.total))+1, 8), 17)
	s := &sieve{bits: make([]uint64, 1<<size), shift: 64 - size}
	wanted.each(func(hash rows.Sum, copies int) {
		s.bits[short(hash)>>s.shift] |= 1 << (short(hash) & 63)
		s.copies.put(rows.Sum{short(hash)}, copies)
	})
	return s
}

// sift calls passed with the hashes that may be wanted.
func (s *sieve) sift(hashes []uint64, passed func(rows.Sum)) {
	bits, shift := s.bits, s.shift&63
	for _, hash := range hashes {
		if bits[hash>>shift]&(1<<(hash&63)) != 0 {
			passed(rows.Sum{hash})
		}
	}
}

// take counts off the wanted rows among those of a chunk, and reports whether there was one.
func (s *sieve) take(hashes []uint64) (found bool) {
	s.sift(hashes, func(hash rows.Sum) { found = s.copies.take(hash) || found })
	return found
}

// raise wants one more copy for each that a chunk strikes out.
func (s *sieve) raise(hashes []uint64) {
	s.sift(hashes, func(hash rows.Sum) {
		if s.copies.find(hash) != nil {
			s.copies.put(hash, 1)
		}
	})
}
