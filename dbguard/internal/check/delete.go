package check

import (
	"context"
	"slices"

	"uhoh/dbguard/internal/state"
	"uhoh/dbguard/statement"
	"uhoh/schemas"
)

const (
	// maxLevels bounds the passes over a table that refers to itself. Past it, all its rows count.
	maxLevels = 100
	// mysqlLevels is the length of the longest chain that InnoDB follows.
	mysqlLevels = 15
)

func (c *checker) delete(ctx context.Context, e statement.Effect, tables []*state.Table) error {
	var named []picked
	for _, t := range tables {
		p, n, err := c.pick(ctx, e, t)
		if err != nil {
			return err
		}
		c.loseNamedRows(e, t, n, len(tables))
		named = append(named, p)
	}
	return c.cascade(ctx, named)
}

// loseNamedRows records the rows of one of the tables that a statement names, leaving out partitions that lose none.
func (c *checker) loseNamedRows(e statement.Effect, t *state.Table, n Count, tables int) {
	if n == (Count{0, Exact}) && tables > 1 {
		return
	}
	c.loseRows(e.Action, t, n, "")
	c.outcome.Losses[len(c.outcome.Losses)-1].Unbounded = e.Unbounded
}

// reached is the rows of one table that one foreign key reaches.
type reached struct {
	picked
	key foreignKey
}

// deletion is the rows that go together.
type deletion struct {
	rows    map[schemas.ID]picked
	reached []reached
}

func (d *deletion) remove(p picked) {
	p.rows = p.rows.union(d.rows[p.table.ID].rows)
	p.precision = worse(p.precision, d.rows[p.table.ID].precision)
	d.rows[p.table.ID] = p
}

func (d *deletion) reach(k foreignKey, p picked) {
	i := slices.IndexFunc(d.reached, func(r reached) bool { return r.key.ID == k.ID && r.table.ID == p.table.ID })
	if i < 0 {
		d.reached = append(d.reached, reached{p, k})
		return
	}
	r := &d.reached[i]
	r.rows, r.precision = r.rows.union(p.rows), worse(r.precision, p.precision)
}

// cascade follows the foreign keys from rows that are deleted, and then takes all those rows for gone.
func (c *checker) cascade(ctx context.Context, level []picked) error {
	d := deletion{rows: map[schemas.ID]picked{}}
	for _, p := range level {
		d.remove(p)
	}
	for depth := 1; len(level) > 0; depth++ {
		var next []picked
		for _, parents := range slices.DeleteFunc(level, picked.none) {
			c.noteTriggers(parents.table, statement.DeleteRows)
			more, err := c.follow(ctx, &d, parents, depth > maxLevels)
			if err != nil {
				return err
			}
			next = append(next, more...)
		}
		if level = next; c.Dialect == statement.MySQL && depth == mysqlLevels && len(level) > 0 {
			c.refuse(false, "the cascade is more than %d levels deep", mysqlLevels)
		}
	}
	for _, r := range d.reached {
		c.reportReached(r, d.rows[r.table.ID])
	}
	for id, p := range d.rows {
		if p.precision == Exact {
			c.deleted[id] = c.deleted[id].union(p.rows)
		} else {
			c.rewritten[id] = true
		}
	}
	return nil
}

// follow goes one level down from parents, and returns the rows that are newly deleted there.
func (c *checker) follow(ctx context.Context, d *deletion, parents picked, giveUp bool) (next []picked, err error) {
	if giveUp {
		parents.precision = Unknown
	}
	for _, k := range c.keysTo(parents.table.ID) {
		for _, child := range c.children(k) {
			p, err := c.referring(ctx, k, parents, child)
			if err != nil {
				return nil, err
			}
			already, seen := d.rows[child.ID]
			if k.OnDelete == statement.Cascade {
				p.rows = p.rows.without(already.rows)
			}
			if p.none() {
				continue
			}
			d.reach(k, p)
			if k.OnDelete == statement.Cascade && (!seen || p.rows.count() > 0 || p.precision == Unknown && already.precision != Unknown) {
				d.remove(p)
				next = append(next, p)
			}
		}
	}
	return next, nil
}

// reportReached says what becomes of rows that refer to deleted ones, given those of their table that go anyway.
func (c *checker) reportReached(r reached, deleted picked) {
	if c.Dialect == statement.SQLite {
		c.note("SQLite follows foreign keys only under PRAGMA foreign_keys = ON, which is assumed here.")
	}
	if r.key.OnDelete == statement.Cascade {
		c.loseRows(statement.DeleteRows, r.table, r.count(), r.key.label())
		return
	}
	staying := r.picked
	if deleted.precision == Exact {
		staying.rows = r.rows.without(deleted.rows)
	} else if deleted.table != nil {
		staying.precision = worse(staying.precision, AtMost)
	}
	switch action := r.key.OnDelete; {
	case action == statement.SetNull, action == statement.SetDefault:
		if !staying.none() {
			c.loseRows(statement.UpdateRows, r.table, staying.count(), r.key.label()+", "+string(action))
			c.rewritten[r.table.ID] = true
		}
	case !staying.none():
		// Whether SQLite checks is up to each connection.
		certain := staying.precision == Exact && !r.key.Deferred && c.Dialect != statement.SQLite
		c.refuse(certain, "rows still refer to them through %s", r.key.label())
	case action == statement.Restrict || c.Dialect == statement.MySQL:
		c.refuse(false, "%s is checked row by row, so the order of the deletes decides", r.key.label())
	}
}
