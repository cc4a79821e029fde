package postgres

import (
	"errors"

	"uhoh/dbguard/internal/rows"
	"uhoh/schemas"
)

var errMisfit = errors.New("a spooled row does not have its table's columns")

var copyEscapes = [256]byte{'\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't', '\v': 'v'}

// converter turns the record text of a table's rows into the lines that COPY gives.
type converter struct {
	table *schemas.Table
	// kept says of each column whether saved rows have it, which they do not if it is generated.
	kept []bool
	row  rows.Row
}

func newConverter(t *schemas.Table) *converter {
	c := &converter{table: t}
	for _, name := range t.Layout.Columns {
		c.kept = append(c.kept, t.Position(name) >= 0)
	}
	return c
}

// each visits the rows of records that follow one another, as in (1,"a b")(2,).
func (c *converter) each(records []byte, visit func(*schemas.Table, rows.Row) error) (err error) {
	for len(records) > 0 && err == nil {
		if records, err = c.convert(records); err == nil {
			err = visit(c.table, c.row)
		}
	}
	return err
}

// convert puts the first record in c.row, and returns the others.
func (c *converter) convert(text []byte) (rest []byte, err error) {
	c.row = c.row[:0]
	if len(c.kept) == 0 && len(text) > 1 {
		text = text[1:]
	}
	for i, opener := 0, byte('('); i < len(c.kept); i, opener = i+1, ',' {
		if len(text) == 0 || text[0] != opener {
			return nil, errMisfit
		}
		start := len(c.row)
		if c.row, text = appendCell(c.row, text[1:]); c.kept[i] {
			c.row = append(c.row, '\t')
		} else {
			c.row = c.row[:start]
		}
	}
	if len(text) == 0 || text[0] != ')' {
		return nil, errMisfit
	}
	c.row = c.row[:max(0, len(c.row)-1)]
	return text[1:], nil
}

// special has the bytes that end a run of those which stand for themselves.
var special = func() (special [256]bool) {
	for b, escape := range copyEscapes {
		special[b] = escape != 0 || b == '"' || b == ',' || b == ')'
	}
	return special
}()

// appendCell converts the field that text starts with. Within quotes, quotes and backslashes are doubled.
func appendCell(row, text []byte) (longer, rest []byte) {
	if len(text) == 0 || text[0] == ',' || text[0] == ')' {
		return append(row, rows.Null...), text
	}
	quoted := text[0] == '"'
	if quoted {
		text = text[1:]
	}
	for {
		i := rows.PlainStart(text, ',') // no special byte is higher, other than the backslash
		for i < len(text) && !special[text[i]] {
			i++
		}
		if row, text = append(row, text[:i]...), text[i:]; len(text) == 0 {
			return row, nil
		}
		switch b := text[0]; {
		case !quoted && (b == ',' || b == ')'):
			return row, text
		case quoted && (b == '"' || b == '\\') && len(text) > 1 && text[1] == b:
			text = text[1:]
		case quoted && b == '"':
			return row, text[1:]
		}
		row, text = appendEscaped(row, text[0]), text[1:]
	}
}

func appendEscaped(row []byte, b byte) []byte {
	if escape := copyEscapes[b]; escape != 0 {
		return append(row, '\\', escape)
	}
	return append(row, b)
}
