package mysql

import (
	"fmt"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/schemas"
)

// mostScans is how many rows of a table without a key are deleted one by one,
// at the price of a scan each.
const mostScans = 16

// deleteCopies removes one copy of each row from a table without a key.
func deleteCopies(out runner, t *schemas.Table, set engine.Rows) error {
	if set.Count > mostScans {
		return deleteByHash(out, t, set)
	}
	types, err := typesOf(t, set.Columns)
	if err != nil {
		return err
	}
	return eachRow(set, func(cells []rows.Cell) error {
		literals := newLiterals(out, len(cells))
		conditions := []string{"TRUE"}
		for i, cell := range cells {
			conditions = append(conditions, literals.equals(types[i], quoteName(set.Columns[i]), cell))
		}
		if literals.err != nil {
			return literals.err
		}
		return out.run(statement{sql: "DELETE FROM " + quoteName(t.Name) + " WHERE " + strings.Join(conditions, " AND ") + " LIMIT 1", rows: 1})
	})
}

// deleteByHash takes two scans for any number of rows. It deletes every copy of
// the given rows, and puts back the copies that were not asked for.
func deleteByHash(out runner, t *schemas.Table, set engine.Rows) error {
	const held, counted = scratchPrefix + "held", scratchPrefix + "counted"
	const hashColumn, countColumn = scratchPrefix + "hash", scratchPrefix + "count"
	var definitions []string
	for _, f := range t.Fields {
		definitions = append(definitions, quoteName(f.Name)+" "+f.Type+" NULL")
	}
	err := run(out,
		"CREATE TEMPORARY TABLE "+held+" ("+strings.Join(definitions, ", ")+") ENGINE=InnoDB",
		"CREATE TEMPORARY TABLE "+counted+" ("+hashColumn+" binary(32) PRIMARY KEY, "+countColumn+" bigint) ENGINE=InnoDB")
	if err != nil {
		return err
	}
	if err := insertRows(out, t, held, set); err != nil {
		return err
	}
	table, columns, hash := quoteName(t.Name), copiedColumns(t), rowHash(t)
	joined := table + " STRAIGHT_JOIN " + counted + " ON " + hashColumn + " = " + hash
	return run(out,
		"INSERT INTO "+counted+" SELECT "+hash+", COUNT(*) FROM "+held+" GROUP BY 1",
		"DELETE FROM "+held,
		fmt.Sprintf("INSERT INTO %s SELECT %s FROM (SELECT %[2]s, ROW_NUMBER() OVER (PARTITION BY %s) > %s AS %[1]s FROM %[5]s) AS numbered WHERE %[1]s",
			held, columns, hashColumn, countColumn, joined),
		"DELETE "+table+" FROM "+joined,
		copyRows(t, held, t.Name),
		"DROP TEMPORARY TABLE "+held+", "+counted)
}

// rowHash is an expression that differs whenever a row's values do.
func rowHash(t *schemas.Table) string {
	hashes := []string{"''"}
	for _, f := range t.Fields {
		value := quoteName(f.Name)
		switch parseType(f.Type).class {
		case classFloat, classDouble:
			value = "CONCAT(" + value + " + 0e0, ATAN2(" + value + ", -1) > 0)"
		case classEnum, classSet, classBit:
			value = "CAST(" + value + " AS UNSIGNED)"
		}
		hashes = append(hashes, "IFNULL(SHA2(CAST("+value+" AS BINARY), 256), '-')")
	}
	return "UNHEX(SHA2(CONCAT(" + strings.Join(hashes, ", ") + "), 256))"
}
