package mysql

import (
	"slices"
	"strings"

	"uhoh/schemas"
)

// alterStatement is the clauses of one ALTER TABLE.
type alterStatement struct {
	clauses      []string
	partitioning string
}

func (s *alterStatement) add(clauses ...string) { s.clauses = append(s.clauses, clauses...) }

// sql returns "" if there is nothing to do.
func (s *alterStatement) sql(table string) string {
	if len(s.clauses) == 0 && s.partitioning == "" {
		return ""
	}
	return strings.TrimSpace("ALTER TABLE " + quoteName(table) + "\n  " + strings.Join(s.clauses, ",\n  ") + "\n" + s.partitioning)
}

// alteration changes a table in place, so that it keeps its lock, its grants and
// the foreign keys that point at it, and is never missing or empty.
//
// If rows are written too, it takes two statements. The one before admits both
// the old rows and the new; the one after adds the rules that only the new obey.
type alteration struct {
	m        *schemas.Migration
	from, to *schemas.Object
	// rebuilt says that all rows are replaced.
	rebuilt       bool
	before, after *alterStatement
	// unlocked sets the defaults that have to wait for the end of LOCK TABLES.
	unlocked alterStatement
	// removed holds the columns that are dropped, perhaps to be added again.
	removed map[schemas.ID]bool
	// disturbed holds the columns that are removed, change type or lose an index.
	disturbed map[schemas.ID]bool
}

func planAlteration(m *schemas.Migration, id schemas.ID, writesRows bool) *alteration {
	a := &alteration{
		m: m, from: m.From.Get(id), to: m.To.Get(id), rebuilt: m.Drops(id),
		before: &alterStatement{}, removed: map[schemas.ID]bool{}, disturbed: map[schemas.ID]bool{},
	}
	if a.after = a.before; writesRows || a.rebuilt {
		a.after = &alterStatement{}
	}
	for _, old := range columnsOf(m.From, a.from) {
		column := m.To.Get(old.ID)
		a.removed[old.ID] = column == nil || !convertible(old, column)
		a.disturbed[old.ID] = a.removed[old.ID] || old.Column.Type != column.Column.Type
	}
	a.dropParts()
	a.planColumns()
	a.addParts()
	a.planOptions()
	return a
}

func (a *alteration) hasDDL() bool { return a.before.sql("") != "" || a.after.sql("") != "" }

// convertible reports whether MODIFY can turn one column into the other whatever it holds.
func convertible(old, column *schemas.Object) bool {
	from, to := parseType(old.Column.Type), parseType(column.Column.Type)
	if validatesValues(to) && from.name != to.name {
		return false
	}
	return isVirtual(old) == isVirtual(column)
}

// validatesValues reports whether a type has no value to fall back on.
func validatesValues(t columnType) bool { return t.class == classJSON || t.class == classSpatial }

// stays reports whether an index, check or period is left as it is.
func (a *alteration) stays(id schemas.ID) bool {
	old := a.m.From.Get(id)
	return old != nil && schemas.Same(old, a.m.To.Get(id)) &&
		!slices.ContainsFunc(old.Needs, func(column schemas.ID) bool { return a.removed[column] })
}

var clauseKinds = []schemas.Kind{kindPeriod, schemas.KindIndex, schemas.KindConstraint}

func (a *alteration) dropParts() {
	for _, o := range a.m.From.Parts(a.from.ID) {
		if !slices.Contains(clauseKinds, o.Kind) || a.stays(o.ID) {
			continue
		}
		a.before.add(o.Drop)
		for _, column := range o.Needs {
			a.disturbed[column] = a.disturbed[column] || o.Kind == schemas.KindIndex
		}
	}
}

func (a *alteration) planColumns() {
	var order []string
	for _, old := range columnsOf(a.m.From, a.from) {
		if a.removed[old.ID] {
			a.before.add("DROP COLUMN " + quoteName(old.Name))
		} else {
			order = append(order, old.Name)
		}
	}
	for i, column := range columnsOf(a.m.To, a.to) {
		old, verb := a.m.From.Get(column.ID), "MODIFY COLUMN "
		if old == nil || a.removed[old.ID] {
			old, verb = nil, "ADD COLUMN "
		}
		place := ""
		if i >= len(order) || order[i] != column.Name {
			order = slices.Insert(slices.DeleteFunc(order, func(name string) bool { return name == column.Name }), i, column.Name)
			if place = " FIRST"; i > 0 {
				place = " AFTER " + quoteName(order[i-1])
			}
		}
		expression, final := sequenceDefault(columnClause(column, a.to))
		if expression != "" && !schemas.Same(old, column) {
			a.unlocked.add("ALTER COLUMN " + quoteName(column.Name) + " SET DEFAULT " + expression)
		}
		interim := final
		if a.before != a.after {
			interim = a.loosen(final, old, column)
		}
		if place != "" || interim != final || !schemas.Same(old, column) {
			a.before.add(verb + interim + place)
		}
		if interim != final {
			a.after.add("MODIFY COLUMN " + final)
		}
	}
}

// loosen takes from a column's clause the rules that the old rows may break.
func (a *alteration) loosen(clause string, old, column *schemas.Object) string {
	if old == nil || !autoIncrements(old) || a.losesIndex(old.ID) {
		clause = without(clause, 0, "AUTO_INCREMENT")
	}
	if !schemas.Same(old, column) {
		clause = without(clause, 1, "CHECK")
	}
	hasNoFiller := column.Column.Generated || validatesValues(parseType(column.Column.Type))
	if old == nil && hasNoFiller || old != nil && !old.Column.NotNull {
		clause = nullable(clause)
	}
	return clause
}

func (a *alteration) losesIndex(column schemas.ID) bool {
	return slices.ContainsFunc(partsOf(a.m.From, a.from.ID, schemas.KindIndex), func(o *schemas.Object) bool {
		return !a.stays(o.ID) && slices.Contains(o.Needs, column)
	})
}

// addParts adds indexes, checks and periods. The server lists each sort in the
// order of creation, so those that follow a returning one are added again too.
func (a *alteration) addParts() {
	for _, kind := range clauseKinds {
		line := lineUp(partsOf(a.m.To, a.to.ID, kind), a.m.From)
		// A sort goes after the rows if any of its newcomers has to.
		late, displaced := map[string]bool{}, map[string]bool{}
		for _, o := range line {
			restricts := kind != schemas.KindIndex || isUnique(o) || strings.HasPrefix(o.Definition, "SPATIAL")
			late[sortOf(o)] = late[sortOf(o)] || restricts && !a.stays(o.ID)
		}
		for _, o := range line {
			sort, s := sortOf(o), a.before
			if late[sort] {
				s = a.after
			}
			switch {
			case !a.stays(o.ID):
				displaced[sort] = !strings.HasPrefix(o.Drop, "DROP CHECK") // MySQL lists checks by name
				s.add("ADD " + o.Definition)
			case displaced[sort]:
				s.add(o.Drop, "ADD "+o.Definition)
			}
		}
	}
}

func sortOf(part *schemas.Object) string {
	word, _, _ := strings.Cut(part.Definition, " ")
	if word == "SPATIAL" {
		return "KEY"
	}
	return word
}

func (a *alteration) planOptions() {
	from, to := parseOptions(a.from.Definition), parseOptions(a.to.Definition)
	a.before.add(to.changesFrom(from)...)
	if from.partitioning == to.partitioning {
		return
	}
	// Rows that return may need a partition that returns, and the reverse.
	s := a.before
	if to.partitioning != "" && len(to.partitioning) < len(from.partitioning) {
		s = a.after
	}
	if s.partitioning = to.partitioning; s.partitioning == "" {
		s.partitioning = "REMOVE PARTITIONING"
	}
}
