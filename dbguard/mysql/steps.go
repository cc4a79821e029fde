package mysql

import (
	"slices"

	"uhoh/dbguard/internal/engine"
	"uhoh/schemas"
)

// prepare builds the new tables out of the application's sight. The server
// creates no table for a connection that holds LOCK TABLES.
func (p *plan) prepare(out runner) error {
	for _, o := range p.Create {
		var err error
		switch exists := p.From.Get(o.ID) != nil; {
		case o.Kind == schemas.KindSequence && !exists:
			err = change(out, o.Definition) // defaults of new columns may need it
			if i := slices.IndexFunc(p.counters, func(c engine.Counter) bool { return c.Object == o.ID }); i >= 0 && err == nil {
				err = setCounter(out, p.counters[i], o.Name)
			}
		case (o.Kind == kindFunction || o.Kind == kindProcedure) && exists && p.standalone(o):
			err = rehearseRoutine(out, o)
		}
		if err != nil {
			return during("create", o.ID, err)
		}
	}
	for _, t := range p.created {
		if err := t.build(out, p.Migration); err != nil {
			return during("create", t.ID, err)
		}
	}
	return nil
}

// rehearse tries what is likely to fail, and changes nothing. From here to the
// end of finish, the tables are locked and autocommit is off.
func (p *plan) rehearse(out runner) error {
	for _, t := range p.changed {
		for _, trigger := range t.resume {
			if err := trigger.rehearse(out, t.to.Name); err != nil {
				return err
			}
		}
		if t.staged == "" {
			continue
		}
		if err := stage(out, p.To, t.rows.Table, t.staged, arriving(t.rows)); err != nil {
			return during("write", t.to.ID, err)
		}
	}
	return nil
}

// write makes room for the rows, and writes them all in a transaction that it leaves open.
func (p *plan) write(out runner) error {
	if err := dropKeys(out, p.dropKeys); err != nil {
		return err
	}
	// Tables whose rows stay go first: only their ALTER has not been rehearsed.
	for _, rowsStay := range []bool{true, false} {
		for _, t := range p.changed {
			if (t.before == t.after) != rowsStay {
				continue
			}
			if err := t.alterBefore(out); err != nil {
				return during("alter", t.to.ID, err)
			}
		}
	}
	for _, t := range p.changed {
		for _, trigger := range slices.Backward(t.suspend) {
			p.triggersOff = true
			if err := dropTrigger(out, trigger.Name); err != nil {
				return during("suspend", trigger.ID, err)
			}
		}
	}
	for _, t := range p.changed {
		if err := t.writeRows(out); err != nil {
			return during("write", t.to.ID, err)
		}
	}
	return nil
}

func (t *changedTable) alterBefore(out runner) error {
	switch sql := t.before.sql(t.to.Name); {
	case sql == "":
		return nil
	case t.rebuilt: // the values that it converts are about to be replaced
		return leniently(out, statement{sql: sql, permanent: true})
	default:
		return change(out, sql)
	}
}

func (t *changedTable) writeRows(out runner) error {
	if !t.rebuilt {
		return writeRows(out, t.rows)
	}
	return run(out, "DELETE FROM "+quoteName(t.to.Name), copyRows(t.rows.Table, t.staged, t.to.Name))
}

// finish commits the rows and completes the locked tables.
func (p *plan) finish(out runner) error {
	if err := change(out, "COMMIT"); err != nil {
		return err
	}
	for _, t := range p.changed {
		for _, trigger := range t.resume {
			if err := trigger.make(out, p.database); err != nil {
				return err
			}
		}
	}
	p.triggersOff = false
	for _, t := range p.changed {
		if sql := t.after.sql(t.to.Name); sql != "" && t.after != t.before {
			if err := change(out, sql); err != nil {
				return during("alter", t.to.ID, err)
			}
		}
	}
	for _, c := range p.counters {
		if p.setsUnderLock(c) {
			if err := setCounter(out, c, c.Object.Name); err != nil {
				return err
			}
		}
	}
	for _, id := range p.dropped {
		if err := change(out, "DROP TABLE "+quoteName(id.Name)); err != nil {
			return during("drop", id, err)
		}
	}
	return nil
}
