package btree

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/zeebo/xxh3"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/sqlite/internal/cell"
)

// Rowid is the Position of a field that is the row's rowid.
const Rowid = -1

// Format says how a table's records become rows.
type Format struct {
	Encoding cell.Encoding
	Fields   []Field
}

// Field says where one cell of a row comes from.
type Field struct {
	// Position is the value's place in the record.
	Position int
	// Real marks REAL affinity, under which whole numbers are stored as integers.
	Real bool
	// Absent is the cell for a record that was written before the column was added.
	Absent rows.Cell
}

// fingerprint seeds digests: the same pages hold other rows under another format.
func (f Format) fingerprint() uint64 { return xxh3.Hash(fmt.Append(nil, f)) }

// Serial types. Those from firstString up are blobs (even) and text (odd).
const (
	serialNull  = 0
	serialReal  = 7
	serialZero  = 8
	serialOne   = 9
	firstString = 12
)

var numberSizes = [serialOne + 1]uint64{0, 1, 2, 3, 4, 6, 8, 8, 0, 0}

type value struct {
	serial uint64
	data   []byte
}

type decoder struct {
	Format
	values []value
	row    []byte
	// ends has the end of each cell in row.
	ends []int
}

// decode returns a row that is valid until the next call.
func (d *decoder) decode(rowid int64, record []byte) (rows.Row, error) {
	return d.decodeLike(nil, rowid, record)
}

// decodeLike copies what it can from like, which if set has just decoded another version of the same row.
func (d *decoder) decodeLike(like *decoder, rowid int64, record []byte) (rows.Row, error) {
	if err := d.split(record); err != nil {
		return nil, err
	}
	row, ends := d.row[:0], d.ends[:0]
	for i := range d.Fields {
		if i > 0 {
			row = append(row, '\t')
		}
		switch f := &d.Fields[i]; {
		case f.Position >= len(d.values):
			row = append(row, f.Absent...)
		case like != nil && (f.Position == Rowid || like.has(f.Position, d.values[f.Position])):
			row = append(row, rows.CellAt(like.row, like.ends, i)...)
		case f.Position == Rowid:
			row = cell.AppendInt(row, rowid)
		default:
			row = d.appendValue(row, d.values[f.Position], f.Real)
		}
		ends = append(ends, len(row))
	}
	d.row, d.ends = row, ends
	return row, nil
}

func (d *decoder) has(position int, v value) bool {
	return position < len(d.values) && d.values[position].serial == v.serial && bytes.Equal(d.values[position].data, v.data)
}

func (d *decoder) split(record []byte) error {
	headerSize, n := Varint(record)
	if n == 0 || headerSize < uint64(n) || headerSize > uint64(len(record)) {
		return ErrCorrupt
	}
	header, body := record[n:headerSize], record[headerSize:]
	for d.values = d.values[:0]; len(header) > 0; header = header[n:] {
		var serial, size uint64
		switch serial, n = Varint(header); {
		case n == 0, serial > serialOne && serial < firstString:
			return ErrCorrupt
		case serial >= firstString:
			size = (serial - firstString) / 2
		default:
			size = numberSizes[serial]
		}
		if size > uint64(len(body)) {
			return ErrCorrupt
		}
		d.values, body = append(d.values, value{serial, body[:size]}), body[size:]
	}
	if len(body) > 0 {
		return ErrCorrupt
	}
	return nil
}

func (d *decoder) appendValue(row []byte, v value, asReal bool) []byte {
	var n int64
	switch {
	case v.serial >= firstString && v.serial%2 == 1:
		return cell.AppendText(row, v.data, d.Encoding)
	case v.serial >= firstString:
		return cell.AppendBlob(row, v.data)
	case v.serial == serialNull:
		return cell.AppendNull(row)
	case v.serial == serialReal:
		return cell.AppendReal(row, math.Float64frombits(binary.BigEndian.Uint64(v.data)))
	case v.serial >= serialZero:
		n = int64(v.serial - serialZero)
	default:
		n = int64(int8(v.data[0]))
		for _, b := range v.data[1:] {
			n = n<<8 | int64(b)
		}
	}
	if asReal {
		return cell.AppendReal(row, float64(n))
	}
	return cell.AppendInt(row, n)
}
