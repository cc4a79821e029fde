package sqlite

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/sqlite/internal/capi"
	"uhoh/dbguard/sqlite/internal/changelog"
	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/dbguard/sqlite/internal/livefile"
	"uhoh/recovery"
	"uhoh/schemas"
)

// session is one transaction on the live file.
type session struct {
	reader
	release func()
	opened  os.FileInfo
	// told holds temporary tables that stand in for the shadow tables of an
	// index when they are read back: Apply has checked the index by other means.
	told map[schemas.ID]string
	// temporaries lists the temporary tables, which go with the connection.
	temporaries []string
	// spoiled says that an Apply failed half-way.
	spoiled bool

	// held and position are only set with a feed. position is where the session stands in it.
	held     *livefile.Held
	position engine.Position
}

// Begin locks the whole database, which is the only lock that SQLite has.
func (d *database) Begin(ctx context.Context, _ engine.Locks) (engine.Session, error) {
	const pause = 20 * time.Millisecond
	file, deadline := d.file(), time.Now().Add(d.options.LockTimeout)
	for {
		s := &session{reader: reader{file: file}, told: map[schemas.ID]string{}}
		err := s.begin(d.options.Feed != "")
		if err == nil {
			return s, nil
		}
		_ = s.Close()
		if !errors.Is(err, capi.ErrBusy) {
			return nil, explain(fmt.Errorf("open %s: %w", file, err))
		}
		if time.Now().After(deadline) {
			blocker := file.Blocker()
			if blocker == "" {
				blocker = "another connection"
			}
			return nil, recovery.WithHint(fmt.Errorf("%s is locked by %s; gave up after %s", file, blocker, d.options.LockTimeout),
				"end that transaction or stop the application, then run the command again")
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (s *session) begin(withFeed bool) (err error) {
	if s.release = s.file.Reserve(); s.release == nil {
		return capi.ErrBusy
	}
	if s.opened, err = os.Stat(string(s.file)); err != nil {
		return err
	}
	if withFeed {
		if s.held, err = s.file.Hold(); err != nil {
			return err
		}
	}
	if s.conn, err = capi.Open(string(s.file)); err != nil {
		return err
	}
	// While SQLite waits it keeps new readers out, so each wait is short. EXCLUSIVE
	// meets a reader now, where IMMEDIATE would meet it at the commit.
	if err := s.conn.Exec("PRAGMA busy_timeout = 30", "PRAGMA cache_size = -8192", "PRAGMA synchronous = FULL", "BEGIN EXCLUSIVE"); err != nil {
		return err
	}
	mode, err := s.conn.Text("PRAGMA main.journal_mode")
	if err != nil {
		return err
	}
	if s.wal = mode == "wal"; s.wal && withFeed {
		s.position = s.held.Position()
	}
	query, err := s.conn.Prepare(pageQuery)
	if err != nil {
		return err
	}
	s.pager = connectionPager{query}
	return s.readEncoding()
}

func (s *session) Survey(ctx context.Context) (*engine.Survey, error) {
	survey, err := s.reader.Survey(ctx)
	if err == nil && s.position != "" {
		survey.Position = s.position
		// What stands in for a table is not what the feed's next change will be to.
		unfollow(survey, append(unfollowable(survey.Catalog), slices.Collect(maps.Keys(s.told))...))
	}
	return survey, err
}

// claimNextCommit moves the position past the session's own commit. It rewrites
// the first page, so that there is such a commit even if the work changes nothing.
func (s *session) claimNextCommit() error {
	if s.position == "" {
		return nil
	}
	s.position = changelog.OneCommitAfter(s.position)
	version, err := s.conn.Int("PRAGMA main.user_version")
	if err != nil {
		return err
	}
	return s.conn.Exec(fmt.Sprint("PRAGMA main.user_version = ", version))
}

func (s *session) ReadTable(ctx context.Context, t *schemas.Table, sink engine.Sink) error {
	told, exists := s.told[t.ID]
	if !exists {
		return s.reader.ReadTable(ctx, t, sink)
	}
	if wanted, err := sink.Part(0, engine.Digest{}); err != nil || !wanted {
		return err
	}
	return queryRows(s.conn, fmt.Sprintf("SELECT %s FROM %s ORDER BY 1", ddl.List(t.Names()), told), sink)
}

func (s *session) Apply(ctx context.Context, work *engine.Work) error {
	defer s.conn.InterruptOn(ctx)()
	if err := s.claimNextCommit(); err != nil {
		s.spoiled = true
		return explain(orCancelled(ctx, err))
	}
	w := newWriter(work, connectionTarget{ctx, s.conn})
	w.temporaries = s.temporaries
	clear(s.told)
	settle := map[schemas.ID]func(){}
	affected := w.affectedVirtuals()
	for _, v := range affected {
		for _, id := range v.shadows {
			if t := work.Schema.To.Table(id); t.Layout.Derived {
				s.told[id] = w.asTold(t)
			}
		}
		settle[v.table.ID] = settler{w, v, s.conn}.prepare()
	}
	w.write()
	for _, v := range affected {
		if w.subject = v.table.ID; w.err == nil {
			settle[v.table.ID]()
		}
	}
	s.temporaries, s.spoiled = w.temporaries, s.spoiled || w.err != nil
	return explain(orCancelled(ctx, w.err))
}

func (s *session) Commit(context.Context) error {
	if s.spoiled {
		return errors.New("a recovery that failed half-way cannot be committed")
	}
	// In WAL mode SQLite would commit to a file that has no name any more.
	if now, err := os.Stat(string(s.file)); err != nil || !os.SameFile(s.opened, now) {
		return fmt.Errorf("%s was deleted or replaced during the recovery", s.file)
	}
	if err := s.conn.Exec("COMMIT"); err != nil {
		return fmt.Errorf("commit to %s: %w", s.file, err)
	}
	return nil
}

// Atomic implements [engine.Atomic].
func (*session) Atomic() {}

func (s *session) Close() error {
	if pager, ok := s.pager.(connectionPager); ok {
		pager.query.Close()
		s.pager = nil
	}
	if s.conn != nil {
		s.conn.Close()
	}
	s.held.Close()
	if s.release != nil {
		s.release()
	}
	return nil
}

// connectionTarget runs statements as they come.
type connectionTarget struct {
	ctx  context.Context
	conn *capi.Conn
}

func (t connectionTarget) Exec(statements ...string) error {
	if err := t.ctx.Err(); err != nil {
		return err
	}
	return t.conn.Exec(statements...)
}

func (t connectionTarget) Load(insert string, set engine.Rows) error {
	s, err := t.conn.Prepare(insert + " VALUES (?" + strings.Repeat(", ?", len(set.Columns)-1) + ")")
	if err != nil {
		return err
	}
	defer s.Close()
	return set.Each(func(row rows.Row) error {
		if err := t.ctx.Err(); err != nil {
			return err
		}
		if err := s.BindRow(row); err != nil {
			return err
		}
		return s.Run(nil)
	})
}
