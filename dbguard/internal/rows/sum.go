package rows

import (
	"encoding/binary"
	"encoding/hex"

	"github.com/zeebo/xxh3"
)

// Sum stands for a multiset of rows, whatever their order: the two halves of
// their 128-bit hashes, each added up.
type Sum [2]uint64

// Hash returns the Sum of one row or cell.
func Hash(data []byte) Sum {
	h := xxh3.Hash128(data)
	return Sum{h.Hi, h.Lo}
}

// Add puts other's rows into s.
func (s *Sum) Add(other Sum) { s[0], s[1] = s[0]+other[0], s[1]+other[1] }

// Remove takes other's rows out of s.
func (s *Sum) Remove(other Sum) { s[0], s[1] = s[0]-other[0], s[1]-other[1] }

// Append appends s as 16 bytes.
func (s Sum) Append(dst []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, s[0]), s[1])
}

// Text returns s in hexadecimal.
func (s Sum) Text() []byte { return hex.AppendEncode(nil, s.Append(nil)) }
