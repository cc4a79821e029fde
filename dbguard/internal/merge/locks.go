package merge

import (
	"slices"

	"uhoh/dbguard/internal/engine"
	"uhoh/schemas"
)

// Locks lists the existing tables that the plan touches or relies on.
func (p *Plan) Locks() engine.Locks {
	const read, write, alter = 1, 2, 3
	modes := map[schemas.ID]int{}
	raise := func(id schemas.ID, mode int) {
		for _, member := range p.Now.Catalog.Family(id) {
			if t := p.Now.Table(member); t != nil && (t.Captured() || mode > read) {
				modes[member] = max(modes[member], mode)
			}
			if t := p.Now.Catalog.Table(id); t == nil || !t.Layout.NoRows {
				break
			}
		}
	}
	for _, o := range p.Work.Schema.Drop {
		raise(p.Now.Catalog.Root(o.ID), alter)
	}
	for _, o := range slices.Concat(p.Work.Schema.Create, p.Work.Schema.Drop) {
		raise(p.target.Root(o.ID), alter)
		if o.Reference != nil {
			raise(o.Reference.Parent, alter)
		}
		if o.Layout != nil {
			raise(o.Layout.Parent, alter)
		}
	}
	for _, c := range p.Work.Counters {
		for _, column := range c.Feeds {
			raise(schemas.TableID(column.Schema, column.Table), write)
		}
	}
	written := map[schemas.ID]bool{}
	for _, w := range p.Work.Tables {
		raise(w.Table.ID, write)
		for t := w.Table; t != nil; t = p.target.Table(t.Layout.Parent) {
			written[t.ID] = true
		}
	}
	for _, o := range p.target.Objects() {
		if o.Reference != nil && (written[o.Of] || written[o.Reference.Parent]) {
			raise(o.Of, read)
			raise(o.Reference.Parent, read)
		}
	}
	locks := engine.Locks{Work: &p.Work}
	lists := map[int]*[]schemas.ID{read: &locks.Read, write: &locks.Write, alter: &locks.Alter}
	for _, t := range p.Now.Catalog.Tables() {
		if list := lists[modes[t.ID]]; list != nil {
			*list = append(*list, t.ID)
		}
	}
	return locks
}
