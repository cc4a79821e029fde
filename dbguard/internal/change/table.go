package change

import (
	"cmp"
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
	// Spread says that the change is many transactions, which soon touch every row of a small table.
	Spread bool
}

// A delete is an alert at either threshold.
func (t Thresholds) massDelete(n, of int64) bool {
	return n > 0 && (n >= t.Rows || n >= fewestForShare && t.share(n, of) || t.all(n, of))
}

// Updates are an application's daily work, so they must pass both, or spare no row.
func (t Thresholds) massUpdate(n, of int64) bool {
	return n > 0 && (n >= t.Rows && t.share(n, of) || t.all(n, of))
}

// MayAlert reports whether a transaction that removed rows, some for good, could be an alert.
func (t Thresholds) MayAlert(deleted, removed, of int64) bool {
	return t.massDelete(deleted, of) || t.massUpdate(removed, of)
}

func (t Thresholds) all(n, of int64) bool { return n == of && n > 1 && !t.Spread }

func (t Thresholds) share(n, of int64) bool { return float64(n) >= t.Share*float64(of) }

// tableChange is what happened to one table.
type tableChange struct {
	TableDetail
	before, after *state.Table
	*tally
	// restarted says that the table's storage or counter began again.
	restarted bool
	// whole is the loss of the partitioned table that this one is part of, or else its own.
	whole *share
}

// share counts the rows that a table had, and those that it lost.
type share struct{ had, deleted, updated int64 }

// partitionRoot returns the table that t is a partition of, at any depth, or else t.
func partitionRoot(c *schemas.Catalog, t *schemas.Table) schemas.ID {
	if parent := c.Table(t.Layout.Parent); parent != nil && parent.Layout.NoRows {
		return partitionRoot(c, parent)
	}
	return t.ID
}

// addUpPartitions lets a loss be an alert although it is spread thinly over partitions.
func addUpPartitions(before *schemas.Catalog, tables []*tableChange) {
	wholes := map[schemas.ID]*share{}
	for _, c := range tables {
		if c.whole = new(share); c.before == nil || c.before.Layout.Derived {
			continue
		}
		root := partitionRoot(before, c.before.Table)
		c.whole = cmp.Or(wholes[root], c.whole)
		wholes[root] = c.whole
		loss, _ := c.counts()
		c.whole.had += c.before.Count()
		c.whole.deleted += loss.Deleted
		c.whole.updated += loss.Updated
	}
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

// counts returns the rows that belong to each part.
func (c *tableChange) counts() (loss, rest recovery.TableCount) {
	loss = recovery.TableCount{Name: c.Before.Path(), Updated: c.updated + c.lostValues}
	rest = recovery.TableCount{Name: c.After.Path()}
	switch {
	case c.Doubtful:
		loss.Deleted, loss.Inserted = c.deleted, c.inserted
	case c.Replaced:
		loss.Updated += c.deleted // a row that moved between partitions counts where it was
	default:
		loss.Updated -= c.reused
		loss.Deleted, rest.Inserted = c.deleted+c.reused, c.inserted+c.reused
	}
	return loss, rest
}

func (c *tableChange) dropsColumn() bool {
	return c.before != nil && c.after != nil && c.after.Unprotected == "" &&
		slices.ContainsFunc(onlyIn(c.before, c.after), func(i int) bool { return !c.before.Fields[i].Incidental })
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
	mass := grave(!thresholds.Spread)
	switch {
	case c.before == nil:
	case c.after == nil:
		return recovery.DropTable, grave(had > 0 || !c.before.Captured())
	case c.dropsColumn():
		return recovery.DropColumn, grave(loss.Total() > 0 || !c.before.Captured())
	case had > 0 && loss.Deleted == had && (c.restarted || c.reused > 0):
		return recovery.Truncate, recovery.Critical
	case thresholds.massDelete(loss.Deleted, had), loss.Deleted > 0 && thresholds.massDelete(c.whole.deleted, c.whole.had):
		return recovery.MassDelete, mass
	case thresholds.massUpdate(loss.Updated, had), loss.Updated > 0 && thresholds.massUpdate(c.whole.updated, c.whole.had):
		return recovery.MassUpdate, mass
	case loss.Updated > 0 && !state.SameLayout(c.before.Table, c.after.Table):
		return recovery.SchemaChange, recovery.Warn
	}
	return recovery.RowsChanged, recovery.Info
}
