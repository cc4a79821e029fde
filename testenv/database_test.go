package testenv

import (
	"strings"
	"testing"
)

func TestMain(m *testing.M) { Main(m) }

func TestQueryPrintsAlikeOnEveryEngine(t *testing.T) {
	Each(t, Flavors, func(t *testing.T, db *Database) {
		db.Exec(t, "CREATE TABLE t (id int, s text); INSERT INTO t VALUES (1, 'é😀\ta'), (2, NULL)")
		if got, want := db.Query(t, "SELECT * FROM t ORDER BY id"), "1|é😀\ta\n2|NULL"; got != want {
			t.Errorf("client read %q, want %q", got, want)
		}
		var s string
		if err := db.Open(t).QueryRow("SELECT s FROM t WHERE id = 1").Scan(&s); err != nil || s != "é😀\ta" {
			t.Errorf("driver read %q, %v", s, err)
		}
	})
}

func TestTryStopsAtTheFirstError(t *testing.T) {
	Each(t, Flavors, func(t *testing.T, db *Database) {
		_, err := db.Try("CREATE TABLE t (id int);\nSELECT * FROM nowhere;\nINSERT INTO t VALUES (1);")
		if err == nil || !strings.Contains(err.Error(), "nowhere") {
			t.Errorf("error = %v, want the client's message", err)
		}
		if got := db.Query(t, "SELECT count(*) FROM t"); got != "0" {
			t.Errorf("%s rows were inserted after the error", got)
		}
	})
}

func TestDumpSeesContentAndNotOrder(t *testing.T) {
	Each(t, Flavors, func(t *testing.T, db *Database) {
		other := db.Server.NewDatabase(t)
		db.Exec(t, "CREATE TABLE a (n int); CREATE TABLE b (n int); INSERT INTO a VALUES (1), (2); CREATE VIEW v AS SELECT n FROM a")
		other.Exec(t, "CREATE TABLE b (n int); CREATE TABLE a (n int); INSERT INTO a VALUES (2), (1); CREATE VIEW v AS SELECT n FROM a")
		before := db.Dump(t)
		if diff := Diff(before, other.Dump(t)); diff != "" {
			t.Errorf("equal databases differ:\n%s", diff)
		}
		changes := []string{"INSERT INTO a VALUES (1)", "UPDATE a SET n = 3 WHERE n = 2", "CREATE INDEX i ON b (n)", "DROP VIEW v"}
		if db.Flavor == SQLite {
			changes = append(changes, "PRAGMA user_version = 3", "PRAGMA application_id = 4",
				"CREATE TABLE c (id INTEGER PRIMARY KEY AUTOINCREMENT)", "INSERT INTO c VALUES (9); DELETE FROM c",
				"CREATE VIRTUAL TABLE f USING fts5(body)", "INSERT INTO f VALUES ('word')")
		}
		for _, change := range changes {
			db.Exec(t, change)
			after := db.Dump(t)
			if after == before {
				t.Errorf("the dump does not show: %s", change)
			}
			before = after
		}
	})
}

func TestDropEndsOpenTransactions(t *testing.T) {
	Each(t, Flavors, func(t *testing.T, db *Database) {
		empty := db.Dump(t)
		db.Exec(t, "CREATE TABLE t (id int)")
		tx, err := db.Open(t).Begin()
		check(t, err)
		_, err = tx.Exec("INSERT INTO t VALUES (1)")
		check(t, err)
		db.Drop(t)
		_ = tx.Rollback()
		if db.Exists(t) {
			t.Fatal("the database exists after Drop")
		}
		db.Create(t)
		if diff := Diff(empty, db.Dump(t)); diff != "" || !db.Exists(t) {
			t.Errorf("Create left no empty database:\n%s", diff)
		}
	})
}

func TestAsLogsInWithThePassword(t *testing.T) {
	Each(t, []Flavor{Postgres15, Postgres18, MySQL, MariaDB}, func(t *testing.T, db *Database) {
		user := "u" + db.Name
		if db.Flavor.Engine() == "postgres" {
			db.Exec(t, "CREATE USER "+user+" PASSWORD 'p@ss/w'")
		} else {
			db.Exec(t, "CREATE USER "+user+" IDENTIFIED BY 'p@ss/w'; GRANT SELECT ON "+db.Name+".* TO "+user)
		}
		if got := db.As(user, "p@ss/w").Query(t, "SELECT current_user"); !strings.HasPrefix(got, user) {
			t.Errorf("logged in as %s, want %s", got, user)
		}
		if _, err := db.As(db.user, "wrong").Try("SELECT 1"); err == nil {
			t.Error("the superuser got in with a wrong password")
		}
	})
}

func TestLoadSample(t *testing.T) {
	for _, sample := range []struct {
		name, query, want string
		flavors           []Flavor
	}{
		{"pagila", "SELECT count(*) FROM film_actor", "5462", []Flavor{Postgres15, Postgres18}},
		{"sakila", "SELECT count(*) FROM actor_info", "200", []Flavor{MySQL, MariaDB}},
		{"chinook", "SELECT count(*) FROM Track", "3503", Flavors},
	} {
		t.Run(sample.name, func(t *testing.T) {
			Each(t, sample.flavors, func(t *testing.T, db *Database) {
				db.LoadSample(t, sample.name)
				if got := db.Query(t, sample.query); got != sample.want {
					t.Errorf("%s = %s, want %s", sample.query, got, sample.want)
				}
			})
		})
	}
}
