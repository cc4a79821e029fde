package change

import (
	"slices"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/state"
	"uhoh/recovery"
	"uhoh/schemas"
)

// fewestForShare keeps a row or two of a small table from counting as a mass change.
const fewestForShare = 5

// Thresholds say when a change of rows is an alert.
type Thresholds struct {
	Rows  int64
	Share float64
}

// A delete is an alert at either threshold.
func (t Thresholds) massDelete(n, of int64) bool {
	return n > 0 && (n >= t.Rows || n >= fewestForShare && t.share(n, of) || n == of && n > 1)
}

// Updates are an application's daily work, so they must pass both, or spare no row.
func (t Thresholds) massUpdate(n, of int64) bool {
	return n > 0 && (n >= t.Rows && t.share(n, of) || n == of && n > 1)
}

func (t Thresholds) share(n, of int64) bool { return float64(n) >= t.Share*float64(of) }

// tableChange is what happened to one table.
type tableChange struct {
	TableDetail
	before, after *state.Table
	*tally
	// restarted says that the table's storage or counter began again.
	restarted bool
}

func (c *tableChange) noteRestart(before, after *state.State) {
	if c.before == nil || c.after == nil {
		return
	}
	b, a := c.before.Saved, c.after.Saved
	// A change of columns rewrites a table too.
	c.restarted = b.Storage != a.Storage && state.SameLayout(c.before.Table, c.after.Table)
	for _, counter := range after.Counters {
		if old := before.Counter(counter.Object); c.drawsFrom(counter) && old != nil && counter.Behind(*old) {
			c.restarted = true
		}
	}
}

func (c *tableChange) drawsFrom(counter engine.Counter) bool {
	return slices.ContainsFunc(counter.Feeds, func(id schemas.ID) bool { return schemas.TableID(id.Schema, id.Table) == c.After })
}

// interpret decides whether keys were changed, or reused by new rows. Taking a
// new row for an updated one would let a recovery overwrite it unasked.
func (c *tableChange) interpret(thresholds Thresholds) {
	noneSpared := c.deleted+c.updated == c.before.Count()
	switch {
	case c.replaced():
		c.Replaced = true
	case c.updated == 0:
	case noneSpared && (c.restarted || c.deleted > c.updated):
		c.Reuse = AllReused
	case c.restarted && c.deleted+c.inserted > 0, noneSpared && c.deleted > 0,
		c.before.Layout.ReusesKeys && thresholds.massDelete(c.deleted, c.before.Count()):
		c.Reuse = SomeReused
	}
}

// followsRekeyedParent catches a link table, which has no values to go by,
// when its keys have followed their parent's.
func (c *tableChange) followsRekeyedParent(all []*tableChange) bool {
	return c.balanced() && slices.ContainsFunc(all, func(parent *tableChange) bool {
		return parent.Replaced && slices.ContainsFunc(c.before.References, func(o *schemas.Object) bool {
			return o.Reference.Parent == parent.Before
		})
	})
}

// counts returns the rows that belong to each part.
func (c *tableChange) counts() (loss, rest recovery.TableCount) {
	loss = recovery.TableCount{Name: c.Before.Path(), Updated: c.updated + c.lostValues}
	rest = recovery.TableCount{Name: c.After.Path()}
	if c.Replaced {
		loss.Updated += c.deleted // a row that moved between partitions counts where it was
		return loss, rest
	}
	reused := c.reused(c.Reuse)
	loss.Updated -= reused
	loss.Deleted, rest.Inserted = c.deleted+reused, c.inserted+reused
	return loss, rest
}

func (c *tableChange) dropsColumn() bool {
	return c.before != nil && c.after != nil && c.after.Unprotected == "" && len(SharedColumns(c.before.Table, c.after)) < len(SharedColumns(c.before.Table))
}

// verdict names the table's loss.
func (c *tableChange) verdict(thresholds Thresholds) (recovery.Type, recovery.Severity) {
	loss, _ := c.counts()
	had := c.before.Count()
	grave := func(lostData bool) recovery.Severity {
		if lostData {
			return recovery.Critical
		}
		return recovery.Warn
	}
	switch {
	case c.before == nil:
	case c.after == nil:
		return recovery.DropTable, grave(had > 0 || !c.before.Captured())
	case c.dropsColumn():
		return recovery.DropColumn, grave(loss.Total() > 0 || !c.before.Captured())
	case loss.Deleted > 0 && (c.Reuse == AllReused || c.restarted && loss.Deleted == had):
		return recovery.Truncate, recovery.Critical
	case thresholds.massDelete(loss.Deleted, had):
		return recovery.MassDelete, recovery.Critical
	case thresholds.massUpdate(loss.Updated, had):
		return recovery.MassUpdate, recovery.Critical
	case loss.Updated > 0 && !state.SameLayout(c.before.Table, c.after.Table):
		return recovery.SchemaChange, recovery.Warn
	}
	return recovery.RowsChanged, recovery.Info
}
