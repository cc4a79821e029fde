package binlog

import (
	"bytes"
	"slices"
)

// Type is how a column's values are laid out in a row.
type Type byte

// The types that the log has for columns of current servers.
const (
	TypeTiny      Type = 1
	TypeShort     Type = 2
	TypeLong      Type = 3
	TypeFloat     Type = 4
	TypeDouble    Type = 5
	TypeLongLong  Type = 8
	TypeMedium    Type = 9
	TypeDate      Type = 10
	TypeYear      Type = 13
	TypeVarchar   Type = 15
	TypeBit       Type = 16
	TypeTimestamp Type = 17
	TypeDatetime  Type = 18
	TypeTime      Type = 19
	TypeVector    Type = 242
	TypeJSON      Type = 245
	TypeDecimal   Type = 246
	TypeEnum      Type = 247
	TypeSet       Type = 248
	TypeBlob      Type = 252
	TypeChar      Type = 254
	TypeGeometry  Type = 255
)

// Column is a column as the log describes it: without name, sign or character set.
type Column struct {
	Type Type
	// Precision is the digits of a decimal. Scale is those after the point, also of a time.
	Precision, Scale int
	// size is that of a value, or with prefixed set that of the length before it.
	size     int
	prefixed bool
}

// TableMap gives a table the number by which the next Rows name it.
type TableMap struct {
	Table          uint64
	Database, Name string

	types, details []byte
	columns        []Column
}

// mostMaps bounds the table maps that a decoder remembers.
const mostMaps = 256

// tableMap decodes a map once, though every transaction repeats it.
func (d *decoder) tableMap(body []byte) (*TableMap, error) {
	if m := d.maps[string(body)]; m != nil {
		return m, nil
	}
	c := &cursor{data: bytes.Clone(body)}
	m := &TableMap{Table: c.uint(6)}
	c.take(2)
	m.Database = string(c.sized(1))
	c.take(1)
	m.Name = string(c.sized(1))
	c.take(1)
	m.types = c.take(c.packed())
	if m.details = c.take(c.packed()); c.short {
		return nil, ErrMalformed
	}
	if d.maps == nil || len(d.maps) == mostMaps {
		d.maps = map[string]*TableMap{}
	}
	d.maps[string(body)] = m
	return m, nil
}

// Columns is apart from decoding, so that an odd table matters only to those who follow it.
func (m *TableMap) Columns() ([]Column, error) {
	if m.columns != nil {
		return m.columns, nil
	}
	details, columns := &cursor{data: m.details}, make([]Column, len(m.types))
	for i, t := range m.types {
		if columns[i].Type = Type(t); !columns[i].describe(details) {
			return nil, ErrMalformed
		}
	}
	if !details.short {
		m.columns = columns
	}
	return m.columns, details.err()
}

func (c *Column) describe(details *cursor) (known bool) {
	switch c.Type {
	case TypeTiny, TypeYear:
		c.size = 1
	case TypeShort:
		c.size = 2
	case TypeMedium, TypeDate:
		c.size = 3
	case TypeLong:
		c.size = 4
	case TypeLongLong:
		c.size = 8
	case TypeFloat, TypeDouble:
		c.size = int(details.uint(1))
	case TypeTime, TypeTimestamp, TypeDatetime:
		c.Scale = int(details.uint(1))
		c.size = wholeSeconds[c.Type] + (c.Scale+1)/2
		return c.Scale <= 6
	case TypeDecimal:
		c.Precision, c.Scale = int(details.uint(1)), int(details.uint(1))
		c.size = decimalSize(c.Precision, c.Scale)
		return c.size > 0
	case TypeBit:
		c.size = int(details.uint(1)+7)/8 + int(details.uint(1))
	case TypeBlob, TypeJSON, TypeGeometry, TypeVector:
		c.size, c.prefixed = int(details.uint(1)), true
	case TypeVarchar:
		c.size, c.prefixed = lengthSize(details.uint(2) > 255), true
	case TypeChar:
		// The first byte is the true type. A CHAR keeps the high bits of its width there, inverted.
		const widthBits = 0x30
		actual, width := Type(details.uint(1)), int(details.uint(1))
		if actual == TypeEnum || actual == TypeSet {
			c.Type, c.size = actual, width
		} else {
			c.size, c.prefixed = lengthSize(actual&widthBits != widthBits), true
		}
	default:
		return false
	}
	return true
}

func lengthSize(long bool) int {
	if long {
		return 2
	}
	return 1
}

// Action is what happened to rows.
type Action byte

// The actions, in the order of their event types.
const (
	Insert Action = iota
	Update
	Delete
)

// Rows is some of the rows that one statement changed in one table.
type Rows struct {
	Table  uint64
	Action Action
	// Unchecked says that foreign_key_checks was off, and so were cascades.
	Unchecked bool
	// Partial says that JSON values are logged as edits. The rows cannot be read.
	Partial bool

	width int
	// present has a bitmap of the logged columns for each image of a row: two for an update.
	present    [][]byte
	data       []byte
	compressed bool
	values     [][]byte
}

func (r *Rows) decode(c *cursor, action Action, family eventType) error {
	const noForeignKeyChecks = 2
	*r = Rows{Table: c.uint(6), Action: action, Unchecked: c.uint(2)&noForeignKeyChecks != 0, compressed: family == typeMariaZipRows,
		present: r.present[:0], values: r.values}
	if family == typeWriteRows {
		c.take(int(c.uint(2)) - 2)
	}
	r.width = c.packed()
	if r.present = append(r.present, c.take((r.width+7)/8)); action == Update {
		r.present = append(r.present, c.take((r.width+7)/8))
	}
	r.data = c.data
	return c.err()
}

// Has reports whether every image has a value for a column.
func (r *Rows) Has(column int) bool {
	return !r.Partial && hasBit(r.present[0], column) && hasBit(r.present[len(r.present)-1], column)
}

// Each visits the images in order: for an update, each row before and then after.
// A value is nil for NULL, and for a column that was not logged.
func (r *Rows) Each(columns []Column, visit func(values [][]byte) error) (err error) {
	if r.Partial || r.width != len(columns) {
		return ErrMalformed
	}
	c := &cursor{data: r.data}
	if r.compressed {
		if c.data, err = inflate(r.data); err != nil {
			return err
		}
	}
	r.values = slices.Grow(r.values[:0], len(columns))[:len(columns)]
	var logged [2]int
	for image, present := range r.present {
		for i := range columns {
			if hasBit(present, i) {
				logged[image]++
			}
		}
	}
	for len(c.data) > 0 {
		for image, present := range r.present {
			left := len(c.data)
			if readImage(c, columns, present, logged[image], r.values); c.short || len(c.data) == left {
				return ErrMalformed
			}
			if err := visit(r.values); err != nil {
				return err
			}
		}
	}
	return nil
}

// readImage reads the logged columns of one image, which present names.
func readImage(c *cursor, columns []Column, present []byte, logged int, values [][]byte) {
	nulls, nth, all := c.take((logged+7)/8), 0, logged == len(columns)
	if c.short {
		return
	}
	data := c.data
	for i := range columns {
		if !all && !hasBit(present, i) {
			values[i] = nil
			continue
		}
		null := nulls[nth>>3]>>(nth&7)&1 == 1
		if nth++; null {
			values[i] = nil
			continue
		}
		start, end := 0, columns[i].size
		if columns[i].prefixed && end <= len(data) {
			start, end = end, end+int(littleEndian(data[:end]))
		}
		if end < start || end > len(data) {
			c.data, c.short = nil, true
			return
		}
		values[i], data = data[start:end], data[end:]
	}
	c.data = data
}
