package ddl

import "slices"

// ConstraintKind is a sort of constraint.
type ConstraintKind string

// The kinds of constraint.
const (
	PrimaryKey ConstraintKind = "primary key"
	Unique     ConstraintKind = "unique"
	ForeignKey ConstraintKind = "foreign key"
	Check      ConstraintKind = "check"
)

// Constraint is a rule of a table. Its names are spelled as the clause spells them.
type Constraint struct {
	Piece
	Kind ConstraintKind
	Name string
	// Inline marks a constraint that is part of a column's definition.
	Inline        bool
	Columns       []string
	Autoincrement bool

	Parent        string
	ParentColumns []string
	SetNull       bool

	commaless bool
}

// parseConstraint reads a table's constraint, or that of the column inlineIn.
func parseConstraint(clause []Token, inlineIn []string) Constraint {
	name, body := withoutName(clause)
	c := Constraint{Kind: Check, Name: name, Inline: inlineIn != nil, Columns: inlineIn}
	switch {
	case len(body) == 0 || body[0].Is("check"):
		return c
	case body[0].Is("primary"):
		c.Kind = PrimaryKey
		c.Autoincrement = slices.ContainsFunc(body, func(t Token) bool { return t.Is("autoincrement") })
	case body[0].Is("unique"):
		c.Kind = Unique
	default:
		c.Kind = ForeignKey
	}
	if !c.Inline {
		c.Columns = listedNames(body)
	}
	if i := slices.IndexFunc(body, func(t Token) bool { return t.Is("references") }); i >= 0 && i+1 < len(body) {
		c.Parent, c.ParentColumns = body[i+1].Name(), listedNames(body[i+1:])
		for ; i+2 < len(body); i++ {
			c.SetNull = c.SetNull || body[i].Is("delete") && body[i+1].Is("set") && body[i+2].Is("null")
		}
	}
	return c
}

// Conditions returns the expression of each CHECK in a column's definition or a table's constraint.
func Conditions(sql string) (conditions []string) {
	tokens := Tokens(sql)
	for i, t := range tokens {
		if !t.Is("check") || t.Depth > 0 {
			continue
		}
		if list, _ := items(tokens[i:]); len(list) == 1 {
			conditions = append(conditions, span(sql, list[0]))
		}
	}
	return conditions
}

func withoutName(clause []Token) (name string, body []Token) {
	if len(clause) >= 2 && clause[0].Is("constraint") {
		return clause[1].Name(), clause[2:]
	}
	return "", clause
}

// listedNames returns the name that starts each item in the first parentheses.
func listedNames(tokens []Token) []string {
	var names []string
	list, _ := items(tokens)
	for _, item := range list {
		if i := slices.IndexFunc(item, func(t Token) bool { return !t.Is("(") }); i >= 0 {
			names = append(names, item[i].Name())
		}
	}
	return names
}
