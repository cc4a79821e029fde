// Package statement tells what SQL text would do, and masks its values.
//
// It reads text alone. What triggers, rules, views and foreign keys add to a
// statement is in the database, and not known here. Strings are read as the
// engines do by default: with backslash escapes in MySQL and in PostgreSQL's
// E-strings only.
//
// Text longer than 4 MiB, and a statement nested more than 100 deep, are [Unknown].
package statement

import "strings"

// Dialect is an engine's SQL.
type Dialect string

// The dialects. MySQL includes MariaDB.
const (
	Postgres Dialect = "postgres"
	MySQL    Dialect = "mysql"
	SQLite   Dialect = "sqlite"
)

// Statement is one statement of a text.
type Statement struct {
	// Text is masked by itself. For a record, [Mask] the whole text: that also
	// stops where the end of a statement is in doubt.
	Text string `json:"text"`
	// Kind is the gravest of all that it runs: a SELECT with a DELETE in a CTE is a Delete.
	Kind Kind `json:"kind"`
	// Effects is incomplete if Kind is Unknown.
	Effects []Effect `json:"effects,omitempty"`
}

// Kind is the class of a statement. Only Read promises that nothing is written.
type Kind string

// The kinds, from the mildest to the gravest.
const (
	Read        Kind = "read"
	Transaction Kind = "transaction"
	Other       Kind = "other" // SET, GRANT, VACUUM and the like
	Create      Kind = "create"
	Insert      Kind = "insert"
	Update      Kind = "update"
	Alter       Kind = "alter"
	Delete      Kind = "delete"
	Truncate    Kind = "truncate"
	Drop        Kind = "drop"
	// Unknown cannot be read, or runs code that is not in the text: EXECUTE,
	// CALL, or a query that calls a function not known to be harmless.
	Unknown Kind = "unknown"
)

var kindsByGravity = []Kind{Read, Transaction, Other, Create, Insert, Update, Alter, Delete, Truncate, Drop, Unknown}

// Effect is one thing that a statement writes or destroys.
type Effect struct {
	Action Action     `json:"action"`
	Type   ObjectType `json:"type"`
	Name   Name       `json:"name"`
	// Unbounded marks a DELETE or UPDATE that nothing restricts: no WHERE or an
	// always-true one, no LIMIT, and no join that picks rows.
	Unbounded bool `json:"unbounded,omitempty"`
	Cascade   bool `json:"cascade,omitempty"`
	IfExists  bool `json:"if_exists,omitempty"`
	// Only is PostgreSQL's ONLY: tables that inherit are left out.
	Only bool `json:"only,omitempty"`
	// Columns are those that an update assigns.
	Columns []string `json:"columns,omitempty"`
	// Rows is set for a DELETE or UPDATE whose rows can be told from its table alone.
	Rows *Selection `json:"-"`
}

// Selection is the rows that a DELETE or UPDATE picks.
type Selection struct {
	// Where is the condition with bare column names, or "" for every row. It is NOT masked.
	Where string
	// Limit is negative if there is none.
	Limit int64
}

// Action is what an effect does.
type Action string

// The actions.
const (
	InsertRows   Action = "insert"
	UpdateRows   Action = "update"
	DeleteRows   Action = "delete"
	ReplaceRows  Action = "replace" // rows whose keys clash with new ones are deleted
	TruncateRows Action = "truncate"
	CreateObject Action = "create"
	AlterObject  Action = "alter" // any ALTER that keeps the data
	ChangeType   Action = "change_type"
	DropObject   Action = "drop"
)

// Destroys reports whether the action can take away something that exists.
func (a Action) Destroys() bool {
	return a != InsertRows && a != CreateObject && a != AlterObject
}

// ObjectType is a kind of object, in SQL's words and in lower case. Those
// without a constant look like "materialized view" or "extension".
type ObjectType string

// The types that hold rows or are parts of a table. MySQL's SCHEMA is a Database.
const (
	Database   ObjectType = "database"
	Schema     ObjectType = "schema"
	Table      ObjectType = "table"
	Column     ObjectType = "column"
	Partition  ObjectType = "partition"
	Constraint ObjectType = "constraint"
	Index      ObjectType = "index"
	Owned      ObjectType = "owned" // all that belongs to the role named
)

// Name is without quotes. PostgreSQL's unquoted names are in lower case; MySQL
// and SQLite keep names as written, and ignore case only when they compare them.
type Name struct {
	// Schema is the qualifier, if one was written. In MySQL it is a database.
	Schema string `json:"schema,omitempty"`
	// Object is the table, or else the view, function, schema, database, role...
	Object string `json:"object,omitempty"`
	// Part is a column, or whatever else is named within the table: a
	// constraint, a partition, a PostgreSQL trigger, a MySQL index.
	Part string `json:"part,omitempty"`
}

// String joins the parts with dots.
func (n Name) String() string {
	var parts []string
	for _, part := range []string{n.Schema, n.Object, n.Part} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ".")
}

// nameOf makes a Name of the last two of a dotted name's parts.
func nameOf(parts []string) Name {
	switch n := len(parts); n {
	case 0:
		return Name{}
	case 1:
		return Name{Object: parts[0]}
	default:
		return Name{Schema: parts[n-2], Object: parts[n-1]}
	}
}

func (n Name) withPart(part string) Name {
	n.Part = part
	return n
}
