package statement

import (
	"strconv"
	"strings"
)

// filter is what picks the rows of a DELETE or UPDATE.
type filter struct {
	where    tokens
	everyRow bool // as far as the WHERE goes
	limited  bool
	limit    tokens
	joined   bool
}

// filter reads the clauses from WHERE on.
func (r *reader) filter(ts tokens) filter {
	f := filter{everyRow: true}
	if ts.accept("WHERE") {
		f.where = ts.until("RETURNING", "ORDER", "LIMIT")
		f.everyRow = r.truth(f.where) == always
		if len(f.where) == 0 {
			r.note(Unknown)
		}
	}
	ts.until("LIMIT")
	if ts.accept("LIMIT") && !ts.startsWith("-") { // SQLite takes a negative limit for none
		f.limited, f.limit = true, ts.until("RETURNING")
	}
	return f
}

func (r *reader) rowEffect(action Action, table tableRef, f filter) Effect {
	return Effect{
		Action: action, Type: Table, Name: table.name, Only: table.only,
		Unbounded: f.everyRow && !f.limited && !table.narrowed,
		Rows:      r.selection(table, f),
	}
}

// selection returns nil unless the table's own rows decide which are picked.
func (r *reader) selection(table tableRef, f filter) *Selection {
	if f.joined || table.narrowed {
		return nil
	}
	s := &Selection{Limit: -1}
	if f.limited {
		limit, err := strconv.ParseInt(f.limit.at(0).raw, 10, 64)
		if err != nil || len(f.limit) > 1 {
			return nil
		}
		s.Limit = limit
	}
	if len(f.where) == 0 && f.everyRow {
		return s
	}
	if len(f.where) == 0 || !selfContained(f.where) {
		return nil
	}
	s.Where = r.unqualified(f.where, table)
	return s
}

// selfContained reports whether a condition needs nothing but a row, and is harmless to evaluate.
func selfContained(where tokens) bool {
	for i, t := range where {
		readsTable := t.isAny("SELECT", "TABLE") || t.is("IN") && where.at(i+1).isName()
		if readsTable || t.kind == parameter || t.kind == terminator {
			return false
		}
	}
	return !where.startsWith("CURRENT", "OF") && !callsUnknownFunction(where)
}

// unqualified writes a condition without comments, and without the table's name before its columns.
func (r *reader) unqualified(where tokens, table tableRef) string {
	var out strings.Builder
	for len(where) > 0 {
		if where[0].spaced && out.Len() > 0 {
			out.WriteByte(' ')
		}
		for _, n := range []int{2, 0} { // schema.table.column, then table.column
			qualifier := where.at(n)
			if qualifier.isName() && where.at(1).is(".") && where.at(n+1).is(".") && where.at(n+2).isName() &&
				table.answersTo(qualifier.name(r.dialect)) {
				where = where[n+2:]
				break
			}
		}
		out.WriteString(where.take().raw)
	}
	return out.String()
}
