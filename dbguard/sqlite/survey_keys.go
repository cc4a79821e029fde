package sqlite

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"uhoh/dbguard/sqlite/internal/capi"
	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/schemas"
)

// index is what SQLite tells of an index.
type index struct {
	name, origin string
	// isKey says that the index makes whole columns unique among all rows.
	isKey, unique bool
	// columns is the indexed columns, with "" for an expression, and recorded those that an entry holds.
	columns, recorded []string
	collations        []string
	foreignCollation  string
}

func (i index) isPrimary() bool  { return i.origin == "pk" }
func (i index) isExplicit() bool { return i.origin == "c" }

// readIndexes lists a table's indexes, newest first.
func readIndexes(conn *capi.Conn, table string) (indexes []index, err error) {
	err = conn.Query("PRAGMA main.index_list("+ddl.String(table)+")", func(row *capi.Stmt) error {
		i := index{name: row.Text(1), origin: row.Text(3), unique: row.Int(2) == 1, isKey: row.Int(2) == 1 && row.Int(4) == 0}
		err := conn.Query("PRAGMA main.index_xinfo("+ddl.String(i.name)+")", func(column *capi.Stmt) error {
			i.recorded = append(i.recorded, column.Text(2))
			if column.Int(5) == 0 {
				return nil
			}
			i.columns, i.isKey = append(i.columns, column.Text(2)), i.isKey && column.Int(1) >= 0
			i.collations = append(i.collations, column.Text(4))
			if collation := column.Text(4); !capi.IsBuiltInCollation(collation) {
				i.foreignCollation = collation
			}
			return nil
		})
		indexes = append(indexes, i)
		return err
	})
	return indexes, err
}

func (t *tableSurvey) addIndexes() error {
	for _, e := range t.entries {
		if e.kind != schemas.KindIndex || t.relations[ddl.Fold(e.owner)] != t.entry {
			continue
		}
		names := t.table.Names()
		names[ddl.Fold(e.name)] = true
		o := t.whole(e, names)
		o.Context = asContext(memo{Statistics: t.statistics[ddl.Fold(e.name)]})
		o.Needs = t.mentioned(e.sql)
		switch i := slices.IndexFunc(t.indexes, func(i index) bool { return i.name == e.name }); {
		case i < 0 || t.keyless:
		case t.indexes[i].isKey:
			o.Key = &schemas.Key{Columns: t.indexes[i].columns}
		case t.indexes[i].unique:
			o.Rule = t.uniqueRule(t.indexes[i], e.sql)
		}
		t.add(o)
	}
	return nil
}

func (t *tableSurvey) addConstraints() error {
	seen := map[string]int{}
	for _, c := range t.table.AllConstraints() {
		columns, kind := t.columnNames(c.Columns), schemas.KindConstraint
		// Names reach the ledger, so a check's expression must not be its name.
		name := cmp.Or(c.Name, fmt.Sprintf("%s (%s)", c.Kind, strings.Join(columns, ", ")))
		if c.Kind == ddl.Check {
			name = cmp.Or(c.Name, fmt.Sprintf("check %08x", crc32.ChecksumIEEE([]byte(t.names.Canonical(c.Text)))))
		}
		if c.Kind == ddl.ForeignKey {
			kind, name = schemas.KindForeignKey, cmp.Or(c.Name, "("+strings.Join(columns, ", ")+")")
		}
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s #%d", name, seen[name])
		}
		o := t.part(kind, name, c.Text)
		if c.Inline {
			o.Canonical, o.Context = "inline "+o.Canonical, asContext(memo{Inline: true})
		}
		o.Needs = t.columnIDs(columns)
		switch {
		case c.Kind == ddl.Check:
			o.Needs, o.Rule = t.mentioned(c.Text), t.checkRule(ddl.Conditions(c.Text)...)
		case c.Kind == ddl.ForeignKey:
			o.Reference = t.reference(c, columns)
		case !t.keyless && len(columns) > 0:
			o.Key = &schemas.Key{Columns: columns, Primary: c.Kind == ddl.PrimaryKey}
		}
		t.add(o)
	}
	return nil
}

// reference returns nil if the parent's columns are implied, and there is no parent to imply them.
func (t *tableSurvey) reference(c ddl.Constraint, columns []string) *schemas.Reference {
	r := &schemas.Reference{
		Columns: columns, Parent: schemas.TableID("", c.Parent), ParentColumns: c.ParentColumns, SetNull: c.SetNull, Unchecked: true,
	}
	if parent := t.relations[ddl.Fold(c.Parent)]; parent != nil && parent.table != nil {
		if len(c.ParentColumns) == 0 {
			c.ParentColumns = parent.table.PrimaryKey().Columns
		}
		r.Parent, r.ParentColumns = parent.id(), columnNames(parent.table, c.ParentColumns)
	}
	if len(columns) == 0 || len(r.ParentColumns) != len(columns) {
		return nil
	}
	return r
}

// mentioned returns the columns that the expressions of an index or a check name.
func (t *tableSurvey) mentioned(sql string) []schemas.ID {
	var names []string
	tokens := ddl.Tokens(sql)
	for i := slices.IndexFunc(tokens, func(t ddl.Token) bool { return t.Is("(") }); i >= 0 && i < len(tokens); i++ {
		isCall := i+1 < len(tokens) && tokens[i+1].Is("(")
		isSyntax := tokens[i].Text[0] == '\'' || tokens[i].Is("asc", "desc", "end") || i > 0 && tokens[i-1].Is("collate", "as")
		if c := t.table.Column(tokens[i].Name()); c != nil && !isCall && !isSyntax && !slices.Contains(names, c.Name) {
			names = append(names, c.Name)
		}
	}
	return t.columnIDs(names)
}

func (t *tableSurvey) columnIDs(names []string) []schemas.ID {
	var ids []schemas.ID
	for _, name := range names {
		ids = append(ids, t.id().Part(schemas.KindColumn, name))
	}
	return ids
}
