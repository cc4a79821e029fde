package postgres

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/recovery"
	"uhoh/schemas"
)

// sessionStall is how long the server keeps a recovery's locks after its last word.
const sessionStall = 20 * time.Second

var errLocked = errors.New("locked")

// session is a recovery: one transaction, which sees a snapshot from after its locks.
type session struct {
	d *database
	// mu keeps the heartbeat off the connection while it is in use.
	mu      sync.Mutex
	reader  reader
	locks   engine.Locks
	written bool
	done    chan struct{}
}

func (d *database) Begin(ctx context.Context, locks engine.Locks) (engine.Session, error) {
	if d.awaitsFeed {
		d.awaitsFeed = d.Install(ctx) != nil // a recovery does not need the feed, and the next look says what is wrong
	}
	c, err := d.connect(ctx, d.config.Database)
	if err != nil {
		return nil, tidy(err)
	}
	if err := d.lock(ctx, c, locks); err != nil {
		c.close()
		return nil, err
	}
	s := &session{d: d, reader: reader{conn: c, known: &d.known}, locks: locks, done: make(chan struct{})}
	go s.heartbeat()
	return s, nil
}

// lock takes all locks at once or none, again and again: the application never
// queues behind us for long, and we never ask for more while holding some.
func (d *database) lock(ctx context.Context, c *conn, locks engine.Locks) error {
	altered := slices.Clone(locks.Alter)
	if locks.Work != nil {
		for _, o := range suspended(locks.Work) {
			for _, id := range constrained(o) {
				altered = append(altered, locks.Work.Schema.From.Family(id)...)
			}
		}
	}
	tables := map[string][]string{}
	for mode, ids := range map[string][]schemas.ID{"ACCESS EXCLUSIVE": altered, "EXCLUSIVE": locks.Write} {
		for _, id := range ids {
			tables[mode] = append(tables[mode], quoteTable(id))
		}
	}
	for _, id := range locks.Read {
		// Holding off writers takes the right to write.
		var mode string
		err := c.QueryRow(ctx, `SELECT CASE WHEN has_table_privilege($1::text, 'UPDATE, DELETE, TRUNCATE') THEN 'SHARE' ELSE 'ACCESS SHARE' END`,
			quoteTable(id)).Scan(&mode)
		if err != nil {
			return tidy(err)
		}
		tables[mode] = append(tables[mode], quoteTable(id))
	}
	wanted := slices.Concat(altered, locks.Write, locks.Read)
	begin := "BEGIN ISOLATION LEVEL REPEATABLE READ READ WRITE; " + c.settings(sessionStall) + lockSQL(tables)
	for deadline := time.Now().Add(d.options.LockTimeout); ; time.Sleep(lockWait / 4) {
		err := c.run(ctx, begin)
		if !isLockWait(err) || ctx.Err() != nil {
			return adviseOwner(err)
		}
		if err := c.run(ctx, "ROLLBACK"); err != nil {
			return tidy(err)
		}
		if time.Now().After(deadline) {
			return d.blocked(ctx, errLocked, wanted)
		}
		if err := d.evictVacuum(ctx, c, wanted); err != nil {
			return tidy(err)
		}
	}
}

// evictVacuum ends autovacuum's work on the tables, which a mass change is likely
// to have started. It only yields to someone who has waited for deadlock_timeout,
// so this waits that long, holding nothing, in a mode that no read or write queues behind.
func (d *database) evictVacuum(ctx context.Context, c *conn, tables []schemas.ID) error {
	for _, id := range tables {
		err := c.run(ctx, fmt.Sprintf("BEGIN; SET LOCAL lock_timeout = %d; LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE",
			d.options.LockTimeout.Milliseconds(), quoteTable(id)))
		// A table that is held by something else, or that we may not lock, shows at the next try.
		if ended := c.run(ctx, "ROLLBACK"); ended != nil || isLockWait(err) {
			return ended
		}
	}
	return nil
}

func adviseOwner(err error) error {
	if code(err) != "42501" {
		return tidy(err)
	}
	return recovery.WithHint(tidy(err), "recover as the tables' owner: add --into with that login's connection string for the same database, or use --export")
}

// heartbeat keeps the transaction alive while the guard plans, and no longer than the process runs.
func (s *session) heartbeat() {
	for {
		select {
		case <-s.done:
			return
		case <-time.After(sessionStall / 4):
		}
		_ = s.use(func() error { return s.reader.conn.run(context.Background(), "SELECT") }) // a failure shows at the next call
	}
}

func (s *session) use(work func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return work()
}

// explain names whoever kept a statement waiting.
func (s *session) explain(ctx context.Context, err error) error {
	if isLockWait(err) && ctx.Err() == nil {
		return s.d.blocked(ctx, errLocked, nil)
	}
	return tidy(err)
}

func (s *session) Survey(ctx context.Context) (survey *engine.Survey, err error) {
	err = s.use(func() error {
		if survey, err = s.reader.Survey(ctx); err != nil {
			return err
		}
		return s.place(ctx, survey)
	})
	if err == nil && s.written {
		survey.Version = ""
	}
	return survey, s.explain(ctx, err)
}

func (s *session) ReadTable(ctx context.Context, t *schemas.Table, sink engine.Sink) error {
	return s.explain(ctx, s.use(func() error { return s.reader.ReadTable(ctx, t, sink) }))
}

func (s *session) Apply(ctx context.Context, work *engine.Work) error {
	s.written = true
	// Functions behind indexes and defaults expect the usual search path.
	steps := append([]step{{sql: "SET LOCAL search_path TO DEFAULT; SET LOCAL max_parallel_workers_per_gather TO DEFAULT"}}, script(work)...)
	steps, err := s.besideFeed(ctx, work, steps)
	if err != nil {
		return s.explain(ctx, err)
	}
	for _, step := range steps {
		err := s.use(func() error { return s.run(ctx, step) })
		if c := code(err); strings.HasPrefix(c, "23") || strings.HasPrefix(c, "22") || c == "2BP01" || c == "42P07" || c == "42710" {
			return recovery.WithHint(recovery.Errorf(recovery.ErrConflict, "later work is in the way: %w", tidy(err)),
				"leave out the rows concerned with --where, recover --into another database, or take back all since with `uhoh db restore`")
		} else if c == "42501" {
			return adviseOwner(err)
		} else if err != nil {
			if subject := subjectOf(step.sql); strings.HasPrefix(c, "42") && subject != "" {
				return fmt.Errorf("%s: %w", subject, tidy(err))
			}
			return s.explain(ctx, err)
		}
	}
	return nil
}

func (s *session) run(ctx context.Context, step step) error {
	if step.rows == nil {
		return s.reader.conn.run(ctx, step.sql)
	}
	r, w := io.Pipe()
	produced := make(chan error)
	go func() {
		buffered := bufio.NewWriterSize(w, 64<<10)
		err := writeRows(buffered, step.rows)
		if err == nil {
			err = buffered.Flush()
		}
		w.CloseWithError(err)
		produced <- err
	}()
	_, err := s.reader.conn.PgConn().CopyFrom(ctx, r, step.sql)
	_ = r.Close()
	if cause := <-produced; cause != nil && !errors.Is(cause, io.ErrClosedPipe) {
		return cause
	}
	return err
}

func (s *session) Commit(ctx context.Context) error {
	return tidy(s.use(func() error {
		tag, err := s.reader.conn.Exec(ctx, "COMMIT")
		if err == nil && tag.String() != "COMMIT" {
			err = errors.New("the server rolled the transaction back")
		}
		return err
	}))
}

// Atomic implements [engine.Atomic].
func (*session) Atomic() {}

func (s *session) Close() error {
	close(s.done)
	return s.use(func() error {
		// Rolling back here, and not by leaving, frees the locks before we return.
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		if s.reader.conn.PgConn().TxStatus() != 'I' {
			_ = s.reader.conn.run(ctx, "ROLLBACK")
		}
		s.reader.conn.close()
		return nil
	})
}
