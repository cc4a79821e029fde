package sqlite

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/sqlite/internal/btree"
	"uhoh/dbguard/sqlite/internal/capi"
	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/schemas"
)

// memoBudget bounds the bytes that one table's parts spend on repeating its memo.
const memoBudget = 8 << 20

// tableSurvey describes one ordinary table.
type tableSurvey struct {
	*surveyor
	*entry
	object  *schemas.Object
	names   ddl.Names
	indexes []index
	// alias is the INTEGER PRIMARY KEY column, and address the name of the implicit rowid. At most one is set.
	alias, address string
	// keyless hides the keys of a virtual table's index; see virtual.go.
	keyless bool
	// partContext is the Context of the columns and constraints.
	partContext string
}

func (s *surveyor) describeTable(e *entry) (err error) {
	t := &tableSurvey{surveyor: s, entry: e, names: e.table.Names()}
	if t.indexes, err = readIndexes(s.conn, e.name); err != nil {
		return err
	}
	t.findRowid()
	t.object = s.whole(e, nil)
	t.object.Definition = e.table.Head + e.table.Tail
	t.object.Canonical = t.names.Canonical(t.object.Definition)
	t.object.Layout = &schemas.Layout{}
	if owner, suffix := s.shadowOwner(e.name); owner != nil {
		t.object.Needs, t.object.Layout.Parent = []schemas.ID{owner.id()}, owner.id()
		t.keyless = isIndexShadow(owner.virtual.Module, suffix)
		t.object.Layout.Derived = t.keyless
	}
	t.object.Layout.ReusesKeys = t.alias != "" && !t.keyless && !e.table.PrimaryKey().Autoincrement
	s.add(t.object)
	for _, step := range []func() error{t.remember, t.addColumns, t.addConstraints, t.addIndexes, t.locate, t.checkWritable} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (t *tableSurvey) findRowid() {
	key := t.columnNames(t.table.PrimaryKey().Columns)
	switch {
	case t.table.WithoutRowid:
	case len(key) == 1 && !slices.ContainsFunc(t.indexes, index.isPrimary):
		t.alias = key[0]
	default:
		for _, name := range []string{"oid", "_rowid_", "rowid"} { // the last free one wins
			if t.table.Column(name) == nil {
				t.address = name
			}
		}
	}
}

// remember writes the memo and reads the table's counter.
func (t *tableSurvey) remember() error {
	m := memo{Text: t.sql, Statistics: t.statistics[ddl.Fold(t.name)]}
	for _, i := range slices.Backward(t.indexes) {
		if isTableItself := i.isPrimary() && t.table.WithoutRowid; !i.isExplicit() && !isTableItself {
			m.AutoIndexes = append(m.AutoIndexes, i.name)
		}
	}
	if t.table.PrimaryKey().Autoincrement {
		counter := engine.Counter{Object: t.id(), Value: new(big.Int), Feeds: []schemas.ID{t.id().Part(schemas.KindColumn, t.alias)}}
		err := t.conn.Query("SELECT rowid, seq FROM main.sqlite_sequence WHERE name = "+ddl.String(t.name)+" LIMIT 1", func(row *capi.Stmt) error {
			m.SequenceRow, counter.Value, counter.Used = row.Int(0), big.NewInt(row.Int(1)), true
			return nil
		})
		if err != nil {
			return err
		}
		t.survey.Counters = append(t.survey.Counters, counter)
	}
	t.object.Context = asContext(m)
	if len(t.object.Context)*(len(t.table.Columns)+len(t.table.Constraints)) <= memoBudget {
		t.partContext = t.object.Context
	}
	return nil
}

func (t *tableSurvey) part(kind schemas.Kind, name, definition string) *schemas.Object {
	return &schemas.Object{
		ID: t.id().Part(kind, name), Of: t.id(), Order: t.place,
		Definition: definition, Canonical: t.names.Canonical(definition), Context: t.partContext,
	}
}

func (t *tableSurvey) addColumns() error {
	add := func(o *schemas.Object) {
		t.object.Layout.Columns = append(t.object.Layout.Columns, o.Name)
		t.add(o)
	}
	if t.address != "" {
		o := t.part(schemas.KindColumn, t.address, "implicit rowid")
		o.Context, o.Column = "", &schemas.Column{Type: ddl.Integer, HasDefault: true, Incidental: true}
		add(o)
	}
	key := t.columnNames(t.table.PrimaryKey().Columns)
	for _, c := range t.table.Columns {
		o := t.part(schemas.KindColumn, c.Name, c.Text)
		o.Column = &schemas.Column{
			Type: ddl.Affinity(c.Type, t.table.Strict), NotNull: c.NotNull,
			HasDefault: c.Name == t.alias || c.Default != "" && ddl.Fold(c.Default) != "null",
			Generated:  c.Generated != "", Folded: ddl.Fold(c.Collation) == "nocase",
		}
		o.Rule = t.checkRule(ddl.Conditions(c.Text)...)
		if !c.NotNull && slices.Contains(key, c.Name) {
			// Most primary keys allow NULL, and identify rows only as long as they hold none.
			nulls, err := t.conn.Int(fmt.Sprintf("SELECT 1 FROM %s WHERE %s IS NULL LIMIT 1", inMain(t.name), ddl.Quote(c.Name)))
			if err != nil && t.unprotected == "" {
				return err
			}
			o.Column.NotNull = err == nil && nulls == 0
		}
		if o.Column.NotNull {
			o.Column.Nullable = c.Nullable
		}
		add(o)
	}
	return nil
}

// locate finds each column's place in a record. It asks SQLite, and so also checks our reading of the definition.
func (t *tableSurvey) locate() error {
	const virtualColumn = 2 // table_xinfo's mark for a generated column that is not stored
	var declared, recorded []string
	err := t.conn.Query("PRAGMA main.table_xinfo("+ddl.String(t.name)+")", func(row *capi.Stmt) error {
		if declared = append(declared, row.Text(1)); row.Int(6) != virtualColumn {
			recorded = append(recorded, row.Text(1))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if !slices.EqualFunc(declared, t.table.Columns, func(name string, c ddl.Column) bool { return name == c.Name }) {
		t.object.Unprotected = "its definition could not be taken apart"
		t.survey.Tables[t.id()] = engine.TableFacts{Unreadable: t.object.Unprotected}
		return nil
	}
	if i := slices.IndexFunc(t.indexes, index.isPrimary); t.table.WithoutRowid && i >= 0 {
		recorded = t.indexes[i].recorded
	}
	stored := &storedTable{root: t.root, parsed: t.table, positions: map[string]int{}}
	for position, name := range recorded {
		stored.positions[name] = position
	}
	if name := t.alias + t.address; name != "" {
		stored.positions[name] = btree.Rowid
	}
	size, err := t.pages.Size(t.root)
	t.stored[t.id()], t.survey.Tables[t.id()] = stored, engine.TableFacts{Bytes: size}
	return err
}

// checkWritable names a table that only the application's own code can write to.
func (t *tableSurvey) checkWritable() error {
	const advice = "its rows are saved, but can only be put back by exporting a script and running that where %s is available."
	for _, i := range t.indexes {
		if i.foreignCollation != "" {
			t.gap("Table %s is indexed by the application's own collation: "+advice, t.name, i.foreignCollation)
			return nil
		}
	}
	insert, err := t.conn.Prepare("INSERT INTO " + inMain(t.name) + " DEFAULT VALUES")
	if err == nil {
		insert.Close()
	} else if errors.Is(err, capi.ErrForeignCode) {
		t.gap("Table %s uses the application's own function (%v): "+advice, t.name, err, "the function")
	}
	return nil
}

func (t *tableSurvey) columnNames(spellings []string) []string {
	return columnNames(t.table, spellings)
}

// columnNames returns the names of columns as t declares them, or nil if one is unknown.
func columnNames(t *ddl.Table, spellings []string) []string {
	var names []string
	for _, spelling := range spellings {
		column := t.Column(spelling)
		if column == nil {
			return nil
		}
		names = append(names, column.Name)
	}
	return names
}
