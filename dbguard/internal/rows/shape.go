package rows

import (
	"encoding/binary"
	"slices"
)

// Absent is the cell of a column that a row has no value for. No engine sees it.
var Absent = Cell(`\D`)

// IsAbsent reports whether c stands for no value.
func (c Cell) IsAbsent() bool { return len(c) == 2 && c[0] == '\\' && c[1] == 'D' }

// Shaper gives rows another set of columns.
type Shaper struct {
	from  []int
	same  bool
	cells []Cell
	row   Row
}

// NewShaper maps rows with the columns from to rows with the columns to, by name.
func NewShaper(from, to []string) *Shaper {
	s := &Shaper{same: len(from) == len(to)}
	for i, name := range to {
		position := len(from) // where Shape puts Absent
		for j, candidate := range from {
			if candidate == name {
				position = j
			}
		}
		s.from = append(s.from, position)
		s.same = s.same && position == i
	}
	s.cells = make([]Cell, 0, len(from)+1)
	return s
}

// Shape returns r with the new columns, or nil for nil. The result is valid until the next call.
func (s *Shaper) Shape(r Row) Row {
	if s.same || r == nil {
		return r
	}
	width := cap(s.cells) - 1
	cells := append(r.Split(s.cells)[:width], Absent)
	if s.row == nil {
		s.row = Row{}
	}
	s.row = Pick(s.row[:0], cells, s.from)
	return s.row
}

// Keyer derives the bytes by which rows are matched.
type Keyer struct {
	positions []int
	needed    int // how many cells of a row that takes
	whole     bool
	cells     []Cell
	key       []byte
}

// NewKeyer matches rows by the cells at positions. With whole set these are no
// key but the row itself, and a hash stands in for them.
func NewKeyer(positions []int, whole bool) *Keyer {
	return &Keyer{positions: positions, needed: slices.Max(append([]int{0}, positions...)) + 1, whole: whole}
}

// Key is valid until the next call. Lengths come first, so numbers sort by value.
func (k *Keyer) Key(r Row) []byte {
	k.cells = r.splitFirst(k.cells, k.needed)
	k.key = k.key[:0]
	for _, p := range k.positions {
		k.key = append(binary.AppendUvarint(k.key, uint64(len(k.cells[p]))), k.cells[p]...)
	}
	if k.whole {
		k.key = Hash(k.key).Append(k.key[:0])
	}
	return k.key
}
