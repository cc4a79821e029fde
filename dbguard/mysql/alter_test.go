package mysql

import (
	"strings"
	"testing"

	"uhoh/schemas"
	"uhoh/testenv"
)

const shop = `
CREATE TABLE parent (
  id int AUTO_INCREMENT PRIMARY KEY, name varchar(20) NOT NULL, code char(3), born date NOT NULL, doc json, mood enum('a','b'),
  size int DEFAULT 1, twice int AS (size * 2) VIRTUAL, touched timestamp NOT NULL DEFAULT '2020-01-01' ON UPDATE CURRENT_TIMESTAMP,
  UNIQUE KEY by_name (name), UNIQUE KEY by_code (code), KEY z (born), KEY m (size), KEY a (mood),
  CONSTRAINT z_positive CHECK (size > 0), CONSTRAINT a_small CHECK (size < 100)
) COMMENT 'people' COLLATE utf8mb4_unicode_ci;
CREATE TABLE child (
  id int AUTO_INCREMENT PRIMARY KEY, parent_id int, note text, FULLTEXT KEY (note),
  FOREIGN KEY (parent_id) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE RESTRICT
);
CREATE TABLE audit (what varchar(20));
CREATE TABLE sliced (n int) PARTITION BY RANGE (n) (PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN (99));
INSERT INTO parent (name, code, born, doc, mood) VALUES ('Añn Secret', 'A', '2000-01-01', '{"k": 1}', 'a'), ('Bob', 'B', '2001-01-01', NULL, 'b');
INSERT INTO child (parent_id, note) VALUES (1, 'one'), (2, 'two');
INSERT INTO sliced VALUES (1), (50);
CREATE TRIGGER z_first AFTER INSERT ON parent FOR EACH ROW INSERT INTO audit VALUES ('first');
CREATE TRIGGER a_second AFTER INSERT ON parent FOR EACH ROW INSERT INTO audit VALUES ('second');
CREATE TRIGGER gone AFTER DELETE ON parent FOR EACH ROW INSERT INTO audit VALUES (OLD.id);
CREATE TRIGGER edited AFTER UPDATE ON parent FOR EACH ROW INSERT INTO audit VALUES ('edited');
CREATE VIEW family AS SELECT p.id, c.note FROM parent p JOIN child c ON c.parent_id = p.id;
CREATE PROCEDURE hello() SELECT 1;
`

// Each kind of damage is undone, done again by a script, and undone once more.
func TestDamageIsUndone(t *testing.T) {
	damages := []struct{ name, sql string }{
		{"cascade", "DELETE FROM parent WHERE id = 1; INSERT INTO child (parent_id) VALUES (2)"},
		{"swapped unique values", "UPDATE parent SET code = NULL; UPDATE parent SET code = IF(id = 1, 'B', 'A')"},
		{"truncate", "TRUNCATE child"},
		{"drop columns", "ALTER TABLE parent DROP name, DROP born, DROP doc, DROP twice"},
		{"drop the key column", "ALTER TABLE child DROP id"},
		{"narrow types", "SET sql_mode = ''; ALTER TABLE parent MODIFY name varchar(2) NOT NULL, MODIFY doc varchar(3), MODIFY born int"},
		{"retype a foreign key", `ALTER TABLE child DROP FOREIGN KEY child_ibfk_1, MODIFY parent_id bigint; ALTER TABLE parent MODIFY id bigint AUTO_INCREMENT;
			ALTER TABLE child ADD CONSTRAINT child_ibfk_1 FOREIGN KEY (parent_id) REFERENCES parent (id)`},
		{"convert", "ALTER TABLE parent CONVERT TO CHARACTER SET latin1"},
		{"move and rename columns", "ALTER TABLE parent MODIFY mood enum('a','b') FIRST, RENAME COLUMN code TO tag"},
		{"loosen", "ALTER TABLE parent MODIFY born date COMMENT 'x', ALTER size SET DEFAULT 5, DROP KEY by_name; UPDATE parent SET born = NULL, name = 'same'"},
		{"drop indexes and checks", "ALTER TABLE parent DROP KEY z, DROP KEY m, DROP CONSTRAINT z_positive"},
		{"options", "ALTER TABLE parent COMMENT '', ROW_FORMAT = COMPACT; ALTER TABLE audit ENGINE = MyISAM"},
		{"drop a partition", "ALTER TABLE sliced DROP PARTITION high"},
		{"programs", "DROP TRIGGER z_first; DROP PROCEDURE hello; CREATE PROCEDURE hello() SELECT 2; ALTER VIEW family AS SELECT 1 AS id"},
		{"drop a parent", "SET foreign_key_checks = 0; DROP VIEW family; DROP TABLE parent"},
		{"drop a child", "DROP VIEW family; DROP TABLE child"},
		{"rename", "DROP VIEW family; RENAME TABLE parent TO elder"},
	}
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, shop)
		before, dump := look(t, db), db.Dump(t)
		for _, damage := range damages {
			ok := t.Run(damage.name, func(t *testing.T) {
				db.Exec(t, damage.sql)
				after := look(t, db)
				apply(t, db, before)
				sameDump(t, dump, db)
				export(t, db, after)
				samePicture(t, after, look(t, db))
				apply(t, db, before)
			})
			if !ok {
				db.Drop(t)
				db.Create(t)
				db.Exec(t, shop)
			}
		}
	})
}

func TestBrokenViewIsNamedAndMended(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, shop)
		before, dump := look(t, db), db.Dump(t)
		db.Exec(t, "DROP TABLE child")
		view := look(t, db).Catalog.Get(viewID("family"))
		if view.Unprotected == "" || view.Definition != before.Catalog.Get(view.ID).Definition {
			t.Errorf("the broken view is %+v", view)
		}
		apply(t, db, before)
		sameDump(t, dump, db)
	})
}

func TestMariaDBSequencesAndVersioning(t *testing.T) {
	testenv.Each(t, []testenv.Flavor{testenv.MariaDB}, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, `CREATE SEQUENCE down INCREMENT BY -1 MAXVALUE 100 START WITH 100 CACHE 5;
			CREATE TABLE t (n int DEFAULT NEXTVAL(down), s char(1)); INSERT INTO t (s) VALUES ('a');
			CREATE TABLE both_kinds (id int AUTO_INCREMENT PRIMARY KEY, n int DEFAULT NEXTVAL(down)) ENGINE = MyISAM; INSERT INTO both_kinds VALUES (4, 4);
			CREATE TRIGGER noop BEFORE INSERT ON both_kinds FOR EACH ROW DO 0;
			CREATE TABLE versioned (id int PRIMARY KEY, s char(1)) WITH SYSTEM VERSIONING; INSERT INTO versioned VALUES (1, 'a');
			CREATE TABLE stays (id int, since date, until date, PERIOD FOR stay (since, until), UNIQUE (id, stay WITHOUT OVERLAPS));
			INSERT INTO stays VALUES (1, '2020-01-01', '2020-02-01'), (1, '2021-01-01', '2021-02-01')`)
		before, dump := look(t, db), db.Dump(t)
		if len(before.Gaps) != 1 {
			t.Errorf("the gaps are %q, want one for the history", before.Gaps)
		}
		for _, damage := range []string{
			"ALTER SEQUENCE down CACHE 9 RESTART", "DROP TABLE t, both_kinds; DROP SEQUENCE down", "TRUNCATE both_kinds", "ALTER TABLE t DROP n",
			"ALTER TABLE t DROP n; DROP TABLE both_kinds; DROP SEQUENCE down", "DELETE FROM t; DELETE FROM versioned; DELETE FROM stays",
			"SET system_versioning_alter_history = KEEP; ALTER TABLE versioned DROP s", "DROP TABLE versioned, stays",
		} {
			t.Log(damage)
			db.Exec(t, damage)
			apply(t, db, before)
			sameDump(t, dump, db)
		}

		db.Exec(t, "ALTER TABLE t MODIFY s varchar(3)")
		dump = db.Dump(t)
		s, err := applyUncommitted(t, db, before)
		if err == nil || !strings.Contains(err.Error(), "can crash MariaDB") {
			t.Errorf("altering a table that draws from a sequence gives %v", err)
		}
		must(t, s.Close())
		sameDump(t, dump, db)

		// Rows that arrived after the column was dropped draw from the sequence.
		db.Exec(t, "ALTER TABLE t DROP n")
		work, locks := workBetween(look(t, db), before)
		later := rowSet(before.Catalog.Table(schemas.TableID("", "t")), []string{"b"})
		later.Columns = []string{"s"}
		for i, w := range work.Tables {
			if w.Table.Name == "t" {
				work.Tables[i].Insert = append(w.Insert, later)
			}
		}
		s, err = open(t, db).Begin(t.Context(), locks)
		must(t, err)
		must(t, s.Apply(t.Context(), work))
		must(t, s.Close())
		wantQuery(t, db, "SELECT s, n FROM t ORDER BY s", "a|100\nb|95")
	})
}
