package app

import (
	"cmp"
	"context"
	"slices"
	"time"

	"uhoh/cmd/uhoh/internal/agent/install"
	"uhoh/cmd/uhoh/internal/discover"
	"uhoh/cmd/uhoh/internal/fspath"
	"uhoh/filesnap"
	"uhoh/recovery"
	"uhoh/recovery/ledger"
)

// Project is a folder that has history.
type Project struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Path string `json:"path"`
	// Snapshot is the newest one, which was taken at SnapshotTime.
	Snapshot     string    `json:"snapshot"`
	SnapshotTime time.Time `json:"snapshot_time"`
	Condition
}

// ProjectStatus adds what is kept of a project.
type ProjectStatus struct {
	Project
	Coverage filesnap.Coverage `json:"coverage"`
	// Databases names the guarded databases that belong to it.
	Databases []string `json:"databases"`
	// Unguarded lists those that its settings mention, and that are not guarded.
	Unguarded []discover.Found `json:"unguarded_databases"`
	// Alert is its newest one that has not been recovered.
	Alert *Event `json:"alert,omitempty"`
	// Agents are those that have uhoh's hooks, and Heard says when each hook last ran here.
	Agents []install.Installation `json:"agents"`
	Heard  []Heard                `json:"hooks_heard"`
	// Effects are what has left the machine, newest first.
	Effects []Effect `json:"effects"`
}

func (a *App) describeProject(p *project) Project {
	d := Project{ID: p.marker, Name: p.Name, Path: filesnap.Printable(p.root), Snapshot: p.Head.State.Name(), SnapshotTime: p.Head.State.Time,
		Condition: a.condition(p.Source)}
	if d.State == Guarded && !fspath.IsFolder(p.root) {
		d.State = Missing
	}
	return d
}

// Projects lists the guarded projects, and with removed set the others that have history too. It scans none.
func (a *App) Projects(removed bool) ([]Project, error) {
	all, err := a.projects()
	list := []Project{}
	for _, p := range all {
		if removed || p.Status == ledger.Active {
			list = append(list, a.describeProject(p))
		}
	}
	return list, err
}

// ProjectStatuses describes the guarded projects. It first looks at those that
// are not among the watched ones, which the daemon keeps current.
func (a *App) ProjectStatuses(ctx context.Context, pl Place, watched []string) ([]ProjectStatus, error) {
	here, err := a.around(ctx, pl)
	if err != nil {
		return nil, err
	}
	all, err := a.projects()
	list := []ProjectStatus{}
	for _, p := range all {
		if chosen := pl.Project != ""; chosen && p.ID != here.ID || !chosen && p.Status != ledger.Active {
			continue
		}
		var failure error
		if p.Status == ledger.Active && !slices.Contains(watched, p.Name) {
			_, failure = a.snap(ctx, p, recovery.Look{Label: recovery.Label{Trigger: byCatchUp}})
		}
		s, err := a.projectStatus(ctx, p)
		s.fail(cmp.Or(failure, err))
		list = append(list, s)
	}
	return list, cmp.Or(err, ctx.Err())
}

// recentAlert is for how long a project's status points at an alert.
const recentAlert = 24 * time.Hour

func (a *App) projectStatus(ctx context.Context, p *project) (ProjectStatus, error) {
	s := ProjectStatus{Project: a.describeProject(p), Databases: []string{}, Unguarded: []discover.Found{}}
	s.Agents, s.Heard = a.installedAgents(p), a.heard(p)
	dbs, err := a.named("")
	if err == nil {
		s.Effects, err = a.effectsSince(p, time.Time{})
	}
	if err != nil {
		return s, err
	}
	own := map[int64]ledger.Source{p.ID: p.Source}
	for _, db := range dbs {
		if db.Project == p.ID {
			s.Databases, own[db.ID] = append(s.Databases, db.Name), db.Source
		}
	}
	s.Unguarded = append(s.Unguarded, p.unguarded(dbs)...)
	if s.Alert, err = a.standingAlert(ctx, p, own); err != nil {
		return s, err
	}
	s.Coverage, err = withStore(ctx, a, func(store recovery.Store) (filesnap.Coverage, error) { return cover(store, p.Head.State) })
	return s, err
}

// unguarded returns the databases that p's settings mention, and that are not among dbs.
func (p *project) unguarded(dbs []*database) []discover.Found {
	return slices.DeleteFunc(discover.Databases(p.root), func(found discover.Found) bool {
		return find(dbs, func(db *database) bool { return db.Address == found.Address }) != nil
	})
}

// standingAlert returns the newest recent loss of a project's sources that is an alert, and could still be recovered.
func (a *App) standingAlert(ctx context.Context, p *project, sources map[int64]ledger.Source) (*Event, error) {
	losses, err := a.unrecoveredAlerts(ctx, 0, time.Now().Add(-recentAlert))
	for _, e := range losses {
		if source, own := sources[e.SourceID]; own && !a.isMended(ctx, p, e) {
			return new(viewEvent(e, source)), err
		}
	}
	return nil, err
}

func cover(store recovery.Store, state recovery.State) (filesnap.Coverage, error) {
	picture, err := filesnap.NewHistory(store).Picture(state.Ref)
	if err != nil {
		return filesnap.Coverage{}, err
	}
	return picture.Coverage()
}
