package dbguard_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"uhoh/dbguard"
	"uhoh/dbguard/statement"
	"uhoh/recovery"
	"uhoh/testenv"
)

const checkedShop = shop + `
CREATE TABLE staff (id int PRIMARY KEY, boss int, FOREIGN KEY (boss) REFERENCES staff (id) ON DELETE CASCADE);
INSERT INTO staff VALUES (1, NULL), (2, 1), (3, 2), (4, 3), (5, 1), (6, NULL);
CREATE TABLE invoices (id int PRIMARY KEY, order_id int, memo varchar(9), CONSTRAINT billed FOREIGN KEY (order_id) REFERENCES orders (id));
INSERT INTO invoices VALUES (1, 150, 'paid'), (2, 151, NULL), (3, NULL, 'open');
`

// eachChecked runs a case in one mode only: a check reads the state, however it was captured.
func eachChecked(t *testing.T, flavors []testenv.Flavor, schema string, run func(s *subject)) {
	t.Parallel()
	testenv.Each(t, flavors, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, translate(db.Flavor, schema))
		run(guard(t, db, db.DSN, dbguard.Config{}))
	})
}

func (s *subject) check(sql string) (outcomes []dbguard.Outcome) {
	s.t.Helper()
	s.Look(recovery.Look{})
	request := dbguard.CheckRequest{SQL: sql, Dialect: statement.Dialect(s.db.Flavor.Engine()), Database: s.db.Name, User: "postgres"}
	err := s.With(func(k *recovery.Keeper) (err error) {
		outcomes, err = s.guard.Check(s.t.Context(), k.Store, s.Head().State.Ref, request)
		return err
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return outcomes
}

// rowCounts asks the engine for the size of every table. A table that is gone has no entry.
func (s *subject) rowCounts() map[string]int64 {
	list := map[string]string{
		"postgres": "SELECT string_agg(oid::regclass::text, ',') FROM pg_class WHERE relkind = 'r' AND oid >= 16384",
		"mysql":    "SELECT group_concat(table_name) FROM information_schema.tables WHERE table_schema = database() AND table_type = 'BASE TABLE'",
		"sqlite":   "SELECT group_concat(name) FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'",
	}[s.db.Flavor.Engine()]
	pool := s.db.Open(s.t)
	defer pool.Close()
	var tables string
	if err := pool.QueryRow(list).Scan(&tables); err != nil {
		s.t.Fatal(err)
	}
	counts := map[string]int64{}
	for table := range strings.SplitSeq(tables, ",") {
		var n int64
		if err := pool.QueryRow("SELECT count(*) FROM " + table).Scan(&n); err != nil {
			s.t.Fatal(err)
		}
		counts[table] = n
	}
	return counts
}

// foretells checks sql, runs it, and compares both the rows that went and the engine's verdict.
func (s *subject) foretells(sql string) []dbguard.Outcome {
	s.t.Helper()
	want, outcomes, refused := s.rowCounts(), s.check(sql), false
	for _, o := range outcomes {
		// Only the connection knows whether SQLite checks foreign keys, and these do.
		if o.Refused() || s.is("sqlite") && len(o.Refusals) > 0 {
			refused = true
			continue
		}
		for _, l := range o.Losses {
			if l.Type != "table" || l.Rows == nil || l.Action == statement.UpdateRows {
				continue
			}
			if want[l.Name] -= l.Rows.Count; l.Rows.Precision != dbguard.Exact || !l.Protected {
				s.t.Errorf("%s: %s", sql, summarize(outcomes))
			}
			if l.Action == statement.DropObject && want[l.Name] == 0 {
				delete(want, l.Name)
			}
		}
	}
	if _, err := s.db.Try(translate(s.db.Flavor, sql)); refused != (err != nil) {
		s.t.Fatalf("%s\nforetold %s\nthe engine says %v", sql, summarize(outcomes), err)
	}
	if got := s.rowCounts(); !maps.Equal(got, want) {
		s.t.Fatalf("%s\nforetold %s\nleft %v\nwant %v", sql, summarize(outcomes), got, want)
	}
	return outcomes
}

func summarize(outcomes []dbguard.Outcome) string {
	var parts []string
	for _, o := range outcomes {
		for _, l := range o.Losses {
			part := fmt.Sprintf("%s %s %s", l.Action, l.Type, l.Name)
			if l.Rows != nil {
				part += fmt.Sprintf(" %s %d", l.Rows.Precision, l.Rows.Count)
			}
			if !l.Protected {
				part += " unprotected"
			}
			parts = append(parts, part)
		}
		for _, r := range o.Refusals {
			parts = append(parts, map[bool]string{true: "refused: ", false: "maybe: "}[r.Certain]+r.Reason)
		}
		parts = slices.Concat(parts, o.Notes)
	}
	return strings.Join(parts, "; ") + ";"
}

func (s *subject) says(sql string, parts ...string) {
	s.t.Helper()
	s.expectText(summarize(s.check(sql)), parts...)
}

func TestStatementCheckAgreesWithTheEngine(t *testing.T) {
	eachChecked(t, testenv.Flavors, checkedShop, func(s *subject) {
		s.expectText(summarize(s.foretells("DELETE FROM customers WHERE customers.id <= 20 AND name LIKE 'name 1%'")), "update table reviews exact 11;")
		s.want("SELECT count(*) FROM reviews WHERE customer IS NULL", "11")
		s.expectText(summarize(s.foretells("UPDATE items SET qty = -1 WHERE qty > 700")), "update table items exact "+s.db.Query(s.t, "SELECT count(*) FROM items WHERE qty = -1")+";")
		s.expectText(summarize(s.foretells("ALTER TABLE invoices DROP COLUMN memo")), "drop column invoices.memo exact 2;")
		for _, sql := range []string{
			"DELETE FROM staff WHERE id = 2",
			"DELETE FROM customers", // invoices refer to orders
			"TRUNCATE orders",
			"DROP TABLE orders",
			"DELETE FROM absent",
			"DROP TABLE IF EXISTS absent",
			"DELETE FROM invoices WHERE id < 3; DELETE FROM orders WHERE id > 100; DELETE FROM orders WHERE id > 50",
			"DROP TABLE invoices; DROP TABLE customers",
			"DROP TABLE staff",
		} {
			s.foretells(sql)
		}
	})
}

func TestStatementCheckPostgresDependents(t *testing.T) {
	eachChecked(t, []testenv.Flavor{testenv.Postgres18}, checkedShop+`
CREATE VIEW names AS SELECT name FROM customers;
CREATE SCHEMA logs;
CREATE TYPE logs.level AS ENUM ('low');
ALTER TABLE staff ADD level logs.level;
UPDATE staff SET level = 'low' WHERE id < 3;
CREATE TABLE logs.visits (customer int REFERENCES customers ON DELETE CASCADE) PARTITION BY RANGE (customer);
CREATE TABLE logs.early PARTITION OF logs.visits FOR VALUES FROM (0) TO (10);
CREATE TABLE logs.late PARTITION OF logs.visits DEFAULT;
INSERT INTO logs.visits SELECT value FROM {1..30};`, func(s *subject) {
		s.says("DROP OWNED BY CURRENT_USER", "drop table logs.late exact 21;", "drop view names;")
		s.says("DO $$ BEGIN IF false THEN DELETE FROM items; END IF; END $$", "delete table items at_most 800;")
		s.says("DELETE FROM logs.visits WHERE customer = 12", "delete table logs.late exact 1;")
		s.foretells("WITH d AS (DELETE FROM customers c WHERE c.id BETWEEN 8 AND 12 RETURNING 1) SELECT count(*) FROM d")
		s.foretells("ALTER TABLE customers DROP name")
		s.foretells("ALTER TABLE customers ALTER name TYPE text")
		s.expectText(summarize(s.foretells("ALTER TABLE customers DROP name CASCADE")), "customers.name exact 195;", "drop view names;")
		s.foretells("TRUNCATE orders, items")
		s.foretells("TRUNCATE orders, items CASCADE")
		s.foretells("DROP SCHEMA logs")
		s.expectText(summarize(s.foretells("DROP SCHEMA logs CASCADE")), "drop column staff.level exact 2;")
		s.expectText(summarize(s.foretells("DROP TABLE customers, reviews CASCADE")), "drop sequence customers_id_seq;", "drop foreign key orders.")
		s.foretells("DROP TABLE orders, items, invoices")
	})
}

func TestStatementCheckSaysWhatItCannotKnow(t *testing.T) {
	eachChecked(t, []testenv.Flavor{testenv.Postgres18, testenv.MySQL, testenv.SQLite}, checkedShop, func(s *subject) {
		intact := s.dump()
		s.says("DELETE FROM orders WHERE id IN (SELECT order_id FROM items)", "delete table orders at_most 400;", "delete table items at_most 800;", "maybe: ")
		s.says("DELETE FROM items WHERE nonsense = 1", "delete table items at_most 800;", "could not be evaluated")
		s.says("UPDATE orders SET id = id + 1000 WHERE id = 150", "update table orders exact 1;", "maybe: rows refer to the old values")
		s.says("INSERT INTO staff VALUES (9, 1); DELETE FROM staff", "delete table staff about 6;")
		s.says("BEGIN; DROP TABLE items; ROLLBACK; DELETE FROM items", "delete table items about 800;")
		s.says("CALL wipe()", "may destroy anything")
		s.says("DROP DATABASE other", "drop database other unprotected;")
		if s.is("mysql") {
			s.says("DROP DATABASE "+s.db.Name, "drop table items exact 800;")
			s.says("SET foreign_key_checks = 0; TRUNCATE orders", "truncate table orders exact 400; maybe: ")
			s.says("DELETE FROM customers WHERE id < 9 LIMIT 2", "delete table customers exact 2;", "delete table orders at_most 16;")
			s.says("USE other; DELETE FROM items", "delete table items unprotected;")
			s.says("REPLACE INTO items VALUES (1, 1, 1)", "replace table items at_most 800;")
		}
		partial := guard(s.t, s.db, s.db.DSN, dbguard.Config{Exclude: []string{"orders"}})
		partial.says("DELETE FROM customers WHERE id = 1", "customers exact 1;", "delete table orders unknown 0 unprotected;", "delete table items at_most 800;")
		if diff := testenv.Diff(intact, s.dump()); diff != "" {
			s.t.Error(diff)
		}
	})
}

func TestStatementCheckLongChain(t *testing.T) {
	eachChecked(t, sqlites, `
CREATE TABLE chain (id int PRIMARY KEY, previous int REFERENCES chain ON DELETE CASCADE);
INSERT INTO chain SELECT value, nullif(value - 1, 0) FROM {1..300};
CREATE TRIGGER logged AFTER DELETE ON chain BEGIN SELECT 1; END;`, func(s *subject) {
		s.says("DELETE FROM chain WHERE id = 2", "delete table chain at_most 299;", "What trigger chain.logged does is not counted")
		s.foretells("DELETE FROM chain WHERE id = 250")
	})
}
