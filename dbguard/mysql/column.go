package mysql

import (
	"strings"

	"uhoh/schemas"
)

// inherited is the Context of a column that did not state its character set.
const inherited = "inherited"

// parseColumn words a column so that it means the same in any table: the
// character set is always stated, and DEFAULT NULL, which the server shows for
// only some types, never is.
func parseColumn(table schemas.ID, clause, collation string) *schemas.Object {
	o := &schemas.Object{ID: table.Part(schemas.KindColumn, outline(clause)[0].name()), Shape: "column"}
	if collation != "" && outline(clause).find("CHARACTER", "SET") < 0 {
		o.Context = inherited
	}
	ts := outline(clause)
	end := 2
	for ts.at(end).isGroup() || ts.match(end, "unsigned") || ts.match(end, "zerofill") {
		end++
	}
	column := &schemas.Column{Type: clause[ts[1].start:ts[end-1].end]}
	attributes := clause[ts[end-1].end:]
	if collation != "" {
		charset, _, _ := strings.Cut(collation, "_")
		column.Type += " CHARACTER SET " + charset + " COLLATE " + collation
		column.Folded = strings.HasSuffix(collation, "_ci")
		attributes = without(without(attributes, 1, "CHARACTER", "SET"), 1, "COLLATE")
	}
	attributes = without(attributes, 0, "DEFAULT", "NULL")
	o.Definition, o.Column = ts[0].text+" "+column.Type+attributes, column

	ts = outline(attributes)
	column.Generated = ts.find("GENERATED", "ALWAYS") >= 0
	column.HasDefault = ts.find("DEFAULT") >= 0 || autoIncrements(o)
	if column.NotNull = ts.find("NOT", "NULL") >= 0; column.NotNull {
		column.Nullable = nullable(o.Definition)
	}
	o.Needs = columnIDs(table, quotedNames(attributes))
	return o
}

// nullable removes NOT NULL from a column's definition.
func nullable(definition string) string {
	ts := outline(definition)
	if ts.match(1, "timestamp") && ts.find("NOT", "NULL") >= 0 {
		return without(definition, 0, "NOT") // a nullable TIMESTAMP says so
	}
	return without(definition, 0, "NOT", "NULL")
}

func autoIncrements(column *schemas.Object) bool {
	return outline(column.Definition).find("AUTO_INCREMENT") >= 0
}

func isVirtual(column *schemas.Object) bool { return outline(column.Definition).find("VIRTUAL") >= 0 }

// columnClause is the column's definition for use in table. MySQL remembers
// whether a character set was stated, so it is left out again where it can be.
func columnClause(column, table *schemas.Object) string {
	if column.Context != inherited || parseType(column.Column.Type).collation != table.Context {
		return column.Definition
	}
	return without(column.Definition, 3, "CHARACTER", "SET")
}

// columnsOf returns all of a table's columns, generated ones too, in order.
func columnsOf(c *schemas.Catalog, table *schemas.Object) []*schemas.Object {
	var columns []*schemas.Object
	for _, id := range columnIDs(table.ID, table.Layout.Columns) {
		if column := c.Get(id); column != nil {
			columns = append(columns, column)
		}
	}
	return columns
}

// mayBeMisprinted reports whether a part's definition has a question mark where
// SHOW CREATE TABLE would print one for a character of four bytes.
func mayBeMisprinted(part *schemas.Object, mariaDB bool) bool {
	if strings.Contains(part.Definition, "????") {
		return true
	}
	if part.Column == nil || parseType(part.Column.Type).charset != "utf8mb4" {
		return false
	}
	ts := outline(part.Definition)
	at := ts.find("DEFAULT")
	return strings.Contains(part.Column.Type, "?") || mariaDB && at > 0 && strings.Contains(ts.at(at+1).text, "?")
}
