package cell

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// AppendSQL appends an expression that gives exactly v in any version of
// SQLite, and that the sqlite3 client's line reader leaves alone.
func (v Value) AppendSQL(dst []byte, encoding Encoding) []byte {
	switch v.Class {
	case Integer:
		return AppendInt(dst, v.Int)
	case Real:
		return appendExactReal(dst, v.Real)
	case Blob:
		return appendHex(dst, v.Bytes)
	case Text:
		if !utf8.Valid(v.Bytes) || bytes.ContainsFunc(v.Bytes, fragile) {
			return append(appendHex(append(dst, "CAST("...), encoding.Append(nil, v.Bytes)), " AS TEXT)"...)
		}
		dst = append(append(dst, '\''), bytes.ReplaceAll(v.Bytes, []byte("'"), []byte("''"))...)
		return append(dst, '\'')
	default:
		return append(dst, "NULL"...)
	}
}

// fragile reports whether a character might not survive in a quoted string.
// SQLite replaces U+FFFE and U+FFFF when it converts to UTF-16.
func fragile(r rune) bool { return unicode.IsControl(r) || r == 0xfffe || r == 0xffff }

func appendHex(dst, blob []byte) []byte {
	return append(hex.AppendEncode(append(dst, "x'"...), blob), '\'')
}

// appendExactReal avoids SQLite's reading of decimal fractions, which can be off
// in the last bit. Arithmetic on exactly representable numbers is not.
func appendExactReal(dst []byte, f float64) []byte {
	const exactDigits, longestShift = 15, 62
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	if math.IsInf(f, 0) {
		return append(dst, "9e999"...)
	}
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(f, 'f', -1, 64), ".")
	switch {
	case len(whole)+len(fraction) > exactDigits:
	case fraction == "":
		return append(dst, whole+".0"...)
	default:
		return fmt.Appendf(dst, "%s/1%s.0", strings.TrimLeft(whole+fraction, "0"), strings.Repeat("0", len(fraction)))
	}
	mantissa, exponent := math.Frexp(f)
	dst = fmt.Appendf(dst, "CAST(%d AS REAL)", int64(math.Ldexp(mantissa, 53)))
	operator, shift := '*', exponent-53
	if shift < 0 {
		operator, shift = '/', -shift
	}
	for ; shift > 0; shift -= longestShift {
		dst = fmt.Appendf(dst, "%c%d", operator, int64(1)<<min(shift, longestShift))
	}
	return dst
}

// String renders v for a person.
func (v Value) String() string {
	switch v.Class {
	case Real:
		return string(AppendReal(nil, v.Real))
	case Text:
		return strings.ToValidUTF8(string(v.Bytes), "\ufffd")
	default:
		return string(v.AppendSQL(nil, UTF8))
	}
}
