package mysql

import (
	"cmp"
	"slices"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/schemas"
)

// needsPublishing reports whether anything is left that the server refuses
// under LOCK TABLES.
func (p *plan) needsPublishing() bool {
	return len(p.created)+len(p.addKeys) > 0 || slices.ContainsFunc(slices.Concat(p.Drop, p.Create), p.standalone) ||
		slices.ContainsFunc(p.counters, func(c engine.Counter) bool { return !p.setsUnderLock(c) }) ||
		slices.ContainsFunc(p.changed, func(t *changedTable) bool { return len(t.unlocked.clauses) > 0 })
}

// addLateChecks completes the new tables whose checks had to wait for their names.
func (p *plan) addLateChecks(out runner) error {
	for _, t := range p.created {
		if sql := (&alterStatement{clauses: t.lateChecks}).sql(t.scratch); sql != "" {
			if err := run(out, sql); err != nil {
				return during("create", t.ID, err)
			}
		}
	}
	return nil
}

func unlock(out runner) error { return run(out, "UNLOCK TABLES", "SET autocommit = 1") }

// publish follows unlock. It names the new tables, and does all that is not
// part of one table.
func (p *plan) publish(out runner) error {
	for _, t := range p.changed {
		if sql := t.unlocked.sql(t.to.Name); sql != "" {
			if err := change(out, sql); err != nil {
				return during("alter", t.to.ID, err)
			}
		}
	}
	for _, o := range p.Drop {
		if p.standalone(o) && p.To.Get(o.ID) == nil && o.Kind != schemas.KindDatabase {
			if err := dropStandalone(out, o); err != nil {
				return err
			}
		}
	}
	if err := p.publishTables(out); err != nil {
		return err
	}
	collation := ""
	if o := p.To.Get(databaseID); o != nil {
		if collation = o.Context; p.standalone(o) {
			if err := change(out, "ALTER DATABASE "+o.Definition); err != nil {
				return during("alter", o.ID, err)
			}
		}
	}
	// One view or routine that cannot be made does not hold up the others.
	var failures []error
	for _, events := range []bool{false, true} { // an event may run at once
		for _, o := range p.Create {
			if p.standalone(o) && (o.Kind == kindEvent) == events {
				failures = append(failures, during("create", o.ID, p.createStandalone(out, o, collation)))
			}
		}
	}
	for _, c := range p.counters {
		if !p.setsUnderLock(c) && p.From.Get(c.Object) != nil {
			failures = append(failures, setCounter(out, c, c.Object.Name))
		}
	}
	return cmp.Or(failures...)
}

func (p *plan) publishTables(out runner) error {
	var renames []string
	for _, t := range p.created {
		if err := t.addTriggers(out); err != nil {
			return err
		}
		if i := slices.IndexFunc(p.counters, func(c engine.Counter) bool { return c.Object == t.ID }); i >= 0 {
			if err := setCounter(out, p.counters[i], t.scratch); err != nil {
				return err
			}
		}
		renames = append(renames, t.scratch+" TO "+quoteName(t.Name))
	}
	if len(renames) > 0 {
		if err := change(out, "RENAME TABLE "+strings.Join(renames, ", ")); err != nil {
			return err
		}
	}
	if err := addKeys(out, p.To, p.addKeys); err != nil {
		return err
	}
	for _, t := range p.created {
		if err := t.reword(out, p.database); err != nil {
			return err
		}
	}
	return nil
}

func dropStandalone(out runner, o *schemas.Object) error {
	return during("drop", o.ID, change(out, "DROP "+strings.ToUpper(string(o.Kind))+" IF EXISTS "+quoteName(o.Name)))
}

func (p *plan) createStandalone(out runner, o *schemas.Object, collation string) error {
	exists := p.From.Get(o.ID) != nil
	switch {
	case o.Kind == schemas.KindSequence && exists:
		return change(out, o.Alter)
	case o.Kind == schemas.KindSequence, o.Kind == schemas.KindDatabase:
		return nil // made earlier
	case exists && o.Kind != schemas.KindView:
		if err := dropStandalone(out, o); err != nil {
			return err
		}
	}
	return createProgram(out, o, collation)
}
