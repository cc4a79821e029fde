package app

import (
	"cmp"
	"context"
	"os"

	"uhoh/dbguard/dsn"
	"uhoh/recovery"
	"uhoh/recovery/ledger"
	"uhoh/recovery/retention"
	"uhoh/recovery/store"
)

// Repair is what mending the data directory did.
type Repair struct {
	retention.Repaired
	// ReadAgain names the sources that were stored afresh.
	ReadAgain []string `json:"read_again"`
	// Abandoned is what was given up, if that was asked for.
	Abandoned *retention.Abandoned `json:"abandoned,omitempty"`
}

// Repair quarantines what is damaged, rebuilds the index, and stores again what
// the sources still have. With abandon, it then gives up what is still not whole.
func (a *App) Repair(ctx context.Context, abandon bool) (r Repair, err error) {
	if r.Repaired, err = retention.Repair(ctx, a.ledger, a.store); err != nil {
		return r, err
	}
	_ = os.RemoveAll(a.cachePath("")) // it may tell of events and objects that are gone
	health, err := a.Doctor(ctx)
	if r.ReadAgain = []string{}; err == nil && len(health.Affected) > 0 {
		r.ReadAgain, err = a.readAllAgain(ctx)
	}
	if err != nil || !abandon {
		return r, err
	}
	abandoned, err := retention.Abandon(ctx, a.ledger, a.store)
	r.Abandoned = &abandoned
	return r, err
}

func (a *App) readAllAgain(ctx context.Context) ([]string, error) {
	chosen, err := a.choose(ctx, Sources{})
	done := []string{}
	read := func(s ledger.Source, look func() (*recovery.Commit, error)) {
		if s.Status != ledger.Active {
			return
		}
		if _, err := look(); err != nil {
			a.notice("%s could not be read again: %v", s.Name, err)
		} else {
			done = append(done, s.Name)
		}
	}
	for _, db := range chosen.dbs {
		read(db.Source, func() (*recovery.Commit, error) {
			return withStore(ctx, a, func(store recovery.Store) (*recovery.Commit, error) {
				// A file's login is only its path, so it can be stored again too.
				if store.Distrust(); db.Kind == string(dsn.SQLite) {
					if err := a.save(store, db, sqliteTarget(db.Location)); err != nil {
						return nil, err
					}
				}
				return a.lookIn(ctx, store, db, recovery.Look{Full: true})
			})
		})
	}
	for _, p := range chosen.projects {
		read(p.Source, func() (*recovery.Commit, error) {
			return a.snap(ctx, p, recovery.Look{Full: true, Label: recovery.Label{Trigger: byRepair}})
		})
	}
	return done, cmp.Or(err, ctx.Err())
}

// BackUpLedger adds to the rotating copies of the ledger.
func (a *App) BackUpLedger(ctx context.Context) error { return a.ledger.Backup(ctx) }

// RestoreLedger puts the newest good backup in the place of a lost or damaged
// ledger. No App may be open. The next one has to Repair.
func RestoreLedger(ctx context.Context, o Options) (ledger.Restored, error) {
	key, err := store.OpenKey(ctx, o.Dir, o.MasterKey)
	if err != nil {
		return ledger.Restored{}, err
	}
	return ledger.RestoreLatest(ctx, o.Dir, key.Derive(ledgerKey))
}
