package sqlite

import (
	"errors"
	"slices"

	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/schemas"
)

// editingSchema wraps statements that write to sqlite_schema or create SQLite's own tables.
func editingSchema(statements ...string) []string {
	return slices.Concat([]string{"PRAGMA writable_schema = ON"}, statements, []string{"PRAGMA writable_schema = RESET"})
}

// announceSchema makes other connections read the schema again, which a write to sqlite_schema does not.
var announceSchema = []string{`CREATE VIEW main."uhoh notice" AS SELECT 1`, `DROP VIEW main."uhoh notice"`}

func (w *writer) draftTables() {
	for _, o := range w.made {
		if w.subject = o.ID; o.Unprotected != "" {
			w.fail(errors.New("it cannot be made again: " + o.Unprotected))
		}
		if o.Kind == schemas.KindTable && !isVirtual(o) {
			b, err := draft(w.Schema, o)
			w.blueprints[o.ID] = b
			w.fail(err)
		}
	}
}

func (w *writer) dropObjects() {
	for _, o := range w.Schema.Drop {
		switch w.subject = o.ID; {
		case isVirtual(o):
			// DROP TABLE would need the module. The shadow tables are dropped in their own right.
			w.exec(editingSchema("DELETE FROM main.sqlite_schema WHERE type = 'table' AND name = " + ddl.String(o.Name))...)
			w.exec(announceSchema...)
		case o.Drop != "":
			w.exec(o.Drop)
		}
	}
}

func (w *writer) createTables() {
	for _, o := range w.made {
		if w.subject = o.ID; o.Kind != schemas.KindTable {
			continue
		}
		switch t := w.Schema.To.Table(o.ID); {
		case isVirtual(o):
			name := ddl.String(o.Name)
			w.exec(editingSchema("INSERT INTO main.sqlite_schema VALUES ('table', " + name + ", " + name + ", 0, " + ddl.String(o.Definition) + ")")...)
			w.exec(announceSchema...)
		case slices.Contains(w.reshaped, t):
			// ALTER TABLE RENAME would reword this table, and the views and keys that name it.
			kept := w.copyOf(t, true)
			w.exec(o.Drop, w.blueprints[o.ID].Text)
			w.run("INSERT OR ABORT INTO %s (%s) SELECT * FROM %s", inMain(o.Name), ddl.List(t.Names()), kept)
		default:
			w.exec(w.blueprints[o.ID].Text)
		}
	}
}

func (w *writer) createOthers() {
	for _, o := range w.made {
		switch w.subject = o.ID; o.Kind {
		case schemas.KindIndex, schemas.KindView, schemas.KindTrigger, kindSetting:
			w.exec(withoutTrailer(o.Definition))
		}
	}
}

// withoutTrailer cuts off a final comment, which would swallow a script's semicolon.
func withoutTrailer(sql string) string {
	if tokens := ddl.Tokens(sql); len(tokens) > 0 {
		return sql[:tokens[len(tokens)-1].End()]
	}
	return sql
}
