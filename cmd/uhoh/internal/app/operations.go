package app

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"uhoh/cmd/uhoh/internal/risk"
	"uhoh/filesnap"
	"uhoh/recovery"
	"uhoh/recovery/ledger"
)

// Operation is a piece of work as every face shows it.
type Operation struct {
	ID string `json:"id"`
	// Checkpoint is the one that it began with.
	Checkpoint string    `json:"checkpoint"`
	Project    string    `json:"project"`
	Kind       Kind      `json:"kind"`
	Label      string    `json:"label"`
	Started    time.Time `json:"started"`
	Ended      time.Time `json:"ended,omitzero"`
	Open       bool      `json:"open"`
	// Event ended it, and Turn is the one that a call was made in.
	Event int64  `json:"event,omitempty"`
	Turn  string `json:"turn,omitempty"`

	Agent   string          `json:"agent,omitempty"`
	Prompt  string          `json:"prompt,omitempty"`
	Tool    string          `json:"tool,omitempty"`
	Command string          `json:"command,omitempty"`
	Paths   []string        `json:"paths,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	Dir     string          `json:"dir,omitempty"`
	// Logged says that it is known only from the agent's log.
	Logged bool `json:"logged,omitempty"`

	Class     *risk.Class `json:"class,omitempty"`
	Reason    string      `json:"reason,omitempty"`
	ExitCode  *int        `json:"exit_code,omitempty"`
	Failed    bool        `json:"failed,omitempty"`
	Denied    bool        `json:"denied,omitempty"`
	GitBefore string      `json:"git_head_before,omitempty"`
	GitAfter  string      `json:"git_head_after,omitempty"`

	Summary string `json:"summary"`
	Rewrite
	Changes []Change `json:"changes"`
	Effects []Effect `json:"effects"`
	// Unread names the sources that went out of reach during it and still are, so that Changes may lack some.
	Unread []string `json:"unread,omitempty"`
	// DBSnapshots are those that exec tied to it.
	DBSnapshots []RowSnapshot `json:"db_snapshots,omitempty"`
	// Undone says that all its changes have been taken back.
	Undone bool `json:"undone"`
	// NeedsGit says that it deleted refs of git, or did nothing but move them, which an undo leaves unless it is asked.
	NeedsGit bool `json:"-"`
	// Calls and Output are filled in only where one operation is shown.
	Calls  []Operation `json:"calls,omitempty"`
	Output string      `json:"output,omitempty"`
}

// Title says in one line what was asked for, or run.
func (o Operation) Title() string {
	call := strings.TrimSpace(o.Tool + " " + strings.Join(o.Paths, " "))
	return strings.Join(strings.Fields(cmp.Or(o.Label, o.Prompt, o.Command, call)), " ")
}

// UndoCommand returns the one that takes it back.
func (o Operation) UndoCommand() string {
	if o.NeedsGit {
		return "uhoh undo " + o.ID + " --git"
	}
	return "uhoh undo " + o.ID
}

// viewer describes the operations of a logbook.
type viewer struct {
	*App
	*logbook
	store recovery.Store
}

// withViewer reads the operations that began since a time.
func withViewer[T any](ctx context.Context, a *App, at moment, since time.Time, work func(viewer) (T, error)) (none T, err error) {
	b, err := a.readLogbook(at, since)
	if err != nil {
		return none, err
	}
	return withStore(ctx, a, func(store recovery.Store) (T, error) { return work(viewer{a, b, store}) })
}

func (v viewer) history() filesnap.History { return filesnap.NewHistory(v.store) }

// outline is a view without what o changed.
func (a *App) outline(o *operation, project string) (Operation, error) {
	s, err := a.secretsOf(o)
	view := Operation{ID: o.name(), Checkpoint: checkpointPrefix + strconv.FormatInt(o.ID, 10), Project: project, Kind: o.Kind, Label: o.Label,
		Started: o.Started, Ended: o.Ended, Open: o.Open(), Event: o.Event, Agent: o.Agent, Prompt: s.Prompt, Tool: o.Tool, Command: s.Command,
		Paths: o.Paths, Input: s.Input, Dir: s.Dir, Logged: o.Logged, Class: o.Class, Reason: s.Reason, ExitCode: o.ExitCode, Failed: o.Failed, Denied: o.Denied,
		GitBefore: s.GitBefore, GitAfter: s.GitAfter, Changes: []Change{}, Effects: []Effect{}}
	if o.Parent != 0 {
		view.Turn = operationID(o.Parent)
	}
	return view, err
}

func (v viewer) view(o *operation) (Operation, error) {
	view, err := v.outline(o, v.at.Name)
	if err != nil {
		return view, err
	}
	if view.Effects, err = v.effectsOf(v.leaves(o)); err != nil {
		return view, err
	}
	if o.Kind.reverses() {
		view.Summary, view.Undone = o.title(), v.undoneBy[o.Event] != 0
		return view, nil
	}
	if view.DBSnapshots, err = v.rowSnapshots(o); err != nil {
		return view, err
	}
	spans := v.spans(o)
	view.Changes = v.changes(v.history(), spans)
	view.Unread = v.unread(spans)
	view.Summary, view.Rewrite = v.rewritten(o.Event, summarizeOperation(view.Changes, view.Unread))
	pending := v.pending(spans)
	view.Undone = len(pending) == 0 && slices.ContainsFunc(v.eventsIn(spans), v.stands)
	view.NeedsGit = slices.ContainsFunc(pending, func(e recovery.Event) bool { return e.DeletedRefs > 0 }) ||
		len(view.Changes) == 1 && view.Changes[0].Files.Total() == 0 && !v.changesAnything(o, false) && v.changesAnything(o, true)
	return view, nil
}

// pending returns the events of some spans that an undo would take back.
func (b *logbook) pending(spans []recovery.Span) []recovery.Event {
	return slices.DeleteFunc(b.eventsIn(spans), func(e recovery.Event) bool { return e.Artifact.IsZero() || b.stands(e) })
}

// full adds a turn's calls, and a command's output.
func (v viewer) full(o *operation) (Operation, error) {
	view, err := v.view(o)
	for _, call := range v.calls[o.ID] {
		inner, failure := v.view(call)
		view.Calls, err = append(view.Calls, inner), cmp.Or(err, failure)
	}
	if s, _ := v.secretsOf(o); err == nil && !s.Output.IsZero() {
		output, err := v.store.Get(s.Output)
		view.Output = strings.ToValidUTF8(string(output.Data), "\uFFFD")
		return view, err
	}
	return view, err
}

// atPresent finds a place's project and looks at all its sources, so that an open operation shows what it has changed so far.
func (a *App) atPresent(ctx context.Context, p *project) (moment, error) {
	if p.Status != ledger.Active {
		marks, err := a.marks(p, nil)
		return moment{p, marks}, err
	}
	marks, err := a.checkpoint(ctx, p)
	return moment{p, marks}, err
}

// Operations lists up to limit of a project's operations, newest first. 0 is no limit. A turn's calls are listed only with calls set.
func (a *App) Operations(ctx context.Context, pl Place, calls bool, limit int) ([]Operation, error) {
	p, err := a.locate(ctx, pl)
	if err != nil {
		return nil, err
	}
	at, err := a.atPresent(ctx, p)
	if err != nil {
		return nil, err
	}
	return withViewer(ctx, a, at, time.Time{}, func(v viewer) ([]Operation, error) {
		list := []Operation{}
		for _, o := range slices.Backward(v.entries) {
			if (isWork(o) || calls && (o.Parent != 0 || o.Kind == KindRead)) && (limit == 0 || len(list) < limit) {
				view, err := v.view(o)
				if err := cmp.Or(err, ctx.Err()); err != nil {
					return nil, err
				}
				list = append(list, view)
			}
		}
		return list, nil
	})
}

// locateOperation finds an operation by its id from anywhere, and by its label or as Latest in the project of a place.
func (a *App) locateOperation(ctx context.Context, pl Place, text string, eligible func(*operation) bool) (*project, *operation, error) {
	if id := parseOperationID(text); id != 0 {
		if o, err := a.newestOperation(ledger.OperationFilter{ID: id}); err != nil {
			return nil, nil, err
		} else if o != nil && o.Project != 0 && pl.reaches(o.Project) {
			_, _ = a.around(ctx, pl) // it may have moved here
			p, err := a.projectByID(o.Project)
			return p, o, err
		}
	}
	p, err := a.locate(ctx, pl)
	if err != nil {
		return nil, nil, err
	}
	o, err := a.findOperation(p, text, eligible)
	return p, o, err
}

// ShowOperation returns one operation in full.
func (a *App) ShowOperation(ctx context.Context, pl Place, id string) (Operation, error) {
	p, o, err := a.locateOperation(ctx, pl, id, isWork)
	if err != nil {
		return Operation{}, err
	}
	at, err := a.atPresent(ctx, p)
	if err != nil {
		return Operation{}, err
	}
	return withViewer(ctx, a, at, o.Started, func(v viewer) (Operation, error) { return v.full(o) })
}
