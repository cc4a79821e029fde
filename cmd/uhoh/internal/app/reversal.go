package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"uhoh/cmd/uhoh/internal/fspath"
	"uhoh/dbguard/dsn"
	"uhoh/recovery"
)

// ReversalOptions say how an undo, a redo or a rewind is done, and whether really.
type ReversalOptions struct {
	Apply      bool
	OnConflict recovery.Policy
	// Yes is consent to change a remote database. Without it, that is recovery.ErrRefused.
	Yes bool
	// Git puts back a repository's refs too.
	Git bool
}

// Reversal is a plan over a project's folder and databases, and what became of it.
type Reversal struct {
	Kind Kind `json:"kind"`
	// ID is that of its own record, once it has begun.
	ID string `json:"id,omitempty"`
	// Operation is what is taken back or returned to, and Cascade the later ones that go with it.
	Operation Operation   `json:"operation"`
	Cascade   []Operation `json:"cascade,omitempty"`
	// Sources has the plans that are not empty. A database can have several, which are applied in turn.
	Sources []*Recovery `json:"sources"`
	// Blocking counts the conflicts that keep it from being applied.
	Blocking int64 `json:"blocking"`
	// Remote names the databases that it changes and that may be other people's too.
	Remote []string `json:"remote,omitempty"`
	// Effects and Warnings are what it does not take back.
	Effects  []Effect `json:"effects"`
	Warnings []string `json:"warnings"`
	Applied  bool     `json:"applied"`
}

func (r *Reversal) warn(format string, args ...any) {
	if w := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, w) {
		r.Warnings = append(r.Warnings, w)
	}
}

// part is one recovery of a reversal.
type part struct {
	// db is nil for the folder.
	db      *database
	request recovery.Request
	// on, if set, is the state that the parts before it will lead to, on which it is planned at first.
	on     recovery.Ref
	result *Recovery
	done   bool
}

// reverser carries out a reversal.
type reverser struct {
	viewer
	*Reversal
	options ReversalOptions
	// record is saved once there is something to do.
	record *operation
	parts  []*part
	// events are all that it takes back, whether or not a part has to write anything for them.
	events []int64
	// spared are the paths of SQLite files in which their own history has nothing to take back.
	spared []string
}

func (v viewer) reverser(record, target *operation, o ReversalOptions) (r *reverser, err error) {
	r = &reverser{viewer: v, Reversal: &Reversal{Kind: record.Kind, Sources: []*Recovery{}, Effects: []Effect{}, Warnings: []string{}}, options: o, record: record}
	if record.ID == 0 {
		record.Git = record.Git || o.Git
	}
	r.Operation, err = v.view(target)
	return r, err
}

// add takes the parts in the order in which they are applied.
func (r *reverser) add(db *database, request recovery.Request, on recovery.Ref, asOf time.Time) {
	name := r.at.Name
	if db != nil {
		name = db.Name
	}
	request.Git, request.OnConflict = r.record.Git && db == nil, r.options.OnConflict
	r.parts = append(r.parts, &part{db: db, request: request, on: on, result: &Recovery{Source: name, ExactAsOf: asOf}})
}

// pathOf returns where a SQLite file is in the project, or "".
func (r *reverser) pathOf(db *database) string {
	if db == nil || db.Kind != string(dsn.SQLite) {
		return ""
	}
	path, _ := fspath.Inside(r.at.root, db.Location)
	return path
}

// run plans every part before it applies any. With ErrConflict and ErrRefused, the result says why nothing was changed.
func (r *reverser) run(ctx context.Context) (*Reversal, error) {
	// Servers come first, as they are the likeliest to refuse. The folder has to be there before its SQLite files.
	rank := func(p *part) int {
		if p.db == nil {
			return 1
		}
		return 2 * min(len(r.pathOf(p.db)), 1)
	}
	slices.SortStableFunc(r.parts, func(x, y *part) int { return rank(x) - rank(y) })
	r.warnOfUnguarded()
	for _, p := range r.parts {
		if err := r.plan(ctx, p); err != nil && !errors.Is(err, recovery.ErrConflict) {
			return nil, fmt.Errorf("cannot plan the %s in %s, so nothing was changed: %w", r.Kind, p.result.Source, err)
		}
		if r.Blocking += p.result.Blocking; p.db != nil && !p.db.Local && !p.result.Empty() && !slices.Contains(r.Remote, p.db.Name) {
			r.Remote = append(r.Remote, p.db.Name)
		}
	}
	r.collect()
	switch {
	case r.Blocking > 0:
		return r.Reversal, recovery.WithHint((&recovery.Preview{Blocking: r.Blocking}).Err(), conflictHint)
	case !r.options.Apply:
		return r.Reversal, nil
	case len(r.Remote) > 0 && !r.options.Yes:
		return r.Reversal, remoteRefusal(r.Remote...)
	}
	err := r.apply(ctx)
	r.collect()
	if err == nil && r.Kind == KindUndo && slices.ContainsFunc(r.Sources, func(s *Recovery) bool { return s.LeavesRefs }) {
		r.warn("for git's refs, run `uhoh undo %s --git`; without the id, that would go one operation further back", r.Operation.ID)
	}
	return r.Reversal, err
}

func remoteRefusal(names ...string) error {
	return recovery.WithHint(recovery.Errorf(recovery.ErrRefused,
		"%s is remote, so these changes may be other people's; nothing was changed", strings.Join(names, ", ")), "--yes goes ahead")
}

func (r *reverser) collect() {
	r.Sources = []*Recovery{}
	for _, p := range r.parts {
		if p.result.fillEmpty(); !p.result.Empty() || len(p.result.Conflicts)+len(p.result.Warnings) > 0 {
			r.Sources = append(r.Sources, p.result)
		}
	}
}

func (r *reverser) warnOfUnguarded() {
	dbs, _ := r.named("") // the plans report a ledger that cannot be read
	for _, found := range r.at.unguarded(dbs) {
		r.warn("%s is not guarded, so whatever happened there stays", found.Location)
	}
}

func (r *reverser) target(p *part) recovery.Request {
	request := p.request
	request.Target.Operation, request.Target.Title = r.record.ID, r.record.title()
	if p.db == nil {
		request.Delegated = slices.Clone(r.spared)
	}
	for _, other := range r.parts {
		if path := r.pathOf(other.db); p.db == nil && path != "" && !slices.Contains(request.Delegated, path) {
			request.Delegated = append(request.Delegated, path)
		}
	}
	return request
}

func (r *reverser) plan(ctx context.Context, p *part) error {
	if p.request.Partial {
		return r.planPartial(ctx, p)
	}
	if p.on.IsZero() {
		return r.recover(ctx, p, false)
	}
	c, err := r.open(r.store, p.db)
	if err != nil {
		return err
	}
	defer c.Close()
	plan, err := c.Source(r.store).Plan(ctx, r.target(p), p.on)
	if err != nil {
		return err
	}
	defer plan.Close()
	p.result.Into, p.result.Preview = c.target.String(), plan.Preview()
	return nil
}

func (r *reverser) recover(ctx context.Context, p *part, apply bool) (err error) {
	if p.db != nil {
		_, err = r.App.run(ctx, r.store, p.db, r.target(p), RecoveryOptions{OnConflict: r.options.OnConflict, Apply: apply}, p.result)
		return err
	}
	// A SQLite file that has to be made again gets its mode and owner from the folder, and its rows from its own parts.
	files := r.filesOf(r.store, r.at.project)
	for _, other := range r.parts {
		if r.pathOf(other.db) != "" {
			files.restorers[other.db.Location] = func() error {
				return r.applyEach(ctx, func(q *part) bool { return q.db != nil && q.db.ID == other.db.ID })
			}
		}
	}
	_, err = r.runFiles(ctx, files, r.target(p), apply, p.result)
	return err
}

func (r *reverser) applyEach(ctx context.Context, chosen func(*part) bool) error {
	for _, p := range r.parts {
		if p.done || !chosen(p) {
			continue
		}
		if err := r.excuse(p, r.recover(ctx, p, true)); err != nil {
			return fmt.Errorf("%s: %w", p.result.Source, err)
		}
		if p.done = true; p.result.Applied {
			r.events = slices.DeleteFunc(r.events, func(id int64) bool { return slices.Contains(p.request.Events, id) })
		}
	}
	return nil
}

func (r *reverser) apply(ctx context.Context) error {
	if err := r.begin(ctx); err != nil {
		return err
	}
	failure := r.applyEach(ctx, func(*part) bool { return true })
	if failure != nil && (r.record.Resumed || r.hasWritten()) {
		// The class of the cause is dropped: a conflict promises that nothing was changed.
		return recovery.WithHint(fmt.Errorf("the %s stopped part way, at %s", r.Kind, strings.TrimSuffix(failure.Error(), "; nothing was changed")),
			"all that it touched is saved; run `"+r.record.rerun()+"` to finish it")
	}
	after, err := r.checkpoint(context.WithoutCancel(ctx), r.at.project)
	if err == nil {
		r.record.Failed = failure != nil
		err = r.finish(r.record, after, r.events)
	}
	r.Applied = failure == nil
	return errors.Join(r.adviseOnTiedRows(failure), err)
}

func (r *reverser) hasWritten() bool {
	return slices.ContainsFunc(r.parts, func(p *part) bool {
		source := r.at.ID
		if p.db != nil {
			source = p.db.ID
		}
		head, err := r.ledger.Head(source)
		return p.result.Applied || err != nil || head.Intent != nil
	})
}

// begin puts the reversal on record, so that it can be finished if it is interrupted.
func (r *reverser) begin(ctx context.Context) error {
	for _, o := range r.entries {
		var err error
		switch {
		case !o.Open() || o.ID == r.record.ID:
		case o.Kind.reverses(): // it was interrupted, and this one is wanted in its place
			o.Resumed = true
			err = r.finish(o, r.at.marks, nil)
		case o.Kind == KindMark && (r.Kind == KindRewind || slices.Contains(r.record.Targets, o.ID)):
			_, err = r.finishMark(ctx, r.at)
		}
		if err != nil {
			return err
		}
	}
	r.record.Resumed = r.record.ID != 0
	err := r.saveOperation(r.record, nil, nil)
	r.ID = r.record.name()
	return err
}

// finish ends the record of a reversal. settled are the events that needed no recovery.
func (r *reverser) finish(o *operation, after []recovery.Mark, settled []int64) error {
	o.After, o.Ended = after, time.Now().UTC()
	e := &recovery.Event{Time: o.Ended, Undone: settled, Description: recovery.Description{Type: recovery.Operation, Severity: recovery.Info, Note: o.title()}}
	if o.Failed {
		e.Undone, e.Note = nil, e.Note+" failed, and changed nothing"
	}
	return r.saveOperation(o, nil, e)
}

// rerun is the command that finishes an interrupted reversal.
func (o *operation) rerun() string {
	switch {
	case o.Kind != KindRewind:
		return "uhoh " + string(o.Kind)
	case len(o.Paths) > 0:
		return "uhoh " + strings.Replace(o.title(), " to", "", 1) + " --apply <the same paths>"
	}
	return "uhoh " + strings.Replace(o.title(), " to", "", 1) + " --apply"
}

// recordFor returns the interrupted reversal that f asks for again, or else a new one.
func (b *logbook) recordFor(f facts) *operation {
	if o := b.interrupted(f.Kind); o != nil && slices.Equal(o.Targets, f.Targets) && slices.Equal(o.Paths, f.Paths) {
		return o
	}
	return b.at.begin(f)
}

func (b *logbook) interrupted(kind Kind) *operation {
	return find(b.entries, func(o *operation) bool { return o.Open() && o.Kind == kind })
}

// reverse takes a checkpoint, and runs the reversal that prepare works out from it.
func (a *App) reverse(ctx context.Context, p *project, prepare func(viewer) (*reverser, error)) (*Reversal, error) {
	return atCheckpoint(ctx, a, p, func(at moment) (*Reversal, error) {
		return withViewer(ctx, a, at, time.Time{}, func(v viewer) (*Reversal, error) {
			r, err := prepare(v)
			if err != nil {
				return nil, err
			}
			return r.run(ctx)
		})
	})
}
