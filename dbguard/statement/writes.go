package statement

import (
	"slices"
	"strings"
)

var mysqlModifiers = []string{"LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "IGNORE"}

// modifiers consumes what may stand between a verb and its table, and reports OR REPLACE.
func (r *reader) modifiers(ts *tokens) (replaces bool) {
	if r.dialect == MySQL {
		ts.skip(mysqlModifiers...)
	}
	return ts.accept("OR") && ts.take().is("REPLACE")
}

func (r *reader) replace(ts tokens) {
	r.modifiers(&ts)
	ts.accept("INTO")
	r.replaceInto(ts.name(r.dialect))
}

func (r *reader) replaceInto(table Name) {
	r.note(Insert, Effect{Action: InsertRows, Type: Table, Name: table}, Effect{Action: ReplaceRows, Type: Table, Name: table})
}

func (r *reader) insert(ts tokens) {
	replaces := r.modifiers(&ts)
	ts.accept("INTO")
	table := ts.name(r.dialect)
	if replaces {
		r.replaceInto(table)
	} else {
		r.note(Insert, Effect{Action: InsertRows, Type: Table, Name: table})
	}
	for i, t := range ts.outer() {
		if t.is("UPDATE") && (ts.at(i-1).is("DO") || ts.at(i-2).is("DUPLICATE")) {
			rest := ts[i+1:]
			rest.accept("SET")
			assigned := r.assignments(rest.until("WHERE", "RETURNING", "ON"))
			r.note(Insert, Effect{Action: UpdateRows, Type: Table, Name: table, Columns: columnsOf(assigned)})
			return
		}
	}
}

// assignment is a column that SET names.
type assignment struct{ table, column string }

func (r *reader) assignments(ts tokens) []assignment {
	var assigned []assignment
	for _, one := range ts.split(",") {
		targets := []tokens{one}
		if inside, ok := one.group(); ok {
			targets = inside.split(",")
		}
		for _, target := range targets {
			path := target.path(r.dialect)
			if r.dialect == Postgres && len(path) > 1 {
				path = path[:1] // the rest are fields of a composite
			}
			name := nameOf(path)
			assigned = append(assigned, assignment{table: name.Schema, column: name.Object})
		}
	}
	return assigned
}

func columnsOf(assigned []assignment) []string {
	var columns []string
	for _, a := range assigned {
		columns = append(columns, a.column)
	}
	return columns
}

var filterClauses = []string{"WHERE", "RETURNING", "ORDER", "LIMIT"}

func (r *reader) update(ts tokens) {
	replaces := r.modifiers(&ts)
	tables := r.tableList(ts.until("SET"))
	if !ts.accept("SET") || len(tables) == 0 {
		r.note(Unknown)
		return
	}
	body := ts.until(filterClauses...)
	assigned := r.assignments(body.until("FROM"))
	f := r.filter(ts)
	f.joined = len(tables) > 1 || len(body) > 0
	r.note(Update)
	for _, table := range tables {
		// Only the catalog knows which table of several has an unqualified column.
		own := slices.DeleteFunc(slices.Clone(assigned), func(a assignment) bool {
			return len(tables) > 1 && a.table != "" && !table.answersTo(a.table)
		})
		if len(own) == 0 || table.derived {
			continue
		}
		e := r.rowEffect(UpdateRows, table, f)
		e.Columns = columnsOf(own)
		r.note(Update, e)
	}
	if replaces {
		r.note(Update, Effect{Action: ReplaceRows, Type: Table, Name: tables[0].name})
	}
}

func (r *reader) delete(ts tokens) {
	r.modifiers(&ts)
	head := ts.until(filterClauses...)
	f := r.filter(ts)
	separator := "FROM"
	if head.accept("FROM") {
		separator = "USING"
	}
	targets := r.tableList(head.until(separator))
	if len(targets) == 0 {
		r.note(Unknown)
		return
	}
	var sources []tableRef
	if head.accept(separator) {
		sources = r.tableList(head)
		f.joined = r.dialect != MySQL || len(sources) > 1
	}
	for _, target := range targets {
		// MySQL's targets refer to the tables that are joined.
		if i := slices.IndexFunc(sources, target.refersTo); i >= 0 && r.dialect == MySQL {
			target = sources[i]
		}
		r.note(Delete, r.rowEffect(DeleteRows, target, f))
	}
}

func (r *reader) merge(ts tokens) {
	ts.accept("INTO")
	target := r.tableRef(&ts)
	clauses := ts.split("WHEN")
	join := clauses[0]
	on := len(join)
	for i, t := range join.outer() {
		if t.is("ON") {
			on = i + 1
		}
	}
	everyRow := r.truth(join[on:]) == always
	if len(clauses) == 1 {
		r.note(Unknown)
	}
	r.note(Insert)
	for _, clause := range clauses[1:] {
		condition := clause.until("THEN")
		clause.take()
		e := Effect{Type: Table, Name: target.name, Only: target.only}
		if condition.accept("MATCHED") {
			e.Unbounded = everyRow && (!condition.accept("AND") || r.truth(condition) == always)
			everyRow = false // an earlier clause keeps its rows from later ones
		}
		switch clause.take().keyword() {
		case "INSERT":
			e.Action = InsertRows
			r.note(Insert, e)
		case "UPDATE":
			clause.accept("SET")
			e.Action, e.Columns = UpdateRows, columnsOf(r.assignments(clause.until("RETURNING")))
			r.note(Update, e)
		case "DELETE":
			e.Action = DeleteRows
			r.note(Delete, e)
		}
	}
}

func (r *reader) copy(ts tokens) {
	var table Name
	if query, ok := ts.group(); ok {
		r.statement(query)
	} else {
		ts.accept("BINARY")
		table = ts.name(r.dialect)
		ts.group()
	}
	in := ts.take().is("FROM")
	r.findings.copy(table, in, ts.at(0).kind == text, ts.startsWith("PROGRAM"))
}

func (f *findings) copy(table Name, in, file, program bool) {
	f.note(Read)
	if in {
		f.note(Insert, Effect{Action: InsertRows, Type: Table, Name: table})
	}
	if program {
		f.note(Unknown)
	} else if file {
		f.note(Other)
	}
}

func (r *reader) load(ts tokens) {
	options := ts.until("INTO")
	switch {
	case r.dialect != MySQL:
		r.note(Unknown) // PostgreSQL's LOAD runs a library
	case !ts.accept("INTO", "TABLE"):
		r.note(Other)
	case options.has("REPLACE"):
		r.replaceInto(ts.name(r.dialect))
	default:
		r.note(Insert, Effect{Action: InsertRows, Type: Table, Name: ts.name(r.dialect)})
	}
}

func (r *reader) truncate(ts tokens) {
	ts.accept("TABLE")
	cascade := endsInCascade(ts)
	for _, one := range ts.split(",") {
		table := r.tableRef(&one)
		r.note(Truncate, Effect{Action: TruncateRows, Type: Table, Name: table.name, Only: table.only, Cascade: cascade})
	}
}

// tableRef is a table as a statement uses it.
type tableRef struct {
	name    Name
	alias   string
	only    bool
	derived bool // a subquery
	// narrowed says that a join, a list of partitions or a period picks among its rows.
	narrowed bool
}

func (t tableRef) answersTo(qualifier string) bool {
	if t.alias != "" {
		return strings.EqualFold(t.alias, qualifier)
	}
	return strings.EqualFold(t.name.Object, qualifier)
}

func (t tableRef) refersTo(source tableRef) bool {
	return source.answersTo(t.name.Object) && (t.name.Schema == "" || source.name.Schema == "" || t.name.Schema == source.name.Schema)
}
