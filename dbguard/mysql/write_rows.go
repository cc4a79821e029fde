package mysql

import (
	"fmt"
	"slices"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/schemas"
)

// keysPerDelete keeps a list of keys short enough for both optimizers to look each one up.
const keysPerDelete = 500

// batch joins rows into statements of a bounded size.
type batch struct {
	out        runner
	literals   *literals
	head, tail string
	most       int64 // rows, or 0 for as many as fit

	text     []byte
	count    int64
	warnings int
}

func (b *batch) add(types []columnType, cells []rows.Cell) error {
	if b.count == 0 {
		b.text = append(b.text[:0], b.head...)
	} else {
		b.text = append(b.text, ",\n"...)
	}
	b.text = append(b.text, '(')
	for i, cell := range cells {
		if i > 0 {
			b.text = append(b.text, ',')
		}
		b.text = append(b.text, b.literals.render(types[i], cell)...)
	}
	b.text = append(b.text, ')')
	if b.count++; b.literals.err != nil {
		return b.literals.err
	}
	if len(b.text) >= statementSize || b.count == b.most || b.literals.variables > 0 {
		return b.flush()
	}
	return nil
}

func (b *batch) flush() error {
	if b.count == 0 {
		return nil
	}
	s := statement{sql: string(b.text) + b.tail, rows: b.count, warnings: b.warnings}
	b.count, b.warnings, b.literals.variables = 0, 0, 0
	if s.warnings == 0 {
		return b.out.run(s)
	}
	return leniently(b.out, s)
}

// leniently runs a statement that may store values which strict mode refuses.
func leniently(out runner, s statement) error {
	if err := run(out, "SET sql_mode = '"+lenientMode+"'"); err != nil {
		return err
	}
	return andThen(out, out.run(s), baseSettings)
}

func typesOf(t *schemas.Table, columns []string) ([]columnType, error) {
	types := make([]columnType, len(columns))
	for i, name := range columns {
		at := t.Position(name)
		if at < 0 {
			return nil, fmt.Errorf("there is no stored column %s", name)
		}
		types[i] = parseType(t.Fields[at].Type)
	}
	return types, nil
}

// eachRow visits the cells of every row of a set.
func eachRow(set engine.Rows, visit func([]rows.Cell) error) error {
	if set.Count == 0 {
		return nil
	}
	var cells []rows.Cell
	return set.Each(func(row rows.Row) error {
		if len(set.Columns) == 0 {
			return visit(nil)
		}
		if cells = row.Split(cells); len(cells) != len(set.Columns) {
			return fmt.Errorf("a row has %d values for %d columns", len(cells), len(set.Columns))
		}
		return visit(cells)
	})
}

// insertRows adds rows of t to the table called into.
func insertRows(out runner, t *schemas.Table, into string, sets ...engine.Rows) error {
	for _, set := range sets {
		types, err := typesOf(t, set.Columns)
		if err != nil {
			return err
		}
		b := &batch{out: out, literals: newLiterals(out, len(types))}
		b.head = "INSERT INTO " + quoteName(into) + " (" + quoteNames(set.Columns) + ") VALUES\n"
		err = eachRow(set, func(cells []rows.Cell) error {
			for i, cell := range cells {
				if types[i].invalidEnum(cell) {
					b.warnings++
				}
			}
			return b.add(types, cells)
		})
		if err != nil {
			return err
		}
		if err := b.flush(); err != nil {
			return err
		}
	}
	return nil
}

func deleteByKey(out runner, t *schemas.Table, key []string, set engine.Rows) error {
	if set.Count == 0 {
		return nil
	}
	types, err := typesOf(t, key)
	if err != nil {
		return err
	}
	positions := make([]int, len(key))
	for i, name := range key {
		if positions[i] = slices.Index(set.Columns, name); positions[i] < 0 {
			return fmt.Errorf("the rows lack the key column %s", name)
		}
	}
	b := &batch{out: out, literals: newLiterals(out, len(key)), most: keysPerDelete, tail: ")"}
	b.head = "DELETE FROM " + quoteName(t.Name) + " WHERE (" + quoteNames(key) + ") IN (\n"
	picked := make([]rows.Cell, len(key))
	err = eachRow(set, func(cells []rows.Cell) error {
		for i, at := range positions {
			picked[i] = cells[at]
		}
		return b.add(types, picked)
	})
	if err != nil {
		return err
	}
	return b.flush()
}

// writeRows changes the rows of a table that stays. An update is a delete and an
// insert, so that unique values can swap and no ON UPDATE timestamp moves.
func writeRows(out runner, w engine.TableWork) error {
	for _, set := range []engine.Rows{w.Delete, w.Update} {
		var err error
		if len(w.Key) > 0 {
			err = deleteByKey(out, w.Table, w.Key, set)
		} else {
			err = deleteCopies(out, w.Table, set)
		}
		if err != nil {
			return err
		}
	}
	return insertRows(out, w.Table, w.Table.Name, arriving(w)...)
}

// arriving returns the rows that get inserted.
func arriving(w engine.TableWork) []engine.Rows {
	sets := append([]engine.Rows{w.Update}, w.Insert...)
	return slices.DeleteFunc(sets, func(set engine.Rows) bool { return set.Count == 0 })
}

// copyRows inserts the stored columns of t from one table into another.
func copyRows(t *schemas.Table, from, to string) string {
	return "INSERT INTO " + quoteName(to) + " (" + quoteNames(t.Names()) + ") SELECT " + copiedColumns(t) + " FROM " + quoteName(from)
}

// copiedColumns selects values for another table. The server copies a SET by
// its text, which loses an empty member.
func copiedColumns(t *schemas.Table) string {
	columns := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		columns[i] = quoteName(f.Name)
		if column := parseType(f.Type); column.class == classSet && column.emptyMember {
			columns[i] = "CAST(" + columns[i] + " AS UNSIGNED) AS " + columns[i]
		}
	}
	return strings.Join(columns, ", ")
}
