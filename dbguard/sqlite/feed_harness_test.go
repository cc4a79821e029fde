//go:build unix

package sqlite

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/sqlite/internal/sqlitetest"
	"uhoh/schemas"
)

// listener follows a database as the guard does. Its tail is only polled by
// poll and by looks, so a test decides how far behind it is.
type listener struct {
	*subject
	t    *testing.T
	db   *database
	last picture
	// later is for the next look's Since.
	later map[schemas.ID]engine.Position
}

// keptLog has a connection keep its log, and fill it without a pause.
const keptLog = "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0; PRAGMA synchronous = OFF;"

func openFeed(t *testing.T, s *subject) *listener {
	db, err := Open(s.DSN, engine.Options{WorkDir: func() (string, error) { return s.workDir, nil }, LockTimeout: time.Minute, Feed: "test"})
	must(t, err)
	return &listener{subject: &subject{s.Database, db, s.workDir}, t: t, db: db.(*database)}
}

// listen takes the first picture, with a follower that nothing runs in the background.
func (l *listener) listen() *listener {
	f, err := newFollower(l.t.Context(), l.db)
	must(l.t, err)
	l.db.follower.Store(f)
	l.t.Cleanup(f.close)
	l.follow()
	return l
}

// listenForReal takes the first picture once Listen runs, and returns its wake-ups.
func (l *listener) listenForReal() <-chan struct{} {
	ctx, stop := context.WithCancel(context.Background())
	woken, done := make(chan struct{}, 1), make(chan struct{})
	go func() {
		defer close(done)
		l.db.Listen(ctx, func() {
			select {
			case woken <- struct{}{}:
			default:
			}
		})
	}()
	l.t.Cleanup(func() { stop(); <-done })
	<-woken
	l.follow()
	return woken
}

// connected returns a listener, and an application that keeps the log.
func connected(t *testing.T, script string) (*listener, func(sql string)) {
	s := newSubject(t, script)
	a := sqlitetest.Start(t, s.Database)
	run := func(sql string) { t.Helper(); must(t, a.Run(sql)) }
	run(keptLog + "CREATE TABLE first (a); DROP TABLE first;")
	return openFeed(t, s).listen(), run
}

func (l *listener) poll() { _, _ = l.db.follower.Load().tail.Poll() }

// told is what a look was told: a line for each transaction, such as "t +2 -1", and for each break.
type told struct {
	lines []string
	// tables is the last picture with the changes. Those that had to be read are left out.
	tables map[schemas.ID]map[string]int
	counts map[string][2]int
	notes  []string
}

func (c *told) change(t *schemas.Table, row rows.Row, by, side int) error {
	count := c.counts[t.Name]
	count[side]++
	c.counts[t.Name] = count
	if table := c.tables[t.ID]; table != nil {
		if table[string(row)] += by; table[string(row)] < 0 {
			return fmt.Errorf("%s never had %.60q", t.Name, row)
		} else if table[string(row)] == 0 {
			delete(table, string(row))
		}
	}
	return nil
}

func (c *told) Add(t *schemas.Table, row rows.Row) error    { return c.change(t, row, 1, 0) }
func (c *told) Remove(t *schemas.Table, row rows.Row) error { return c.change(t, row, -1, 1) }
func (*told) Truncate(*schemas.Table) error                 { return errors.New("SQLite has no TRUNCATE") }

func (c *told) Redefine(id schemas.ID) error {
	delete(c.tables, id)
	c.notes = append(c.notes, "redefine "+id.Name)
	return nil
}

func (c *told) Break(reason string, tables ...schemas.ID) error {
	words := []string{"break"}
	for _, id := range tables {
		delete(c.tables, id)
		words = append(words, id.Name)
	}
	if len(tables) == 0 {
		clear(c.tables)
	}
	c.lines = append(c.lines, strings.TrimSpace(strings.Join(append(words, reason), " ")))
	return nil
}

func (c *told) Commit(txn engine.Transaction) error {
	if (txn.ID == "") != txn.Net || txn.Time.IsZero() {
		return errors.New("a transaction lacks its id or time")
	}
	for _, name := range slices.Sorted(maps.Keys(c.counts)) {
		c.notes = append(c.notes, fmt.Sprintf("%s +%d -%d", name, c.counts[name][0], c.counts[name][1]))
	}
	if txn.Net {
		c.notes = append(c.notes, "net")
	}
	if txn.DDL {
		c.notes = append(c.notes, "ddl")
	}
	c.lines, c.notes = append(c.lines, strings.Join(c.notes, ", ")), nil
	clear(c.counts)
	return nil
}

func multiset(rows []string) map[string]int {
	set := map[string]int{}
	for _, row := range rows {
		set[row]++
	}
	return set
}

// peek looks without releasing. It checks that the changes lead to the rows that are read.
func (l *listener) peek() (lines []string, now picture) {
	l.t.Helper()
	var since engine.Since
	if l.last.Survey != nil {
		since = engine.Since{Catalog: l.last.Catalog, Tables: l.last.Tables, Position: l.last.Position, Later: l.later}
	}
	c := &told{tables: map[schemas.ID]map[string]int{}, counts: map[string][2]int{}}
	for id, table := range l.last.tables {
		c.tables[id] = multiset(table.rows)
	}
	err := engine.ErrRetry
	for errors.Is(err, engine.ErrRetry) && l.t.Context().Err() == nil {
		err = l.db.Follow(l.t.Context(), since, func(r engine.FeedReader) (err error) {
			if now, err = takePicture(l.t, r); err != nil || since.Position == "" {
				return err
			}
			return r.Changes(l.t.Context(), c)
		})
	}
	must(l.t, err)
	for id, replayed := range c.tables {
		if since.Position != "" && now.tables[id] != nil && !now.Tables[id].Unfollowed && !maps.Equal(replayed, multiset(now.rowsOf(id))) {
			l.t.Fatalf("%s has %d rows, which are not the %d that %.300q lead to", id, len(now.rowsOf(id)), len(replayed), c.lines)
		}
	}
	return c.lines, now
}

func (l *listener) follow() (lines []string) {
	l.t.Helper()
	lines, l.last = l.peek()
	l.later = nil
	must(l.t, l.db.Release(l.t.Context(), l.last.Position))
	return lines
}

// expectTrue holds the last picture against a copy of the file, which owes nothing to the mirror.
func (l *listener) expectTrue() {
	l.t.Helper()
	want := l.look(l.t)
	expectSame(l.t, want, l.last)
	for id := range want.tables {
		if !slices.Equal(want.rowsOf(id), l.last.rowsOf(id)) {
			l.t.Fatalf("the mirror's %s is not the file's", id)
		}
	}
}

func (l *listener) expectTold(want ...string) {
	l.t.Helper()
	if got := l.follow(); !slices.Equal(got, want) {
		l.t.Fatalf("\n got %q\nwant %q", got, want)
	}
	l.expectTrue()
}
