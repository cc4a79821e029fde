package mysql

import (
	"context"
	"fmt"
	"slices"

	"uhoh/dbguard/internal/engine"
	"uhoh/recovery"
	"uhoh/schemas"
)

// sequenceDefault splits a column's clause into the default that uses a sequence,
// if it has one, and the rest.
//
// MariaDB handles such a default badly under LOCK TABLES. It refuses to add one,
// and 10.11 crashes when ALTER TABLE copies a table that has one.
func sequenceDefault(clause string) (expression, rest string) {
	ts := outline(clause)
	at := ts.find("DEFAULT")
	if at < 0 || at+1 == len(ts) {
		return "", clause
	}
	length := 1
	if ts.at(at + 2).isGroup() {
		length = 2
	}
	expression = clause[ts[at+1].start:ts[at+length].end]
	if !slices.ContainsFunc([]string{"nextval", "lastval", "setval"}, func(name string) bool { return scan(expression).find(name, "(") >= 0 }) {
		return "", clause
	}
	return expression, without(clause, length, "DEFAULT")
}

func drawsFromSequence(c *schemas.Catalog, table *schemas.Object) bool {
	return slices.ContainsFunc(columnsOf(c, table), func(column *schemas.Object) bool {
		expression, _ := sequenceDefault(column.Definition)
		return expression != ""
	})
}

// checkSequenceDefaults refuses to alter, under lock, a table that has one.
func (p *plan) checkSequenceDefaults() error {
	for _, t := range p.changed {
		losesKey := slices.ContainsFunc(p.dropKeys, func(key *schemas.Object) bool { return key.Of == t.to.ID })
		if (t.hasDDL() || losesKey) && drawsFromSequence(p.From, t.from) {
			return recovery.WithHint(fmt.Errorf("%s has a default that uses a sequence, and altering it under a lock can crash MariaDB", t.to.ID),
				"recover with --into, or drop that default (ALTER TABLE ... ALTER COLUMN ... DROP DEFAULT) and set it again afterwards")
		}
	}
	return nil
}

// sequencesToLock lists the sequences that defaults of the written tables draw
// from, without which MariaDB refuses an insert under LOCK TABLES. A table that
// is altered may come to use any.
func sequencesToLock(ctx context.Context, c *conn, locks engine.Locks) ([]schemas.ID, error) {
	if !c.mariaDB() {
		return nil, nil
	}
	listing, err := listRelations(ctx, c)
	if err != nil {
		return nil, err
	}
	defaults, err := c.query(ctx, `SELECT TABLE_NAME, COLUMN_DEFAULT FROM information_schema.COLUMNS
		WHERE TABLE_SCHEMA = DATABASE() AND COLUMN_DEFAULT LIKE '%val(%'`)
	var sequences []schemas.ID
	for _, rel := range listing {
		uses := func(row []string) bool {
			return slices.Contains(locks.Write, schemas.TableID("", row[0])) && slices.Contains(quotedNames(row[1]), rel.name)
		}
		if rel.kind == schemas.KindSequence && (len(locks.Alter) > 0 || slices.ContainsFunc(defaults, uses)) {
			sequences = append(sequences, schemas.ID{Kind: rel.kind, Name: rel.name})
		}
	}
	return sequences, err
}

// sequencesUsed lists the sequences that the changed tables draw from.
func (p *plan) sequencesUsed() []schemas.ID {
	var sequences []schemas.ID
	for _, t := range p.changed {
		for _, column := range slices.Concat(columnsOf(p.From, t.from), columnsOf(p.To, t.to)) {
			for _, id := range column.Needs {
				if id.Kind == schemas.KindSequence && !slices.Contains(sequences, id) {
					sequences = append(sequences, id)
				}
			}
		}
	}
	return sequences
}
