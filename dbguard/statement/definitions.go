package statement

import (
	"slices"
	"strings"
)

// longTypes are the types of more than one word.
var longTypes = [][]string{
	{"MATERIALIZED", "VIEW"}, {"FOREIGN", "TABLE"}, {"FOREIGN", "DATA", "WRAPPER"}, {"EVENT", "TRIGGER"},
	{"ACCESS", "METHOD"}, {"OPERATOR", "CLASS"}, {"OPERATOR", "FAMILY"}, {"USER", "MAPPING"}, {"LARGE", "OBJECT"},
	{"TEXT", "SEARCH", "CONFIGURATION"}, {"TEXT", "SEARCH", "DICTIONARY"}, {"TEXT", "SEARCH", "PARSER"},
	{"TEXT", "SEARCH", "TEMPLATE"}, {"DEFAULT", "PRIVILEGES"}, {"LOGFILE", "GROUP"}, {"RESOURCE", "GROUP"},
	{"SPATIAL", "REFERENCE", "SYSTEM"}, {"PACKAGE", "BODY"},
}

// unnamedTypes are known by something other than a name.
var unnamedTypes = map[ObjectType]bool{
	"cast": true, "operator": true, "transform": true, "user mapping": true, "default privileges": true,
	"large object": true, "spatial reference system": true, "system": true,
}

// objectType consumes the words between CREATE, ALTER or DROP and a name.
func (r *reader) objectType(ts *tokens) (kind ObjectType, temporary bool) {
	if ts.at(0).isAny("ALGORITHM", "DEFINER", "SQL") {
		ts.until("VIEW", "TRIGGER", "FUNCTION", "PROCEDURE", "EVENT", "PACKAGE")
	}
	ts.skip("GLOBAL", "LOCAL")
	temporary = ts.at(0).isAny("TEMP", "TEMPORARY")
	ts.skip("TEMP", "TEMPORARY", "UNLOGGED", "UNIQUE", "FULLTEXT", "VIRTUAL", "RECURSIVE", "CONSTRAINT", "TRUSTED", "PROCEDURAL", "ONLINE", "IGNORE")
	for _, words := range longTypes {
		if ts.accept(words...) {
			return ObjectType(strings.ToLower(strings.Join(words, " "))), temporary
		}
	}
	ts.skip("SPATIAL")
	kind = ObjectType(strings.ToLower(ts.take().keyword()))
	switch {
	case kind == Schema && r.dialect == MySQL:
		kind = Database
	case kind == "tables":
		kind = Table
	case kind == Owned:
		ts.accept("BY")
	}
	if kind == Index {
		ts.accept("CONCURRENTLY")
	}
	return kind, temporary
}

// objectName consumes a name, with the table that it is ON if it is only known within that.
func (r *reader) objectName(kind ObjectType, ts *tokens) Name {
	if unnamedTypes[kind] || ts.startsWith("ON") {
		return Name{}
	}
	name := ts.name(r.dialect)
	if r.dialect == Postgres && (kind == "trigger" || kind == "policy" || kind == "rule") || r.dialect == MySQL && kind == Index {
		if ts.until("ON"); ts.accept("ON") {
			if kind == "rule" && ts.at(1).is("TO") {
				*ts = (*ts)[2:]
			}
			return ts.name(r.dialect).withPart(name.Object)
		}
	}
	return name
}

func endsInCascade(ts tokens) bool { return len(ts) > 1 && ts[len(ts)-1].is("CASCADE") }

func (r *reader) drop(ts tokens) {
	kind, temporary := r.objectType(&ts)
	if kind == "" {
		r.note(Unknown)
		return
	}
	if temporary || kind == "prepare" {
		r.note(Other) // it touches only the connection's own objects
		return
	}
	e := Effect{Action: DropObject, Type: kind, IfExists: ts.accept("IF", "EXISTS"), Cascade: endsInCascade(ts)}
	for _, one := range ts.split(",") {
		e.Name = r.objectName(kind, &one)
		r.note(Drop, e)
	}
}

func (r *reader) create(ts tokens) {
	replaces := ts.accept("OR", "REPLACE")
	kind, temporary := r.objectType(&ts)
	if kind == "" {
		r.note(Unknown)
		return
	}
	ts.accept("IF", "NOT", "EXISTS")
	name := r.objectName(kind, &ts)
	if replaces && !temporary && (kind == Table || kind == Database || kind == "sequence") {
		r.note(Drop, Effect{Action: DropObject, Type: kind, Name: name, IfExists: true})
	}
	r.note(Create, Effect{Action: CreateObject, Type: kind, Name: name})
	// The query of CREATE TABLE AS runs, and its CTEs may write.
	if ts.until("AS"); kind == Table && r.dialect == Postgres && ts.accept("AS") && !endsWithNoData(ts) {
		r.statement(ts)
	}
}

func endsWithNoData(ts tokens) bool { return ts[max(0, len(ts)-3):].startsWith("WITH", "NO", "DATA") }

func (r *reader) rename(ts tokens) {
	kind, _ := r.objectType(&ts)
	ts.accept("IF", "EXISTS")
	for _, one := range ts.split(",") {
		r.note(Alter, Effect{Action: AlterObject, Type: kind, Name: one.name(r.dialect)})
	}
}

func (r *reader) alter(ts tokens) {
	kind, _ := r.objectType(&ts)
	whole := Effect{Action: AlterObject, Type: kind, IfExists: ts.accept("IF", "EXISTS")}
	whole.Only = r.dialect == Postgres && ts.accept("ONLY")
	whole.Name = r.objectName(kind, &ts)
	if kind != Table && kind != "foreign table" && kind != "type" && kind != "domain" {
		r.note(Alter, whole)
		return
	}
	ts.skip("*", "NOWAIT")
	var losses []Effect
	keeps := false
	commands := ts.split(",")
	for i, command := range commands {
		e, ok := r.alteration(whole, command)
		if !ok {
			keeps = true
			continue
		}
		losses = append(losses, e)
		if e.Type == Partition { // the rest of the list is further partitions
			for _, more := range commands[i+1:] {
				e.Name.Part = more.name(r.dialect).Object
				losses = append(losses, e)
			}
			break
		}
	}
	if keeps {
		losses = slices.Insert(losses, 0, whole)
	}
	r.note(Alter, losses...)
}

// alteration returns what one command of an ALTER TABLE destroys, if anything.
func (r *reader) alteration(whole Effect, ts tokens) (Effect, bool) {
	e := Effect{Type: Column, Name: whole.Name, Only: whole.Only, IfExists: whole.IfExists, Cascade: endsInCascade(ts)}
	part := func() {
		e.IfExists = ts.accept("IF", "EXISTS") || e.IfExists
		e.Name.Part = ts.name(r.dialect).Object
	}
	mysql := r.dialect == MySQL
	column := "COLUMN"
	if whole.Type == "type" {
		column = "ATTRIBUTE"
	}
	switch {
	case ts.accept("DROP"):
		e.Action = DropObject
		switch {
		case ts.accept(column):
		case whole.Type == "domain" && !ts.startsWith("CONSTRAINT"), mysql && ts.startsWith("PERIOD", "FOR"):
			return e, false
		case mysql && ts.accept("SYSTEM", "VERSIONING"):
			e.Type = "system versioning"
			return e, true
		case ts.accept("PRIMARY", "KEY"):
			e.Type, e.Name.Part = Constraint, "PRIMARY"
			return e, true
		case ts.accept("CONSTRAINT"), ts.accept("FOREIGN", "KEY"), ts.accept("CHECK"):
			e.Type = Constraint
		case mysql && (ts.accept("INDEX") || ts.accept("KEY")):
			e.Type = Index
		case mysql && ts.accept("PARTITION"):
			e.Type = Partition
		}
		part()
	case ts.accept("TRUNCATE", "PARTITION"):
		e.Action, e.Type = TruncateRows, Table
		if !ts.startsWith("ALL") {
			e.Type = Partition
			part()
		}
	case ts.accept("DISCARD", "TABLESPACE"):
		e.Action, e.Type = TruncateRows, Table
	case ts.accept("CONVERT", "TO"):
		e.Action, e.Type = ChangeType, Table
	case ts.accept("MODIFY"), ts.accept("CHANGE"):
		ts.accept(column)
		e.Action, e.Cascade = ChangeType, false
		part()
	case ts.accept("ALTER"):
		ts.accept(column)
		e.Action = ChangeType
		part()
		return e, ts.startsWith("TYPE") || ts.startsWith("SET", "DATA", "TYPE")
	default:
		return e, false
	}
	return e, true
}
