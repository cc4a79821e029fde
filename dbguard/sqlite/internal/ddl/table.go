package ddl

import (
	"errors"
	"slices"
	"strings"
)

// Table is a CREATE TABLE statement in pieces. String puts them together again.
type Table struct {
	// Head runs through the opening parenthesis and Tail from the closing one.
	Head, Tail  string
	Columns     []Column
	Constraints []Constraint

	WithoutRowid, Strict bool
}

// Piece is one item of a table's list, with the space and comments around it.
type Piece struct {
	Lead, Text, Trail string
}

var errNotTable = errors.New("not a CREATE TABLE statement with a list of columns")

// ParseTable splits a CREATE TABLE statement.
func ParseTable(sql string) (*Table, error) {
	tokens := Tokens(sql)
	list, closing := items(tokens)
	if closing < 0 || slices.ContainsFunc(list, func(item []Token) bool { return len(item) == 0 }) {
		return nil, errNotTable
	}
	at := tokens[slices.IndexFunc(tokens, func(t Token) bool { return t.Is("(") })].End()
	t := &Table{Head: sql[:at], Tail: sql[tokens[closing].Start:]}
	for _, option := range tokens[closing:] {
		t.WithoutRowid = t.WithoutRowid || option.Is("without")
		t.Strict = t.Strict || option.Is("strict")
	}
	// cut takes the next piece, and the comma after it if there is one.
	cut := func(item []Token) Piece {
		start, end := item[0].Start, item[len(item)-1].End()
		next, _ := slices.BinarySearchFunc(tokens, end, func(t Token, offset int) int { return t.Start - offset })
		piece := Piece{sql[at:start], sql[start:end], sql[end:tokens[next].Start]}
		if at = tokens[next].Start; tokens[next].Is(",") {
			at++
		}
		return piece
	}
	for _, item := range list {
		if !startsTableConstraint(item, 0) {
			if len(t.Constraints) > 0 {
				return nil, errNotTable
			}
			t.Columns = append(t.Columns, parseColumn(sql, item, cut(item)))
			continue
		}
		// Commas between table constraints are optional.
		for i, clause := range clauses(item, startsTableConstraint) {
			c := parseConstraint(clause, nil)
			c.Piece, c.commaless = cut(clause), i > 0
			t.Constraints = append(t.Constraints, c)
		}
	}
	return t, nil
}

func (t *Table) String() string {
	var pieces []string
	for _, c := range t.Columns {
		pieces = append(pieces, c.Lead+c.Text+c.Trail)
	}
	for i, c := range t.Constraints {
		if c.commaless && i > 0 {
			pieces[len(pieces)-1] += c.Lead + c.Text + c.Trail
		} else {
			pieces = append(pieces, c.Lead+c.Text+c.Trail)
		}
	}
	return t.Head + strings.Join(pieces, ",") + t.Tail
}

// Column returns the column with the given name, in any letter case, or nil.
func (t *Table) Column(name string) *Column {
	for i := range t.Columns {
		if c := &t.Columns[i]; len(c.Name) == len(name) && Fold(c.Name) == Fold(name) {
			return c
		}
	}
	return nil
}

// AllConstraints returns the columns' constraints, then the table's.
func (t *Table) AllConstraints() []Constraint {
	var all []Constraint
	for _, c := range t.Columns {
		all = append(all, c.Constraints...)
	}
	return append(all, t.Constraints...)
}

// PrimaryKey returns the primary key, which has no columns if there is none.
func (t *Table) PrimaryKey() Constraint {
	for _, c := range t.AllConstraints() {
		if c.Kind == PrimaryKey {
			return c
		}
	}
	return Constraint{}
}

func startsTableConstraint(tokens []Token, i int) bool {
	return tokens[i].Is("constraint", "primary", "unique", "check", "foreign")
}

// clauses splits tokens where starts says so. A constraint's name stays with it.
func clauses(tokens []Token, starts func(tokens []Token, i int) bool) [][]Token {
	var list [][]Token
	start := 0
	for i := 1; i < len(tokens); i++ {
		named := tokens[start].Is("constraint") && i <= start+2
		if tokens[i].Depth == tokens[0].Depth && !named && starts(tokens, i) {
			list, start = append(list, tokens[start:i]), i
		}
	}
	return append(list, tokens[start:])
}
