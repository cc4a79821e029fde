package mysql

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/sqltype"
	"uhoh/schemas"
)

// statementSize is the size at which a statement is closed, and the most of one
// row that it holds. Doubled by hex, it fits a max_allowed_packet of 1 MiB.
const statementSize = 256 << 10

var markedCell = regexp.MustCompile(`^([a-z0-9]{0,16}):`)

// unmark splits a marked cell into its character set and the rest.
func (t columnType) unmark(value []byte) (charset string, rest []byte, marked bool) {
	value, marked = bytes.CutPrefix(value, []byte(mark))
	if !marked || t.charset == "" {
		return "", nil, false
	}
	found := markedCell.FindSubmatch(value)
	if found == nil {
		return "", nil, false
	}
	return string(found[1]), value[len(found[0]):], true
}

// invalidEnum reports whether cell is the error value of an ENUM, which only a
// lenient statement can store.
func (t columnType) invalidEnum(cell rows.Cell) bool {
	return t.class == classEnum && (len(cell) == 0 && !t.emptyMember || string(cell) == mark+":0")
}

func isNumber(value []byte) bool {
	whole, fraction, _ := bytes.Cut(bytes.TrimPrefix(value, []byte("-")), []byte("."))
	return len(whole) > 0 && len(bytes.Trim(whole, "0123456789")) == 0 && len(bytes.Trim(fraction, "0123456789")) == 0
}

// literals renders cells as SQL. A value too large for a statement is first
// sent to the server in pieces, as user variables.
type literals struct {
	out runner
	// limit is the size above which a value goes in pieces.
	limit     int
	variables int
	err       error
}

func newLiterals(out runner, columns int) *literals {
	return &literals{out: out, limit: statementSize / max(columns, 4)}
}

// render never trusts a cell to be of type t, since the column may have changed.
func (l *literals) render(t columnType, cell rows.Cell) string {
	if cell.IsNull() {
		return "NULL"
	}
	value := cell.Value()
	if charset, rest, marked := t.unmark(value); marked && charset != "" {
		return "CONVERT(" + l.binary(rest) + " USING " + charset + ")"
	} else if marked && isNumber(rest) {
		return string(rest)
	}
	switch t.class {
	case classInteger, classBit, classDecimal:
		if isNumber(value) {
			return string(value)
		}
	case classFloat, classDouble:
		bits := 64
		if t.class == classFloat {
			bits = 32 // the server parses a double, so it gets the float's exact value
		}
		if f, err := strconv.ParseFloat(string(value), bits); err == nil && !bytes.ContainsAny(value, "nN") {
			return strconv.FormatFloat(f, 'e', -1, 64)
		}
	case classBinary, classSpatial:
		return l.binary(value)
	case classJSON:
		return exactJSON(l.text(value), value)
	}
	return l.text(value)
}

func (l *literals) text(value []byte) string {
	switch {
	case !utf8.Valid(value):
		return l.binary(value)
	case len(value) > l.limit:
		return "CONVERT(" + l.binary(value) + " USING utf8mb4)"
	}
	return quoteString(string(value))
}

func (l *literals) binary(value []byte) string {
	if len(value) <= l.limit {
		return "_binary x'" + hex.EncodeToString(value) + "'"
	}
	var pieces []string
	for piece := range slices.Chunk(value, statementSize) {
		name := fmt.Sprintf("@uhoh_%d", l.variables)
		l.variables++
		pieces = append(pieces, name)
		if l.err == nil {
			l.err = run(l.out, "SET "+name+" = _binary x'"+hex.EncodeToString(piece)+"'")
		}
	}
	return "CONCAT(" + strings.Join(pieces, ", ") + ")"
}

// equals is a condition that holds for this very value, whatever the collation
// takes to be equal to it.
func (l *literals) equals(t columnType, column string, cell rows.Cell) string {
	if cell.IsNull() {
		return column + " <=> NULL" // IS NULL also finds zero dates
	}
	literal := l.render(t, cell)
	switch {
	case t.emptyMember && bytes.HasPrefix(cell, []byte(mark)):
		return "CAST(" + column + " AS UNSIGNED) = " + literal
	case t.emptyMember && len(cell) == 0:
		return column + " = '' AND " + column + " + 0 > 0"
	case t.charset != "":
		return "CAST(" + column + " AS BINARY) = CAST(CONVERT(" + literal + " USING " + t.charset + ") AS BINARY)"
	case t.class == classJSON || t.class == classSpatial:
		return "CAST(" + column + " AS BINARY) = CAST(" + literal + " AS BINARY)"
	case t.class == classFloat || t.class == classDouble:
		// Widening drops the tolerance of FLOAT(M,D), and the angle tells -0 from 0.
		sign := " > 0"
		if literal[0] == '-' {
			sign = " < 0"
		}
		return column + " + 0e0 = " + literal + " AND ATAN2(" + column + ", -1)" + sign
	}
	return column + " = " + literal
}

func (d *database) Display(field schemas.Field, cell rows.Cell) string {
	t, value := parseType(field.Type), cell.Value()
	if charset, rest, marked := t.unmark(value); marked && charset == "" {
		return string(rest)
	} else if marked {
		return "0x" + hex.EncodeToString(rest)
	}
	if t.class == classBinary || t.class == classSpatial || !utf8.Valid(value) {
		return "0x" + hex.EncodeToString(value)
	}
	return string(value)
}

func (*database) Holds(field schemas.Field, cell rows.Cell) sqltype.Fit {
	if value := cell.Value(); utf8.Valid(value) {
		return sqltype.Holds(field.Type, string(value))
	}
	return sqltype.Unknown
}
