package check

import (
	"slices"

	"uhoh/dbguard/internal/state"
	"uhoh/dbguard/statement"
	"uhoh/schemas"
)

// truncate also serves MySQL's partitions, whose rows the state does not keep apart.
func (c *checker) truncate(e statement.Effect, tables []*state.Table, all []statement.Effect) {
	if c.Dialect == statement.SQLite {
		c.outcome.Refusals = append(c.outcome.Refusals, Refusal{Reason: "SQLite has no TRUNCATE", Certain: true})
	}
	named := c.truncatedBy(all)
	via := map[schemas.ID]string{}
	for i := 0; i < len(tables); i++ {
		t := tables[i]
		c.empty(e, t, via[t.ID])
		for _, k := range c.keysTo(t.ID) {
			for _, child := range c.children(k) {
				switch {
				case named[child.ID], via[child.ID] != "", c.Dialect == statement.SQLite:
				case e.Cascade && c.Dialect == statement.Postgres:
					tables, via[child.ID] = append(tables, child), k.label()
				default:
					c.refuse(true, "%s refers to %s", k.label(), t.Path())
				}
			}
		}
	}
}

func (c *checker) truncatedBy(effects []statement.Effect) map[schemas.ID]bool {
	named := map[schemas.ID]bool{}
	for _, e := range effects {
		if e.Action != statement.TruncateRows {
			continue
		}
		for _, id := range c.find(statement.Table, e.Name) {
			for _, t := range c.holders(id, e.Only) {
				named[t.ID] = true
			}
		}
	}
	return named
}

func (c *checker) empty(e statement.Effect, t *state.Table, via string) {
	p := c.remaining(t)
	if e.Type == statement.Partition {
		n := Count{p.rows.count(), worse(p.precision, AtMost)}
		c.lose(Loss{Action: e.Action, Type: string(e.Type), Name: e.Name.String(), Rows: &n, Reason: t.Saved.Unprotected})
		c.rewritten[t.ID] = true
		return
	}
	// Two of the statement's tables may cascade to the same one.
	if slices.ContainsFunc(c.outcome.Losses, func(l Loss) bool { return l.Action == e.Action && l.Name == t.Path() }) {
		return
	}
	c.loseRows(e.Action, t, p.count(), via)
	c.noteTriggers(t, e.Action)
	if c.rewritten[t.ID] = c.conditional; !c.conditional {
		c.deleted[t.ID] = allRows(t.Count())
	}
}
