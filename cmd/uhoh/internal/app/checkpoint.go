package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"uhoh/cmd/uhoh/internal/fspath"
	"uhoh/recovery"
)

// retryPatience is what a checkpoint spends on a database that was already out of reach.
const retryPatience = 2 * time.Second

// databasesOf returns the guarded databases of a project's checkpoints.
func (a *App) databasesOf(p *project) ([]*database, error) {
	dbs, err := a.named("")
	if err != nil || !a.Config().DBGuard.Enabled {
		return nil, err
	}
	projects, err := a.projects()
	return slices.DeleteFunc(dbs, func(db *database) bool { return !p.shares(db, projects) }), err
}

// shares reports whether db is p's own, of no project, or a file in p, as one of a project inside another is.
func (p *project) shares(db *database, projects []*project) bool {
	_, within := fspath.Inside(p.root, db.Location)
	return within || find(projects, func(other *project) bool { return other.ID == db.Project && other.ID != p.ID }) == nil
}

// checkpoint looks at a project's folder and databases at once, and returns where each stands, the
// folder first. A source that cannot be read before ctx ends has a mark all the same, which says so.
func (a *App) checkpoint(ctx context.Context, p *project) ([]recovery.Mark, error) {
	dbs, err := a.databasesOf(p)
	if err != nil {
		return nil, err
	}
	var failures sync.Map
	var looks sync.WaitGroup
	for _, db := range dbs {
		looks.Go(func() { failures.Store(db.ID, a.settleDatabase(ctx, db)) })
	}
	if !a.watchOf(p.ID).catchUp(ctx) {
		_, err := a.snap(ctx, p, recovery.Look{Label: recovery.Label{Trigger: byCheckpoint}})
		failures.Store(p.ID, err)
	}
	looks.Wait()
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}
	if dbs, err = a.databasesOf(p); err != nil { // the scan may have found one
		return nil, err
	}
	marks, err := a.marks(p, dbs)
	for i, m := range marks {
		if failure, _ := failures.Load(m.Source); failure != nil {
			marks[i].Failure = strings.ReplaceAll(fmt.Sprint(failure), context.DeadlineExceeded.Error(), "it took too long")
			marks[i].Failed = time.Now().UTC()
		}
	}
	return marks, err
}

// marks returns where the folder and the databases stood at their last looks.
func (a *App) marks(p *project, dbs []*database) ([]recovery.Mark, error) {
	mark, err := a.ledger.Mark(p.ID)
	marks := []recovery.Mark{mark}
	for _, db := range dbs {
		if mark, failure := a.ledger.Mark(db.ID); failure != nil {
			return nil, failure
		} else if !mark.State.Ref.IsZero() {
			marks = append(marks, mark)
		}
	}
	return marks, err
}

// settleDatabase leaves no change of db unrecorded, and no group open.
func (a *App) settleDatabase(ctx context.Context, db *database) error {
	if db.Head.Failure != nil {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, retryPatience)
		defer cancel()
	}
	if !a.watchOf(db.ID).catchUp(ctx) {
		_, err := a.look(ctx, db, recovery.Look{})
		return err
	}
	if head, err := a.ledger.Head(db.ID); err != nil || len(head.Groups) == 0 {
		return err
	}
	return (&recovery.Keeper{ID: db.ID, Ledger: a.ledger}).CloseGroups(ctx)
}

// moment is a project at a checkpoint that has just been taken. While it lasts, no other process begins or ends an operation there.
type moment struct {
	*project
	marks []recovery.Mark
}

// atCheckpoint takes a checkpoint, and runs work on it.
func atCheckpoint[T any](ctx context.Context, a *App, p *project, work func(moment) (T, error)) (none T, err error) {
	unlock, err := a.ledger.LockOperations(ctx, p.ID)
	if err != nil {
		return none, err
	}
	defer unlock()
	marks, err := a.checkpoint(ctx, p)
	if err != nil {
		return none, err
	}
	return work(moment{p, marks})
}

// complete fails if the folder was not captured, and tells the user of each database that was not.
func (a *App) complete(at moment) error {
	if failure := at.marks[0].Failure; failure != "" {
		return recovery.WithHint(fmt.Errorf("cannot take a checkpoint of %s: %s", at.Name, failure), "mend that, and run this again")
	}
	for _, m := range at.marks {
		if db, err := a.byID(m.Source); err == nil && m.Failure != "" {
			a.notice("The checkpoint has %s as of %s, since it cannot be read now: %s", db.Name, m.State.Seen.Local().Format(time.DateTime), m.Failure)
		}
	}
	return nil
}

// Root returns the top folder of a place's project. It starts to guard a folder that is in none.
func (a *App) Root(ctx context.Context, pl Place) (string, error) {
	p, err := a.guarded(ctx, pl)
	if err != nil {
		return "", err
	}
	return p.root, nil
}

// guardByTheWay starts to guard a folder for a command that is about something else.
func (a *App) guardByTheWay(ctx context.Context, dir string) error {
	if _, err := a.AddProject(ctx, Place{Dir: dir}); err != nil {
		return err
	}
	a.notice("%s was not guarded, and now is. `uhoh status` says what is kept.", dir)
	if a.options.WakeDaemon != nil {
		a.options.WakeDaemon(ctx)
	}
	return nil
}

// guarded returns the project of a place. It starts to guard a folder that is in none.
func (a *App) guarded(ctx context.Context, pl Place) (*project, error) {
	p, err := a.locate(ctx, pl)
	if missing, none := errors.AsType[*noProject](err); none && pl.Project == "" {
		if err := a.guardByTheWay(ctx, missing.dir); err != nil {
			return nil, err
		}
		return a.locate(ctx, pl)
	}
	if err == nil {
		err = p.mustBeGuarded()
	}
	return p, err
}
