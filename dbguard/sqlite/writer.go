package sqlite

import (
	"fmt"
	"slices"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/schemas"
)

// target takes a recovery's statements: a connection runs them, a script prints them.
type target interface {
	Exec(statements ...string) error
	// Load completes insert, which ends before VALUES, with each row of set.
	Load(insert string, set engine.Rows) error
}

// writer turns work into statements. After an error it does nothing more.
type writer struct {
	*engine.Work
	to  target
	err error
	// subject is what the current statements are about, for error messages.
	subject     schemas.ID
	temporaries []string

	// reshaped lists tables that keep their rows but get other constraints,
	// for which SQLite has no ALTER TABLE.
	reshaped []*schemas.Table
	// made lists the objects to create: the migration's, and all of a reshaped table.
	made       []*schemas.Object
	blueprints map[schemas.ID]blueprint
}

func newWriter(work *engine.Work, to target) *writer {
	w := &writer{Work: work, to: to, blueprints: map[schemas.ID]blueprint{}}
	m := work.Schema
	made := map[schemas.ID]bool{}
	for _, o := range m.Create {
		made[o.ID] = true
	}
	for _, o := range slices.Concat(m.Drop, m.Create) {
		if t := m.To.Table(o.Of); isConstraint(o) && t != nil && !made[t.ID] && !isVirtual(t.Object) {
			w.reshaped, made[t.ID] = append(w.reshaped, t), true
			for _, part := range m.To.Parts(t.ID) {
				made[part.ID] = true
			}
		}
	}
	for _, o := range m.To.Objects() {
		if made[o.ID] {
			w.made = append(w.made, o)
		}
	}
	w.made = m.To.Sorted(w.made)
	return w
}

// write does all but settle virtual tables. Rows leave before any arrive, and
// indexes come last, so no step on the way breaks a rule that the result keeps.
func (w *writer) write() {
	w.draftTables()
	counters := w.saveCounters()
	w.dropObjects()
	for _, work := range w.Tables {
		if w.subject = work.Table.ID; !isVirtual(work.Table.Object) {
			w.removeRows(w.destination(work.Table), work)
		}
	}
	w.createTables()
	w.placeCounters(counters)
	for _, work := range w.Tables {
		if w.subject = work.Table.ID; !isVirtual(work.Table.Object) {
			w.addRows(w.destination(work.Table), work)
		}
	}
	w.createOthers()
	w.holdCounters(counters)
	w.setCounters()
	w.restoreStatistics()
	w.arrangeSchema()
}

func (w *writer) fail(err error) {
	if w.err == nil && err != nil {
		w.err = fmt.Errorf("%s: %w", w.subject, err)
	}
}

func (w *writer) exec(statements ...string) {
	if w.err == nil {
		w.fail(w.to.Exec(statements...))
	}
}

// run executes one statement. Names and users' text must come as args, never in format.
func (w *writer) run(format string, args ...any) { w.exec(fmt.Sprintf(format, args...)) }

func (w *writer) load(insert string, set engine.Rows) {
	if w.err == nil {
		w.fail(w.to.Load(insert, set))
	}
}

// temporary creates a temporary table and returns its name.
func (w *writer) temporary(definition string) string {
	name := "temp." + ddl.Quote(fmt.Sprintf("uhoh scratch %d", len(w.temporaries)+1))
	w.temporaries = append(w.temporaries, name)
	w.run("CREATE TABLE %s %s", name, definition)
	return name
}

// copyOf makes a temporary table for t's stored columns, without their affinities, collations and constraints.
func (w *writer) copyOf(t *schemas.Table, filled bool) string {
	columns := ddl.List(t.Names())
	name := w.temporary("(" + columns + ")")
	if filled {
		w.run("INSERT INTO %s SELECT %s FROM %s", name, columns, inMain(t.Name))
	}
	return name
}
