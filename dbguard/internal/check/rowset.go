package check

import "math/bits"

// rowSet has a bit for each saved row of a table, in the order that they are stored.
// Only add changes a set; the other methods return a new one.
type rowSet []uint64

func allRows(n int64) rowSet {
	var s rowSet
	for i := range n {
		s.add(i)
	}
	return s
}

func (s *rowSet) add(i int64) {
	for int64(len(*s)) <= i/64 {
		*s = append(*s, 0)
	}
	(*s)[i/64] |= 1 << (i % 64)
}

func (s rowSet) has(i int64) bool { return s.word(int(i/64))&(1<<(i%64)) != 0 }

func (s rowSet) word(i int) uint64 {
	if i < len(s) {
		return s[i]
	}
	return 0
}

func (s rowSet) count() (n int64) {
	for _, word := range s {
		n += int64(bits.OnesCount64(word))
	}
	return n
}

func (s rowSet) union(other rowSet) rowSet {
	result := make(rowSet, max(len(s), len(other)))
	for i := range result {
		result[i] = s.word(i) | other.word(i)
	}
	return result
}

func (s rowSet) without(other rowSet) rowSet {
	result := make(rowSet, len(s))
	for i := range result {
		result[i] = s[i] &^ other.word(i)
	}
	return result
}
