package postgres

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"uhoh/dbguard/internal/engine"
	"uhoh/testenv"
)

func surveyOf(t *testing.T, d *database) (text string) {
	t.Helper()
	read := func(r engine.Reader) error {
		s, err := r.Survey(t.Context())
		if err == nil {
			text = fmt.Sprintln(len(s.Tables), len(s.Counters), s.Gaps)
			for _, o := range s.Catalog.Objects() {
				text += fmt.Sprintln(o.ID, o.Definition, o.Needs, o.Unprotected)
			}
		}
		return err
	}
	err := d.Read(t.Context(), read)
	for errors.Is(err, engine.ErrRetry) {
		err = d.Read(t.Context(), read)
	}
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestFeedIsInNoSurveyAndLeavesNoTrace(t *testing.T) {
	asEither(t, twoTables+"CREATE TABLE heir () INHERITS (u); ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO feed_writer", func(m *mirror) {
		plain := open(m.T, m.db.DSN, engine.Options{})
		installed := surveyOf(m.T, plain)
		m.check(m.feed.Uninstall(m.Context()))
		m.check(m.feed.Uninstall(m.Context()))
		before := m.db.Dump(m.T)
		if diff := testenv.Diff(surveyOf(m.T, plain), installed); diff != "" || strings.Contains(before, "uhoh") {
			m.Fatal(diff, before)
		}
		for _, remove := range []func(){func() { m.exec(removeByHand) }, func() { m.check(m.feed.Uninstall(m.Context())) }} {
			m.install()
			once := m.db.Dump(m.T)
			m.install()
			if diff := testenv.Diff(once, m.db.Dump(m.T)); diff != "" {
				m.Fatal("installing twice:", diff)
			}
			remove()
			if diff := testenv.Diff(before, m.db.Dump(m.T)); diff != "" {
				m.Fatal(diff)
			}
		}
	})
}

// expectInert checks that a copy takes writes and DDL, and spools neither.
func (m *mirror) expectInert(copied *testenv.Database) {
	m.Helper()
	const count = "SELECT count(*) FROM _uhoh.spool"
	before := copied.Query(m.T, count)
	copied.Exec(m.T, "UPDATE t SET v = 'copy'; TRUNCATE u; CREATE TABLE more (id int); INSERT INTO more VALUES (1); DROP TABLE more")
	m.want(copied, count, before)
	m.want(copied, "SELECT count(*) FROM t WHERE v = 'copy'", "2")
}

// beside returns an empty database that the guard's login owns.
func (m *mirror) beside() *testenv.Database {
	db := m.db.Server.NewDatabase(m.T)
	if m.superuser() {
		return db
	}
	return owned(m.T, db)
}

func TestDumpsAndCopiesWork(t *testing.T) {
	asEither(t, twoTables, func(m *mirror) {
		dump := filepath.Join(m.TempDir(), "dump")
		m.exec("INSERT INTO u VALUES (1)")
		m.tool("pg_dump", "--format=custom", "--file="+dump, m.db.URL)
		restored := m.beside()
		m.tool("pg_restore", "--exit-on-error", "--dbname="+restored.URL, dump)
		m.expectInert(restored)

		m.listen()
		copied := m.beside()
		copied.Drop(m.T)
		m.elsewhere("CREATE DATABASE " + copied.Name + " TEMPLATE " + m.db.Name)
		m.expectInert(copied)
		m.expect("+u/1 ;")

		// A copy is nobody's, so another guard may have it.
		other := &mirror{T: m.T, db: copied, feed: open(m.T, copied.DSN, engine.Options{Feed: "second"})}
		other.install()
		other.expectFollowing()

		for range 2 {
			m.exec("DELETE FROM t")
			m.tool("pg_restore", "--clean", "--exit-on-error", "--dbname="+m.db.URL, dump)
			m.says(m.look().reasons, "replaced")
			m.expectFollowing()
			m.want(m.db, "SELECT count(*) FROM t", "2")
		}

		m.elsewhere("DROP DATABASE " + m.db.Name)
		m.elsewhere("CREATE DATABASE " + m.db.Name)
		m.look() // must leave room for the dump's own schema
		m.tool("pg_restore", "--exit-on-error", "--dbname="+m.db.URL, dump)
		m.expectFollowing()
	})
}

func TestSchemaCanBeDroppedAndReloaded(t *testing.T) {
	asEither(t, twoTables, func(m *mirror) {
		dump := filepath.Join(m.TempDir(), "dump")
		m.tool("pg_dump", "--schema=public", "--file="+dump, m.db.URL)
		m.exec("INSERT INTO u VALUES (1); DROP SCHEMA public CASCADE")
		if told := m.look(); told.calls[0] != "+u/1" || told.reasons != nil {
			m.Fatal(told.calls, told.reasons)
		}
		m.exec(`\i ` + dump)
		m.expectFollowing()
		m.want(m.db, "SELECT count(*) FROM pg_trigger", "8")
	})
}

func TestWritesGoOnWithoutOurSchema(t *testing.T) {
	asEither(t, twoTables, func(m *mirror) {
		application := m.db.Open(m.T)
		application.SetMaxOpenConns(1) // so that its plans are from before
		write := func() {
			_, err := application.Exec("UPDATE t SET v = v || 'x'; CREATE TABLE more (id int); DROP TABLE more")
			m.check(err)
		}
		for damage, limit := range map[string]string{removeByHand: "has been dropped", "DROP TABLE _uhoh.spool": "is missing"} {
			write()
			m.exec(damage)
			write()
			m.says(m.expect("?").reasons, "dropped")
			if s := m.look().survey; s.Position != "" {
				m.Fatal("it has come back by itself")
			} else {
				m.says(s.FeedLimits, limit, "db mode")
			}
			m.install()
			write()
			m.says(m.look().calls, "-t/2 +t/2")
		}
	})
}

func TestADropOfTheSpoolThatIsRolledBackCostsNoWrite(t *testing.T) {
	asSuperuser(t, bothVersions, twoTables, func(m *mirror) {
		m.exec("INSERT INTO u VALUES (1); BEGIN; DROP TABLE _uhoh.spool; INSERT INTO u VALUES (2); ROLLBACK; INSERT INTO u VALUES (3)")
		m.expect("+u/1 ; +u/1 ;")
	})
}

func TestSerializableTransactionsDoNotClashOverTheSpool(t *testing.T) {
	asEither(t, twoTables, func(m *mirror) {
		pool := m.db.Open(m.T)
		var open []*sql.Tx
		for range 2 {
			tx, err := pool.BeginTx(m.Context(), &sql.TxOptions{Isolation: sql.LevelSerializable})
			m.check(err)
			defer tx.Rollback()
			open = append(open, tx)
		}
		for range 2 {
			for i, statement := range []string{"UPDATE t SET v = v || 'x'", "INSERT INTO u SELECT count(*) FROM u"} {
				_, err := open[i].Exec(statement)
				m.check(err)
			}
			m.expect("")
		}
		m.check(errors.Join(open[0].Commit(), open[1].Commit()))
		m.expect("-t/2 +t/2 -t/2 +t/2 ; +u/1 ;")
	})
}

// Drivers ask for a new row's id with lastval(), which any draw from a sequence in their session would change.
func TestAWritersSessionIsAsWithoutTheFeed(t *testing.T) {
	const schema = `CREATE TABLE t (id serial PRIMARY KEY, v text); SELECT setval('t_id_seq', 700);
		CREATE TABLE parent (id int); CREATE TABLE heir () INHERITS (parent)`
	var script string
	for _, write := range []string{"INSERT INTO t (v) VALUES ('a')", "INSERT INTO t (v) SELECT repeat('b', 999) FROM generate_series(1, 300)", "UPDATE t SET v = v || 'c'",
		"DELETE FROM t WHERE id = 701", "INSERT INTO heir VALUES (1)", "TRUNCATE parent", "ALTER TABLE t ADD n int", "ALTER TABLE t DROP n", "CREATE TABLE u AS TABLE t", "DROP TABLE u"} {
		script += write + "; SELECT lastval(), random(), current_setting('search_path'), current_setting('TimeZone'), current_user = session_user;\n"
	}
	script = "SET TimeZone = 'Asia/Tokyo'; SELECT count(setseed(0.5));\n" + script
	asEither(t, schema, func(m *mirror) {
		plain := m.db.Server.NewDatabase(m.T)
		plain.Exec(m.T, schema)
		m.want(m.db, script, plain.Query(m.T, script))
		m.exec("CREATE OR REPLACE FUNCTION _uhoh.cap() RETURNS bigint LANGUAGE sql IMMUTABLE AS 'SELECT 0::bigint'")
		m.want(m.db, script, plain.Query(m.T, script))
	})
}

func TestAPublicationOfAllTablesLeavesTheSpoolOut(t *testing.T) {
	asSuperuser(t, oneVersion, twoTables+"CREATE PUBLICATION everything FOR ALL TABLES", func(m *mirror) {
		m.expectFollowing()
		m.want(m.db, "SELECT DISTINCT schemaname FROM pg_publication_tables", "public")
	})
}

func TestOnlyThoseWhoMayReadEverythingReadTheSpool(t *testing.T) {
	t.Parallel()
	testenv.Each(t, bothVersions, func(t *testing.T, admin *testenv.Database) {
		owner, writer := owned(t, admin), admin.As("feed_writer", "pw")
		owner.Exec(t, twoTables+"GRANT INSERT ON u TO feed_writer")
		admin.Exec(t, "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO feed_writer; ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO PUBLIC")
		m := newMirror(t, admin, admin)
		denied := func(db *testenv.Database) {
			_, err := db.Try("SELECT * FROM _uhoh.spool")
			m.says(err, "permission denied")
		}
		writer.Exec(t, "INSERT INTO u VALUES (1)")
		owner.Exec(t, "CREATE TABLE fresh (id int); INSERT INTO fresh VALUES (1)")
		denied(writer)
		m.says(m.expect("+u/1 ; ~fresh DDL +fresh/1 ;").transactions, "User:feed_writer", "User:feed_owner")

		dump, restored := filepath.Join(t.TempDir(), "dump"), admin.Server.NewDatabase(t)
		m.tool("pg_dump", "--format=custom", "--file="+dump, owner.URL)
		m.tool("pg_restore", "--exit-on-error", "--dbname="+restored.URL, dump)
		m.expectInert(restored)

		admin.Exec(t, "CREATE TABLE secret (id int)")
		m.look()
		denied(owner)
	})
}

func TestASecondGuardLeavesTheFeedAlone(t *testing.T) {
	asSuperuser(t, oneVersion, twoTables, func(m *mirror) {
		second := &mirror{T: m.T, db: m.db, feed: open(m.T, m.db.DSN, engine.Options{Feed: "second"})}
		m.exec("DELETE FROM t")
		offer, err := second.feed.Offer(m.Context())
		m.check(err)
		m.says(offer.Obstacle, "another uhoh", removeByHand)
		m.says(second.feed.Install(m.Context()), "another uhoh")
		m.says(second.look().survey.FeedLimits, "another uhoh")
		m.check(second.feed.Uninstall(m.Context()))
		m.expect("-t/2 ;")

		m.exec(removeByHand)
		second.install()
		second.expectFollowing()
	})
}

func TestOfferNamesTheGrantThatGivesMore(t *testing.T) {
	t.Parallel()
	testenv.Each(t, oneVersion, func(t *testing.T, admin *testenv.Database) {
		owner, m := owned(t, admin), &mirror{T: t}
		offerTo := func(dsn string) engine.Offer {
			offer, err := open(t, dsn, engine.Options{}).Offer(t.Context())
			m.check(err)
			return offer
		}
		admin.Exec(t, "CREATE TABLE theirs (id int); GRANT SELECT ON theirs TO feed_owner")
		m.says(offerTo(admin.As("feed_writer", "pw").DSN).Obstacle, "GRANT CREATE ON DATABASE "+admin.Name+" TO feed_writer")
		m.says(offerTo(admin.DSN+"?default_transaction_read_only=on").Obstacle, "read-only")
		m.says(offerTo(owner.DSN).Obstacle, "owns none of the tables")
		owner.Exec(t, twoTables)
		if offer := offerTo(admin.DSN); offer.Mode != "triggers" || offer.Obstacle != "" || offer.Limits != nil || !strings.Contains(offer.Installs, "event triggers") {
			t.Errorf("got %+v", offer)
		}
		m.says(offerTo(owner.DSN), "Obstacle: Installs:the schema _uhoh", "other owners", "superuser")
		m.want(admin, "SELECT to_regnamespace('_uhoh')", "NULL")

		m = newMirror(t, owner, admin)
		m.exec("DELETE FROM t")
		m.says(m.expect("-t/2 ;").survey.FeedLimits, "compared by content: theirs")
		m.says(offerTo(admin.DSN).Obstacle, "belongs to role feed_owner")
	})
}
