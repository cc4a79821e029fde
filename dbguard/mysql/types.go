package mysql

import (
	"slices"
	"strings"
)

// class groups the types whose values are read and written alike.
type class int

const (
	classOther class = iota // written as a string: dates, times, UUID, INET6
	classInteger
	classBit
	classDecimal
	classFloat
	classDouble
	classText
	classEnum
	classSet
	classJSON
	classBinary
	classSpatial
)

var classes = func() map[string]class {
	byName := map[string]class{}
	for c, names := range map[class]string{
		classInteger: "tinyint smallint mediumint int bigint year",
		classBit:     "bit",
		classDecimal: "decimal",
		classFloat:   "float",
		classDouble:  "double",
		classText:    "char varchar tinytext text mediumtext longtext",
		classEnum:    "enum",
		classSet:     "set",
		classJSON:    "json",
		classBinary:  "binary varbinary tinyblob blob mediumblob longblob vector",
		classSpatial: "geometry point linestring polygon multipoint multilinestring multipolygon geometrycollection geomcollection",
	} {
		for _, name := range strings.Fields(names) {
			byName[name] = c
		}
	}
	return byName
}()

// mark starts a cell whose value has no faithful form in UTF-8, where this byte
// never occurs. A character set and a colon follow, then the bytes as stored;
// or only a colon, then the number of an ENUM or SET value.
const mark = "\xff"

// columnType is a parsed schemas.Column.Type.
type columnType struct {
	class              class
	name               string
	arguments          string // with their parentheses
	unsigned, zerofill bool
	charset, collation string
	// emptyMember says that '' is a member, and so does not identify a value.
	emptyMember bool
}

func parseType(sql string) columnType {
	ts := outline(sql)
	t := columnType{name: ts.at(0).text, arguments: ts.firstGroup().text}
	t.class = classes[t.name]
	t.unsigned, t.zerofill = ts.find("unsigned") >= 0, ts.find("zerofill") >= 0
	if i := ts.find("CHARACTER", "SET"); i >= 0 {
		t.charset, t.collation = ts.at(i+2).text, ts.at(i+4).text
	}
	if t.class == classEnum || t.class == classSet {
		t.emptyMember = slices.Contains(splitList(ts.firstGroup().inside()), "''")
	}
	return t
}

// selection is the expression whose result is the column's cell.
func (t columnType) selection(column string) string {
	switch {
	case t.class == classBit:
		return "CAST(" + column + " AS UNSIGNED)"
	case t.class == classDecimal && t.zerofill:
		return column + " + 0"
	}
	return column
}

// markedSelection is an expression that gives the marked cell of the values that
// need one, and NULL for the others. It is empty if no value does.
func (t columnType) markedSelection(column string) string {
	number := "CONCAT(x'ff3a', CAST(CAST(" + column + " AS UNSIGNED) AS BINARY))"
	switch {
	case t.emptyMember && t.class == classEnum:
		return "IF(" + column + " + 0 = 0, " + number + ", NULL)"
	case t.emptyMember:
		return number
	case t.class != classText || t.charset == "latin1" || strings.HasPrefix(t.charset, "utf8"):
		return ""
	}
	stored := "CAST(" + column + " AS BINARY)"
	roundTrip := "CAST(CONVERT(CONVERT(" + column + " USING utf8mb4) USING " + t.charset + ") AS BINARY)"
	return "IF(" + stored + " = " + roundTrip + ", NULL, CONCAT(x'ff', _binary'" + t.charset + ":', " + stored + "))"
}
