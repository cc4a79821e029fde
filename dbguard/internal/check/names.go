package check

import (
	"cmp"
	"slices"
	"strings"

	"uhoh/dbguard/internal/state"
	"uhoh/dbguard/statement"
	"uhoh/schemas"
)

// outside reports whether e concerns another database.
func (c *checker) outside(e statement.Effect) bool {
	switch {
	case e.Type == statement.Database:
		return e.Name.Object != c.Database
	case c.Dialect == statement.Postgres:
		return false
	case e.Name.Schema == "":
		return c.elsewhere
	case c.Dialect == statement.SQLite:
		return !strings.EqualFold(e.Name.Schema, "main")
	}
	return e.Name.Schema != c.Database
}

func (c *checker) sameName(a, b string) bool {
	return a == b || c.Dialect != statement.Postgres && strings.EqualFold(a, b)
}

// kindsOf lists what the catalog may call a type that SQL has one word for.
func kindsOf(t statement.ObjectType) []schemas.Kind {
	switch t {
	case statement.Constraint:
		return []schemas.Kind{schemas.KindForeignKey, schemas.KindConstraint, "check", "domain constraint", schemas.KindIndex}
	case "routine":
		return []schemas.Kind{"function", "procedure", "aggregate"}
	case "type":
		return []schemas.Kind{"type", "domain"}
	}
	return []schemas.Kind{schemas.Kind(t)}
}

// find returns the objects that a name means. There are several only of an overloaded function.
func (c *checker) find(t statement.ObjectType, name statement.Name) []schemas.ID {
	table, own := "", name.Object
	if name.Part != "" {
		table, own = name.Object, name.Part
	}
	for _, kind := range kindsOf(t) {
		var found []schemas.ID
		for _, o := range c.catalog.Objects() {
			if o.Kind != kind || c.dropped[o.ID] || table != "" && !c.sameName(o.Table, table) {
				continue
			}
			inSchema := c.Dialect != statement.Postgres || name.Schema == "" || name.Schema == o.Schema
			if inSchema && (c.sameName(o.Name, own) || strings.HasPrefix(o.Name, own+"(") && o.Table == "" && kind != schemas.KindTable) {
				found = append(found, o.ID)
			}
		}
		if len(found) > 0 {
			return c.closest(found, name, cmp.Or(table, own))
		}
	}
	return nil
}

// closest prefers the exact spelling, and PostgreSQL's default schema.
func (c *checker) closest(found []schemas.ID, name statement.Name, spelling string) []schemas.ID {
	prefer := func(better func(schemas.ID) bool) {
		if slices.ContainsFunc(found, better) {
			found = slices.DeleteFunc(found, func(id schemas.ID) bool { return !better(id) })
		}
	}
	prefer(func(id schemas.ID) bool { return id.Schema == "public" })
	prefer(func(id schemas.ID) bool { return id.Schema == found[0].Schema })
	prefer(func(id schemas.ID) bool { return cmp.Or(id.Table, id.Name) == spelling })
	if schema := found[0].Schema; name.Schema == "" && schema != "" && schema != "public" {
		c.note("%s is taken to be in the schema %s; that depends on the search path.", name.Object, schema)
	}
	return found
}

// alwaysListed are the types that a catalog has all of.
var alwaysListed = []statement.ObjectType{statement.Table, statement.Column, statement.Schema, statement.Index, "view", "trigger"}

// missing deals with an effect on something that is not in the state.
func (c *checker) missing(e statement.Effect) {
	system := strings.HasPrefix(e.Name.Object, "pg_") || strings.HasPrefix(e.Name.Object, "sqlite_") || strings.HasPrefix(e.Name.Schema, "pg_")
	switch {
	case !slices.Contains(alwaysListed, e.Type) || system || c.unsure || len(c.state.Gaps) > 0 || c.ownedByExtension(e):
		if e.Action.Destroys() {
			c.unlisted(e, "the guard has stored nothing of that name")
		}
	case e.IfExists:
		c.note("There is no %s %s.", e.Type, e.Name)
	default:
		c.refuse(true, "there is no %s %s", e.Type, e.Name)
	}
}

// ownedByExtension reports whether e's object may be an extension's, which the catalog does not list.
func (c *checker) ownedByExtension(e statement.Effect) bool {
	return e.Name.Part == "" && slices.ContainsFunc(c.catalog.Objects(), func(o *schemas.Object) bool {
		return o.Kind == "extension" && !o.Preset
	})
}

// tablesOf returns the tables whose rows e reaches, after reporting it if there are none.
func (c *checker) tablesOf(e statement.Effect) []*state.Table {
	name := statement.Name{Schema: e.Name.Schema, Object: e.Name.Object}
	if found := c.find(statement.Table, name); len(found) > 0 {
		return c.holders(found[0], e.Only)
	}
	if len(c.find("view", name)) == 0 && len(c.find("foreign table", name)) == 0 {
		e.Type, e.Name = statement.Table, name
		c.missing(e)
	} else if e.Action.Destroys() {
		c.unlisted(e, "it is no table, and the tables behind it are not followed")
	}
	return nil
}

// holders returns the tables that store the rows which a query of id returns.
func (c *checker) holders(id schemas.ID, only bool) []*state.Table {
	family := []schemas.ID{id}
	if !only {
		family = c.catalog.Family(id)
	}
	var tables []*state.Table
	for _, member := range family {
		if t := c.state.Table(member); t != nil && !t.Layout.NoRows && (!t.Layout.Derived || member == id) && !c.dropped[member] {
			tables = append(tables, t)
		}
	}
	return tables
}

// lineage returns id and the partitioned tables that it is a partition of.
func (c *checker) lineage(id schemas.ID) []schemas.ID {
	return schemas.Reach([]schemas.ID{id}, func(id schemas.ID) []schemas.ID {
		if parent := c.catalog.Table(c.catalog.Table(id).Layout.Parent); parent != nil && parent.Layout.NoRows {
			return []schemas.ID{parent.ID}
		}
		return nil
	})
}
