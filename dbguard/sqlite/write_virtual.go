package sqlite

import (
	"fmt"
	"slices"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/schemas"
)

// workOn returns the row changes of a table, which are empty if it has none.
func (w *writer) workOn(t *schemas.Table) engine.TableWork {
	if i := slices.IndexFunc(w.Tables, func(work engine.TableWork) bool { return work.Table.ID == t.ID }); i >= 0 {
		return w.Tables[i]
	}
	return engine.TableWork{Table: t}
}

// touches reports whether the work creates one of the tables or writes to it.
func (w *writer) touches(ids ...schemas.ID) bool {
	return slices.ContainsFunc(ids, w.Schema.Creates) || slices.ContainsFunc(w.Tables, func(work engine.TableWork) bool {
		return slices.Contains(ids, work.Table.ID) && (work.Delete.Count > 0 || len(additions(work)) > 0)
	})
}

// affectedVirtuals lists the virtual tables whose index the work may put out of step.
func (w *writer) affectedVirtuals() []*virtual {
	var affected []*virtual
	for _, t := range w.Schema.To.Tables() {
		v := asVirtual(w.Schema.To, t.ID)
		if v == nil || len(v.shadows) == 0 {
			continue
		}
		readsView := v.content != nil && v.content.Kind == schemas.KindView && len(w.Tables) > 0
		if readsView || w.touches(t.ID) || w.touches(v.sources()...) {
			affected = append(affected, v)
		}
	}
	return affected
}

// returnsWhole reports whether v and all that it indexes come back from nothing, and so from one state.
func (w *writer) returnsWhole(v *virtual) bool {
	return !slices.ContainsFunc(v.sources(), func(id schemas.ID) bool { return w.Schema.From.Get(id) != nil })
}

// asTold makes a temporary table that holds t's rows as the work describes them. It is called before write.
func (w *writer) asTold(t *schemas.Table) string {
	w.subject = t.ID
	d := scratchDestination(w.copyOf(t, !w.Schema.Creates(t.ID)), t)
	w.removeRows(d, w.workOn(t))
	w.addRows(d, w.workOn(t))
	return d.name
}

// reconnect makes modules forget what they have cached of their shadow tables.
const reconnect = "PRAGMA writable_schema = RESET"

// command is a statement that gives a full-text table one of its special commands.
func (v *virtual) command(name string) string {
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES ('%s')", inMain(v.table.Name), ddl.Quote(v.table.Name), name)
}

// flush makes a full-text module write out what it holds in memory.
var flush = []string{"SAVEPOINT uhoh_flush", "RELEASE uhoh_flush"}

func (w *writer) rebuildText(v *virtual) {
	if v.Module == "fts5" {
		// The module cannot even start without its two header records, so it gets empty ones.
		w.run("REPLACE INTO %s VALUES (1, x''), (%d, zeroblob(7))", v.shadow("data"), structureRecord)
	}
	w.exec(reconnect, v.command("rebuild"))
	w.exec(flush...)
}

// rebuildSpatial empties an R*Tree and fills it from the temporary table wanted.
func (w *writer) rebuildSpatial(v *virtual, wanted string) {
	// A node holds up to 51 entries of a rowid and the coordinates, and leaves 64 bytes of its page free.
	coordinates := len(slices.DeleteFunc(slices.Clone(v.Columns), func(c string) bool { return c == "+" })) - 1
	for _, suffix := range rtree.index {
		w.run("DELETE FROM %s", v.shadow(suffix))
	}
	w.run("INSERT INTO %s SELECT 1, zeroblob(min(page_size - 64, %d)) FROM pragma_page_size", v.shadow("node"), 4+51*(8+4*coordinates))
	w.exec(reconnect)
	w.run("INSERT OR ABORT INTO %s SELECT * FROM %s", inMain(v.table.Name), wanted)
}
