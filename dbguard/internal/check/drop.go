package check

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"uhoh/dbguard/statement"
	"uhoh/schemas"
)

// Kinds that tie one of PostgreSQL's objects to another, and are nothing in themselves.
const (
	kindSequenceOwner schemas.Kind = "column of sequence"
	kindPartition     schemas.Kind = "partition"
)

func (c *checker) drop(ctx context.Context, e statement.Effect, all []statement.Effect) error {
	targets := c.targets(e)
	if len(targets) == 0 {
		// An earlier name of this statement may have taken it along.
		if !slices.ContainsFunc(c.outcome.Losses, func(l Loss) bool { return l.Name == e.Name.String() }) {
			c.missing(e)
		}
		return nil
	}
	going := c.reach(targets, c.goesWith)
	if e.Cascade && c.Dialect == statement.Postgres {
		going = c.reach(targets, func(*schemas.Object, schemas.ID) bool { return true })
	} else {
		c.findObstacles(going, all)
	}
	isGoing := map[schemas.ID]bool{}
	for _, id := range going {
		isGoing[id] = true
	}
	for _, id := range going {
		if err := c.loseObject(ctx, e, c.catalog.Get(id), targets, isGoing); err != nil {
			return err
		}
	}
	if t := c.state.Table(targets[0]); t != nil && c.Dialect == statement.SQLite {
		// SQLite deletes the rows first.
		if err := c.cascade(ctx, []picked{c.remaining(t)}); err != nil {
			return err
		}
	}
	for _, id := range going {
		c.dropped[id] = !c.conditional
	}
	c.unsure = c.unsure || c.conditional
	return nil
}

// targets returns the objects that a DROP names.
func (c *checker) targets(e statement.Effect) []schemas.ID {
	var ids []schemas.ID
	switch e.Type {
	case statement.Database:
		for _, o := range c.catalog.Objects() {
			if o.Of == (schemas.ID{}) && !c.dropped[o.ID] {
				ids = append(ids, o.ID)
			}
		}
	case statement.Owned:
		role := e.Name.Object
		if role == "current_user" || role == "current_role" || role == "session_user" {
			role = c.User
		}
		for _, o := range c.catalog.Objects() {
			if strings.HasPrefix(string(o.Kind), "owner of ") && o.Of.Kind != schemas.KindDatabase && slices.Contains(o.Roles, role) && !c.dropped[o.Of] {
				ids = append(ids, o.Of)
			}
		}
	case statement.Column:
		return c.columns(e)
	default:
		if ids = c.find(e.Type, e.Name); len(ids) > 1 {
			c.note("Every %s called %s is listed, whatever its arguments.", e.Type, e.Name)
		}
	}
	return ids
}

// columns returns the column that e names, in its table and in those below.
func (c *checker) columns(e statement.Effect) []schemas.ID {
	ids := c.find(statement.Column, e.Name)
	if len(ids) == 0 || e.Only {
		return ids
	}
	for _, table := range c.catalog.Family(c.catalog.Root(ids[0]))[1:] {
		if id := table.Part(schemas.KindColumn, ids[0].Name); c.catalog.Get(id) != nil && !c.dropped[id] {
			ids = append(ids, id)
		}
	}
	return ids
}

// reach returns ids, and those of their dependents that follow them.
func (c *checker) reach(ids []schemas.ID, follows func(dependent *schemas.Object, of schemas.ID) bool) []schemas.ID {
	return schemas.Reach(ids, func(id schemas.ID) (next []schemas.ID) {
		for _, dependent := range c.dependents[id] {
			if o := c.catalog.Get(dependent); !c.dropped[dependent] && follows(o, id) {
				next = append(next, dependent)
				if o.Kind == kindSequenceOwner || o.Kind == kindPartition {
					next = append(next, o.Of)
				}
			}
		}
		return next
	})
}

// goesWith reports whether the engine drops o along with id, unasked.
func (c *checker) goesWith(o *schemas.Object, id schemas.ID) bool {
	switch {
	case o.Of == id, o.Kind == kindSequenceOwner, o.Kind == kindPartition:
		return true
	case o.Layout != nil:
		return o.Layout.Parent == id && c.Dialect == statement.SQLite // a virtual table's own tables
	case id.Kind != schemas.KindColumn || c.catalog.Root(o.ID) != c.catalog.Root(id):
		return false
	case c.Dialect == statement.MySQL:
		return o.Reference == nil && o.Kind != schemas.KindColumn && len(o.Needs) == 1
	case c.Dialect == statement.SQLite:
		return false
	case o.Reference != nil:
		return slices.Contains(o.Reference.Columns, id.Name)
	}
	return !slices.Contains([]schemas.Kind{schemas.KindColumn, schemas.KindTrigger, "policy", "rule"}, o.Kind)
}

// findObstacles reports what needs the objects that are going, and is not dropped by the same statement.
func (c *checker) findObstacles(going []schemas.ID, all []statement.Effect) {
	leaving := map[schemas.ID]bool{}
	for _, e := range all {
		if e.Action == statement.DropObject && !c.outside(e) {
			for _, id := range c.reach(c.targets(e), c.goesWith) {
				leaving[id] = true
			}
		}
	}
	named := map[schemas.ID]bool{}
	for _, id := range going {
		for _, dependent := range c.dependents[id] {
			if leaving[dependent] || c.dropped[dependent] || named[dependent] {
				continue
			}
			named[dependent] = true
			switch o := c.catalog.Get(dependent); {
			case c.Dialect == statement.MySQL && o.Kind == schemas.KindView:
				c.note("%s would stay, but no longer work.", o.ID)
			case c.Dialect == statement.MySQL && o.Kind == schemas.KindIndex:
				c.note("%s would lose a column.", o.ID)
			default:
				certain := c.Dialect == statement.Postgres || o.Key != nil || o.Kind == schemas.KindIndex ||
					c.Dialect == statement.MySQL && o.Reference != nil
				c.refuse(certain, "%s depends on %s", o.ID, id)
			}
		}
	}
}

// loseObject reports one of the objects that are going, unless that of which it is a part says it all.
func (c *checker) loseObject(ctx context.Context, e statement.Effect, o *schemas.Object, targets []schemas.ID, going map[schemas.ID]bool) error {
	tie := o.Kind == kindSequenceOwner || o.Kind == kindPartition
	if o.Unprotected == "" && (tie || going[o.Of]) || o.Layout != nil && o.Layout.Derived && o.ID != targets[0] {
		return nil
	}
	l := Loss{Action: statement.DropObject, Type: string(o.Kind), Name: o.Path(), Reason: o.Unprotected}
	switch {
	case o.Kind == schemas.KindDatabase:
		l.Name = c.Database
	case !slices.Contains(targets, o.ID) || e.Type == statement.Database || e.Type == statement.Owned:
		l.Via = string(e.Type) + " " + e.Name.String()
	}
	return c.loseWithRows(ctx, l, o)
}

// loseWithRows records l, with the rows or values that o holds if it is a table or a column.
func (c *checker) loseWithRows(ctx context.Context, l Loss, o *schemas.Object) error {
	if t := c.state.Table(c.catalog.Root(o.ID)); t != nil && !t.Layout.NoRows {
		if position := t.Position(o.Name); o.Kind == schemas.KindColumn && position >= 0 {
			n, err := c.values(ctx, t, position)
			if err != nil {
				return err
			}
			l.Rows = &n
		} else if o.Layout != nil {
			l.Rows = new(c.remaining(t).count())
		}
		if l.Rows != nil || c.state.Excludes(o.ID) {
			l.Reason = cmp.Or(l.Reason, t.Saved.Unprotected)
		}
	}
	c.lose(l)
	return nil
}

func (c *checker) changeType(ctx context.Context, e statement.Effect) error {
	ids := c.targets(e)
	if len(ids) == 0 {
		c.missing(e)
	}
	for _, id := range ids {
		if err := c.loseWithRows(ctx, Loss{Action: e.Action, Type: string(id.Kind), Name: id.Path()}, c.catalog.Get(id)); err != nil {
			return err
		}
		for _, dependent := range c.dependents[id] {
			if c.Dialect == statement.Postgres && strings.HasSuffix(string(dependent.Kind), "view") && !c.dropped[dependent] {
				c.refuse(true, "%s depends on %s", dependent, id)
			}
		}
		c.note("Whether the values fit the new type is not checked.")
	}
	c.unsure = true // MySQL's CHANGE also renames
	return nil
}
