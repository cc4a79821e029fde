package app

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"uhoh/recovery"
	"uhoh/recovery/ledger"
)

// Checkpoint is a point to which a project can be rewound.
type Checkpoint struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Project string    `json:"project"`
	Label   string    `json:"label"`
	// Kind says what took it. Operation is the one that began with it, and Title says what that was.
	Kind      Kind   `json:"kind"`
	Operation string `json:"operation,omitempty"`
	Title     string `json:"title"`
	// Snapshot is the folder's, and Databases names the rest of what it holds.
	Snapshot  string   `json:"snapshot"`
	Databases []string `json:"databases"`
	// Gaps says which of those could not be read at the time.
	Gaps []string `json:"gaps,omitempty"`
}

func (a *App) viewCheckpoint(p *project, o *operation, sources []ledger.Source) (Checkpoint, error) {
	view, err := a.outline(o, p.Name)
	c := Checkpoint{ID: view.Checkpoint, Time: o.Started, Project: p.Name, Label: o.Label, Kind: o.Kind, Title: view.Title(),
		Snapshot: o.Before[0].State.Name(), Databases: []string{}}
	if o.Kind != KindCheckpoint {
		c.Operation = view.ID
	}
	for _, s := range sources {
		if m, held := markOf(o.Before, s.ID); held && m.Failure != "" {
			c.Gaps = append(c.Gaps, s.Name+": "+m.Failure)
		}
		if _, held := markOf(o.Before[1:], s.ID); held {
			c.Databases = append(c.Databases, s.Name)
		}
	}
	return c, err
}

// TakeCheckpoint makes a restore point of a project's folder and databases. One with a label never expires.
func (a *App) TakeCheckpoint(ctx context.Context, pl Place, label string) (Checkpoint, error) {
	return atLabelled(ctx, a, pl, label, func(at moment) (Checkpoint, error) {
		o := at.begin(facts{Kind: KindCheckpoint, Label: strings.TrimSpace(label)})
		o.Ended, o.Pinned = o.Started, o.Label != ""
		e := &recovery.Event{Time: o.Started, Description: recovery.Description{Type: recovery.Checkpoint, Severity: recovery.Info, Note: o.Label}}
		if err := a.saveOperation(o, nil, e); err != nil {
			return Checkpoint{}, err
		}
		sources, err := a.ledger.Sources()
		if err != nil {
			return Checkpoint{}, err
		}
		return a.viewCheckpoint(at.project, o, sources)
	})
}

// atLabelled is atCheckpoint for what a person asks for: it guards the place if need be, and insists on the folder.
func atLabelled[T any](ctx context.Context, a *App, pl Place, label string, work func(moment) (T, error)) (none T, err error) {
	if err := checkLabel(label); err != nil {
		return none, err
	}
	p, err := a.guarded(ctx, pl)
	if err != nil {
		return none, err
	}
	return atCheckpoint(ctx, a, p, func(at moment) (T, error) {
		if err := a.complete(at); err != nil {
			return none, err
		}
		return work(at)
	})
}

func isRestorePoint(o *operation) bool { return isWork(o) || o.Kind == KindCheckpoint }

// Checkpoints lists up to limit of a project's checkpoints, newest first. 0 is no limit. Those before an agent's calls are listed only with calls set.
func (a *App) Checkpoints(ctx context.Context, pl Place, calls bool, limit int) ([]Checkpoint, error) {
	p, err := a.locate(ctx, pl)
	if err != nil {
		return nil, err
	}
	all, err := a.operations(ledger.OperationFilter{Project: p.ID})
	if err != nil {
		return nil, err
	}
	sources, err := a.ledger.Sources()
	list := []Checkpoint{}
	for _, o := range all {
		if (isRestorePoint(o) || calls && o.Parent != 0) && (limit == 0 || len(list) < limit) {
			c, failure := a.viewCheckpoint(p, o, sources)
			list, err = append(list, c), cmp.Or(err, failure)
		}
	}
	return list, err
}

// Marked is an operation that a mark has opened.
type Marked struct {
	Operation
	// Closed is the mark that was open until now.
	Closed *Operation `json:"closed,omitempty"`
}

// Mark takes a checkpoint, and opens an operation in place of the previous mark.
func (a *App) Mark(ctx context.Context, pl Place, label string) (Marked, error) {
	if strings.TrimSpace(label) == "" {
		return Marked{}, recovery.Errorf(recovery.ErrUsage, "a mark needs a label that says what is about to be done")
	}
	return atLabelled(ctx, a, pl, label, func(at moment) (m Marked, err error) {
		if m.Closed, err = a.finishMark(ctx, at); err != nil {
			return m, err
		}
		o := at.begin(facts{Kind: KindMark, Label: strings.TrimSpace(label)})
		o.Key = markKey(at.project)
		if err := a.saveOperation(o, nil, nil); err != nil {
			return m, err
		}
		m.Operation, err = a.outline(o, at.Name)
		return m, err
	})
}

func markKey(p *project) string { return "mark " + strconv.FormatInt(p.ID, 10) }

// Finish closes the open mark.
func (a *App) Finish(ctx context.Context, pl Place) (*Operation, error) {
	p, err := a.locate(ctx, pl)
	if err != nil {
		return nil, err
	}
	return atCheckpoint(ctx, a, p, func(at moment) (*Operation, error) {
		if err := a.complete(at); err != nil {
			return nil, err
		}
		closed, err := a.finishMark(ctx, at)
		if err == nil && closed == nil {
			err = recovery.WithHint(recovery.Errorf(recovery.ErrNotFound, "no mark is open in %s", p.Name), "`uhoh mark <label>` opens one, and `uhoh operations` lists the earlier ones")
		}
		return closed, err
	})
}

// finishMark returns nil if no mark is open.
func (a *App) finishMark(ctx context.Context, at moment) (*Operation, error) {
	o, err := a.newestOperation(ledger.OperationFilter{Key: markKey(at.project), Open: true})
	if o == nil {
		return nil, err
	}
	view, err := a.end(ctx, at, o, nil)
	return &view, err
}

// end closes o at a checkpoint, with any calls of its that are still open.
func (a *App) end(ctx context.Context, at moment, o *operation, s *secrets) (Operation, error) {
	return withViewer(ctx, a, at, o.Started, func(v viewer) (Operation, error) {
		for _, call := range slices.Clone(v.calls[o.ID]) {
			if call.Open() {
				if _, err := v.abandon(call); err != nil {
					return Operation{}, err
				}
			}
		}
		return v.close(o, at.marks, s)
	})
}

// abandon closes a call whose end was never reported.
func (v viewer) abandon(call *operation) (Operation, error) {
	call.Unreported = true
	return v.close(call, v.endOf(call), nil)
}

func (v viewer) close(o *operation, after []recovery.Mark, s *secrets) (Operation, error) {
	o.After, o.Ended = after, time.Now().UTC()
	if o.FileTool {
		whole := recovery.Stretch{Before: o.Before[0].State, After: after[0].State}
		all, _ := fatesOf(v.history(), []recovery.Stretch{whole}) // if they cannot be read, the call stays narrowed
		whole.Paths = o.Paths
		own, err := fatesOf(v.history(), []recovery.Stretch{whole})
		o.Alone = err == nil && len(own) > 0 && len(own) == len(all)
	}
	spans := v.spans(o)
	changes := v.changes(v.history(), spans)
	e := &recovery.Event{Time: o.Ended, Description: recovery.Description{Type: recovery.Operation, Severity: recovery.Info,
		Note: o.title() + ": " + summarizeOperation(changes, v.unread(spans))}}
	switch {
	case o.Kind == KindCall && o.Dangerous:
		e.Type, e.Severity = recovery.DangerousAgentAction, recovery.Warn
	case o.Kind == KindCall && o.Parent != 0 && len(changes) == 0 && (!o.Lasting || o.Denied):
		e = nil
	case o.Kind == KindCall:
		e.Type = recovery.AgentAction
	}
	if e != nil {
		e.Changed = len(changes) > 0
	}
	if err := v.saveOperation(o, s, e); err != nil {
		return Operation{}, err
	}
	return v.view(o)
}

// title names o with what may be stored in plain text.
func (o *operation) title() string {
	switch {
	case o.Kind == KindRewind:
		return "rewind to " + checkpointPrefix + strconv.FormatInt(o.Targets[0], 10)
	case o.Kind.reverses():
		return string(o.Kind) + " of " + operationID(o.Targets[0])
	case o.Kind == KindApproval || o.Kind == KindCall && o.Dangerous:
		return o.Agent + " " + o.Tool + " (" + o.Class.String() + ")"
	case o.Kind == KindCall:
		return o.Agent + " " + o.Tool
	case o.Label != "":
		return string(o.Kind) + " " + strconv.Quote(o.Label)
	}
	return strings.TrimSpace(o.Agent + " " + string(o.Kind))
}
