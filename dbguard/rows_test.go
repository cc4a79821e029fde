package dbguard_test

import (
	"fmt"
	"strings"
	"testing"

	"uhoh/recovery"
	"uhoh/recovery/recoverytest"
	"uhoh/testenv"
)

func TestDeleteWithoutWhere(t *testing.T) {
	each(t, testenv.Flavors, shop, func(s *subject) {
		s.expectEvent(s.cycle("DELETE FROM items;\npostgres: VACUUM items;\nsqlite: VACUUM;"), recovery.MassDelete, "items +0 ~0 -800")
		s.expectEvent(s.cycle("DELETE FROM items WHERE id > 3"), recovery.MassDelete, "items +0 ~0 -797")

		loss := s.lose("DELETE FROM items; INSERT INTO items (order_id, qty) VALUES (1, -1)")
		s.expectEvent(loss, recovery.MassDelete, "items +0 ~0 -800")
		s.exec("INSERT INTO items (order_id, qty) VALUES (2, -2)")
		s.Apply(s.Reversal(loss))
		s.want("SELECT count(*), sum(qty) FROM items WHERE qty > 0", "800|320400")
		s.want("SELECT qty FROM items WHERE qty < 0 ORDER BY id", "-1 -2")
	})
}

func TestMassUpdate(t *testing.T) {
	each(t, testenv.Flavors, `CREATE TABLE people (id int PRIMARY KEY, a varchar(20), b int, c varchar(20), d int);
		INSERT INTO people SELECT value, 'a' || value, value * 2, 'c' || value, 7 FROM {1..60000}`, func(s *subject) {
		s.expectEvent(s.cycle("UPDATE people SET a = NULL, b = NULL, c = NULL WHERE id <= 55000"), recovery.MassUpdate, "people +0 ~55000 -0")
	})
}

// The first table is large enough to be counted while it is read.
func TestUpdateOfEveryRowIsCounted(t *testing.T) {
	each(t, testenv.Flavors, `CREATE TABLE a (id int PRIMARY KEY, v int); INSERT INTO a SELECT value, value FROM {1..100000};
		CREATE TABLE b (id int PRIMARY KEY, v int); INSERT INTO b SELECT value, value FROM {1..500}`, func(s *subject) {
		loss := s.lose("BEGIN; DELETE FROM a WHERE id % 25000 = 1; UPDATE a SET v = 0; UPDATE b SET v = 0 WHERE id > 100; COMMIT")
		s.expectEvent(loss, recovery.MassUpdate, "a +0 ~99996 -4", "b +0 ~400 -0")
	})
}

// Each of these is more than a replay takes through its log.
func TestLargeTransactions(t *testing.T) {
	each(t, testenv.Flavors, `CREATE TABLE owners (id int PRIMARY KEY); INSERT INTO owners VALUES (1), (2);
		CREATE TABLE t (id int PRIMARY KEY, owner int, n int, v text, FOREIGN KEY (owner) REFERENCES owners (id) ON DELETE CASCADE);
		INSERT INTO t SELECT value, 1 + value % 2, value, '`+strings.Repeat("v", 1500)+`' FROM {1..2400}`, func(s *subject) {
		s.expectEvent(s.cycle("UPDATE t SET n = 7"), recovery.MassUpdate, "t +0 ~2399 -0")
		s.expectEvent(s.cycle("BEGIN; UPDATE t SET n = 0 WHERE id > 1200; UPDATE t SET n = -1 WHERE id > 1200; COMMIT"), recovery.MassUpdate, "t +0 ~1200 -0")
		s.expectEvent(s.cycle("DELETE FROM t WHERE id % 10 > 0"), recovery.MassDelete, "t +0 ~0 -2160")
		s.expectEvent(s.cycle("BEGIN; UPDATE t SET n = 0; DELETE FROM owners WHERE id = 1; COMMIT"), recovery.MassDelete, "owners +0 ~0 -1", "t +0 ~1200 -1200")
	})
}

func TestTableOfAThousandColumns(t *testing.T) {
	var columns strings.Builder
	for i := range 1000 {
		if fmt.Fprintf(&columns, ", c%d int", i); i%100 == 0 {
			columns.WriteString(" DEFAULT 7")
		}
	}
	each(t, testenv.Flavors, "CREATE TABLE t (id int PRIMARY KEY"+columns.String()+"); INSERT INTO t (id) SELECT value FROM {1..20}", func(s *subject) {
		s.expectEvent(s.cycle("UPDATE t SET c900 = NULL"), recovery.MassUpdate, "t +0 ~20 -0")
		s.expectEvent(s.cycle("ALTER TABLE t DROP COLUMN c500"), recovery.DropColumn, "t +0 ~20 -0")
	})
}

func TestOneValueComesBackAlone(t *testing.T) {
	each(t, testenv.Flavors, shop, func(s *subject) {
		s.exec("UPDATE customers SET hash = 'overwritten', name = 'renamed' WHERE id = 7")
		s.Look(recovery.Look{KeepGroups: true})
		s.exec("BEGIN; UPDATE customers SET hash = 'reset on purpose' WHERE id = 8; UPDATE orders SET note = 'paid' WHERE id = 7; COMMIT")
		s.Look(recovery.Look{KeepGroups: true})
		loss := s.Loss()
		if s.expectEvent(loss, recovery.RowsChanged, "customers +0 ~2 -0", "orders +0 ~1 -0"); loss.Members != 2 {
			s.t.Fatalf("the event has %d members, want 2", loss.Members)
		}
		s.exec("UPDATE customers SET email = 'new@example.com' WHERE id = 7; DELETE FROM items WHERE id < 5")
		s.Apply(s.within(loss, recovery.Scope{Where: "email = 'c7@example.com' AND customers.id < 10", Columns: []string{"hash"}}))
		s.want("SELECT email, name, hash FROM customers WHERE id IN (7, 8) ORDER BY id", "new@example.com|renamed|hash 7 c8@example.com|name 8|reset on purpose")
		s.want("SELECT note FROM orders WHERE id = 7; SELECT count(*) FROM items", "paid 796")
	})
}

func TestColumnsMergeOneByOne(t *testing.T) {
	each(t, testenv.Flavors, `CREATE TABLE t (id int PRIMARY KEY, a int, b int, c int, d int);
		INSERT INTO t SELECT value, 1, 2, 3, 4 FROM {1..4}`, func(s *subject) {
		loss := s.lose("UPDATE t SET a = 10, b = 20 WHERE id < 3")
		s.exec("UPDATE t SET c = 30, d = 40")
		undo := s.Apply(s.Reversal(loss))
		s.want("SELECT * FROM t WHERE id < 3 ORDER BY id", "1|1|2|30|40 2|1|2|30|40")
		s.Apply(s.Reversal(undo))

		s.exec("UPDATE t SET a = 99 WHERE id = 1")
		s.expectText(s.Conflicts(s.Reversal(loss)).Conflicts, "Row:id=1", "a has been changed since")
		s.Apply(s.with(loss, recovery.Skip))
		s.want("SELECT * FROM t WHERE id < 3 ORDER BY id", "1|99|2|30|40 2|1|2|30|40")
		overwrite := s.Apply(s.with(loss, recovery.Overwrite))
		s.want("SELECT a FROM t WHERE id = 1", "1")
		s.Apply(s.Reversal(overwrite))
		s.want("SELECT a FROM t WHERE id = 1", "99")
	})
}

func TestCascade(t *testing.T) {
	each(t, testenv.Flavors, shop, func(s *subject) {
		s.expectEvent(s.cycle("DELETE FROM customers WHERE id <= 20"), recovery.MassDelete,
			"customers +0 ~0 -20", "items +0 ~0 -80", "orders +0 ~0 -40", "reviews +0 ~20 -0")
		s.cycle("DELETE FROM customers")
	})
}

const truncateShop = `
postgres: TRUNCATE orders RESTART IDENTITY CASCADE;
mysql: SET foreign_key_checks = 0; TRUNCATE items; TRUNCATE orders;
sqlite: BEGIN; DELETE FROM orders; DELETE FROM sqlite_sequence WHERE name IN ('orders', 'items'); COMMIT;
`

// truncation is the type of that damage. SQLite's feed does not tell that a counter was reset.
func (s *subject) truncation() recovery.Type {
	if s.is("sqlite") && withFeed(s.t) {
		return recovery.MassDelete
	}
	return recovery.Truncate
}

func TestTruncate(t *testing.T) {
	each(t, testenv.Flavors, shop, func(s *subject) {
		s.expectEvent(s.cycle(truncateShop), s.truncation(), "items +0 ~0 -800", "orders +0 ~0 -400")
		s.exec("INSERT INTO orders (customer, note) VALUES (1, 'next')")
		s.want("SELECT count(*) FROM orders WHERE note = 'next' AND id > 400", "1")
	})
}

func TestNewRowsReuseIDs(t *testing.T) {
	const newRows = "INSERT INTO orders (customer, note) VALUES (9, 'new 1'), (9, 'new 2');"
	for name, damage := range map[string]func(*subject) recovery.Event{
		"before the look": func(s *subject) recovery.Event { return s.lose(truncateShop + newRows) },
		"after the look": func(s *subject) recovery.Event {
			defer s.exec(newRows)
			return s.lose(truncateShop)
		},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, testenv.Flavors, shop, func(s *subject) {
				loss := damage(s)
				s.expectEvent(loss, s.truncation(), "items +0 ~0 -800", "orders +0 ~0 -400")
				s.expectText(s.Conflicts(s.Reversal(loss)).Conflicts, "Row:id=1", "Row:id=2", "a different row has this key now")

				s.Apply(s.with(loss, recovery.Skip))
				s.want("SELECT count(*) FROM orders; SELECT note FROM orders WHERE id < 4 ORDER BY id", "400 new 1 new 2 order 3")
				// The lost orders' items are not handed to the new orders.
				s.want("SELECT count(*), min(order_id) FROM items", "796|3")
				s.exec("INSERT INTO orders (customer) VALUES (1); INSERT INTO items (order_id) VALUES (3)")

				s.Apply(s.with(loss, recovery.Overwrite))
				s.want("SELECT count(*) FROM items; SELECT note FROM orders WHERE id < 3 ORDER BY id", "801 order 1 order 2")
			})
		})
	}
}

func TestSQLiteReusesRowids(t *testing.T) {
	each(t, sqlites, `CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO t SELECT value, 'old ' || value FROM {1..500}`, func(s *subject) {
		loss := s.lose("DELETE FROM t WHERE id > 2; INSERT INTO t (name) VALUES ('new')")
		s.expectEvent(loss, recovery.MassDelete, "t +0 ~0 -498")
		s.Conflicts(s.Reversal(loss))
		s.Apply(s.with(loss, recovery.Skip))
		s.want("SELECT count(*) FROM t; SELECT name FROM t WHERE id = 3", "500 new")
	})
}

func TestSeedsTakeMostOfTheOldKeys(t *testing.T) {
	each(t, testenv.Flavors, `CREATE TABLE t (id int PRIMARY KEY, name varchar(20)); INSERT INTO t SELECT value, 'real ' || value FROM {1..10}`, func(s *subject) {
		loss := s.lose("BEGIN; DELETE FROM t; INSERT INTO t SELECT value, 'new ' || value FROM {1..7}; COMMIT")
		s.expectEvent(loss, recovery.Truncate, "t +0 ~0 -10")
		if preview := s.Conflicts(s.Reversal(loss)); preview.Blocking != 7 {
			s.t.Fatalf("got %+v, want a conflict for each new row", preview.Conflicts)
		}
	})
}

func TestRowsWithoutAKey(t *testing.T) {
	each(t, testenv.Flavors, `CREATE TABLE log (level varchar(10), n int, note varchar(10));
		INSERT INTO log SELECT 'info', value % 5, NULL FROM {1..40}`, func(s *subject) {
		s.expectEvent(s.cycle("DELETE FROM log WHERE n < 2"), recovery.MassDelete, "log +0 ~0 -16")
		s.expectEvent(s.cycle("UPDATE log SET level = 'oops' WHERE n > 1"), recovery.RowsChanged, "log +0 ~24 -0")
		someCopies := `postgres: DELETE FROM log WHERE ctid IN (SELECT ctid FROM log WHERE n = 1 LIMIT 3);
			mysql: DELETE FROM log WHERE n = 1 LIMIT 3;
			sqlite: DELETE FROM log WHERE rowid IN (SELECT rowid FROM log WHERE n = 1 LIMIT 3);`
		s.expectEvent(s.cycle(someCopies), recovery.RowsChanged, "log +0 ~0 -3")
		s.cycle("ALTER TABLE log DROP COLUMN n")

		loss := s.lose(someCopies + "\nINSERT INTO log VALUES ('new', 9, 'x'), ('new', 9, 'x')")
		s.Apply(s.Reversal(loss))
		s.want("SELECT n, count(*) FROM log WHERE n IN (1, 9) GROUP BY n ORDER BY n", "1|8 9|2")

		loss = s.lose("UPDATE log SET level = 'oops' WHERE n = 2")
		s.exec("UPDATE log SET note = 'later' WHERE n = 2")
		s.expectText(s.Conflicts(s.Reversal(loss)).Conflicts, "8 of the updated rows have changed again")
	})
}

func TestKeysThatChange(t *testing.T) {
	each(t, testenv.Flavors, `CREATE TABLE users (id int PRIMARY KEY, name varchar(20) UNIQUE);
		CREATE TABLE tags (u int, tag varchar(10), PRIMARY KEY (u, tag), FOREIGN KEY (u) REFERENCES users (id) ON UPDATE CASCADE ON DELETE CASCADE);
		CREATE TABLE cells (x int, y int, v int, PRIMARY KEY (x, y));
		INSERT INTO users SELECT value, 'u' || value FROM {1..20};
		INSERT INTO tags SELECT value, 'a' FROM {1..20};
		INSERT INTO cells SELECT value % 3, value, value FROM {1..30}`, func(s *subject) {
		s.expectEvent(s.cycle("UPDATE users SET id = id + 100 WHERE id <= 4"), recovery.RowsChanged, "tags +0 ~4 -0", "users +0 ~4 -0")
		s.cycle("UPDATE cells SET y = y + 1000 WHERE x = 1")
		s.cycle("DELETE FROM cells WHERE x = 2; UPDATE cells SET v = 0 WHERE y = 3")
		// Two rows trade a unique value.
		s.cycle("UPDATE users SET name = NULL WHERE id = 1; UPDATE users SET name = 'u1' WHERE id = 2; UPDATE users SET name = 'u2' WHERE id = 1")
	})
}

func TestCyclicReferences(t *testing.T) {
	each(t, testenv.Flavors, `
		CREATE TABLE staff (id int PRIMARY KEY, boss int, store int, FOREIGN KEY (boss) REFERENCES staff (id) ON DELETE SET NULL
		sqlite: , FOREIGN KEY (store) REFERENCES stores (id) ON DELETE SET NULL
		);
		CREATE TABLE stores (id int PRIMARY KEY, manager int NOT NULL, FOREIGN KEY (manager) REFERENCES staff (id) ON DELETE CASCADE);
		servers: ALTER TABLE staff ADD FOREIGN KEY (store) REFERENCES stores (id) ON DELETE SET NULL;
		INSERT INTO staff SELECT value, NULL, NULL FROM {1..10};
		INSERT INTO stores VALUES (1, 3), (2, 10);
		UPDATE staff SET boss = 10, store = 1 + id % 2`, func(s *subject) {
		s.cycle("DELETE FROM staff WHERE id = 10")
		s.cycle("DELETE FROM stores; UPDATE staff SET boss = NULL; DELETE FROM staff")
	})
}

func TestTriggersDoNotFireAgain(t *testing.T) {
	each(t, testenv.Flavors, `CREATE TABLE docs (id int PRIMARY KEY, body varchar(20), edits int NOT NULL DEFAULT 0
		mysql: , updated timestamp(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6)
		);
		CREATE TABLE audit (id {serial}, what varchar(20));
		INSERT INTO docs (id, body) SELECT value, 'text ' || value FROM {1..10};
		postgres: CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit (what) VALUES (TG_OP); RETURN NULL; END';
		postgres: CREATE FUNCTION bump() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.edits = OLD.edits + 1; RETURN NEW; END';
		postgres: CREATE TRIGGER noted AFTER INSERT OR DELETE ON docs FOR EACH ROW EXECUTE FUNCTION note(); ALTER TABLE docs ENABLE ALWAYS TRIGGER noted;
		postgres: CREATE TRIGGER bumped BEFORE UPDATE ON docs FOR EACH ROW EXECUTE FUNCTION bump();
		mysql: CREATE TRIGGER added AFTER INSERT ON docs FOR EACH ROW INSERT INTO audit (what) VALUES ('INSERT');
		mysql: CREATE TRIGGER removed AFTER DELETE ON docs FOR EACH ROW INSERT INTO audit (what) VALUES ('DELETE');
		mysql: CREATE TRIGGER bumped BEFORE UPDATE ON docs FOR EACH ROW SET NEW.edits = OLD.edits + 1;
		sqlite: CREATE TRIGGER added AFTER INSERT ON docs BEGIN INSERT INTO audit (what) VALUES ('INSERT'); END;
		sqlite: CREATE TRIGGER removed AFTER DELETE ON docs BEGIN INSERT INTO audit (what) VALUES ('DELETE'); END;
		sqlite: CREATE TRIGGER bumped AFTER UPDATE OF body ON docs BEGIN UPDATE docs SET edits = edits + 1 WHERE id = new.id; END;`, func(s *subject) {
		s.cycle("UPDATE docs SET body = 'oops' WHERE id < 4")
		s.Apply(s.Reversal(s.lose("DELETE FROM docs WHERE id > 6")))
		s.want("SELECT count(*), sum(edits) FROM docs; SELECT what, count(*) FROM audit GROUP BY what", "10|0 DELETE|4")
		s.exec("INSERT INTO docs (id) VALUES (11)")
		s.want("SELECT count(*) FROM audit WHERE what = 'INSERT'", "1")
	})
}

func TestRollbackIsNoEvent(t *testing.T) {
	each(t, testenv.Flavors, shop, func(s *subject) {
		tx, err := s.db.Open(s.t).Begin()
		if err != nil {
			s.t.Fatal(err)
		}
		for _, statement := range []string{"DELETE FROM items", "INSERT INTO reviews (body) VALUES ('never')"} {
			if _, err := tx.Exec(statement); err != nil {
				s.t.Fatal(err)
			}
		}
		events := s.Look(recovery.Look{})
		if err := tx.Rollback(); err != nil {
			s.t.Fatal(err)
		}
		if events = append(events, s.Look(recovery.Look{})...); len(events) > 0 {
			s.t.Fatalf("got %+v, want no event", events)
		}
	})
}

func TestGroupKeepsARowThatCameAndWent(t *testing.T) {
	each(t, testenv.Flavors, shop, func(s *subject) {
		for _, statement := range []string{"INSERT INTO reviews VALUES (900, 1, 'brief')", "UPDATE reviews SET body = 'first' WHERE id = 1",
			"DELETE FROM reviews WHERE id = 900", "UPDATE reviews SET body = 'second' WHERE id = 1"} {
			s.exec(statement)
			if events := s.Look(recovery.Look{KeepGroups: true}); len(events) > 0 {
				s.t.Fatalf("a small change was not grouped: %+v", events)
			}
		}
		s.Apply(s.Reversal(s.Loss()))
		s.want("SELECT body FROM reviews WHERE id IN (1, 900) ORDER BY id", "review 1 brief")
	})
}

func TestCounterBelowItsHighestKey(t *testing.T) {
	const schema = "CREATE TABLE t (id {serial}, v text, w text); INSERT INTO t (v, w) VALUES ('a', 'x'), ('b', 'y'), ('c', 'z');"
	for name, lower := range map[string]string{
		"keys raised":     "UPDATE t SET id = id + 1000",
		"counter removed": "DELETE FROM sqlite_sequence",
	} {
		t.Run(name, func(t *testing.T) {
			each(t, sqlites, schema+lower, func(s *subject) {
				for _, damage := range []string{"DELETE FROM t WHERE v = 'c'", "UPDATE t SET v = NULL", "ALTER TABLE t DROP COLUMN w", "DROP TABLE t"} {
					intact := s.dump()
					s.cycle(damage)
					s.export(s.Reversal(s.lose(damage)))
					s.Expect("after the script for "+damage, intact)
				}
			})
		})
	}
}

// A chunk takes small edits as a patch until that is full, and a baseline reads it back.
func TestManySmallEditsOfOneChunk(t *testing.T) {
	each(t, []testenv.Flavor{testenv.Postgres18, testenv.MariaDB, testenv.SQLite}, shop, func(s *subject) {
		var states []recovery.State
		var dumps []string
		for i := range 6 {
			s.exec(fmt.Sprintf("UPDATE customers SET hash = '%s' WHERE id = %d; DELETE FROM items WHERE id = %[2]d", strings.Repeat("edit ", 8), 1+30*i))
			s.Look(recovery.Look{Full: i == 1})
			states, dumps = append(states, s.Head().State), append(dumps, s.dump())
		}
		for _, i := range []int{1, 4, 0} {
			s.Apply(recoverytest.Restore(states[i]))
			s.Expect(fmt.Sprint("after a restore to edit ", i), dumps[i])
		}
		s.Doctor()
	})
}
