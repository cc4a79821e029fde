package replay

import (
	"math/big"
	"slices"
	"strconv"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/state"
	"uhoh/schemas"
)

// drawing follows the columns of one table that counters feed, since a feed does not tell of counters.
type drawing []drawn

type drawn struct {
	counter  schemas.ID
	position int
	// highest is the highest number that a row was added with, if any was.
	highest int64
	any     bool
}

// newDrawing follows the counters that any of the states has for t.
func newDrawing(t *state.Table, states ...*state.State) (d drawing) {
	for _, s := range states {
		for _, c := range s.Counters {
			for _, column := range c.Feeds {
				fed := drawn{counter: c.Object, position: t.Position(column.Name)}
				if schemas.TableID(column.Schema, column.Table) == t.ID && fed.position >= 0 && !c.Descending && !slices.Contains(d, fed) {
					d = append(d, fed)
				}
			}
		}
	}
	return d
}

// add reports false for a row that is too short.
func (d drawing) add(row rows.Row) bool {
	for i := range d {
		cell, exists := row.Cell(d[i].position)
		if !exists {
			return false
		}
		if n, err := strconv.ParseInt(string(cell), 10, 64); err == nil {
			d[i].note(n)
		}
	}
	return true
}

func (d *drawn) note(n int64) {
	if !d.any || n > d.highest {
		d.highest, d.any = n, true
	}
}

func (d drawing) merge(other drawing) {
	for i := range d {
		for _, o := range other {
			if o.any && o.position == d[i].position {
				d[i].note(o.highest)
			}
		}
	}
}

func (d drawing) clear() {
	for i := range d {
		d[i].any = false
	}
}

// follow has a counter follow the rows, as far as it has gone in a later state.
func (d drawn) follow(c engine.Counter, later *engine.Counter, truncated bool) engine.Counter {
	if truncated && later != nil && later.Behind(c) {
		return *later
	}
	n := big.NewInt(d.highest)
	switch {
	case !d.any || c.Passed(n):
	case later == nil || later.Behind(c): // it has been dropped or reset since, and cannot tell
		c.Value, c.Used = n, true
	case !later.Passed(n): // the number was given, and not drawn
	case later.Used:
		c.Value, c.Used = n, true
	default:
		c.Value, c.Used = n.Add(n, big.NewInt(1)), false
	}
	return c
}
