package replay

import (
	"slices"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/state"
	"uhoh/recovery"
	"uhoh/schemas"
)

// carrying returns what turns a row of from into one of to, or nil if a cell cannot be known.
func carrying(from, to *state.Table, fill map[string]string) func(rows.Row) rows.Row {
	if from == nil || to == nil {
		return nil
	}
	oldNames := map[string]string{}
	for name, identity := range from.Saved.ColumnIdentity {
		oldNames[identity] = name
	}
	var positions []int
	var filled, cells []rows.Cell
	for _, f := range to.Fields {
		name, existed := oldNames[to.Saved.ColumnIdentity[f.Name]]
		cell, fills := fill[f.Name]
		switch at := from.Position(name); {
		case existed && at >= 0 && from.Fields[at].Type == f.Type:
			positions = append(positions, at)
		case !existed && fills:
			positions, filled = append(positions, len(from.Fields)+len(filled)), append(filled, rows.Cell(cell))
		default:
			return nil
		}
	}
	var carried rows.Row
	return func(row rows.Row) rows.Row {
		cells = append(row.Split(cells)[:len(from.Fields)], filled...)
		carried = rows.Pick(carried[:0], cells, positions)
		return carried
	}
}

// carrier works out the rows of the versions that no read leads back to.
type carrier struct {
	*player
	drafts map[*version]*draft
}

// carryForwards gives each such version that a cut shows its rows at that cut.
func (p *player) carryForwards() error {
	c := &carrier{player: p, drafts: map[*version]*draft{}}
	defer func() {
		for _, d := range c.drafts {
			d.close()
		}
	}()
	needed, shown := map[*version]bool{}, map[int][]*version{}
	for _, t := range p.tracks {
		for _, v := range t.versions {
			if v.cut == nil || !v.forwards() {
				continue
			}
			shown[v.cut.at] = append(shown[v.cut.at], v)
			for needed[v] = true; v.outcome == engine.Carried; needed[v] = true {
				v = v.from
			}
		}
	}
	if len(needed) == 0 {
		return nil
	}
	show := func(at int, told bool) (err error) {
		for _, v := range shown[at] {
			if err == nil && v.cut.told == told {
				v.rows, err = c.settle(v)
			}
		}
		return err
	}
	if err := show(0, false); err != nil {
		return err
	}
	return p.each(func(_ int, r record) error {
		if !needed[r.version] {
			return nil
		}
		d, err := c.draftOf(r.version)
		if err != nil {
			return err
		}
		return d.apply(r)
	}, func(at int, _ []byte) error {
		if err := show(at, true); err != nil {
			return err
		}
		return show(at+1, false)
	})
}

func (c *carrier) draftOf(v *version) (_ *draft, err error) {
	if c.drafts[v] != nil {
		return c.drafts[v], nil
	}
	start := c.last
	if !v.saved() {
		if start, err = c.start(v); err != nil {
			return nil, err
		}
	}
	c.drafts[v] = newDraft(c.ctx, c.Finder, start)
	return c.drafts[v], nil
}

// settle returns a state with the version's rows so far.
func (c *carrier) settle(v *version) (*state.State, error) {
	d, err := c.draftOf(v)
	if err != nil {
		return nil, err
	}
	s, err := d.finish(c.next)
	c.drafts[v] = newDraft(c.ctx, c.Finder, s)
	return s, err
}

// start returns a state with the rows that a version began with.
func (c *carrier) start(v *version) (*state.State, error) {
	s, t := v.outline.Clone(), v.described()
	t.Saved.Rows, t.Saved.Sum, t.Saved.Chunks = 0, rows.Sum{}, recovery.Ref{}
	var from *state.Table
	if v.outcome == engine.Carried {
		before, err := c.settle(v.from)
		if err != nil {
			return nil, err
		}
		from = before.Table(v.from.table.id)
	}
	if from != nil && slices.EqualFunc(from.Fields, t.Fields, func(a, b schemas.Field) bool {
		return from.Saved.ColumnIdentity[a.Name] == t.Saved.ColumnIdentity[b.Name]
	}) {
		t.Saved.Rows, t.Saved.Sum, t.Saved.Chunks = from.Saved.Rows, from.Saved.Sum, from.Saved.Chunks
		s.Set(t.Saved)
		return s, nil
	}
	w, err := state.NewWriter(c.store, t.Table, nil, false)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	carry := carrying(from, t, v.fill)
	if err := from.Each(c.ctx, func(row rows.Row) error { return w.Row(carry(row)) }); err != nil {
		return nil, err
	}
	err = w.Finish(&t.Saved)
	s.Set(t.Saved)
	return s, err
}
