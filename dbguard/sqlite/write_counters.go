package sqlite

import (
	"fmt"
	"slices"

	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/schemas"
)

// saveCounters copies sqlite_sequence if a table that counts is about to be
// written, or dropped and made again, and returns the copy's name or "".
func (w *writer) saveCounters() string {
	_, exists := settingsOf(w.Schema.From).Internal[sequenceTable]
	remade := func(o *schemas.Object) bool {
		return w.blueprints[o.ID].autoincrement && w.Schema.From.Get(o.ID) != nil
	}
	if !exists || !slices.ContainsFunc(w.made, remade) && w.countingTables() == nil {
		return ""
	}
	return w.temporary("AS SELECT name, seq FROM main.sqlite_sequence")
}

// placeCounters gives new tables their old rows of sqlite_sequence, before inserts add rows in another order.
func (w *writer) placeCounters(saved string) {
	for _, o := range w.made {
		b, name := w.blueprints[o.ID], ddl.String(o.Name)
		if w.subject = o.ID; !b.autoincrement {
			continue
		}
		w.run("DELETE FROM main.sqlite_sequence WHERE name = %s", name)
		insert := "INSERT INTO main.sqlite_sequence (rowid, name, seq) SELECT " + ifFree(sequenceTable, b.SequenceRow)
		if saved != "" && w.Schema.From.Get(o.ID) != nil {
			w.run("%s, name, seq FROM %s WHERE name = %s", insert, saved, name)
		} else if b.SequenceRow != 0 {
			w.run("%s, %s, 0", insert, name)
		}
	}
}

// countingTables lists the existing AUTOINCREMENT tables whose rows are written.
func (w *writer) countingTables() (ids []schemas.ID) {
	for _, work := range w.Tables {
		old, err := ddl.ParseTable(contextOf[memo](w.Schema.From.Get(work.Table.ID)).Text)
		if err == nil && old.PrimaryKey().Autoincrement {
			ids = append(ids, work.Table.ID)
		}
	}
	return ids
}

// holdCounters takes back what the writes did to counters. An insert raises one
// to its key, but a counter may stand below its highest key, as after an UPDATE of keys.
func (w *writer) holdCounters(saved string) {
	for _, id := range w.countingTables() {
		w.subject = id
		name := ddl.String(id.Name)
		w.run("DELETE FROM main.sqlite_sequence WHERE name = %s AND name NOT IN (SELECT name FROM %s)", name, saved)
		w.run("UPDATE main.sqlite_sequence SET seq = (SELECT seq FROM %[2]s WHERE name = %[1]s) WHERE name = %[1]s", name, saved)
	}
}

func (w *writer) setCounters() {
	for _, c := range w.Counters {
		w.subject = c.Object
		name := ddl.String(c.Object.Name)
		if !c.Used {
			w.run("DELETE FROM main.sqlite_sequence WHERE name = %s", name)
			continue
		}
		w.run("UPDATE main.sqlite_sequence SET seq = %s WHERE name = %s", c.Value, name)
		w.run("INSERT INTO main.sqlite_sequence SELECT %[1]s, %[2]s WHERE NOT EXISTS (SELECT 1 FROM main.sqlite_sequence WHERE name = %[1]s)", name, c.Value)
	}
}

// ifFree is an SQL expression for a rowid that table does not use yet, and for NULL otherwise.
func ifFree(table string, rowid int64) string {
	return fmt.Sprintf("(SELECT %[1]d WHERE %[1]d <> 0 AND NOT EXISTS (SELECT 1 FROM main.%[2]s WHERE rowid = %[1]d))", rowid, table)
}
