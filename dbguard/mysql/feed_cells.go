package mysql

import (
	"bytes"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"uhoh/dbguard/mysql/internal/binlog"
)

// logFormat turns a column's values in the log into what ReadTable gets for them.
type logFormat struct {
	// stored is the type that the log must give the column.
	stored binlog.Type
	print  printer
	// verbatim says that print would only copy the value, and bare that nothing it prints needs an escape.
	verbatim, bare bool
}

type printer func(dst []byte, c binlog.Column, value []byte) ([]byte, error)

var storedTypes = map[string]binlog.Type{
	"tinyint": binlog.TypeTiny, "smallint": binlog.TypeShort, "mediumint": binlog.TypeMedium, "int": binlog.TypeLong,
	"bigint": binlog.TypeLongLong, "year": binlog.TypeYear, "bit": binlog.TypeBit, "decimal": binlog.TypeDecimal,
	"float": binlog.TypeFloat, "double": binlog.TypeDouble, "date": binlog.TypeDate, "time": binlog.TypeTime,
	"datetime": binlog.TypeDatetime, "timestamp": binlog.TypeTimestamp, "char": binlog.TypeChar, "binary": binlog.TypeChar,
	"uuid": binlog.TypeChar, "varchar": binlog.TypeVarchar, "varbinary": binlog.TypeVarchar, "enum": binlog.TypeEnum,
	"set": binlog.TypeSet, "json": binlog.TypeJSON, "vector": binlog.TypeVector,
}

// logFormat has no printer for a type whose cells we cannot be sure to get right.
func (t columnType) logFormat() logFormat {
	f := logFormat{stored: storedTypes[t.name]}
	if t.class == classSpatial {
		f.stored = binlog.TypeGeometry
	} else if f.stored == 0 {
		f.stored = binlog.TypeBlob
	}
	switch t.class {
	case classText:
		f.print, f.verbatim = t.textPrinter(), strings.HasPrefix(t.charset, "utf8") && f.stored != binlog.TypeChar
	case classEnum, classSet:
		f.print = t.memberPrinter()
	case classJSON:
		f.print = func(dst []byte, _ binlog.Column, value []byte) ([]byte, error) { return binlog.AppendJSON(dst, value) }
	case classBinary, classSpatial:
		f.print = t.binaryPrinter()
	case classOther:
		if f.bare = true; t.name == "uuid" {
			f.print = printUUID
		} else if f.stored != binlog.TypeBlob {
			f.print = func(dst []byte, c binlog.Column, value []byte) ([]byte, error) { return c.AppendTime(dst, value), nil }
		}
	default:
		if t.name != "year" || t.arguments != "(2)" {
			f.print, f.bare = t.printNumber, true
		}
	}
	return f
}

func (t *columnType) printNumber(dst []byte, c binlog.Column, value []byte) ([]byte, error) {
	switch n := binlog.Unsigned(value); {
	case t.class == classDecimal:
		return c.AppendDecimal(dst, value), nil
	case t.class == classFloat:
		return appendFloat(dst, float64(math.Float32frombits(uint32(n))), 32), nil
	case t.class == classDouble:
		return appendFloat(dst, math.Float64frombits(n), 64), nil
	case t.class == classBit:
		return strconv.AppendUint(dst, binlog.Bits(value), 10), nil
	case c.Type == binlog.TypeYear && n != 0:
		return strconv.AppendUint(dst, 1900+n, 10), nil
	case t.unsigned:
		return strconv.AppendUint(dst, n, 10), nil
	}
	return strconv.AppendInt(dst, binlog.Signed(value), 10), nil
}

// binaryPrinter puts back the zeros that the log cuts off a BINARY.
func (t columnType) binaryPrinter() printer {
	width := 0
	if t.name == "binary" {
		width, _ = strconv.Atoi(strings.Trim(t.arguments, "()")) // the server always states it
	}
	return func(dst []byte, _ binlog.Column, value []byte) ([]byte, error) {
		return append(append(dst, value...), make([]byte, max(0, width-len(value)))...), nil
	}
}

func printUUID(dst []byte, _ binlog.Column, value []byte) ([]byte, error) {
	var id [16]byte
	copy(id[:], value)
	for _, group := range [][]byte{id[:4], id[4:6], id[6:8], id[8:10]} {
		dst = append(hex.AppendEncode(dst, group), '-')
	}
	return hex.AppendEncode(dst, id[10:]), nil
}

func (t columnType) textPrinter() printer {
	var convert func(dst, text []byte) []byte
	switch t.charset {
	case "utf8mb4", "utf8mb3", "utf8":
		convert = func(dst, text []byte) []byte { return append(dst, text...) }
	case "latin1":
		convert = appendLatin1
	case "ascii":
		convert = appendASCII
	default:
		return nil
	}
	return func(dst []byte, c binlog.Column, text []byte) ([]byte, error) {
		if c.Type == binlog.TypeChar {
			text = bytes.TrimRight(text, " ")
		}
		return convert(dst, text), nil
	}
}

// appendLatin1 converts Windows-1252, whose five unused bytes the server takes for control characters.
func appendLatin1(dst, text []byte) []byte {
	for _, b := range text {
		r := charmap.Windows1252.DecodeByte(b)
		if r == utf8.RuneError {
			r = rune(b)
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

func appendASCII(dst, text []byte) []byte {
	if slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf }) {
		dst = append(dst, mark+"ascii:"...)
	}
	return append(dst, text...)
}

var memberEscapes = strings.NewReplacer(`''`, `'`, `\\`, `\`, `\0`, "\x00", `\n`, "\n", `\r`, "\r")

// memberPrinter looks up the numbers that the log has for an ENUM or SET. The
// server prints a question mark for a character of a member that it cannot show.
func (t columnType) memberPrinter() printer {
	if t.textPrinter() == nil || strings.Contains(t.arguments, "?") {
		return nil
	}
	var members []string
	for _, literal := range splitList(token{text: t.arguments}.inside()) {
		if !strings.HasPrefix(literal, "'") {
			return nil
		}
		members = append(members, memberEscapes.Replace(token{text: literal}.inside()))
	}
	return func(dst []byte, _ binlog.Column, value []byte) ([]byte, error) {
		switch n := binlog.Unsigned(value); {
		case t.emptyMember && (t.class == classSet || n == 0):
			return strconv.AppendUint(append(dst, mark+":"...), n, 10), nil
		case t.class == classSet && n>>len(members) == 0:
			return appendSet(dst, members, n), nil
		case t.class == classSet, n > uint64(len(members)):
			return dst, binlog.ErrMalformed
		case n > 0:
			return append(dst, members[n-1]...), nil
		}
		return dst, nil
	}
}

func appendSet(dst []byte, members []string, chosen uint64) []byte {
	separator := ""
	for i, member := range members {
		if chosen>>i&1 == 1 {
			dst, separator = append(append(dst, separator...), member...), ","
		}
	}
	return dst
}
