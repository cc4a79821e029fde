package sqlite

import (
	"fmt"
	"slices"

	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/schemas"
)

// blueprint is how a table is to be made.
type blueprint struct {
	memo
	place         int
	autoincrement bool
}

// tableParts is the objects that a table's CREATE statement is made of.
type tableParts struct {
	table                *schemas.Object
	columns, constraints []*schemas.Object
}

func partsOf(c *schemas.Catalog, table *schemas.Object) tableParts {
	p := tableParts{table: table}
	for _, name := range table.Layout.Columns {
		if o := c.Get(table.Part(schemas.KindColumn, name)); o != nil && !o.Column.Incidental {
			p.columns = append(p.columns, o)
		}
	}
	for _, o := range c.Parts(table.ID) {
		if isConstraint(o) && !contextOf[memo](o).Inline {
			p.constraints = append(p.constraints, o)
		}
	}
	return p
}

func isConstraint(o *schemas.Object) bool {
	return o.Kind == schemas.KindConstraint || o.Kind == schemas.KindForeignKey
}

// draft finds the CREATE statement for a table of m.To. If one of its parts
// remembers a statement that says the same, that is used to the byte.
func draft(m *schemas.Migration, table *schemas.Object) (blueprint, error) {
	p := partsOf(m.To, table)
	all := slices.Concat([]*schemas.Object{table}, p.columns, p.constraints)
	// What comes back knows the table as it was, so it is asked first.
	returning := slices.DeleteFunc(slices.Clone(all), func(o *schemas.Object) bool {
		present := m.From.Get(o.ID)
		return present != nil && present.Context == o.Context
	})
	tried := map[string]bool{"": true}
	for _, o := range slices.Concat(returning, all) {
		if tried[o.Context] {
			continue
		}
		tried[o.Context] = true
		remembered := contextOf[memo](o)
		if parsed, err := ddl.ParseTable(remembered.Text); err == nil && p.saidBy(parsed) {
			return blueprint{remembered, o.Order, parsed.PrimaryKey().Autoincrement}, nil
		}
	}
	b := blueprint{memo: contextOf[memo](table), place: table.Order}
	b.Text = p.compose(b.Text)
	parsed, err := ddl.ParseTable(b.Text)
	if err != nil {
		return b, fmt.Errorf("%s would have no columns left", table.ID)
	}
	b.autoincrement = parsed.PrimaryKey().Autoincrement
	return b, nil
}

// saidBy reports whether a statement defines exactly these parts.
func (p tableParts) saidBy(t *ddl.Table) bool {
	canonical := t.Names().Canonical
	sameColumn := func(c ddl.Column, o *schemas.Object) bool {
		return c.Name == o.Name && canonical(c.Text) == canonical(o.Definition)
	}
	var said, wanted []string
	for _, c := range t.Constraints {
		said = append(said, canonical(c.Text))
	}
	for _, o := range p.constraints {
		wanted = append(wanted, canonical(o.Definition))
	}
	slices.Sort(said)
	slices.Sort(wanted)
	return canonical(t.Head+t.Tail) == canonical(p.table.Definition) &&
		slices.EqualFunc(t.Columns, p.columns, sameColumn) && slices.Equal(said, wanted)
}

// compose writes a new statement. Parts that model has keep their spacing and
// comments, so that a column goes as it would with DROP COLUMN, which undoes ADD COLUMN.
func (p tableParts) compose(model string) string {
	t, err := ddl.ParseTable(model)
	if err != nil {
		return ""
	}
	next := ddl.Table{Head: t.Head, Tail: t.Tail}
	for i, c := range t.Columns[:max(0, len(t.Columns)-1)] {
		if !slices.ContainsFunc(p.columns, func(o *schemas.Object) bool { return o.Name == c.Name }) {
			t.Columns[i+1].Lead = c.Lead
		}
	}
	for _, o := range p.columns {
		piece := ddl.Piece{Lead: " "}
		if old := t.Column(o.Name); old != nil {
			piece = old.Piece
		}
		piece.Text = o.Definition
		next.Columns = append(next.Columns, ddl.Column{Piece: piece})
	}
	left := slices.Clone(p.constraints)
	for _, old := range t.Constraints {
		if i := slices.IndexFunc(left, func(o *schemas.Object) bool { return o.Definition == old.Text }); i >= 0 {
			next.Constraints, left = append(next.Constraints, old), slices.Delete(left, i, i+1)
		}
	}
	for _, o := range left {
		next.Constraints = append(next.Constraints, ddl.Constraint{Piece: ddl.Piece{Lead: " ", Text: o.Definition}})
	}
	return next.String()
}
