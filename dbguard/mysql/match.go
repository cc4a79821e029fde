package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"uhoh/dbguard/internal/rows"
	"uhoh/recovery"
	"uhoh/schemas"
)

// rowsPerMatch bounds a UNION, which the server walks by recursion.
const rowsPerMatch = 200

func (d *database) Match(ctx context.Context, t *schemas.Table, where string, batch []rows.Row) ([]bool, error) {
	values, err := d.Evaluate(ctx, t, where, nil, batch)
	return rows.Present(values), err
}

// Evaluate presents the rows as a derived table, which needs neither a database nor a privilege.
func (d *database) Evaluate(ctx context.Context, t *schemas.Table, where string, expressions []string, batch []rows.Row) ([]rows.Row, error) {
	if err := checkCondition(where); err != nil {
		return nil, err
	}
	c, err := d.connect(ctx, "SET wait_timeout = 5")
	if err != nil {
		return nil, err
	}
	defer c.close()
	// The condition may use the database's tables and functions, if it is still there.
	if err := unlessRefused(c.exec(ctx, "USE "+quoteName(d.name))); err != nil {
		return nil, err
	}
	if err := c.exec(ctx, "SET SESSION TRANSACTION READ ONLY"); err != nil {
		return nil, err
	}
	selected := scratchPrefix + "n"
	for _, expression := range expressions {
		selected += ", " + indexed(expression)
	}
	matched := make([]rows.Row, len(batch))
	for done := 0; ; {
		saved, n, err := derivedTable(&liveRunner{ctx: ctx, conn: c}, t, batch[done:])
		if err != nil {
			return nil, err
		}
		sql := fmt.Sprintf("SELECT %s FROM (%s) AS %s WHERE %sn >= 0 AND (\n%s\n)", selected, saved, quoteName(t.Name), scratchPrefix, where)
		err = c.stream(ctx, sql, func(values []driver.Value) error {
			i, ok := values[0].(int64)
			if !ok || i < 0 || i >= int64(n) {
				return errors.New("the server returned an unknown row")
			}
			cells := make([]rows.Cell, len(expressions))
			for n, value := range values[1:] {
				if cells[n], err = appendCell(nil, value); err != nil {
					return err
				}
			}
			matched[done+int(i)] = rows.Join(rows.Row{}, cells)
			return nil
		})
		if refused := new(serverError); errors.As(err, &refused) {
			return nil, recovery.Errorf(recovery.ErrUsage, "the condition cannot be evaluated on %s: %w", t.ID, err)
		} else if err != nil {
			return nil, err
		}
		if done += n; done == len(batch) {
			return matched, nil
		}
	}
}

// indexed gives an expression's value as bytes: text by its collation's weights, so that it compares as in an index.
func indexed(expression string) string {
	return fmt.Sprintf("IF(CHARSET(%s) = 'binary' OR COERCIBILITY(%[1]s) = 5, CAST(%[1]s AS BINARY), WEIGHT_STRING(%[1]s))", expression)
}

// checkCondition refuses text that could reach outside its parentheses.
func checkCondition(where string) error {
	depth, contained := 0, true
	ts := scan(where + "\n)")
	for _, t := range ts[:len(ts)-1] {
		switch {
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		}
		executable := t.isComment() && (strings.HasPrefix(t.text, "/*!") || strings.HasPrefix(t.text, "/*M!"))
		contained = contained && depth >= 0 && !executable && !t.is(";") && !t.is("?") && !t.is("INTO")
	}
	if !contained || depth != 0 || !ts[len(ts)-1].is(")") {
		return recovery.WithHint(recovery.Errorf(recovery.ErrUsage, "the condition is not one SQL expression"),
			`write it as it would follow WHERE, such as --where "id = 7"`)
	}
	return nil
}

// derivedTable selects as many of the first rows as fit one statement, numbered
// from 0. A row of NULLs numbered -1 names the columns.
func derivedTable(out runner, t *schemas.Table, batch []rows.Row) (sql string, n int, err error) {
	var text strings.Builder
	text.WriteString("SELECT -1 AS " + scratchPrefix + "n")
	types := make([]columnType, len(t.Fields))
	for i, f := range t.Fields {
		types[i] = parseType(f.Type)
		text.WriteString(", " + types[i].cast("NULL") + " AS " + quoteName(f.Name))
	}
	literals := newLiterals(out, len(types))
	var cells []rows.Cell
	for ; n < min(len(batch), rowsPerMatch) && (n == 0 || text.Len() < statementSize && literals.variables == 0); n++ {
		if cells = batch[n].Split(cells); len(cells) < len(types) {
			return "", 0, fmt.Errorf("a row has %d values for %d columns", len(cells), len(types))
		}
		text.WriteString("\nUNION ALL SELECT " + strconv.Itoa(n))
		for i, column := range types {
			text.WriteString(", " + column.cast(literals.render(column, cells[i])))
		}
	}
	return text.String(), n, literals.err
}

// castsFaithfully reports whether every expression gives the same for cast's result as for the column.
func (t columnType) castsFaithfully() bool {
	return !t.zerofill && !slices.Contains([]class{classEnum, classSet, classFloat, classBit, classSpatial}, t.class)
}

// cast gives a literal the type that compares most like a column of type t.
func (t columnType) cast(literal string) string {
	var as string
	switch {
	case t.charset != "":
		return "CONVERT(" + literal + " USING " + t.charset + ") COLLATE " + t.collation
	case t.class == classBit, t.class == classInteger && t.unsigned:
		as = "UNSIGNED"
	case t.class == classInteger:
		as = "SIGNED"
	case t.class == classFloat, t.class == classDouble:
		as = "DOUBLE"
	case t.class == classBinary, t.class == classSpatial:
		as = "BINARY"
	case t.name == "timestamp":
		as = "DATETIME" + t.arguments
	default:
		as = t.name + t.arguments
	}
	return "CAST(" + literal + " AS " + as + ")"
}
