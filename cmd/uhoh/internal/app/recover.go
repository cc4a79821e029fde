package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"uhoh/dbguard/dsn"
	"uhoh/recovery"
	"uhoh/recovery/ledger"
)

// RecoveryOptions say how much to recover, where to, and whether really.
type RecoveryOptions struct {
	Scope      recovery.Scope
	OnConflict recovery.Policy
	// Into, if set, is the database to write to in place of the event's own.
	Into *dsn.Target
	// Apply does it. Otherwise the plan is only shown, and written to Export if that is set.
	Apply  bool
	Export *Export
	// LocalOnly is for those who cannot consent to changing a remote database: there, Apply is recovery.ErrRefused.
	LocalOnly bool

	// Sources are those that Latest looks at.
	Sources
	// Paths narrow the recovery of files, as typed at the place. Git puts back a repository's refs too.
	Paths []string
	Git   bool
}

// Whole reports whether the options neither narrow a recovery nor send it elsewhere.
func (o RecoveryOptions) Whole() bool {
	return o.Scope.IsZero() && len(o.Paths) == 0 && o.Into == nil && o.Export == nil
}

// Recovery is a plan, and what became of it.
type Recovery struct {
	// Event is what is being reversed. A restore has none.
	Event  *Event `json:"event,omitempty"`
	Source string `json:"source"`
	// Snapshot is what a folder is restored to.
	Snapshot string `json:"snapshot,omitempty"`
	// Into is where the plan writes.
	Into string `json:"into"`
	// ExactAsOf is the time of the data that comes back.
	ExactAsOf time.Time `json:"exact_as_of"`
	recovery.Preview
	// Siblings hold the rest of what the same look found. Sibling is the last of them.
	Siblings []Event `json:"siblings,omitempty"`
	Sibling  *Event  `json:"sibling,omitempty"`
	// StillLost has the newest few of the source's other critical losses from about that time, unless they are back.
	StillLost []Event `json:"still_lost,omitempty"`
	Applied   bool    `json:"applied"`
	// RecoveryID is the event that records the recovery, and can be recovered in turn.
	RecoveryID int64 `json:"recovery_id,omitempty"`
	// Exported is the file that was written, and Encrypted says how.
	Exported  string `json:"exported,omitempty"`
	Encrypted bool   `json:"encrypted,omitempty"`
}

// OperationEvent is the error for an event that ends an operation, which it takes Undo to reverse.
type OperationEvent struct {
	Event     int64
	Operation string
}

func (e OperationEvent) Error() string {
	return fmt.Sprintf("event %d is the end of %s, which undo takes back", e.Event, e.Operation)
}

func (OperationEvent) Unwrap() error { return recovery.ErrUsage }

// Recover reverses one event. With recovery.ErrConflict, the result lists the conflicts.
func (a *App) Recover(ctx context.Context, id string, o RecoveryOptions) (*Recovery, error) {
	if id == Latest {
		return a.recoverLatest(ctx, o)
	}
	e, err := a.findEvent(ctx, id, o.Sources, true)
	if err != nil {
		return nil, err
	}
	return a.recoverEvent(ctx, e, o)
}

func (a *App) recoverEvent(ctx context.Context, e recovery.Event, o RecoveryOptions) (*Recovery, error) {
	if e.Operation != 0 {
		return nil, OperationEvent{e.ID, operationID(e.Operation)}
	}
	p, err := a.projectByID(e.SourceID)
	var db *database
	var source ledger.Source
	if p != nil {
		source = p.Source
	} else if db, err = a.byID(e.SourceID); err == nil {
		source = db.Source
	}
	if err != nil {
		return nil, err
	}
	r := &Recovery{Event: new(viewEvent(e, source)), Source: source.Name, ExactAsOf: e.Before.Seen}
	if e.Type == recovery.RowsSaved {
		r.ExactAsOf = e.Time
	}
	if a.addSiblings(r, e, source); e.Loss && o.Into == nil {
		if err := a.addStillLost(ctx, r, e, source); err != nil {
			return nil, err
		}
	}
	return withStore(ctx, a, func(store recovery.Store) (*Recovery, error) {
		request, err := reversalOf(store, e)
		switch {
		case err != nil:
			return nil, err
		case p != nil:
			return a.recoverFiles(ctx, store, p, request, o, r)
		case len(o.Paths) > 0 || o.Git:
			return nil, recovery.WithHint(recovery.Errorf(recovery.ErrUsage, "event %d is a database's, and has no paths and no git data", e.ID),
				"--table, --where and --columns narrow it")
		}
		return a.run(ctx, store, db, request, o, r)
	})
}

// Point is a moment in a database's history: just before an event, or else a time.
type Point struct {
	Before string
	At     time.Time
}

// Restore returns a database to a point, writing only what differs.
func (a *App) Restore(ctx context.Context, name string, point Point, o RecoveryOptions) (*Recovery, error) {
	db, err := a.one(name)
	if err != nil {
		return nil, err
	}
	state, err := a.resolve(ctx, db, point)
	if err != nil {
		return nil, err
	}
	request := recovery.Request{Target: recovery.Target{Since: state.Time}, Restore: state.Ref}
	return withStore(ctx, a, func(store recovery.Store) (*Recovery, error) {
		return a.run(ctx, store, db, request, o, &Recovery{Source: db.Name, ExactAsOf: state.Seen})
	})
}

func (a *App) resolve(ctx context.Context, db *database, point Point) (recovery.State, error) {
	if point.At.After(time.Now()) {
		return recovery.State{}, recovery.WithHint(recovery.Errorf(recovery.ErrUsage, "%s is in the future", point.At.Local().Format(time.DateTime)),
			"a time without a zone is local, and here it is now "+time.Now().Format(time.DateTime))
	}
	if point.Before == "" {
		return a.stateAt(db.Source, point.At)
	}
	e, err := a.findEvent(ctx, point.Before, Sources{Name: db.Name}, true)
	if err != nil {
		return recovery.State{}, err
	}
	return keptState(e, e.Before, e.After)
}

func (a *App) run(ctx context.Context, store recovery.Store, origin *database, request recovery.Request, o RecoveryOptions, r *Recovery) (*Recovery, error) {
	if request.Partial {
		return a.runPartial(ctx, store, origin, request, o, false, r)
	}
	db, c, err := a.destination(store, origin, o)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	request.Scope, request.OnConflict, request.Elsewhere = o.Scope, o.OnConflict, db.ID != origin.ID
	r.Into = c.target.String()
	if id := o.Scope.Transaction; id != "" {
		if request.Steps, err = c.Pick(ctx, store, request.Steps, id); err != nil {
			return nil, err
		}
	}
	a.nudge(ctx, db)
	refused := o.Apply && o.LocalOnly && !db.Local
	if o.Apply && !refused {
		var result recovery.Result
		result, err = a.keeper(store, db, c).Apply(ctx, request)
		if r.take(result); r.Applied && db.Mode == feedModes[dsn.Postgres] {
			_, _ = a.lookIn(ctx, store, db, recovery.Look{KeepGroups: true}) // it gives a database that was made again its triggers, as the next look would
		}
	} else {
		err = a.preview(ctx, store, db, c, request, o.Export, r)
	}
	if r.Blocking == 0 {
		err = c.advise(err)
	}
	if refused && err == nil && !r.Empty() {
		err = remoteRefusal(db.Name)
	}
	return r.outcome(err)
}

func (r *Recovery) take(result recovery.Result) {
	if r.Preview = result.Preview; result.Event != nil {
		r.Applied, r.RecoveryID = true, result.Event.ID
	}
}

// outcome returns r beside an error only if r shows why it was not applied.
func (r *Recovery) outcome(err error) (*Recovery, error) {
	if err != nil && r.Blocking == 0 && !errors.Is(err, recovery.ErrRefused) {
		return nil, err
	}
	r.fillEmpty()
	return r, recovery.WithHint(err, conflictHint)
}

const conflictHint = "--on-conflict skip keeps the later work and recovers the rest; --on-conflict overwrite replaces it, after saving it"

func (a *App) preview(ctx context.Context, store recovery.Store, db *database, c *connection, request recovery.Request, export *Export, r *Recovery) (err error) {
	var plan recovery.Plan
	if db.ID == 0 {
		plan, err = recovery.PlanElsewhere(ctx, c.Source(store), request)
	} else {
		plan, err = a.keeper(store, db, c).Plan(ctx, request)
	}
	if err != nil {
		return err
	}
	return a.showPlan(plan, request, export, r)
}

// showPlan closes the plan.
func (a *App) showPlan(plan recovery.Plan, request recovery.Request, export *Export, r *Recovery) error {
	defer plan.Close()
	r.Preview = plan.Preview()
	if err := r.Err(); err != nil || export == nil {
		return err
	}
	r.Exported, r.Encrypted = export.Path, !export.Plain && a.Config().DBGuard.Encrypt
	return a.export(*export, r.Encrypted, request.Target, plan)
}

// destination opens the database that a recovery writes to. One that has no
// history gets it when it is written to, since every recovery saves what it changes.
func (a *App) destination(store recovery.Store, origin *database, o RecoveryOptions) (*database, *connection, error) {
	if o.Into == nil {
		c, err := a.open(store, origin)
		return origin, c, err
	}
	if string(o.Into.Engine) != origin.Kind {
		return nil, nil, recovery.Errorf(recovery.ErrUsage, "%s is a %s database, and cannot be recovered into %s", origin.Name, origin.Kind, o.Into.Engine)
	}
	all, err := a.databases()
	if err != nil {
		return nil, nil, err
	}
	db := find(append([]*database{origin}, all...), func(db *database) bool { return db.Address == o.Into.Address() })
	if db == nil {
		db = &database{Source: ledger.Source{Name: databaseName(all, o.Into.Name()), Status: ledger.Removed}, settings: settings{Mode: snapshotMode}}
	}
	if o.Apply && db.Status == ledger.Removed {
		if err := a.save(store, db, *o.Into); err != nil {
			return nil, nil, fmt.Errorf("cannot start a history for %s: %w", o.Into, err)
		}
	}
	c, err := a.connect(*o.Into, db.settings)
	return db, c, err
}

// fillEmpty makes lists without entries print as [] and not as null.
func (r *Recovery) fillEmpty() {
	r.Objects = append([]recovery.ObjectChange{}, r.Objects...)
	r.Tables = append([]recovery.TablePreview{}, r.Tables...)
	r.Files = append([]recovery.FileChange{}, r.Files...)
	r.Conflicts = append([]recovery.Conflict{}, r.Conflicts...)
	r.Warnings = append([]string{}, r.Warnings...)
}
