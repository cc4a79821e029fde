package check

import (
	"context"
	"slices"

	"uhoh/dbguard/internal/state"
	"uhoh/dbguard/statement"
	"uhoh/schemas"
)

func (c *checker) update(ctx context.Context, e statement.Effect, tables []*state.Table) error {
	for _, t := range tables {
		p, n, err := c.pick(ctx, e, t)
		if err != nil {
			return err
		}
		c.loseNamedRows(e, t, n, len(tables))
		if err := c.followUpdate(ctx, p, e.Columns, map[schemas.ID]bool{}); err != nil {
			return err
		}
	}
	return nil
}

// followUpdate follows the foreign keys that refer to assigned columns, each once.
func (c *checker) followUpdate(ctx context.Context, parents picked, assigned []string, followed map[schemas.ID]bool) error {
	if parents.none() {
		return nil
	}
	defer func() { c.rewritten[parents.table.ID] = true }()
	c.noteTriggers(parents.table, statement.UpdateRows)
	isAssigned := func(column string) bool {
		return slices.ContainsFunc(assigned, func(name string) bool { return c.sameName(name, column) })
	}
	// A row that is assigned its own value sets nothing off.
	parents.precision = worse(parents.precision, AtMost)
	for _, k := range c.keysTo(parents.table.ID) {
		if followed[k.ID] || !slices.ContainsFunc(k.Reference.ParentColumns, isAssigned) {
			continue
		}
		followed[k.ID] = true
		for _, child := range c.children(k) {
			p, err := c.referring(ctx, k, parents, child)
			switch {
			case err != nil:
				return err
			case p.none():
			case k.OnUpdate == statement.NoAction, k.OnUpdate == statement.Restrict:
				c.refuse(false, "rows refer to the old values through %s", k.label())
			default:
				c.loseRows(statement.UpdateRows, child, p.count(), k.label()+", "+string(k.OnUpdate))
				if err := c.followUpdate(ctx, p, k.Reference.Columns, followed); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
