package mysql

import (
	"cmp"
	"context"
	"slices"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/schemas"
)

const (
	startSnapshot = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"
	// lockPatience is how long a table's writers get to leave a gap. They do not queue behind the wait.
	lockPatience    = 250 * time.Millisecond
	codeInterrupted = 1317
)

func (f *feedReader) ReadTable(ctx context.Context, t *schemas.Table, sink engine.Sink) error {
	if !f.follows(t) {
		return f.Reader.ReadTable(ctx, t, sink)
	}
	if f.setup.server.MariaDB {
		f.readAt[t.ID] = f.at.Place
	} else if err := f.snapshotUnderLock(ctx, t); err != nil {
		return spoiled(err)
	}
	if err := readTable(ctx, f.snapshot, t, engine.Digest{}, sink); err != nil {
		return spoiled(err)
	}
	// Without its pin, the table may have been another by then.
	return spoiled(f.pins.conn.exec(ctx, "DO 0"))
}

func (f *feedReader) connectSnapshot(ctx context.Context) (err error) {
	if f.snapshot, err = f.database.enter(ctx, readSettings); err == nil {
		f.snapshot.abandonable = true
		f.pins.watcher.alsoEnd(f.snapshot)
		go f.snapshot.keepAlive(time.Second)
	}
	return err
}

// snapshotUnderLock starts a snapshot whose place in MySQL's log is known for t,
// if its writers allow. A commit is logged before it can be seen, so only a
// moment at which t has none under way ties the two together.
func (f *feedReader) snapshotUnderLock(ctx context.Context, t *schemas.Table) (err error) {
	if f.snapshot == nil {
		if err := f.connectSnapshot(ctx); err != nil {
			return err
		}
		if f.locker, err = f.database.enter(ctx); err != nil {
			return err
		}
	}
	locked, err := f.lock(ctx, t)
	if err != nil {
		return err
	}
	if err := f.snapshot.exec(ctx, startSnapshot); err != nil {
		return err
	}
	status, err := readLogStatus(ctx, f.snapshot)
	// That this works proves that the lock was held throughout.
	if err = cmp.Or(err, f.locker.exec(ctx, "UNLOCK TABLES", "SET wait_timeout = DEFAULT")); err == nil && locked {
		f.readAt[t.ID] = status.end
	}
	return err
}

// lock reports whether it got the lock. Should we freeze, the server takes that back after a second.
func (f *feedReader) lock(ctx context.Context, t *schemas.Table) (bool, error) {
	if err := f.locker.exec(ctx, "SET wait_timeout = 1"); err != nil {
		return false, err
	}
	// The server cannot wait less than a second for a lock by itself.
	killed := make(chan error, 1)
	timer := time.AfterFunc(lockPatience, func() { killed <- f.snapshot.exec(ctx, "KILL QUERY "+f.locker.id) })
	err := f.locker.exec(ctx, "LOCK TABLES "+quoteName(t.Name)+" READ")
	if !timer.Stop() {
		// A kill that came too late for the lock is spent on a statement that does not matter.
		err = cmp.Or(unlessRefused(<-killed), unlessRefused(f.locker.exec(ctx, "DO 0")), err)
	}
	if hasCode(err, codeInterrupted) || hasCode(err, busyCodes...) {
		return false, nil
	}
	return err == nil, err
}

// rowsOnly passes on one table's rows. After anything else they cannot be taken back.
type rowsOnly struct {
	engine.ChangeSink
	table schemas.ID
}

func (s rowsOnly) Break(_ string, tables ...schemas.ID) error {
	if len(tables) == 0 || slices.Contains(tables, s.table) {
		return engine.ErrUnplaced
	}
	return nil
}

func (s rowsOnly) Commit(txn engine.Transaction) error {
	if txn.Cascades { // from the table to itself
		return engine.ErrUnplaced
	}
	return s.ChangeSink.Commit(txn)
}
