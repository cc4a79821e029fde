package mysql

import (
	"fmt"
	"slices"

	"uhoh/dbguard/internal/engine"
	"uhoh/schemas"
)

// plan is the guard's work, sorted by how MySQL has to do it. Its steps are
// prepare, rehearse, write, finish and publish, in that order.
type plan struct {
	*schemas.Migration
	counters []engine.Counter
	// database is the name of the target, if it is known.
	database string
	// locked holds the tables that are locked for writing.
	locked map[schemas.ID]bool

	created []*newTable
	changed []*changedTable
	dropped []schemas.ID
	// dropKeys and addKeys are foreign keys. Some are in both.
	dropKeys, addKeys []*schemas.Object

	// triggersOff says that some may have been dropped and are not back yet.
	triggersOff bool
}

// changedTable is a table that stays, with other rows or another definition.
type changedTable struct {
	*alteration
	rows engine.TableWork
	// staged is the temporary table in which the rows are tried first, or "".
	staged string
	// suspend holds the triggers to drop, and resume those to create afterwards.
	suspend, resume []trigger
}

func newPlan(work *engine.Work, database string) (*plan, error) {
	p := &plan{Migration: work.Schema, counters: work.Counters, database: database}
	rows := map[schemas.ID]engine.TableWork{}
	for _, w := range work.Tables {
		if len(arriving(w)) > 0 || w.Delete.Count > 0 {
			rows[w.Table.ID] = w
		}
	}
	touched := map[schemas.ID]bool{}
	for _, o := range slices.Concat(p.Drop, p.Create) {
		touched[o.ID], touched[o.Of] = true, true
		if to := p.To.Get(o.ID); to == o && o.Unprotected != "" && !schemas.Same(o, p.From.Get(o.ID)) {
			return nil, fmt.Errorf("%s cannot be created: %s", o.ID, o.Unprotected)
		}
	}
	for _, t := range p.To.Tables() {
		w, writes := rows[t.ID]
		w.Table = t
		var err error
		if p.From.Get(t.ID) == nil {
			err = p.addCreated(w)
		} else if writes || touched[t.ID] {
			err = p.addChanged(w, writes)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, t := range p.From.Tables() {
		if p.To.Get(t.ID) == nil {
			p.dropped = append(p.dropped, t.ID)
		}
	}
	p.planForeignKeys()
	return p, p.checkSequenceDefaults()
}

func (p *plan) addCreated(w engine.TableWork) (err error) {
	t := &newTable{Table: w.Table, scratch: scratchName("new", len(p.created)), rows: arriving(w)}
	p.created = append(p.created, t)
	if t.triggers, err = triggersOf(p.To, p.From, t.ID); err != nil {
		return err
	}
	return checkTriggers(t.triggers, t.Object)
}

func (p *plan) addChanged(w engine.TableWork, writes bool) error {
	t := &changedTable{alteration: planAlteration(p.Migration, w.Table.ID, writes), rows: w}
	p.changed = append(p.changed, t)
	// Rows are tried first wherever a rollback could not take back a failure.
	if t.rebuilt || len(arriving(w)) > 0 && (t.hasDDL() || parseOptions(t.to.Definition).values["ENGINE"] != "InnoDB") {
		t.staged = scratchName("rows", len(p.changed))
	}
	old, err := triggersOf(p.From, p.From, t.to.ID)
	if err != nil {
		return err
	}
	wanted, err := triggersOf(p.To, p.From, t.to.ID)
	if err != nil {
		return err
	}
	// Triggers go and return by whole events, which keeps them in order.
	events := map[string]bool{
		"INSERT": len(arriving(w)) > 0,
		"DELETE": t.rebuilt || w.Delete.Count > 0 || w.Update.Count > 0,
	}
	for _, trigger := range slices.Concat(old, wanted) {
		if !schemas.Same(p.From.Get(trigger.ID), p.To.Get(trigger.ID)) {
			events[trigger.Trigger.Event] = true
		}
	}
	unaffected := func(t trigger) bool { return !events[t.Trigger.Event] }
	t.suspend, t.resume = slices.DeleteFunc(old, unaffected), slices.DeleteFunc(wanted, unaffected)
	return checkTriggers(t.resume, t.to)
}

func checkTriggers(triggers []trigger, table *schemas.Object) error {
	for _, t := range triggers {
		if err := t.check(table); err != nil {
			return err
		}
	}
	return nil
}

// tablesToLock lists the existing tables that the plan writes or alters.
func (p *plan) tablesToLock() []schemas.ID {
	tables := slices.Clone(p.dropped)
	for _, t := range p.changed {
		tables = append(tables, t.to.ID)
	}
	return tables
}

// setsUnderLock reports whether a counter is set before the locks are released.
func (p *plan) setsUnderLock(c engine.Counter) bool {
	return p.locked[c.Object] && !drawsFromSequence(p.From, p.From.Get(c.Object))
}

// standalone reports whether o is a view, routine, event, sequence or the
// database, and really differs. MySQL lets them outlive what they use, so one
// that the migration only drops to make it again is left alone.
func (p *plan) standalone(o *schemas.Object) bool {
	return o.Of == schemas.ID{} && o.Kind != schemas.KindTable && !schemas.Same(p.From.Get(o.ID), p.To.Get(o.ID))
}
