package sqlite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/schemas"
)

// destination is a table that rows are written to.
type destination struct {
	name string
	// rowid is a name by which SQL reaches its rowid, or "".
	rowid        string
	withoutRowid bool
	// incidental is the saved column that is not compared, or "".
	incidental string
	// onConflict overrides the table's own ON CONFLICT clauses.
	onConflict string
	// renumbers says that incidental is the rowid, and must be changed if it is taken.
	renumbers bool
}

// scratchDestination describes a temporary copy of t, which takes any rows.
func scratchDestination(name string, t *schemas.Table) destination {
	d := destination{name: name, onConflict: "ABORT"}
	for _, alias := range []string{"oid", "rowid", "_rowid_"} {
		if !slices.ContainsFunc(t.Layout.Columns, func(c string) bool { return ddl.Fold(c) == alias }) {
			d.rowid = alias
		}
	}
	if i := slices.IndexFunc(t.Fields, func(f schemas.Field) bool { return f.Incidental }); i >= 0 {
		d.incidental = t.Fields[i].Name
	}
	return d
}

func (w *writer) destination(t *schemas.Table) destination {
	d := scratchDestination(inMain(t.Name), t)
	if d.incidental != "" {
		d.rowid, d.renumbers = d.incidental, true
	} else if parsed, err := ddl.ParseTable(contextOf[memo](t.Object).Text); err == nil {
		d.withoutRowid = parsed.WithoutRowid
	}
	if t.Layout.Derived {
		d.onConflict, d.renumbers = "REPLACE", false
	}
	return d
}

// additions returns the sets of rows that work puts into its table. An update is a delete and an insert.
func additions(work engine.TableWork) []engine.Rows {
	sets := append([]engine.Rows{work.Update}, work.Insert...)
	return slices.DeleteFunc(sets, func(set engine.Rows) bool { return set.Count == 0 })
}

// stage loads rows into a temporary table with columns of the same names.
func (w *writer) stage(set engine.Rows) string {
	name := w.temporary("(" + ddl.List(set.Columns) + ")")
	w.load("INSERT INTO "+name, set)
	return name
}

func (w *writer) removeRows(d destination, work engine.TableWork) {
	for _, set := range []engine.Rows{work.Delete, work.Update} {
		switch {
		case set.Count == 0:
		case work.Key != nil:
			w.removeByKey(d, work.Key, set)
		case d.withoutRowid: // so no two rows are alike
			w.run("DELETE FROM %[1]s WHERE %[2]s IN (SELECT %[2]s FROM %[3]s)", d.name, signature(set.Columns), w.stage(set))
		case d.rowid == "":
			w.fail(errors.New("its rows cannot be told apart: it has no key, and its columns hide the rowid"))
		default:
			w.removeCopies(d, set)
		}
	}
}

// rowsPerDelete bounds memory: SQLite lists all the rows of a DELETE before it removes any.
const rowsPerDelete = 250_000

// deleteInTurns runs a DELETE that ends in an open subquery, once for each range of its numbered rows.
func (w *writer) deleteInTurns(statement, number string, count int64) {
	for done := int64(0); done < count; done += rowsPerDelete {
		w.run("%s WHERE %s BETWEEN %d AND %d)", statement, number, done+1, done+rowsPerDelete)
	}
}

func (w *writer) removeByKey(d destination, key []string, set engine.Rows) {
	shaper := rows.NewShaper(set.Columns, key)
	stage, number := w.stageNumbered(engine.Rows{Columns: key, Count: set.Count, Each: func(visit func(rows.Row) error) error {
		return set.Each(func(row rows.Row) error { return visit(shaper.Shape(row)) })
	}})
	exact := make([]string, len(key))
	for i, name := range key {
		exact[i] = ddl.Quote(name) + " COLLATE BINARY" // a key may be stricter than its column
	}
	w.deleteInTurns(fmt.Sprintf("DELETE FROM %s WHERE (%s) IN (SELECT %s FROM %s", d.name, strings.Join(exact, ", "), ddl.List(key), stage), number, set.Count)
}

// removeCopies deletes one equal row for each staged one: the very row if its rowid is staged, or else the newest.
func (w *writer) removeCopies(d destination, set engine.Rows) {
	columns, stage := set.Columns, w.stage(set)
	preferred := "NULL"
	if slices.Contains(columns, d.incidental) {
		preferred = fmt.Sprintf("%[1]s IN (SELECT %[1]s FROM %[2]s)", ddl.Quote(d.incidental), stage)
	}
	columns = slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return name == d.incidental })
	// Signatures are slow, so a few columns rule out most rows first.
	content, likely := signature(columns), "1"
	for _, name := range columns[:min(3, len(columns))] {
		likely += fmt.Sprintf(" AND (%[1]s IS NULL OR +%[1]s COLLATE BINARY IN (SELECT %[1]s FROM %[2]s))", ddl.Quote(name), stage)
	}
	gone := w.temporary("(content PRIMARY KEY, copies) WITHOUT ROWID")
	w.run("INSERT INTO %s SELECT %s, count(*) FROM %s GROUP BY 1", gone, content, stage)
	chosen := w.temporary("(number INTEGER PRIMARY KEY, id)")
	w.run(`INSERT INTO %[7]s (id) SELECT id FROM (
  SELECT id, copies, row_number() OVER (PARTITION BY content ORDER BY preferred DESC, id DESC) AS copy
  FROM (SELECT %[2]s AS id, %[3]s AS content, %[4]s AS preferred FROM %[1]s WHERE %[6]s) CROSS JOIN %[5]s USING (content)
) WHERE copy <= copies`, d.name, d.rowid, content, preferred, gone, likely, chosen)
	w.deleteInTurns(fmt.Sprintf("DELETE FROM %s WHERE %s IN (SELECT id FROM %s", d.name, d.rowid, chosen), "number", set.Count)
}

// signature is an SQL expression that is equal for two rows only if their
// values and storage classes are. It nests evenly, to stay within SQLite's depth limit.
func signature(columns []string) string {
	switch half := len(columns) / 2; len(columns) {
	case 0:
		return "''"
	case 1:
		return fmt.Sprintf("iif(typeof(%[1]s) = 'text', 'T' || hex(%[1]s), quote(%[1]s)) COLLATE BINARY", ddl.Quote(columns[0]))
	default:
		return "(" + signature(columns[:half]) + " || ',' || " + signature(columns[half:]) + ")"
	}
}

// addRows inserts rows under their saved rowids where those are free. Rows
// that need a new one come last, so that they take no other row's.
func (w *writer) addRows(d destination, work engine.TableWork) {
	var last []func()
	for _, set := range additions(work) {
		insert := fmt.Sprintf("INSERT OR %s INTO %s (%s)", d.onConflict, d.name, ddl.List(set.Columns))
		switch rowid := ddl.Quote(d.incidental); {
		case len(set.Columns) == 0:
			last = append(last, func() {
				for range set.Count {
					w.run("INSERT OR %s INTO %s DEFAULT VALUES", d.onConflict, d.name)
				}
			})
		case !d.renumbers:
			w.load(insert, set)
		case !slices.Contains(set.Columns, d.incidental):
			last = append(last, func() { w.load(insert, set) })
		default:
			stage, number := w.stageNumbered(set)
			w.run("UPDATE %[1]s SET %[2]s = NULL WHERE %[2]s IN (SELECT %[2]s FROM %[3]s) OR %[4]s NOT IN (SELECT min(%[4]s) FROM %[1]s GROUP BY %[2]s)",
				stage, rowid, d.name, number)
			staged := fmt.Sprintf("%s SELECT %s FROM %s WHERE %s IS", insert, ddl.List(set.Columns), stage, rowid)
			w.exec(staged + " NOT NULL")
			last = append(last, func() { w.exec(staged + " NULL") })
		}
	}
	for _, insert := range last {
		insert()
	}
}

// stageNumbered is stage with one more column, which numbers the rows.
func (w *writer) stageNumbered(set engine.Rows) (name, number string) {
	number = ddl.Quote("uhoh number")
	name = w.temporary(fmt.Sprintf("(%s INTEGER PRIMARY KEY, %s)", number, ddl.List(set.Columns)))
	w.load(fmt.Sprintf("INSERT INTO %s (%s)", name, ddl.List(set.Columns)), set)
	return name, number
}
