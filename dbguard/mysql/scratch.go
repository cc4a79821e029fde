package mysql

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/schemas"
)

func scratchName(purpose string, n int) string { return scratchPrefix + purpose + strconv.Itoa(n) }

func createTable(head, name string, clauses []string, options string) string {
	return head + " " + quoteName(name) + " (\n  " + strings.Join(clauses, ",\n  ") + "\n) " + options
}

// newTable is a table that is built and filled under a scratch name, and gets
// its own only when it is complete.
type newTable struct {
	*schemas.Table
	scratch  string
	rows     []engine.Rows
	triggers []trigger
	// lateChecks have names that another table still holds. MySQL wants them
	// unique in the database.
	lateChecks []string
}

// build leaves out foreign keys, or a leftover could refuse the application's deletes.
func (t *newTable) build(out runner, m *schemas.Migration) error {
	var clauses []string
	for _, column := range columnsOf(m.To, t.Object) {
		clauses = append(clauses, columnClause(column, t.Object))
	}
	for _, kind := range clauseKinds {
		for _, o := range partsOf(m.To, t.ID, kind) {
			sameName := func(old *schemas.Object) bool { return old.Kind == kind && strings.EqualFold(old.Name, o.Name) }
			if strings.HasPrefix(o.Drop, "DROP CHECK") && slices.ContainsFunc(m.Drop, sameName) {
				t.lateChecks = append(t.lateChecks, "ADD "+o.Definition)
			} else {
				clauses = append(clauses, o.Definition)
			}
		}
	}
	if err := run(out, "DROP TABLE IF EXISTS "+t.scratch, createTable("CREATE TABLE", t.scratch, clauses, t.Definition)); err != nil {
		return err
	}
	for _, trigger := range t.triggers {
		if err := trigger.rehearse(out, t.scratch); err != nil {
			return err
		}
	}
	if err := run(out, "START TRANSACTION"); err != nil {
		return err
	}
	if err := insertRows(out, t.Table, t.scratch, t.rows...); err != nil {
		return err
	}
	return run(out, "COMMIT")
}

// addTriggers has to wait for the names that dropped tables give up.
func (t *newTable) addTriggers(out runner) error {
	for _, trigger := range t.triggers {
		if err := trigger.create(out, trigger.Trigger.sql(trigger.Name, t.scratch)+trigger.body); err != nil {
			return during("create", trigger.ID, err)
		}
	}
	return nil
}

// reword gives triggers back the heads that MariaDB rewrote with the table's name.
func (t *newTable) reword(out runner, database string) error {
	if len(t.triggers) == 0 || t.triggers[0].Trigger.Typed == nil {
		return nil
	}
	if err := run(out, "LOCK TABLES "+quoteName(t.Name)+" WRITE"); err != nil {
		return err
	}
	for _, trigger := range t.triggers {
		if err := dropTrigger(out, trigger.Name); err != nil {
			return err
		}
		if err := trigger.make(out, database); err != nil {
			return err
		}
	}
	return run(out, "UNLOCK TABLES")
}

// stage puts rows into a temporary table with the columns, unique keys and
// checks that t is to have. Whatever would refuse them does so here.
func stage(out runner, c *schemas.Catalog, t *schemas.Table, name string, sets []engine.Rows) error {
	var clauses []string
	for _, column := range columnsOf(c, t.Object) {
		clause := column.Definition
		if !slices.ContainsFunc(sets, func(set engine.Rows) bool { return !slices.Contains(set.Columns, column.Name) }) {
			_, clause = sequenceDefault(clause) // not needed, and the sequence may not be locked
		}
		if !strings.Contains(clause, "GENERATED ALWAYS AS ROW ") {
			clauses = append(clauses, clause)
		}
		if autoIncrements(column) {
			clauses = append(clauses, "KEY "+scratchPrefix+"key ("+quoteName(column.Name)+")")
		}
	}
	for _, o := range c.Parts(t.ID) {
		switch {
		case o.Kind == schemas.KindConstraint:
			clauses = append(clauses, o.Definition)
		case o.Key != nil && t.Positions(o.Key.Columns) != nil:
			clauses = append(clauses, o.Definition)
		}
	}
	options := "ENGINE=InnoDB"
	if engine := parseOptions(t.Definition).values["ENGINE"]; engine == "MyISAM" || engine == "Aria" {
		options = "ENGINE=" + engine // they allow wider rows
	}
	if err := run(out, createTable("CREATE TEMPORARY TABLE", name, clauses, options)); err != nil {
		return err
	}
	return insertRows(out, t, name, sets...)
}

// dropLeftovers removes what a recovery that failed or was killed has left.
func dropLeftovers(ctx context.Context, c *conn) error {
	ours := " = DATABASE() AND LEFT(%, " + strconv.Itoa(len(scratchPrefix)) + ") = '" + scratchPrefix + "'"
	for _, list := range [][3]string{
		{"'TABLE'", "TABLE_NAME", "TABLES WHERE TABLE_SCHEMA"},
		{"'TRIGGER'", "TRIGGER_NAME", "TRIGGERS WHERE TRIGGER_SCHEMA"},
		{"ROUTINE_TYPE", "ROUTINE_NAME", "ROUTINES WHERE ROUTINE_SCHEMA"},
	} {
		kind, name, source := list[0], list[1], list[2]
		found, err := c.query(ctx, "SELECT "+kind+", "+name+" FROM information_schema."+source+strings.Replace(ours, "%", name, 1))
		if err != nil {
			return err
		}
		for _, row := range found {
			if err := c.exec(ctx, "DROP "+row[0]+" IF EXISTS "+quoteName(row[1])); err != nil {
				return err
			}
		}
	}
	return nil
}
