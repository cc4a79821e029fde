// Package merge plans a database recovery: the three-way merge of what an event
// found, what it left, and what is there now.
//
// Definitions are merged first, which gives the target catalog. Each table's row
// changes are then matched with its present rows, in the target's shape. Last,
// the result is held against the target's constraints, so that a clash with later
// work is a listed conflict and not an error half way. Rows pass through sorters
// and lists that spill to disk; what stays in memory is two bits for each row.
package merge

import (
	"context"
	"fmt"

	"uhoh/dbguard/internal/change"
	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
	"uhoh/dbguard/internal/sqltype"
	"uhoh/dbguard/internal/state"
	"uhoh/recovery"
	"uhoh/schemas"
)

// Engine is the part of a database that planning needs.
type Engine interface {
	Match(ctx context.Context, t *schemas.Table, where string, batch []rows.Row) ([]bool, error)
	Evaluate(ctx context.Context, t *schemas.Table, where string, expressions []string, batch []rows.Row) ([]rows.Row, error)
	Display(field schemas.Field, cell rows.Cell) string
	Holds(field schemas.Field, cell rows.Cell) sqltype.Fit
}

// Step is a change to reverse.
type Step struct {
	Before, After *state.State
	Detail        change.Detail
}

// Input is what a plan is made from.
type Input struct {
	Request recovery.Request
	// Steps are oldest first. If there are several, no definition changes in any.
	Steps []Step
	Now   *state.State
	// Interrupted is the state that an unfinished apply of the same request began with.
	Interrupted *state.State
	Engine      Engine
	Dir         spill.Dir
}

// Plan is a recovery that has been worked out.
type Plan struct {
	Input
	Preview recovery.Preview
	Work    engine.Work

	before, after *state.State // of the first and the last step
	selection     *selection
	objects       *objectMerge
	target        *schemas.Catalog
	tables        map[schemas.ID]*table
	// leftToEngine marks the rules that could not be evaluated.
	leftToEngine map[schemas.ID]bool
	// matched says that the scope took in some part of the event.
	matched bool
}

// New makes a plan. The caller closes it.
func New(ctx context.Context, in Input) (*Plan, error) {
	p := start(in)
	if err := p.build(ctx); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func start(in Input) *Plan {
	return &Plan{Input: in, before: in.Steps[0].Before, after: in.Steps[len(in.Steps)-1].After,
		tables: map[schemas.ID]*table{}, leftToEngine: map[schemas.ID]bool{}}
}

func (p *Plan) build(ctx context.Context) (err error) {
	if p.selection, err = p.resolveScope(); err != nil {
		return err
	}
	for _, stage := range []func(context.Context) error{p.mergeObjects, p.mergeRows, p.checkConstraints, p.makeWork} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Close removes the plan's working files.
func (p *Plan) Close() {
	for _, t := range p.tables {
		t.ops.Close()
		t.taken.Close()
	}
}

// conflict records a clash over a definition or a whole table, and returns what becomes of it.
func (p *Plan) conflict(id schemas.ID, stake recovery.Stake, format string, args ...any) recovery.Outcome {
	outcome := p.Request.OnConflict.Resolve(stake)
	p.Preview.AddConflict(outcome, func() recovery.Conflict {
		return recovery.Conflict{Object: id.String(), Reason: fmt.Sprintf(format, args...)}
	})
	return outcome
}

// rowConflict does the same for a row, and reports whether to overwrite.
func (p *Plan) rowConflict(t *table, row rows.Row, stake recovery.Stake, format string, args ...any) bool {
	outcome := p.Request.OnConflict.Resolve(stake)
	p.Preview.AddConflict(outcome, func() recovery.Conflict {
		return recovery.Conflict{Object: t.String(), Row: p.identify(t, row), Reason: fmt.Sprintf(format, args...)}
	})
	return outcome == recovery.Overwritten
}
