package sqlite

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"uhoh/dbguard/sqlite/internal/cell"
	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/schemas"
)

// A dump lists objects in the order of their rows in sqlite_schema, and
// triggers fire in that order too. So what comes back takes its old place.

// slot is an object's row in sqlite_schema, and those of the indexes that SQLite made for it.
type slot struct {
	id          schemas.ID
	place, rank int
	autoIndexes []string
}

// Among rows that want the same place, the one that had it first goes first. A part follows its table.
const (
	rankReturning = iota
	rankStaying
	rankFollowing
)

func (w *writer) memoOf(o *schemas.Object) memo {
	if b, made := w.blueprints[o.ID]; made {
		return b.memo
	}
	return contextOf[memo](o)
}

func (w *writer) placeOf(o *schemas.Object) int {
	if b, made := w.blueprints[o.ID]; made {
		return b.place
	}
	if present := w.Schema.From.Get(o.ID); schemas.Same(o, present) && !w.Schema.Creates(o.ID) {
		return present.Order
	}
	return o.Order
}

func hasSchemaRow(o *schemas.Object) bool {
	return slices.Contains([]schemas.Kind{schemas.KindTable, schemas.KindIndex, schemas.KindView, schemas.KindTrigger}, o.Kind)
}

func (w *writer) slots() []slot {
	var slots []slot
	internal := map[string]int{}
	for _, o := range w.Schema.To.Objects() {
		if !hasSchemaRow(o) {
			continue
		}
		remembered := w.memoOf(o)
		s := slot{o.ID, w.placeOf(o), rankStaying, remembered.AutoIndexes}
		if w.Schema.From.Get(o.ID) == nil {
			s.rank = rankReturning
		}
		// SQLite reads the rows in order, and must meet a table before its indexes and triggers.
		if owner := w.Schema.To.Get(o.Of); owner != nil && w.placeOf(owner) >= s.place {
			s.place, s.rank = w.placeOf(owner), rankFollowing+s.place
		}
		if len(remembered.Statistics) > 0 {
			internal[statisticsTable] = remembered.Statistics[0].TablePlace
		}
		slots = append(slots, s)
	}
	maps.Copy(internal, settingsOf(w.Schema.From).Internal)
	for _, name := range slices.Sorted(maps.Keys(internal)) {
		slots = append(slots, slot{id: schemas.TableID("", name), place: internal[name], rank: rankStaying})
	}
	slices.SortStableFunc(slots, func(a, b slot) int { return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(a.rank, b.rank)) })
	return slots
}

// arrangeSchema renumbers sqlite_schema. Rows that the catalog does not know go to the end.
func (w *writer) arrangeSchema() {
	if !slices.ContainsFunc(w.made, hasSchemaRow) {
		return
	}
	w.subject = databaseID
	var values []string
	last := 0
	for _, s := range w.slots() {
		last = max(last+1, s.place)
		values = append(values, fmt.Sprintf("('%s', %s, %d)", s.id.Kind, ddl.String(s.id.Name), last))
		for _, name := range s.autoIndexes {
			last++
			values = append(values, fmt.Sprintf("('index', %s, %d)", ddl.String(name), last))
		}
	}
	places := w.temporary("(type, name, place, PRIMARY KEY (type, name))")
	w.run("INSERT INTO %s VALUES\n  %s", places, strings.Join(values, ",\n  "))
	w.run("INSERT OR IGNORE INTO %s SELECT type, name, rowid + %d FROM main.sqlite_schema", places, last)
	w.exec(editingSchema(append(w.exactTexts(),
		"UPDATE main.sqlite_schema SET rowid = -rowid",
		"UPDATE main.sqlite_schema AS s SET rowid = (SELECT place FROM "+places+" WHERE type = s.type AND name = s.name)",
	)...)...)
}

// exactTexts restores what a definition loses on its way in: a final comment,
// and carriage returns, which the sqlite3 client takes off the ends of lines.
func (w *writer) exactTexts() []string {
	var statements []string
	for _, o := range w.made {
		text := cmp.Or(w.blueprints[o.ID].Text, o.Definition)
		if hasSchemaRow(o) && (strings.Contains(text, "\r") || withoutTrailer(text) != text) {
			exact := cell.Value{Class: cell.Text, Bytes: []byte(text)}.AppendSQL(nil, w.encoding())
			statements = append(statements,
				fmt.Sprintf("UPDATE main.sqlite_schema SET sql = %s WHERE type = '%s' AND name = %s", exact, o.Kind, ddl.String(o.Name)))
		}
	}
	return statements
}

func (w *writer) encoding() cell.Encoding { return encodingOf(w.Schema) }

// encodingOf returns the encoding of the database that m is applied to.
func encodingOf(m *schemas.Migration) cell.Encoding {
	if m.From.Get(databaseID) != nil {
		return settingsOf(m.From).Encoding
	}
	return settingsOf(m.To).Encoding
}

// restoreStatistics gives the query planner back what ANALYZE had found for the new tables and indexes.
func (w *writer) restoreStatistics() {
	prepared := false
	for _, o := range w.made {
		if w.subject = o.ID; !hasSchemaRow(o) {
			continue
		}
		for _, s := range w.memoOf(o).Statistics {
			if !prepared {
				w.exec(editingSchema(createInternal[statisticsTable])...)
				prepared = true
			}
			w.run("INSERT INTO main.sqlite_stat1 (rowid, tbl, idx, stat) SELECT %s, %s, %s",
				ifFree(statisticsTable, s.Row), ddl.String(cmp.Or(o.Table, o.Name)), s.Values)
		}
	}
}
