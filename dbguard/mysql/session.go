package mysql

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/recovery"
	"uhoh/schemas"
)

// frozenTimeout is how long the server leaves its locks to a process that has stopped.
const frozenTimeout = 20 * time.Second

// session is a recovery on two connections. One under LOCK TABLES can touch no
// other table, so the second reads the catalog and builds new tables.
type session struct {
	database      *database
	locking, side *conn
	// locked holds the tables that are locked for writing.
	locked map[schemas.ID]bool
	// sequences holds those that had to be locked with them.
	sequences map[schemas.ID]*conn

	plan *plan
	// pending says that Apply left a transaction open.
	pending bool
	// snapshot is set once the locks are gone, and sees the rows of their last moment.
	snapshot *conn
	// snapshotAt is that moment's place in the feed.
	snapshotAt engine.Position
	failed     bool
}

func (d *database) Begin(ctx context.Context, locks engine.Locks) (engine.Session, error) {
	s := &session{database: d, locked: map[schemas.ID]bool{}}
	for _, id := range slices.Concat(locks.Write, locks.Alter) {
		s.locked[id] = true
	}
	if err := s.begin(ctx, locks); err != nil {
		s.disconnect()
		return nil, err
	}
	return s, nil
}

func (s *session) begin(ctx context.Context, locks engine.Locks) (err error) {
	if s.locking, err = s.database.enterToWrite(ctx); err != nil {
		return err
	}
	if s.side, err = s.database.enterToWrite(ctx); err != nil {
		return err
	}
	if err := s.excludeOthers(ctx); err != nil {
		return err
	}
	if err := dropLeftovers(ctx, s.locking); err != nil {
		return s.explain(ctx, err)
	}
	sequences, err := sequencesToLock(ctx, s.side, locks)
	if err != nil {
		return err
	}
	s.sequences = map[schemas.ID]*conn{}
	for _, id := range sequences {
		s.sequences[id] = s.locking
	}
	return s.lock(ctx, locks.Read, slices.Concat(locks.Write, locks.Alter, sequences))
}

func (d *database) enterToWrite(ctx context.Context) (*conn, error) {
	c, err := d.enter(ctx, writeSettings, d.lockTimeoutSetting(),
		fmt.Sprintf("SET wait_timeout = %d, net_write_timeout = %d", int(frozenTimeout.Seconds()), int(3*frozenTimeout.Seconds())))
	if err != nil {
		return nil, err
	}
	// These exist on some servers and for some logins. Left on, they add a primary
	// key to a table that had none, or refuse it.
	for _, name := range []string{"sql_generate_invisible_primary_key", "sql_require_primary_key"} {
		if err := unlessRefused(c.exec(ctx, "SET "+name+" = 0")); err != nil {
			c.close()
			return nil, err
		}
	}
	go c.keepAlive(frozenTimeout / 10)
	return c, nil
}

func (d *database) lockTimeoutSetting() string {
	return fmt.Sprintf("SET lock_wait_timeout = %d, innodb_lock_wait_timeout = %[1]d", int(math.Ceil(d.options.LockTimeout.Seconds())))
}

func (s *session) Survey(ctx context.Context) (*engine.Survey, error) {
	listing, err := listRelations(ctx, s.side)
	if err != nil {
		return nil, err
	}
	survey, err := takeSurvey(ctx, s.side, listing, s.sequences)
	if err == nil && s.pending {
		s.plan.addPending(survey)
	}
	if err == nil {
		err = s.placeInFeed(ctx, survey)
	}
	return survey, s.explain(ctx, err)
}

// addPending shows in survey what Commit has yet to do, because doing it would commit.
func (p *plan) addPending(survey *engine.Survey) {
	objects := slices.Clone(survey.Catalog.Objects())
	for _, t := range p.changed {
		for _, trigger := range t.resume {
			objects = append(objects, trigger.Object)
		}
	}
	survey.Catalog = schemas.NewCatalog(objects)
	for i, now := range survey.Counters {
		for _, c := range p.counters {
			if c.Object == now.Object {
				survey.Counters[i].Value = nextValue(c)
			}
		}
	}
}

func (s *session) ReadTable(ctx context.Context, t *schemas.Table, sink engine.Sink) error {
	c := s.locking
	if s.snapshot != nil {
		c = s.snapshot
	}
	return readTable(context.WithoutCancel(ctx), c, t, engine.Digest{}, cancellableSink{sink, ctx})
}

func (s *session) Apply(ctx context.Context, work *engine.Work) error {
	if s.plan != nil {
		return errors.New("a session applies one piece of work")
	}
	p, err := newPlan(work, s.database.name)
	if err != nil {
		return err
	}
	for _, id := range p.tablesToLock() {
		if !s.locked[id] {
			return fmt.Errorf("%s is not locked for writing", id)
		}
	}
	if err := p.checkTriggersVisible(ctx, s.side); err != nil {
		return err
	}
	s.plan, p.locked = p, s.locked
	side, out := &liveRunner{ctx: ctx, conn: s.side}, &liveRunner{ctx: ctx, conn: s.locking}
	err = s.apply(ctx, side, out)
	s.failed = err != nil
	switch {
	case err == nil:
		return nil
	case side.changed || out.changed:
		return partlyDone(s.explain(ctx, err))
	case hasCode(err, constraintCodes...):
		return recovery.Errorf(recovery.ErrConflict, "%w", err)
	}
	return s.explain(ctx, err)
}

func partlyDone(err error) error {
	return recovery.WithHint(fmt.Errorf("%w; the recovery is partly done", err), "remove the cause and run the same command again")
}

func (s *session) apply(ctx context.Context, side, out runner) error {
	if err := s.plan.prepare(side); err != nil {
		return err
	}
	if err := s.plan.rehearse(out); err != nil {
		return err
	}
	if err := s.plan.write(out); err != nil {
		return err
	}
	if s.pending = s.plan.Empty(); s.pending {
		return nil
	}
	return s.complete(ctx, out)
}

func (s *session) complete(ctx context.Context, out runner) (err error) {
	if err := s.plan.finish(out); err != nil || !s.plan.needsPublishing() {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := s.plan.addLateChecks(&liveRunner{ctx: ctx, conn: s.side}); err != nil {
		return err
	}
	// The guard has yet to verify the rows, and the application is about to write again.
	if s.snapshot, err = s.database.enterToWrite(ctx); err != nil {
		return err
	}
	if err := s.snapshot.exec(ctx, "START TRANSACTION WITH CONSISTENT SNAPSHOT"); err != nil {
		return err
	}
	if s.snapshotAt, err = s.position(ctx); err != nil {
		return err
	}
	if err := unlock(out); err != nil {
		return err
	}
	return s.plan.publish(out)
}

func (s *session) Commit(ctx context.Context) error {
	if s.failed {
		return errors.New("a recovery that failed cannot be committed")
	}
	if !s.pending {
		return nil
	}
	out := &liveRunner{ctx: ctx, conn: s.locking}
	err := s.explain(ctx, s.complete(ctx, out))
	if s.pending, s.failed = false, err != nil; s.failed && out.changed {
		return partlyDone(err)
	}
	return err
}

func (s *session) Close() error {
	defer s.disconnect()
	if s.locking == nil {
		return nil
	}
	ctx := context.Background()
	s.snapshot.close()
	_ = s.side.exec(ctx, "ROLLBACK") // a lost connection has rolled back too
	if s.pending || s.failed {
		if err := s.repair(ctx); err != nil {
			return err
		}
	}
	// Hanging up unlocks as well, but only some time after we return.
	_ = s.locking.exec(ctx, "ROLLBACK", "UNLOCK TABLES", "DO RELEASE_LOCK("+s.lockName()+")")
	return nil
}

func (s *session) disconnect() {
	s.locking.close()
	s.side.close()
	s.locking, s.side = nil, nil
}
