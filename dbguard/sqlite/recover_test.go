package sqlite

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"uhoh/dbguard/sqlite/internal/cell"
	"uhoh/recovery"
	"uhoh/schemas"
)

func TestCopyFromNothing(t *testing.T) {
	sources := map[string]func(t *testing.T) *subject{
		"chinook": func(t *testing.T) *subject {
			s := newSubject(t, "")
			s.LoadSample(t, "chinook")
			return s
		},
	}
	for name, setup := range map[string]string{
		"awkward":  "",
		"utf-16le": "PRAGMA encoding = 'UTF-16le'; PRAGMA page_size = 512; PRAGMA auto_vacuum = FULL;",
		"utf-16be": "PRAGMA encoding = 'UTF-16be'; PRAGMA page_size = 65536; PRAGMA journal_mode = WAL;",
	} {
		sources[name] = func(t *testing.T) *subject { return newSubject(t, setup+fixture(t)) }
	}
	const settings = "PRAGMA encoding; PRAGMA page_size; PRAGMA auto_vacuum; PRAGMA journal_mode;"
	for name, load := range sources {
		t.Run(name, func(t *testing.T) {
			source := load(t)
			want := source.look(t)
			eachRoute(t, func(t *testing.T, bring route) {
				s := newSubject(t, "")
				s.Drop(t)
				bring(s, t, want)
				s.expectDump(t, source.dump(t))
				expectSame(t, want, s.look(t))
				s.expect(t, settings, strings.TrimSpace(source.Query(t, settings)))
			})
		})
	}
}

const shop = `
CREATE TABLE customer (
  id INTEGER PRIMARY KEY AUTOINCREMENT, -- counted
  email TEXT NOT NULL UNIQUE ON CONFLICT REPLACE,
  /* optional */ phone TEXT,
  name TEXT COLLATE NOCASE -- last
);
CREATE TABLE purchase (id TEXT PRIMARY KEY, customer REFERENCES customer ON DELETE CASCADE, total REAL, CHECK (total >= 0));
CREATE INDEX purchase_customer ON purchase (customer);
CREATE TABLE audit (what, n);
CREATE TABLE tag (name TEXT COLLATE NOCASE NOT NULL, n INT NOT NULL, note, PRIMARY KEY (name COLLATE BINARY, n)) WITHOUT ROWID;
CREATE TABLE later (id INTEGER PRIMARY KEY AUTOINCREMENT);
CREATE VIEW totals AS SELECT customer, sum(total) FROM purchase GROUP BY 1;
INSERT INTO customer VALUES (1, 'a@x', '1', 'Ann'), (2, 'b@x', '2', 'Bob'), (3, 'c@x', NULL, 'Cy');
INSERT INTO purchase VALUES ('z', 1, 1.5), ('y', 2, 2), ('x', 2, 0);
INSERT INTO audit VALUES ('same', 1), ('same', 1), ('same', 1.0), ('SAME', 1), ('same', '1'), (NULL, NULL), ('same', 1);
INSERT INTO tag VALUES ('go', 1, 'a'), ('GO', 1, 'b');
INSERT INTO later DEFAULT VALUES;
CREATE TRIGGER on_insert AFTER INSERT ON customer BEGIN INSERT INTO audit VALUES ('insert', new.id); END;
CREATE TRIGGER on_delete AFTER DELETE ON customer BEGIN INSERT INTO audit VALUES ('delete', old.id); END;
ANALYZE purchase;
`

func TestUndoAndRedo(t *testing.T) {
	for name, damage := range map[string]string{
		"cascade":       "PRAGMA foreign_keys = ON; DELETE FROM customer WHERE id < 3;",
		"swapped":       "UPDATE customer SET email = '-' || email; UPDATE customer SET email = iif(id = 1, 'b@x', iif(id = 2, 'a@x', 'c@x'));",
		"duplicates":    "DELETE FROM audit WHERE rowid IN (1, 3, 6); INSERT INTO audit VALUES ('same', 1.5), ('SAME', 1), ('same', '1');",
		"stricter key":  "UPDATE tag SET note = 'c' WHERE note = 'a';",
		"text key":      "UPDATE purchase SET total = 9 WHERE id = 'z';",
		"drop table":    "DROP TABLE customer; DROP TABLE purchase;",
		"drop others":   "DROP INDEX purchase_customer; DROP TRIGGER on_insert; DROP VIEW totals; PRAGMA user_version = 3;",
		"middle column": "ALTER TABLE customer DROP COLUMN phone;",
		"add column":    "ALTER TABLE customer ADD COLUMN extra DEFAULT 4; ALTER TABLE purchase ADD COLUMN extra REFERENCES audit;",
		"rename":        "ALTER TABLE customer RENAME COLUMN email TO mail; ALTER TABLE tag RENAME TO label;",
		"counter":       "DELETE FROM later; UPDATE sqlite_sequence SET seq = 50 WHERE name = 'customer';",
		"constraint": `PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, ', CHECK (total >= 0)', '');
			PRAGMA writable_schema = RESET; INSERT INTO purchase VALUES ('negative', 1, -1);`,
		"counted constraint": `PRAGMA writable_schema = ON;
			UPDATE sqlite_schema SET sql = replace(sql, char(10) || ')', char(10) || ', CHECK (id > 0))') WHERE name = 'customer';`,
	} {
		t.Run(name, func(t *testing.T) {
			eachRoute(t, func(t *testing.T, bring route) {
				s := newSubject(t, shop)
				before, beforeDump := s.look(t), s.dump(t)
				s.Exec(t, damage)
				after, afterDump := s.look(t), s.dump(t)
				bring(s, t, before)
				s.expectDump(t, beforeDump)
				bring(s, t, after)
				s.expectDump(t, afterDump)
			})
		})
	}
}

func TestTextSurvivesTheClient(t *testing.T) {
	eachRoute(t, func(t *testing.T, bring route) {
		s := newSubject(t, "")
		_, err := s.Open(t).ExecContext(t.Context(),
			"CREATE TABLE t (\r\n a DEFAULT 'x\r\n.quit\ngo\n/\n',\r\n b -- last\r\n); INSERT INTO t (b) VALUES (1)")
		must(t, err)
		const query = "SELECT hex(sql) FROM sqlite_schema; SELECT hex(a), b FROM t;"
		before, want := s.look(t), strings.TrimSpace(s.Query(t, query))
		s.Exec(t, "ALTER TABLE t DROP COLUMN b")
		bring(s, t, before)
		s.expect(t, query, want)
	})
}

func TestEveryFloatIsExact(t *testing.T) {
	eachRoute(t, func(t *testing.T, bring route) {
		s := newSubject(t, "CREATE TABLE t (id INTEGER PRIMARY KEY, v)")
		want, random := s.look(t), rand.New(rand.NewPCG(1, 2))
		for i := range 3000 {
			f := []float64{math.Float64frombits(random.Uint64()), float64(random.IntN(1e14)) / math.Pow10(i%18), -math.Float64frombits(random.Uint64() >> 12)}[i%3]
			want.tables[id("t")].rows = append(want.rowsOf(id("t")), fmt.Sprintf("%d\t%s", i, cell.AppendReal(nil, f)))
		}
		bring(s, t, want)
		expectSame(t, want, s.look(t))
	})
}

func TestHugeValueAndWideTable(t *testing.T) {
	var columns []string
	for i := range 1200 {
		columns = append(columns, fmt.Sprintf("c%d DEFAULT %d", i, i))
	}
	s := newSubject(t, `CREATE TABLE huge (id INTEGER PRIMARY KEY, v); INSERT INTO huge VALUES (1, randomblob(50000000));
		CREATE TABLE wide (`+strings.Join(columns, ", ")+`); INSERT INTO wide DEFAULT VALUES;`)
	before, hash := s.look(t), strings.TrimSpace(s.Query(t, ".sha3sum --schema"))
	s.Exec(t, "DELETE FROM huge; UPDATE wide SET c1199 = 0;")
	s.apply(t, before)
	s.expect(t, ".sha3sum --schema", hash)
}

func TestTakenRowidIsReplaced(t *testing.T) {
	eachRoute(t, func(t *testing.T, bring route) {
		s := newSubject(t, "CREATE TABLE t (v); INSERT INTO t VALUES ('a'), ('b'), ('c');")
		before := s.look(t)
		s.Exec(t, "DELETE FROM t")
		after := s.look(t)
		s.Exec(t, "INSERT INTO t VALUES ('later')")
		bring(s, t, reverseLoss(before, after, s.look(t)))
		s.expect(t, "SELECT rowid, v FROM t", "1|later\n2|b\n3|c\n4|a")
	})
}

func TestConflictClausesSwallowNothing(t *testing.T) {
	for _, clause := range []string{"REPLACE", "IGNORE", "ROLLBACK"} {
		s := newSubject(t, "CREATE TABLE t (id INTEGER PRIMARY KEY, v UNIQUE ON CONFLICT "+clause+"); INSERT INTO t VALUES (1, 'secret');")
		want, dump := s.look(t), s.dump(t)
		want.tables[id("t")].rows = append(want.rowsOf(id("t")), "2\t'secret")
		if err := s.tryApply(t, want); !errors.Is(err, recovery.ErrConflict) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want a conflict that holds no value", clause, err)
		}
		s.expectDump(t, dump)
	}
}

func TestColumnReturnsBesideALaterOne(t *testing.T) {
	s := newSubject(t, "CREATE TABLE t (a, b NOT NULL, CHECK (a > 0)); INSERT INTO t VALUES (1, 2);")
	before := s.look(t)
	s.Exec(t, "ALTER TABLE t DROP COLUMN b; ALTER TABLE t ADD COLUMN c;")
	want := s.look(t)
	returning := *before.Catalog.Get(id("t").Part(schemas.KindColumn, "b"))
	returning.Definition = returning.Column.Nullable
	want.Catalog.Get(id("t")).Layout = &schemas.Layout{Columns: []string{"rowid", "a", "b", "c"}}
	want.Catalog = schemas.NewCatalog(append(want.Catalog.Objects(), &returning))
	want.tables[id("t")].rows = []string{"1\t1\t\\N\t3"}
	s.apply(t, want)
	s.expect(t, "SELECT sql FROM sqlite_schema", "CREATE TABLE t (a, b, c, CHECK (a > 0))")
}

func TestApplicationsOwnCode(t *testing.T) {
	s := newSubject(t, `
		CREATE TABLE sorted (name TEXT COLLATE uint PRIMARY KEY, n) WITHOUT ROWID;
		CREATE TABLE checked (v CHECK (v REGEXP 'a'), h AS (sha3(v)));
		CREATE TABLE plain (id INTEGER PRIMARY KEY, name TEXT COLLATE uint);
		INSERT INTO sorted VALUES ('a10', 1), ('a9', 2); INSERT INTO checked VALUES ('a'); INSERT INTO plain VALUES (1, 'x'), (2, 'y');`)
	before, dump := s.look(t), s.dump(t)
	if gaps := strings.Join(before.Gaps, "\n"); len(before.Gaps) != 2 || !strings.Contains(gaps, "uint") || !strings.Contains(gaps, "checked") {
		t.Errorf("gaps: %s", gaps)
	}
	s.Exec(t, "DROP TABLE plain")
	s.apply(t, before)
	for _, table := range []string{"sorted", "checked"} {
		s.Exec(t, "DELETE FROM "+table)
		if err := s.tryApply(t, before); !strings.Contains(recovery.Hint(err), "--export") {
			t.Errorf("%s: got %v, want a refusal that points to an export", table, err)
		}
		s.export(t, before)
		s.expectDump(t, dump)
	}
}
