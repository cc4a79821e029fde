package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/schemas"
	"uhoh/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var (
	bothVersions = []testenv.Flavor{testenv.Postgres15, testenv.Postgres18}
	oneVersion   = bothVersions[:1]
)

// roles belong to the server, which tests that run at the same time share.
const roles = `DO $$ DECLARE name text; BEGIN
	FOREACH name IN ARRAY ARRAY['feed_owner', 'feed_writer'] LOOP
		BEGIN EXECUTE format('CREATE ROLE %I LOGIN CREATEDB PASSWORD ''pw''', name); EXCEPTION WHEN duplicate_object OR unique_violation THEN NULL; END;
	END LOOP;
END $$;`

const twoTables = `CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'one'), (2, 'two'); CREATE TABLE u (id int);`

// mirror is a guard at its simplest: it keeps every row in memory, and holds the feed against a real read at each look.
type mirror struct {
	*testing.T
	// db has the guard's login, and admin a superuser's.
	db, admin *testenv.Database
	feed      *database
	since     engine.Since
	rows      map[schemas.ID]multiset
	wakes     atomic.Int64
}

type multiset map[string]int

func (s multiset) Part(uint64, engine.Digest) (bool, error) { return true, nil }
func (s multiset) Wants(uint64, engine.Digest) bool         { return true }
func (s multiset) Row(row rows.Row) error                   { s.add(row, 1); return nil }

func (s multiset) add(row rows.Row, copies int) {
	if s[string(row)] += copies; s[string(row)] == 0 {
		delete(s, string(row))
	}
}

func open(t *testing.T, dsn string, o engine.Options) *database {
	t.Helper()
	dir := t.TempDir()
	o.WorkDir, o.LockTimeout = func() (string, error) { return dir, nil }, 20*time.Second
	d, err := Open(dsn, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return d.(*database)
}

// owned hands the database to a role that is no superuser.
func owned(t *testing.T, admin *testenv.Database) *testenv.Database {
	admin.Exec(t, roles+"ALTER DATABASE "+admin.Name+" OWNER TO feed_owner")
	return admin.As("feed_owner", "pw")
}

func newMirror(t *testing.T, db, admin *testenv.Database) *mirror {
	m := &mirror{T: t, db: db, admin: admin, feed: open(t, db.DSN, engine.Options{Feed: "first"})}
	m.install()
	return m
}

func (m *mirror) install() {
	m.Helper()
	m.check(m.feed.Install(m.Context()))
	m.look()
}

func asSuperuser(t *testing.T, flavors []testenv.Flavor, schema string, run func(*mirror)) {
	t.Parallel()
	testenv.Each(t, flavors, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, roles+schema)
		run(newMirror(t, db, db))
	})
}

func asOwner(t *testing.T, flavors []testenv.Flavor, schema string, run func(*mirror)) {
	t.Parallel()
	testenv.Each(t, flavors, func(t *testing.T, admin *testenv.Database) {
		db := owned(t, admin)
		db.Exec(t, schema)
		run(newMirror(t, db, admin))
	})
}

// asEither runs a case as a superuser on the newer server, and as a plain owner on the older.
func asEither(t *testing.T, schema string, run func(*mirror)) {
	t.Parallel()
	t.Run("superuser", func(t *testing.T) { asSuperuser(t, bothVersions[1:], schema, run) })
	t.Run("owner", func(t *testing.T) { asOwner(t, oneVersion, schema, run) })
}

func (m *mirror) superuser() bool { return m.db == m.admin }

func (m *mirror) check(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *mirror) exec(script string) {
	m.Helper()
	m.db.Exec(m.T, script)
}

func (m *mirror) want(db *testenv.Database, query, want string) {
	m.Helper()
	if got := db.Query(m.T, query); got != want {
		m.Fatalf("%s\ngot  %s\nwant %s", query, got, want)
	}
}

func (m *mirror) says(text any, words ...string) {
	m.Helper()
	for _, word := range words {
		if all := fmt.Sprintf("%+v", text); !strings.Contains(all, word) {
			m.Fatalf("%q is not in %s", word, all)
		}
	}
}

func (m *mirror) eventually(what string, holds func() bool) {
	m.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.Fatal("still waiting for", what)
		}
	}
}

func (m *mirror) tool(name string, args ...string) {
	m.Helper()
	if output, err := exec.Command(m.db.Server.Tool(name), args...).CombinedOutput(); err != nil {
		m.Fatalf("%s: %v\n%s", name, err, output)
	}
}

// elsewhere runs statements about the database from another one.
func (m *mirror) elsewhere(script string) {
	m.Helper()
	m.tool("psql", "--no-psqlrc", "--dbname="+strings.TrimSuffix(m.db.URL, m.db.Name)+"postgres", "--command="+script)
}

// listen returns once the latch is held.
func (m *mirror) listen() {
	ctx, stop := context.WithCancel(context.Background())
	var listening sync.WaitGroup
	listening.Go(func() { m.feed.Listen(ctx, func() { m.wakes.Add(1) }) })
	m.Cleanup(func() {
		stop()
		listening.Wait()
	})
	m.awaitLatch()
}

func (m *mirror) awaitLatch() {
	m.eventually("the latch", func() bool {
		return m.admin.Query(m.T, `SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = objid
			WHERE classid = d.tableoid AND mode = 'AccessShareLock' AND datname = current_database()`) != "0"
	})
}

// telling is what one look was told.
type telling struct {
	survey *engine.Survey
	// calls has a word for each call of the sink, with a run of equal ones as one.
	calls        []string
	transactions []engine.Transaction
	reasons      []string
	rows         map[schemas.ID]multiset
	// unsure lists the tables that the feed does not claim to give, or for the zero ID all.
	unsure map[schemas.ID]bool
}

func (t *telling) call(word string) error {
	if len(t.calls) == 0 || t.calls[len(t.calls)-1] != word {
		t.calls = append(t.calls, word)
	}
	return nil
}

func (t *telling) row(sign string, table *schemas.Table, row rows.Row, copies int) error {
	if t.rows[table.ID] != nil {
		t.rows[table.ID].add(row, copies)
	}
	return t.call(fmt.Sprintf("%s%s/%d", sign, table.Name, len(table.Fields)))
}

func (t *telling) Remove(table *schemas.Table, row rows.Row) error { return t.row("-", table, row, -1) }
func (t *telling) Add(table *schemas.Table, row rows.Row) error    { return t.row("+", table, row, 1) }

func (t *telling) Truncate(table *schemas.Table) error {
	clear(t.rows[table.ID])
	return t.call("!" + table.Name)
}

func (t *telling) Redefine(id schemas.ID) error {
	t.unsure[id] = true
	return t.call("~" + id.Name)
}

func (t *telling) Break(reason string, tables ...schemas.ID) error {
	if reason != "" {
		t.reasons = append(t.reasons, reason)
	}
	if tables == nil {
		tables = []schemas.ID{{}}
	}
	for _, id := range tables {
		t.unsure[id] = true
		_ = t.call("?" + id.Name)
	}
	return nil
}

func (t *telling) Commit(txn engine.Transaction) error {
	if t.transactions = append(t.transactions, txn); txn.DDL {
		return t.call("DDL")
	}
	return t.call(";")
}

// peek follows without keeping or releasing anything. It fails the test if a table is not what the feed claims.
func (m *mirror) peek() (told *telling, read map[schemas.ID]multiset) {
	m.Helper()
	m.eventually("a look that need not give way", func() bool {
		told, read = &telling{rows: map[schemas.ID]multiset{}, unsure: map[schemas.ID]bool{}}, map[schemas.ID]multiset{}
		for id, saved := range m.rows {
			told.rows[id] = maps.Clone(saved)
		}
		err := m.feed.Follow(m.Context(), m.since, func(r engine.FeedReader) (err error) {
			if told.survey, err = r.Survey(m.Context()); err == nil && m.since.Position != "" {
				err = r.Changes(m.Context(), told)
			}
			for id := range told.surveyed() {
				if read[id] = (multiset{}); err == nil {
					err = r.ReadTable(m.Context(), told.survey.Catalog.Table(id), read[id])
				}
			}
			return err
		})
		if !errors.Is(err, engine.ErrRetry) {
			m.check(err)
		}
		return err == nil
	})
	for id, facts := range told.surveyed() {
		was := m.since.Tables[id]
		continues := was.Identity == facts.Identity && maps.Equal(was.ColumnIdentity, facts.ColumnIdentity)
		if continues && m.since.Of(id) != "" && !told.unsure[id] && !told.unsure[schemas.ID{}] && !maps.Equal(told.rows[id], read[id]) {
			m.Fatalf("after %q, %s is\n%.2000s\nand not\n%.2000s", told.calls, id, fmt.Sprintf("%#v", read[id]), fmt.Sprintf("%#v", told.rows[id]))
		}
	}
	return told, read
}

func (t *telling) surveyed() map[schemas.ID]engine.TableFacts {
	if t.survey == nil {
		return nil
	}
	return t.survey.Tables
}

func (m *mirror) look() *telling {
	m.Helper()
	told, read := m.peek()
	s := told.survey
	m.rows, m.since = read, engine.Since{Catalog: s.Catalog, Tables: s.Tables, Position: s.Position, Later: map[schemas.ID]engine.Position{}}
	for id, facts := range s.Tables {
		if facts.Unfollowed {
			m.since.Later[id] = ""
		}
	}
	m.check(m.feed.Release(m.Context(), s.Position))
	return told
}

// expect looks, and compares the calls: +t/2 and -t/2 are rows of a table with
// two columns, !t its truncation, ~t its redefinition, ?t a break, and ; or DDL a commit.
func (m *mirror) expect(calls string) *telling {
	m.Helper()
	told := m.look()
	if got := strings.Join(told.calls, " "); got != calls {
		m.Fatalf("got  %s\nwant %s\n%q %q", got, calls, told.reasons, told.survey.FeedLimits)
	}
	return told
}

// expectFollowing waits for any mending, and checks that t's changes are told again.
func (m *mirror) expectFollowing() {
	m.Helper()
	m.eventually("the feed to work", func() bool {
		s := m.look().survey
		return s.Position != "" && !slices.ContainsFunc(slices.Collect(maps.Values(s.Tables)), func(f engine.TableFacts) bool { return f.Unfollowed })
	})
	m.exec("INSERT INTO t VALUES (777, 'probe'); DELETE FROM t WHERE id = 777")
	m.expect("+t/2 ; -t/2 ;")
}
