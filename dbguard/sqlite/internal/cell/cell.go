// Package cell encodes SQLite values as cells that keep their storage class.
//
// An integer is decimal text. A real always has a point, an exponent or "Inf".
// Text follows a single quote and a blob follows an x, both byte for byte.
package cell

import (
	"bytes"
	"errors"
	"math"
	"strconv"

	"uhoh/dbguard/internal/rows"
)

// Class is a storage class.
type Class int

// The storage classes.
const (
	Null Class = iota
	Integer
	Real
	Text
	Blob
)

const (
	textMark = '\''
	blobMark = 'x'
)

var errMalformed = errors.New("a saved value is not in the form that SQLite values are saved in")

// Value is a decoded cell.
type Value struct {
	Class Class
	Int   int64
	Real  float64
	Bytes []byte
}

// Decode reads a cell. The result may share its memory.
func Decode(c rows.Cell) (Value, error) {
	var v Value
	var err error
	switch {
	case len(c) == 0:
		err = errMalformed
	case c.IsNull():
	case c[0] == textMark:
		v = Value{Class: Text, Bytes: c[1:].Value()}
	case c[0] == blobMark:
		v = Value{Class: Blob, Bytes: c[1:].Value()}
	case bytes.ContainsAny(c, ".eI"):
		v.Class = Real
		v.Real, err = strconv.ParseFloat(string(c), 64)
	default:
		v.Class = Integer
		v.Int, err = strconv.ParseInt(string(c), 10, 64)
	}
	if err != nil {
		return Value{}, errMalformed // strconv's error would quote the value
	}
	return v, nil
}

// AppendNull appends the cell of NULL.
func AppendNull(dst []byte) []byte { return append(dst, rows.Null...) }

// AppendInt appends the cell of an integer.
func AppendInt(dst []byte, n int64) []byte { return strconv.AppendInt(dst, n, 10) }

// AppendReal appends the cell of a real. SQLite reads a stored NaN as NULL.
func AppendReal(dst []byte, f float64) []byte {
	if math.IsNaN(f) {
		return AppendNull(dst)
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, 'g', -1, 64)
	for _, b := range dst[start:] {
		if b == '.' || b == 'e' || b == 'I' {
			return dst
		}
	}
	return append(dst, ".0"...)
}

// AppendText appends the cell of text that is stored in the given encoding.
func AppendText(dst, stored []byte, encoding Encoding) []byte {
	return rows.AppendValue(append(dst, textMark), encoding.decode(stored))
}

// AppendBlob appends the cell of a blob.
func AppendBlob(dst, blob []byte) []byte { return rows.AppendValue(append(dst, blobMark), blob) }
