package change

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"uhoh/dbguard/internal/spill"
	"uhoh/dbguard/internal/state"
	"uhoh/recovery"
)

// gravest lists the types of change, the one that names an event first.
var gravest = []recovery.Type{recovery.DropDatabase, recovery.DropTable, recovery.DropColumn, recovery.Truncate,
	recovery.MassDelete, recovery.MassUpdate, recovery.SchemaChange, recovery.RowsChanged}

var severities = []recovery.Severity{recovery.Critical, recovery.Warn, recovery.Info}

// Detector compares states.
type Detector struct {
	Thresholds Thresholds
	Dir        spill.Dir
	// Counted may spare the comparison of some tables.
	Counted []*Counted
}

// draft is a change being put together.
type draft struct {
	recovery.Description
	detail  Detail
	alerted []string // the tables that raised an alert
	alone   bool
}

func newDraft(part Part) *draft {
	return &draft{Description: recovery.Description{Type: recovery.RowsChanged, Severity: recovery.Info, Loss: part == Loss},
		detail: Detail{Part: part}}
}

func (d *draft) raise(t recovery.Type, s recovery.Severity) {
	if slices.Index(gravest, t) < slices.Index(gravest, d.Type) {
		d.Type = t
	}
	if slices.Index(severities, s) < slices.Index(severities, d.Severity) {
		d.Severity = s
	}
}

func (d *draft) empty() bool { return d.Type == recovery.RowsChanged && len(d.Tables) == 0 }

func (d *draft) note(format string, args ...any) {
	if d.Note != "" {
		d.Note += "; "
	}
	d.Note += fmt.Sprintf(format, args...)
}

func (d *draft) change() (recovery.Change, error) {
	c := recovery.Change{Description: d.Description}
	if !d.alone && len(d.detail.Objects) == 0 && d.Type != recovery.SchemaChange {
		c.Group = strings.Join(append([]string{string(d.Type)}, d.alerted...), " ")
	}
	var err error
	c.Detail, err = json.Marshal(d.detail)
	return c, err
}

// Compare returns what was lost between two states, then the rest, leaving out
// whichever is empty. With whole set it returns exactly one change for both.
func (d Detector) Compare(ctx context.Context, before, after *state.State, whole bool) ([]recovery.Change, error) {
	tables, err := d.compareTables(ctx, before, after)
	if err != nil {
		return nil, err
	}
	loss, rest := newDraft(Loss), newDraft(Rest)
	drafts := []*draft{loss, rest}
	if whole {
		loss = newDraft(All)
		rest, drafts = loss, []*draft{loss}
	}
	splitObjects(before, after, tables, loss, rest)
	var indexes []TableDetail
	for _, t := range tables {
		if t.Derived = cmp.Or(t.before, t.after).Layout.Derived; !t.Derived {
			d.splitRows(t, loss, rest)
		} else if t.inserted+t.deleted+t.updated > 0 {
			indexes = append(indexes, t.TableDetail)
		}
	}
	if loss.empty() {
		rest.detail.Tables = append(rest.detail.Tables, indexes...)
	} else {
		loss.detail.Tables = append(loss.detail.Tables, indexes...)
	}
	splitCounters(before, after, tables, loss, rest)
	if after.Missing && !before.Missing {
		loss.raise(recovery.DropDatabase, recovery.Critical)
		loss.note("the database is gone")
	}

	var changes []recovery.Change
	for _, draft := range drafts {
		if whole || !draft.empty() {
			c, err := draft.change()
			if err != nil {
				return nil, err
			}
			changes = append(changes, c)
		}
	}
	if whole {
		return changes, nil
	}
	return append(changes, gaps(tables)...), nil
}

func (d Detector) compareTables(ctx context.Context, before, after *state.State) ([]*tableChange, error) {
	var tables []*tableChange
	defer func() {
		for _, c := range tables {
			c.close()
		}
	}()
	for _, match := range matchTables(before, after) {
		c := &tableChange{TableDetail: match, tally: &tally{}}
		c.before, c.after = match.Sides(before, after)
		tables = append(tables, c)
		if c.before != nil && !c.before.Captured() || c.after != nil && !c.after.Captured() {
			continue
		}
		var err error
		if c.tally, err = d.count(ctx, c.before, c.after); err != nil {
			return nil, err
		}
		c.noteRestart(before, after)
	}
	if err := d.findReplacements(ctx, before, tables); err != nil {
		return nil, err
	}
	for _, c := range tables {
		if err := d.findReuse(ctx, c); err != nil {
			return nil, err
		}
	}
	addUpPartitions(before.Catalog, tables)
	return tables, nil
}

func (d Detector) splitRows(t *tableChange, loss, rest *draft) {
	if t.before != nil && t.before.Saved.Excluded || t.after != nil && t.after.Saved.Excluded {
		return
	}
	lost, arrived := t.counts()
	kind, severity := t.verdict(d.Thresholds)
	if loss == rest {
		lost.Inserted, lost.Updated, lost.Deleted = t.inserted, t.updated+t.lostValues, t.deleted
	} else if arrived.Total() > 0 {
		rest.Tables, rest.detail.Tables = append(rest.Tables, arrived), append(rest.detail.Tables, t.TableDetail)
	}
	renamed := t.Before != t.After || len(t.OldNames) > 0
	if lost.Total() > 0 || severity != recovery.Info || renamed || t.Replaced {
		loss.detail.Tables = append(loss.detail.Tables, t.TableDetail)
	}
	if lost.Total() > 0 || severity != recovery.Info {
		loss.Tables = append(loss.Tables, lost)
	}
	loss.raise(kind, severity)
	if severity != recovery.Info {
		loss.alerted = append(loss.alerted, lost.Name)
	}
	loss.alone = loss.alone || lost.Deleted > 1 && lost.Deleted == t.before.Count() && !d.Thresholds.Spread || kind == recovery.Truncate
	if loss != rest {
		t.explain(loss, kind)
	}
}

func (c *tableChange) explain(loss *draft, kind recovery.Type) {
	if c.Before != c.After {
		loss.note("%s was renamed to %s", c.Before.Path(), c.After.Path())
	}
	for _, name := range slices.Sorted(maps.Keys(c.OldNames)) {
		loss.note("%s.%s was renamed to %s", c.Before.Path(), c.OldNames[name], name)
	}
	switch {
	case kind == recovery.Truncate && c.after.Count() > 0:
		loss.note("%s was wiped and refilled", c.Before.Path())
	case kind != recovery.RowsChanged && !c.before.Captured():
		loss.note("the rows of %s were not captured", c.Before.Path())
	}
}

// splitCounters makes a loss of a counter that went back. One that went on is
// no event by itself, since it moves with every insert that is rolled back.
func splitCounters(before, after *state.State, tables []*tableChange, loss, rest *draft) {
	for _, b := range before.Counters {
		a := after.Counter(b.Object)
		switch {
		case a != nil && a.Same(b):
		case a == nil, slices.ContainsFunc(tables, func(t *tableChange) bool { return t.Replaced && t.drawsFrom(*a) }):
			loss.detail.Counters = append(loss.detail.Counters, b.Object)
		case !a.Behind(b):
			rest.detail.Counters = append(rest.detail.Counters, b.Object)
		case !after.Excludes(b.Object):
			loss.detail.Counters = append(loss.detail.Counters, b.Object)
			if len(loss.Tables)+len(loss.Objects) == 0 {
				loss.raise(recovery.SchemaChange, recovery.Warn)
				loss.note("the counter of %s went back", b.Object)
			}
		}
	}
}

// gaps reports tables that were protected and no longer are.
func gaps(tables []*tableChange) []recovery.Change {
	gap := draft{Description: recovery.Description{Type: recovery.Gap, Severity: recovery.Warn}}
	for _, t := range tables {
		if t.before.Captured() && t.after != nil && !t.after.Captured() && !t.after.Saved.Excluded {
			gap.note("%s is no longer protected: %s", t.After.Path(), t.after.Saved.Unprotected)
		}
	}
	if gap.Note == "" {
		return nil
	}
	return []recovery.Change{{Description: gap.Description}}
}
