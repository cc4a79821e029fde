package schemas

import "slices"

// Table gathers what a catalog knows about one table's rows.
type Table struct {
	*Object
	// Fields lists the columns that saved rows hold, in the order of their cells.
	Fields []Field
	// Keys lists the objects that carry a Key, the primary one first.
	Keys []*Object
	// References lists the table's foreign keys.
	References []*Object
	// Rules lists the objects that carry a Rule.
	Rules []*Object
}

// Field is a stored column.
type Field struct {
	Name string
	Column
}

func (c *Catalog) describe(table *Object) *Table {
	t := &Table{Object: table}
	for _, name := range table.Layout.Columns {
		column := c.Get(table.Part(KindColumn, name))
		if column == nil || column.Column.Generated {
			continue
		}
		has := func(kind Kind) bool { return c.Get(table.Part(kind, name)) != nil }
		field := Field{name, *column.Column}
		field.NotNull = field.NotNull || has(KindNotNull)
		field.HasDefault = field.HasDefault || has(KindDefault) || has(KindIdentity)
		t.Fields = append(t.Fields, field)
	}
	for _, part := range c.Parts(table.ID) {
		switch {
		case part.Key != nil && part.Key.Primary:
			t.Keys = slices.Insert(t.Keys, 0, part)
		case part.Key != nil:
			t.Keys = append(t.Keys, part)
		case part.Reference != nil:
			t.References = append(t.References, part)
		case part.Rule != nil:
			t.Rules = append(t.Rules, part)
		}
	}
	return t
}

// Names returns the names of the stored columns.
func (t *Table) Names() []string {
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	return names
}

// Position returns the index of a column's cell in a saved row, or -1.
func (t *Table) Position(name string) int {
	return slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == name })
}

// Positions looks up several columns, and returns nil unless all are stored.
func (t *Table) Positions(names []string) []int {
	positions := make([]int, len(names))
	for i, name := range names {
		if positions[i] = t.Position(name); positions[i] < 0 {
			return nil
		}
	}
	return positions
}

// RowKeys returns the sets of columns that identify a row, best first: keys
// whose columns are all stored and never NULL.
func (t *Table) RowKeys() [][]string {
	var keys [][]string
	for _, o := range t.Keys {
		positions := t.Positions(o.Key.Columns)
		nullable := slices.ContainsFunc(positions, func(p int) bool { return !t.Fields[p].NotNull })
		if len(positions) > 0 && !nullable {
			keys = append(keys, o.Key.Columns)
		}
	}
	return keys
}

// RowKey returns the best of RowKeys, or nil when rows can only be told apart whole.
func (t *Table) RowKey() []string {
	if keys := t.RowKeys(); len(keys) > 0 {
		return keys[0]
	}
	return nil
}
