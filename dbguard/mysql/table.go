package mysql

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/schemas"
)

// kindPeriod is MariaDB's PERIOD FOR clause.
const kindPeriod schemas.Kind = "period"

// addTable splits SHOW CREATE TABLE into the table and its parts. The table's
// Definition is its options and partitioning, and its Context its collation.
func (s *surveyor) addTable(ctx context.Context, rel relation, columns map[string]columnFacts) error {
	table := &schemas.Object{ID: schemas.TableID("", rel.name), Shape: "table", Context: rel.collation, Layout: &schemas.Layout{}}
	facts := engine.TableFacts{Bytes: rel.bytes, Unreadable: rel.foreignStorage()}
	if rel.engine == "" {
		table.Unprotected = facts.Unreadable
		s.objects, s.survey.Tables[table.ID] = append(s.objects, table), facts
		return nil
	}
	row, err := s.show(ctx, table)
	if err != nil {
		return err
	}
	if row == nil {
		facts.Unreadable = table.Unprotected
		s.survey.Tables[table.ID] = facts
		return nil
	}
	s.splitTable(table, hexBinaryStrings(row[1]), columns)
	if table.Unprotected == "" {
		table.Unprotected = facts.Unreadable
	}
	hidden := slices.ContainsFunc(table.Layout.Columns, func(name string) bool { return !columns[name].selectable })
	if facts.Unreadable = cmp.Or(facts.Unreadable, rel.refused); facts.Unreadable == "" && hidden {
		facts.Unreadable = "the login may not select all of its columns"
	}
	if rel.versioned {
		s.survey.Gaps = append(s.survey.Gaps, fmt.Sprintf("The history of the system-versioned table %s is not saved, only its current rows.", rel.name))
	}
	s.survey.Tables[table.ID] = facts
	return nil
}

func (s *surveyor) splitTable(table *schemas.Object, create string, columns map[string]columnFacts) {
	body := outline(create).firstGroup()
	options := create[body.end:]
	next := big.NewInt(1)
	if ts := outline(options); ts.find("AUTO_INCREMENT", "=") >= 0 {
		next.SetString(ts.at(ts.find("AUTO_INCREMENT", "=")+2).text, 10)
	}
	table.Definition = strings.TrimSpace(without(options, 1, "AUTO_INCREMENT", "="))
	count, first := map[schemas.Kind]int{}, len(s.objects)
	for _, clause := range splitList(body.inside()) {
		clause, mentioned := s.localize(clause)
		part := parsePart(table.ID, clause, columns, s.conn.mariaDB())
		if part == nil {
			table.Unprotected = "its definition has a clause that uhoh does not know"
			continue
		}
		part.Of, part.Order = table.ID, count[part.Kind]
		count[part.Kind]++
		s.objects = append(s.objects, part)
		if mayBeMisprinted(part, s.conn.mariaDB()) {
			s.survey.Gaps = append(s.survey.Gaps, fmt.Sprintf(
				"If a question mark in the definition of %s stands for an emoji, which the server cannot print there, it comes back as a question mark.", part.ID))
		}
		if part.Kind != schemas.KindColumn {
			continue
		}
		table.Layout.Columns = append(table.Layout.Columns, part.Name)
		part.Needs = append(part.Needs, mentioned...)
		if autoIncrements(part) {
			s.survey.Counters = append(s.survey.Counters, engine.Counter{Object: table.ID, Value: next, Feeds: []schemas.ID{part.ID}})
		}
	}
	addRules(s.objects[first:])
}

// parsePart reads one clause of CREATE TABLE as the server words it. A part's
// Drop is a clause of ALTER TABLE.
func parsePart(table schemas.ID, clause string, columns map[string]columnFacts, mariaDB bool) *schemas.Object {
	ts := outline(clause)
	o := &schemas.Object{Definition: clause}
	switch {
	case ts.at(0).isQuotedName():
		return parseColumn(table, clause, columns[ts[0].name()].collation)
	case ts.match(0, "CONSTRAINT") && ts.match(2, "FOREIGN", "KEY"):
		return parseForeignKey(table, clause)
	case ts.match(0, "CONSTRAINT") && ts.match(2, "CHECK"):
		o.ID, o.Drop = table.Part(schemas.KindConstraint, ts[1].name()), "DROP CHECK "+ts[1].text
		if mariaDB {
			o.Drop = "DROP CONSTRAINT " + ts[1].text
		}
	case ts.match(0, "PERIOD", "FOR"):
		o.ID, o.Drop = table.Part(kindPeriod, ts.at(2).name()), "DROP PERIOD FOR "+ts.at(2).text
	case ts.match(0, "PRIMARY", "KEY"):
		o.ID, o.Drop = table.Part(schemas.KindIndex, "PRIMARY"), "DROP PRIMARY KEY"
		if o.Key = parseKey(ts.firstGroup()); o.Key != nil {
			o.Key.Primary = true
		}
	case ts.match(0, "KEY"), ts.match(1, "KEY"):
		name := ts.at(ts.find("KEY") + 1)
		o.ID, o.Drop = table.Part(schemas.KindIndex, name.name()), "DROP KEY "+name.text
		if ts.match(0, "UNIQUE") {
			o.Key = parseKey(ts.firstGroup())
		}
	default:
		return nil
	}
	o.Needs = columnIDs(table, quotedNames(ts.firstGroup().text))
	return o
}

// parseKey returns nil for a unique index over an expression or a period. One
// over a prefix makes the whole column unique too.
func parseKey(parts token) *schemas.Key {
	key := &schemas.Key{}
	for _, part := range splitList(parts.inside()) {
		ts := outline(part)
		if !ts.at(0).isQuotedName() || ts.find("OVERLAPS") >= 0 {
			return nil
		}
		key.Columns = append(key.Columns, ts[0].name())
	}
	return key
}

func parseForeignKey(table schemas.ID, clause string) *schemas.Object {
	ts := outline(clause)
	columns := quotedNames(ts.firstGroup().text)
	o := &schemas.Object{
		ID: table.Part(schemas.KindForeignKey, ts[1].name()), Definition: clause,
		Drop: "DROP FOREIGN KEY " + ts[1].text, Needs: columnIDs(table, columns),
	}
	at := ts.find("REFERENCES")
	if ts.at(at + 2).is(".") {
		return o // the parent is in another database
	}
	o.Reference = &schemas.Reference{
		Columns: columns, Parent: schemas.TableID("", ts.at(at+1).name()),
		ParentColumns: quotedNames(ts.at(at + 2).text), SetNull: ts.find("ON", "DELETE", "SET", "NULL") >= 0,
		DeleteCascades: ts.find("ON", "DELETE", "CASCADE") >= 0, UpdateCascades: ts.find("ON", "UPDATE", "CASCADE") >= 0,
		UpdateSetsNull: ts.find("ON", "UPDATE", "SET", "NULL") >= 0,
	}
	o.Needs = slices.Concat(o.Needs, []schemas.ID{o.Reference.Parent}, columnIDs(o.Reference.Parent, o.Reference.ParentColumns))
	return o
}

func quotedNames(sql string) []string {
	var names []string
	for _, t := range scan(sql) {
		if t.isQuotedName() {
			names = append(names, t.name())
		}
	}
	return names
}

func columnIDs(table schemas.ID, names []string) []schemas.ID {
	ids := make([]schemas.ID, len(names))
	for i, name := range names {
		ids[i] = table.Part(schemas.KindColumn, name)
	}
	return ids
}

func isUnique(index *schemas.Object) bool {
	return strings.HasPrefix(index.Definition, "PRIMARY") || strings.HasPrefix(index.Definition, "UNIQUE")
}

// partsOf returns a table's parts of one kind, in their order.
func partsOf(c *schemas.Catalog, table schemas.ID, kind schemas.Kind) []*schemas.Object {
	parts := slices.DeleteFunc(slices.Clone(c.Parts(table)), func(o *schemas.Object) bool { return o.Kind != kind })
	slices.SortStableFunc(parts, func(a, b *schemas.Object) int { return a.Order - b.Order })
	return parts
}

// lineUp orders parts that come from different states. Those that stayed have
// closed ranks since, so each one that returns is put at its old position.
func lineUp(parts []*schemas.Object, from *schemas.Catalog) []*schemas.Object {
	returns := func(o *schemas.Object) bool { return !schemas.Same(o, from.Get(o.ID)) }
	line := slices.DeleteFunc(slices.Clone(parts), returns)
	for _, o := range parts {
		if returns(o) {
			line = slices.Insert(line, min(o.Order, len(line)), o)
		}
	}
	return line
}
