// Package check works out what SQL would destroy in a stored state, without running it.
package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
	"uhoh/dbguard/internal/state"
	"uhoh/dbguard/statement"
	"uhoh/schemas"
)

// Request is SQL, and where it would run.
type Request struct {
	SQL     string
	Dialect statement.Dialect
	// Database and User are those of the connection.
	Database, User string
	// Unguarded, if set, says why nothing in the database is protected.
	Unguarded string
}

// Matcher evaluates a condition on saved rows.
type Matcher interface {
	Match(ctx context.Context, t *schemas.Table, where string, batch []rows.Row) ([]bool, error)
}

// Run checks each statement as if those before it had run.
func Run(ctx context.Context, request Request, now *state.State, matcher Matcher, dir spill.Dir) ([]Outcome, error) {
	c := &checker{
		Request: request, state: now, catalog: now.Catalog, matcher: matcher, dir: dir,
		dependents: now.Catalog.Dependents(), keys: foreignKeys(now.Catalog, request.Dialect), past: newPast(),
	}
	outcomes := []Outcome{}
	for _, s := range statement.Classify(request.Dialect, request.SQL) {
		outcome, err := c.statement(ctx, s)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes, nil
}

type checker struct {
	Request
	state      *state.State
	catalog    *schemas.Catalog
	dependents map[schemas.ID][]schemas.ID
	keys       []foreignKey
	matcher    Matcher
	dir        spill.Dir

	past
	// Of the statement at hand:
	outcome     *Outcome
	conditional bool // it is a block, which may skip its statements or catch their errors
}

// past is what the statements so far have done.
type past struct {
	deleted map[schemas.ID]rowSet
	dropped map[schemas.ID]bool
	// rewritten tables have rows that the state does not.
	rewritten map[schemas.ID]bool
	// unsure says that definitions or settings have changed in ways that are not followed.
	unsure bool
	// keysInDoubt says that foreign keys may have been switched off.
	keysInDoubt bool
	// elsewhere says that bare names now mean another database's tables.
	elsewhere bool
}

func newPast() past {
	return past{deleted: map[schemas.ID]rowSet{}, dropped: map[schemas.ID]bool{}, rewritten: map[schemas.ID]bool{}}
}

func (p past) clone() past {
	p.deleted, p.dropped, p.rewritten = maps.Clone(p.deleted), maps.Clone(p.dropped), maps.Clone(p.rewritten)
	return p
}

func (c *checker) statement(ctx context.Context, s statement.Statement) (Outcome, error) {
	c.outcome = &Outcome{Statement: s.Text, Kind: s.Kind, Losses: []Loss{}, Refusals: []Refusal{}, Notes: []string{}}
	upper := strings.ToUpper(s.Text)
	c.conditional = strings.HasPrefix(upper, "DO") || strings.HasPrefix(upper, "BEGIN NOT")
	if s.Kind == statement.Unknown {
		c.note("It cannot be read, or runs code that is not in the text, so it may destroy anything.")
	}
	before := c.clone()
	for _, e := range insertsLast(s.Effects) {
		if err := c.effect(ctx, e, s.Effects); err != nil {
			return Outcome{}, err
		}
	}
	if c.Dialect == statement.MySQL && s.Kind == statement.Drop && len(s.Effects) > 1 {
		// MariaDB reports the error, and drops the rest all the same.
		for i := range c.outcome.Refusals {
			c.outcome.Refusals[i].Certain = false
		}
	}
	if c.outcome.Refused() {
		c.past = before
	}
	c.followSession(s, upper)
	return *c.outcome, nil
}

// insertsLast keeps the new rows of an upsert from blurring the count of those that it overwrites.
func insertsLast(effects []statement.Effect) []statement.Effect {
	var inserts, others []statement.Effect
	for _, e := range effects {
		if e.Action == statement.InsertRows {
			inserts = append(inserts, e)
		} else {
			others = append(others, e)
		}
	}
	return append(others, inserts...)
}

// followSession notes what a statement means for those after it.
func (c *checker) followSession(s statement.Statement, upper string) {
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(upper, w) })
	}
	c.unsure = c.unsure || s.Kind == statement.Other || s.Kind == statement.Unknown
	switch {
	case s.Kind == statement.Transaction && mentions("ROLLBACK", "ABORT"):
		// How far back it goes is not followed.
		for _, id := range slices.Concat(slices.Collect(maps.Keys(c.deleted)), slices.Collect(maps.Keys(c.dropped))) {
			c.rewritten[id] = true
		}
		c.deleted, c.dropped, c.unsure = map[schemas.ID]rowSet{}, map[schemas.ID]bool{}, true
	case s.Kind != statement.Other:
	case mentions("FOREIGN_KEY", "SESSION_REPLICATION_ROLE"):
		c.keysInDoubt = true
	case mentions("SEARCH_PATH"):
		c.note("The search path is not followed: later names are still looked up in public first.")
	case strings.HasPrefix(upper, "USE "):
		c.elsewhere = strings.Trim(s.Text[len("USE "):], "`") != c.Database
	}
}

// effect is one of all that a statement has.
func (c *checker) effect(ctx context.Context, e statement.Effect, all []statement.Effect) error {
	switch {
	case e.Action == statement.CreateObject, e.Action == statement.AlterObject:
		c.unsure = true
		return nil
	case c.outside(e):
		if e.Action.Destroys() {
			c.unlisted(e, "it is not in this database")
		}
		return nil
	case e.Action == statement.DropObject && e.Type != statement.Partition:
		return c.drop(ctx, e, all)
	case e.Action == statement.ChangeType:
		return c.changeType(ctx, e)
	}
	tables := c.tablesOf(e)
	switch {
	case len(tables) == 0:
	case e.Action == statement.InsertRows:
		for _, t := range tables {
			c.rewritten[t.ID] = true
		}
	case e.Action == statement.UpdateRows:
		return c.update(ctx, e, tables)
	case e.Action == statement.TruncateRows, e.Type == statement.Partition:
		c.truncate(e, tables, all)
	default:
		return c.delete(ctx, e, tables)
	}
	return nil
}

func (c *checker) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(c.outcome.Notes, note) {
		c.outcome.Notes = append(c.outcome.Notes, note)
	}
}

func (c *checker) refuse(certain bool, format string, args ...any) {
	r := Refusal{Reason: fmt.Sprintf(format, args...), Certain: certain && !c.unsure && !c.conditional}
	if !slices.Contains(c.outcome.Refusals, r) {
		c.outcome.Refusals = append(c.outcome.Refusals, r)
	}
}

// lose records a loss, which is protected unless it has a Reason.
func (c *checker) lose(l Loss) {
	l.Reason = cmp.Or(l.Reason, c.Unguarded)
	l.Protected = l.Reason == ""
	c.outcome.Losses = append(c.outcome.Losses, l)
}

// unlisted records the loss of something that the state knows nothing of.
func (c *checker) unlisted(e statement.Effect, reason string) {
	c.lose(Loss{Action: e.Action, Type: string(e.Type), Name: e.Name.String(), Unbounded: e.Unbounded, Reason: reason})
}

func (c *checker) loseRows(action statement.Action, t *state.Table, n Count, via string) {
	c.lose(Loss{Action: action, Type: string(statement.Table), Name: t.Path(), Rows: &n, Via: via, Reason: t.Saved.Unprotected})
}

// noteTriggers names the triggers and rules that an action on t's rows may set off.
func (c *checker) noteTriggers(t *state.Table, action statement.Action) {
	for _, id := range c.lineage(t.ID) {
		for _, o := range c.catalog.Parts(id) {
			fires := strings.Contains(strings.ToLower(o.Definition), string(action))
			if (o.Kind == schemas.KindTrigger || o.Kind == "rule") && fires && !c.dropped[o.ID] {
				c.note("What %s does is not counted.", o.ID)
			}
		}
	}
}
