package schemas

import (
	"cmp"
	"slices"
)

// Migration turns one catalog into another.
//
// A table whose set of columns, their order or their types change is rebuilt:
// it is in both Drop and Create, and so is everything that is part of it or
// needs it. That is the only way to give a column its old place in every engine.
type Migration struct {
	From, To *Catalog
	// Drop holds objects of From, each before the objects that it needs.
	Drop []*Object
	// Create holds objects of To, each after the objects that it needs. Those
	// that are not in Drop but exist in From are to be changed in place.
	Create []*Object

	dropped, created map[ID]bool
}

// Migrate plans the way from one catalog to another.
func Migrate(from, to *Catalog) *Migration {
	m := &Migration{From: from, To: to, dropped: map[ID]bool{}, created: map[ID]bool{}}
	dependents := from.Dependents()
	for _, c := range Diff(from, to) {
		m.created[c.ID] = c.After != nil
		switch {
		case c.Before == nil && c.Kind == KindColumn && from.Get(c.After.Of) != nil:
			m.drop(c.After.Of, dependents)
		case c.Before != nil && !inPlace(c.Before, c.After):
			m.drop(c.ID, dependents)
		}
	}
	for _, o := range from.Objects() {
		if m.dropped[o.ID] {
			m.Drop = append(m.Drop, o)
		}
	}
	for _, o := range to.Objects() {
		if m.created[o.ID] = m.created[o.ID] || m.dropped[o.ID]; m.created[o.ID] {
			m.Create = append(m.Create, o)
		}
	}
	m.Drop, m.Create = from.Sorted(m.Drop), to.Sorted(m.Create)
	slices.Reverse(m.Drop)
	return m
}

func inPlace(from, to *Object) bool {
	if to == nil || from.Shape == "" || from.Shape != to.Shape || reordered(from, to) {
		return false
	}
	return from.Column == nil || from.Column.Type == to.Column.Type && from.Column.Generated == to.Column.Generated
}

func (m *Migration) drop(id ID, dependents map[ID][]ID) {
	if m.dropped[id] {
		return
	}
	m.dropped[id] = true
	if id.Kind == KindColumn {
		m.drop(m.From.Get(id).Of, dependents)
	}
	for _, dependent := range dependents[id] {
		m.drop(dependent, dependents)
	}
}

// Empty reports whether the catalogs are the same.
func (m *Migration) Empty() bool { return len(m.Drop)+len(m.Create) == 0 }

// Drops reports whether id is removed, for good or to be made again.
func (m *Migration) Drops(id ID) bool { return m.dropped[id] }

// Creates reports whether id is made from nothing, for the first time or again.
func (m *Migration) Creates(id ID) bool {
	return m.created[id] && (m.dropped[id] || m.From.Get(id) == nil)
}

// Requires returns the objects without which o cannot exist.
func (o *Object) Requires() []ID {
	if o.Of == (ID{}) {
		return o.Needs
	}
	return append([]ID{o.Of}, o.Needs...)
}

// Dependents maps each object to those that cannot exist without it.
func (c *Catalog) Dependents() map[ID][]ID {
	dependents := map[ID][]ID{}
	for _, o := range c.Objects() {
		for _, id := range o.Requires() {
			dependents[id] = append(dependents[id], o.ID)
		}
	}
	return dependents
}

// Reach returns ids and all that can be reached from them, each once.
func Reach(ids []ID, next func(ID) []ID) []ID {
	var found []ID
	seen := map[ID]bool{}
	for queue := slices.Clone(ids); len(queue) > 0; queue = queue[1:] {
		if id := queue[0]; !seen[id] {
			seen[id] = true
			found = append(found, id)
			queue = append(queue, next(id)...)
		}
	}
	return found
}

// Prerequisites returns what must be made before o. Columns are made with
// their table, so what they need comes before the table.
func (c *Catalog) Prerequisites(o *Object) []ID {
	ids := slices.Concat(o.Requires(), o.After)
	for _, part := range c.Parts(o.ID) {
		if part.Kind == KindColumn {
			for _, id := range part.Needs {
				if c.Root(id) != o.ID {
					ids = append(ids, id)
				}
			}
		}
	}
	return ids
}

// Sorted returns objects of c in an order in which they can be made. A cycle
// is cut where it is met.
func (c *Catalog) Sorted(objects []*Object) []*Object {
	objects = slices.Clone(objects)
	slices.SortStableFunc(objects, func(a, b *Object) int { return cmp.Compare(a.Order, b.Order) })
	waiting := make(map[ID]*Object, len(objects))
	for _, o := range objects {
		waiting[o.ID] = o
	}
	sorted := make([]*Object, 0, len(objects))
	var place func(ID)
	place = func(id ID) {
		o := waiting[id]
		if o == nil {
			return
		}
		delete(waiting, id)
		for _, first := range c.Prerequisites(o) {
			place(first)
		}
		sorted = append(sorted, o)
	}
	for _, o := range objects {
		place(o.ID)
	}
	return sorted
}
