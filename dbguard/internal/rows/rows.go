// Package rows is the one encoding of table rows that all engines share.
//
// A row is a line in the style of PostgreSQL's COPY text format: cells are
// separated by tabs, \N is NULL, and backslash, tab, newline and carriage return
// are escaped. Every other byte stands for itself. What the bytes of a value
// mean is the engine's business; two values are equal when their cells are.
package rows

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// Row is one encoded row, without its newline.
type Row []byte

// Cell is one encoded value.
type Cell []byte

// Null is the cell of SQL NULL.
var Null = Cell(`\N`)

// IsNull reports whether c is SQL NULL.
func (c Cell) IsNull() bool { return len(c) == 2 && c[0] == '\\' && c[1] == 'N' }

// Equal reports whether both cells hold the same value.
func (c Cell) Equal(other Cell) bool { return bytes.Equal(c, other) }

// Value decodes c, which must not be NULL. The result may share c's memory.
func (c Cell) Value() []byte {
	if bytes.IndexByte(c, '\\') < 0 {
		return c
	}
	value := make([]byte, 0, len(c))
	for i := 0; i < len(c); i++ {
		b := c[i]
		if b == '\\' && i+1 < len(c) {
			i++
			if b = unescaped[c[i]]; b == 0 {
				b = c[i]
			}
		}
		value = append(value, b)
	}
	return value
}

var (
	escaped = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}
	// PostgreSQL also escapes backspace, form feed and vertical tab.
	unescaped = [256]byte{'t': '\t', 'n': '\n', 'r': '\r', 'b': '\b', 'f': '\f', 'v': '\v'}
)

// AppendValue appends the cell for value to dst. The caller adds the tabs.
func AppendValue(dst, value []byte) []byte {
	start := 0
	for i := PlainStart(value, '\r'); i < len(value); i++ {
		if e := escaped[value[i]]; e != 0 {
			dst = append(append(dst, value[start:i]...), '\\', e)
			start = i + 1
		}
	}
	return append(dst, value[start:]...)
}

// PlainStart returns a length up to which text has no backslash and no byte up to the ASCII one given. It tests eight at a time.
func PlainStart(text []byte, upTo byte) int {
	const each, tops = 0x0101010101010101, 0x8080808080808080
	if len(text) < 8 {
		return 0
	}
	bound := uint64(upTo+1) * each
	for i := 0; i < len(text); i += 8 {
		at := min(i, len(text)-8)
		word := binary.LittleEndian.Uint64(text[at:])
		other := word ^ '\\'*each
		if found := ((word-bound)&^word | (other-each)&^other) & tops; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	return len(text)
}

// CellAt returns one cell of a row whose cells are known to end at ends.
func CellAt(row Row, ends []int, i int) []byte {
	if i == 0 {
		return row[:ends[0]]
	}
	return row[ends[i-1]+1 : ends[i]]
}

// CommonPrefix returns the number of bytes that a and b both start with.
func CommonPrefix(a, b []byte) int {
	n, most := 0, min(len(a), len(b))
	for n+8 <= most && binary.LittleEndian.Uint64(a[n:]) == binary.LittleEndian.Uint64(b[n:]) {
		n += 8
	}
	for n < most && a[n] == b[n] {
		n++
	}
	return n
}

// CommonSuffix returns the number of bytes that a and b both end with.
func CommonSuffix(a, b []byte) int {
	n, most := 0, min(len(a), len(b))
	for n+8 <= most && binary.LittleEndian.Uint64(a[len(a)-n-8:]) == binary.LittleEndian.Uint64(b[len(b)-n-8:]) {
		n += 8
	}
	for n < most && a[len(a)-n-1] == b[len(b)-n-1] {
		n++
	}
	return n
}

// Trim cuts the cells that they start and end with alike off two rows of as many cells, and leaves at least one. It returns the position of the first that is left.
func Trim(a, b Row) (first int, aRest, bRest Row) {
	start := bytes.LastIndexByte(a[:CommonPrefix(a, b)], '\t') + 1
	first, a, b = bytes.Count(a[:start], []byte{'\t'}), a[start:], b[start:]
	suffix := a[len(a)-CommonSuffix(a, b):]
	if tab := bytes.IndexByte(suffix, '\t'); tab >= 0 {
		a, b = a[:len(a)-len(suffix)+tab], b[:len(b)-len(suffix)+tab]
	}
	return first, a, b
}

// Split returns the cells of r, reusing buf. They share r's memory.
func (r Row) Split(buf []Cell) []Cell { return r.splitFirst(buf, -1) }

func (r Row) splitFirst(buf []Cell, n int) []Cell {
	for buf = buf[:0]; len(buf) != n; {
		i := bytes.IndexByte(r, '\t')
		if i < 0 {
			return append(buf, Cell(r))
		}
		buf = append(buf, Cell(r[:i]))
		r = r[i+1:]
	}
	return buf
}

// Cell returns the cell at a position, if r has that many.
func (r Row) Cell(position int) (cell Cell, exists bool) {
	for ; ; position-- {
		end := bytes.IndexByte(r, '\t')
		switch {
		case end < 0:
			return Cell(r), position == 0
		case position == 0:
			return Cell(r[:end]), true
		}
		r = r[end+1:]
	}
}

// Join appends the row made of cells to dst.
func Join(dst []byte, cells []Cell) Row {
	for i, c := range cells {
		if i > 0 {
			dst = append(dst, '\t')
		}
		dst = append(dst, c...)
	}
	return dst
}

// Pick appends the row made of the cells at the given positions to dst.
func Pick(dst []byte, cells []Cell, positions []int) Row {
	for i, p := range positions {
		if i > 0 {
			dst = append(dst, '\t')
		}
		dst = append(dst, cells[p]...)
	}
	return dst
}

// Present reports which of the rows are not nil.
func Present(batch []Row) []bool {
	present := make([]bool, len(batch))
	for i, row := range batch {
		present[i] = row != nil
	}
	return present
}

// Stream calls visit for each row of a set, and can be run more than once.
// A row's memory is only valid during its call.
type Stream func(visit func(Row) error) error
