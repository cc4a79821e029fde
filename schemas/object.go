// Package schemas models a database's catalog without knowing any engine.
//
// A catalog is a flat set of small objects. A table, each of its columns, each
// index and each grant is an object of its own, so that a merge can bring one
// back and leave its neighbours as they are. The SQL inside an object belongs
// to the engine that read it; this package only compares it and puts it in order.
package schemas

import "cmp"

// Kind is a sort of object, named as a person would name it. Engines add their own.
type Kind string

// The kinds that have a meaning outside the engine.
const (
	KindDatabase   Kind = "database"
	KindTable      Kind = "table"
	KindColumn     Kind = "column"
	KindIndex      Kind = "index"
	KindConstraint Kind = "constraint"
	KindForeignKey Kind = "foreign key"
	KindTrigger    Kind = "trigger"
	KindView       Kind = "view"
	KindSequence   Kind = "sequence"

	// An engine may keep these apart from their column. They share its name.

	KindNotNull  Kind = "not null"
	KindDefault  Kind = "default"
	KindIdentity Kind = "identity"
)

// ID names an object within one database. It never holds the database's own
// name, so a catalog can be compared with another database's.
type ID struct {
	Kind Kind `json:"kind"`
	// Schema is empty in engines with one namespace for each database.
	Schema string `json:"schema,omitempty"`
	// Table is set for the parts of a table or view, and empty for the table itself.
	Table string `json:"table,omitempty"`
	Name  string `json:"name"`
}

// TableID names a table.
func TableID(schema, name string) ID { return ID{Kind: KindTable, Schema: schema, Name: name} }

// Part names a column, index or other part of the table id.
func (id ID) Part(kind Kind, name string) ID {
	return ID{Kind: kind, Schema: id.Schema, Table: id.Name, Name: name}
}

// Path is the dotted name for people. It leaves out PostgreSQL's default schema.
func (id ID) Path() string {
	path := id.Name
	if id.Table != "" {
		path = id.Table + "." + path
	}
	if id.Schema != "" && id.Schema != "public" {
		path = id.Schema + "." + path
	}
	return path
}

func (id ID) String() string {
	if id.Name == "" {
		return string(id.Kind)
	}
	return string(id.Kind) + " " + id.Path()
}

// Compare orders IDs by name.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Schema, other.Schema), cmp.Compare(id.Table, other.Table),
		cmp.Compare(id.Name, other.Name), cmp.Compare(id.Kind, other.Kind))
}

// Object is one entry of a catalog.
type Object struct {
	ID
	// Definition is the SQL that makes the object, or its clause of CREATE TABLE.
	// A table's own definition leaves out the parts that are objects themselves.
	Definition string `json:"definition"`
	// Canonical is compared in place of Definition, when an engine words the
	// same object differently once it has been made again.
	Canonical string `json:"canonical,omitempty"`
	// Drop is SQL that removes the object, for the engine's own use.
	Drop string `json:"drop,omitempty"`
	// Shape says when a change can be made in place: between two versions that
	// have the same non-empty Shape. Any other change drops the object, and all
	// that needs it, and makes them again.
	Shape string `json:"shape,omitempty"`
	// Alter is SQL for a change in place, for the engine's own use.
	Alter string `json:"alter,omitempty"`
	// Context is whatever else the engine needs to make the object again. It is not compared.
	Context string `json:"context,omitempty"`

	// Of is the object that this one is part of, and cannot outlive.
	Of ID `json:"of,omitzero"`
	// Needs lists other objects that must exist for as long as this one does.
	Needs []ID `json:"needs,omitempty"`
	// After lists objects that are made first if they are made at all.
	After []ID `json:"after,omitempty"`
	// Order breaks ties among objects that do not depend on each other.
	Order int `json:"order,omitempty"`
	// Roles lists the roles that the definition names.
	Roles []string `json:"roles,omitempty"`
	// RunsAs is the account whose rights the object uses. It can be made without it, but not run.
	RunsAs string `json:"runs_as,omitempty"`
	// Preset marks an object that is as every new database has it.
	Preset bool `json:"preset,omitempty"`
	// Unprotected says why the object cannot be made again. It is listed so that
	// it can be named, and so that nothing it needs is dropped from under it.
	Unprotected string `json:"unprotected,omitempty"`

	Labels    []string   `json:"labels,omitempty"`    // on an enumerated type
	Layout    *Layout    `json:"layout,omitempty"`    // on a table
	Column    *Column    `json:"column,omitempty"`    // on a column
	Key       *Key       `json:"key,omitempty"`       // on a unique index or constraint
	Reference *Reference `json:"reference,omitempty"` // on a foreign key
	Rule      *Rule      `json:"rule,omitempty"`      // on a check, a column that holds one, or a unique index without a Key
}

// Same reports whether two versions of an object, either of which may be nil,
// have the same definition.
func Same(a, b *Object) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Definition == b.Definition || a.Canonical != "" && a.Canonical == b.Canonical
}

// Layout is what a table is beyond its parts.
type Layout struct {
	// Columns lists the names of all columns in order.
	Columns []string `json:"columns"`
	// Parent is the table whose queries also return this table's rows.
	Parent ID `json:"parent,omitzero"`
	// NoRows marks a table that stores nothing itself, such as a partitioned one.
	NoRows bool `json:"no_rows,omitempty"`
	// Derived marks a table that holds an index over other data. Its rows are
	// offered back to the engine, but losing them is no loss.
	Derived bool `json:"derived,omitempty"`
	// ReusesKeys marks a table that gives the keys of deleted rows to new ones.
	ReusesKeys bool `json:"reuses_keys,omitempty"`
}

// Column describes how a column's values are stored.
type Column struct {
	// Type changes whenever the cells of the same values could. A table is
	// rebuilt when the type of one of its columns changes.
	Type    string `json:"type"`
	NotNull bool   `json:"not_null,omitempty"`
	// HasDefault says that an insert which omits the column gives it a value.
	HasDefault bool `json:"has_default,omitempty"`
	// Nullable is the column's Definition without NOT NULL, if NotNull is set.
	Nullable string `json:"nullable,omitempty"`
	// Generated columns are computed by the engine, and absent from saved rows.
	Generated bool `json:"generated,omitempty"`
	// Incidental marks a row address such as SQLite's implicit rowid. It is
	// saved and offered back, but never compared.
	Incidental bool `json:"incidental,omitempty"`
	// Collation names the column's collation in SQL, if Type does not imply it.
	Collation string `json:"collation,omitempty"`
	// Folded marks text that the engine compares without regard to letter case.
	Folded bool `json:"folded,omitempty"`
}

// Key is a uniqueness rule over whole columns that holds for every row.
type Key struct {
	Columns []string `json:"columns"`
	Primary bool     `json:"primary,omitempty"`
	// NullsEqual makes two NULLs a duplicate.
	NullsEqual bool `json:"nulls_equal,omitempty"`
}

// Rule is a constraint on a table's rows that takes the engine's SQL to decide.
// It has either Check or Unique.
type Rule struct {
	// Columns lists those that the SQL reads.
	Columns []string `json:"columns"`
	// Check is a condition that no row may make false.
	Check string `json:"check,omitempty"`
	// Unique lists expressions in which no two rows may agree, among those that satisfy Where if it is set.
	Unique []string `json:"unique,omitempty"`
	Where  string   `json:"where,omitempty"`
	// NullsEqual makes two NULLs a duplicate.
	NullsEqual bool `json:"nulls_equal,omitempty"`
}

// Reference is a foreign key from the table that its object is part of.
type Reference struct {
	Columns       []string `json:"columns"`
	Parent        ID       `json:"parent"`
	ParentColumns []string `json:"parent_columns"`
	// SetNull says that deleting the parent clears the columns.
	SetNull bool `json:"set_null,omitempty"`
	// DeleteCascades says that it deletes the row instead. UpdateCascades and UpdateSetsNull say what
	// a change to the parent's key does. Only an engine whose feed leaves these changes out sets them.
	DeleteCascades bool `json:"delete_cascades,omitempty"`
	UpdateCascades bool `json:"update_cascades,omitempty"`
	UpdateSetsNull bool `json:"update_sets_null,omitempty"`
	// Unchecked says that adding the key does not look at existing rows.
	Unchecked bool `json:"unchecked,omitempty"`
}
