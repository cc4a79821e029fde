package ddl

import (
	"slices"
	"strings"
)

// Column is a column's definition.
type Column struct {
	Piece
	Name, Type, Collation string
	// Default and Generated are SQL expressions, or "".
	Default, Generated string
	Stored, NotNull    bool
	// Nullable is Text without NOT NULL.
	Nullable string
	// Constraints lists the keys and foreign keys that Text declares.
	Constraints []Constraint
}

func parseColumn(sql string, tokens []Token, piece Piece) Column {
	text := func(tokens []Token) string { return span(sql, tokens) }
	list := clauses(tokens, startsColumnConstraint)
	c := Column{Piece: piece, Name: tokens[0].Name(), Type: text(list[0][1:]), Nullable: text(list[0])}
	for i, clause := range list[1:] {
		_, body := withoutName(clause)
		if len(body) > 1 && body[0].Is("not") && body[1].Is("null") {
			c.NotNull = true
			continue
		}
		previous := list[i]
		c.Nullable += sql[previous[len(previous)-1].End():clause[len(clause)-1].End()]
		switch {
		case len(body) == 0:
		case body[0].Is("default"):
			c.Default = text(body[1:])
		case body[0].Is("collate"):
			c.Collation = body[len(body)-1].Name()
		case body[0].Is("as", "generated"):
			if expression, closing := items(body); closing >= 0 {
				c.Generated, c.Stored = text(expression[0]), body[len(body)-1].Is("stored")
			}
		case body[0].Is("primary", "unique", "references"):
			constraint := parseConstraint(clause, []string{c.Name})
			constraint.Text = text(clause)
			c.Constraints = append(c.Constraints, constraint)
		}
	}
	return c
}

func startsColumnConstraint(tokens []Token, i int) bool {
	t, previous := tokens[i], tokens[i-1]
	followedBy := func(word string) bool { return i+1 < len(tokens) && tokens[i+1].Is(word) }
	switch {
	case t.Is("not"):
		return followedBy("null")
	case t.Is("null", "default"):
		return !previous.Is("not", "set", "default")
	case t.Is("generated"):
		return followedBy("always")
	case t.Is("as"):
		return i < 2 || !previous.Is("always") || !tokens[i-2].Is("generated")
	}
	return t.Is("constraint", "primary", "unique", "check", "collate", "references")
}

// The affinities.
const (
	Integer = "INTEGER"
	Text    = "TEXT"
	Blob    = "BLOB"
	Real    = "REAL"
	Numeric = "NUMERIC"
)

// Affinity returns the affinity that a declared type gives a column.
func Affinity(declared string, strict bool) string {
	declared = Fold(declared)
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(declared, part) })
	}
	switch {
	case has("int"):
		return Integer
	case has("char", "clob", "text"):
		return Text
	case has("blob"), declared == "", strict && has("any"):
		return Blob
	case has("real", "floa", "doub"):
		return Real
	}
	return Numeric
}
