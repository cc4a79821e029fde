package spill

import (
	"math/bits"

	"github.com/zeebo/xxh3"
)

// Filter is a Bloom filter of keys. It keeps most rows of a large table out of a
// sort that concerns a few. The nil Filter lets everything through.
type Filter struct{ words []uint64 }

// NewFilter returns a filter for about n keys. It takes at most 8 MiB.
func NewFilter(n int64) *Filter {
	return &Filter{make([]uint64, 1<<min(20, bits.Len64(uint64(n)/2)))}
}

func (f *Filter) place(key []byte) (*uint64, uint64) {
	h := xxh3.Hash(key)
	return &f.words[h&uint64(len(f.words)-1)], 1<<(h>>58) | 1<<(h>>52&63) | 1<<(h>>46&63)
}

// Add makes MayHold true for key.
func (f *Filter) Add(key []byte) {
	if f != nil {
		word, mask := f.place(key)
		*word |= mask
	}
}

// MayHold is false only for keys that were never added.
func (f *Filter) MayHold(key []byte) bool {
	if f == nil {
		return true
	}
	word, mask := f.place(key)
	return *word&mask == mask
}
