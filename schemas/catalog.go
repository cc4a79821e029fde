package schemas

import (
	"encoding/json"
	"slices"
)

// Catalog is an immutable set of objects. The nil Catalog is empty.
type Catalog struct {
	objects []*Object
	byID    map[ID]*Object
	parts   map[ID][]*Object
	tables  map[ID]*Table
	ordered []*Table
	// children lists tables by their Layout.Parent.
	children map[ID][]ID
}

// NewCatalog indexes objects, which must not change afterwards.
func NewCatalog(objects []*Object) *Catalog {
	c := &Catalog{
		objects:  slices.Clone(objects),
		byID:     make(map[ID]*Object, len(objects)),
		parts:    map[ID][]*Object{},
		tables:   map[ID]*Table{},
		children: map[ID][]ID{},
	}
	slices.SortFunc(c.objects, func(a, b *Object) int { return a.Compare(b.ID) })
	for _, o := range c.objects {
		c.byID[o.ID] = o
		if o.Of != (ID{}) {
			c.parts[o.Of] = append(c.parts[o.Of], o)
		}
	}
	for _, o := range c.objects {
		if o.Layout != nil {
			c.tables[o.ID] = c.describe(o)
			c.ordered = append(c.ordered, c.tables[o.ID])
			c.children[o.Layout.Parent] = append(c.children[o.Layout.Parent], o.ID)
		}
	}
	return c
}

// Objects returns every object, ordered by name.
func (c *Catalog) Objects() []*Object {
	if c == nil {
		return nil
	}
	return c.objects
}

// Get returns the object with the given ID, or nil.
func (c *Catalog) Get(id ID) *Object {
	if c == nil {
		return nil
	}
	return c.byID[id]
}

// Parts returns the objects that are directly part of id, ordered by name.
func (c *Catalog) Parts(id ID) []*Object {
	if c == nil {
		return nil
	}
	return c.parts[id]
}

// Root returns the outermost object that id is part of, or id itself.
func (c *Catalog) Root(id ID) ID {
	for o := c.Get(id); o != nil && o.Of != (ID{}); o = c.Get(id) {
		id = o.Of
	}
	return id
}

// Table returns the table with the given ID, or nil.
func (c *Catalog) Table(id ID) *Table {
	if c == nil {
		return nil
	}
	return c.tables[id]
}

// Tables returns every table, ordered by name.
func (c *Catalog) Tables() []*Table {
	if c == nil {
		return nil
	}
	return slices.Clone(c.ordered)
}

// Family returns id and the tables below it, such as its partitions.
func (c *Catalog) Family(id ID) []ID {
	family := []ID{id}
	for i := 0; i < len(family) && c.Table(id) != nil; i++ {
		family = append(family, c.children[family[i]]...)
	}
	return family
}

// MarshalJSON encodes the catalog as its list of objects.
func (c *Catalog) MarshalJSON() ([]byte, error) { return json.Marshal(c.objects) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (c *Catalog) UnmarshalJSON(data []byte) error {
	var objects []*Object
	if err := json.Unmarshal(data, &objects); err != nil {
		return err
	}
	*c = *NewCatalog(objects)
	return nil
}
