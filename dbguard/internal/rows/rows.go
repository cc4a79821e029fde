// Package rows is the one encoding of table rows that all engines share.
//
// A row is a line in the style of PostgreSQL's COPY text format: cells are
// separated by tabs, \N is NULL, and backslash, tab, newline and carriage return
// are escaped. Every other byte stands for itself. What the bytes of a value
// mean is the engine's business; two values are equal when their cells are.
package rows

import "bytes"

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
	for i, b := range value {
		if e := escaped[b]; e != 0 {
			dst = append(append(dst, value[start:i]...), '\\', e)
			start = i + 1
		}
	}
	return append(dst, value[start:]...)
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
