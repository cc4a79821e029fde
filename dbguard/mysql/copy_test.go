package mysql

import (
	"os"
	"strings"
	"testing"

	"uhoh/schemas"
	"uhoh/testenv"
)

func loadAwkward(t *testing.T, db *testenv.Database) {
	script, err := os.ReadFile("testdata/awkward.sql")
	must(t, err)
	db.Exec(t, string(script))
}

func TestCopyIntoAnotherDatabase(t *testing.T) {
	for _, sample := range []string{"awkward", "sakila", "chinook"} {
		t.Run(sample, func(t *testing.T) {
			each(t, func(t *testing.T, db *testenv.Database) {
				if sample == "awkward" {
					loadAwkward(t, db)
				} else {
					db.LoadSample(t, sample)
				}
				want, dump := look(t, db), db.Dump(t)
				for _, o := range want.Catalog.Objects() {
					if o.Unprotected != "" || strings.Contains(o.Definition, db.Name) {
						t.Errorf("%s cannot be copied: %s %s", o.ID, o.Unprotected, o.Definition)
					}
				}
				for _, write := range []func(*testing.T, *testenv.Database, picture){apply, export} {
					target := db.Server.NewDatabase(t)
					write(t, target, want)
					samePicture(t, want, look(t, target))
					sameDump(t, dump, target)
				}
			})
		})
	}
}

func TestDroppedDatabaseComesBack(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, `CREATE FUNCTION older(s char(1)) RETURNS int DETERMINISTIC RETURN 1; ALTER DATABASE CHARACTER SET latin1 COLLATE latin1_bin;
			CREATE TABLE t (s char(1)); INSERT INTO t VALUES ('é');
			CREATE TRIGGER `+db.Name+`.named BEFORE INSERT ON `+db.Name+`.t FOR EACH ROW SET NEW.s = 'x'`)
		want, dump := look(t, db), db.Dump(t)
		db.Drop(t)
		if gone := look(t, db); !gone.Missing || len(gone.Catalog.Objects()) > 0 {
			t.Fatalf("the survey of a dropped database is %+v", gone.Survey)
		}
		must(t, open(t, db).Create(t.Context(), want.Catalog))
		apply(t, db, want)
		sameDump(t, dump, db)
	})
}

func TestEveryValueIsFoundAndPutBack(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		loadAwkward(t, db)
		db.Exec(t, `CREATE TABLE loose AS SELECT big, money, f, d, rounded, bits, y FROM numbers;
			INSERT INTO loose SELECT big, money, f, ABS(d), rounded, bits, y FROM numbers`)
		full, dump := look(t, db), db.Dump(t)
		for _, copies := range []int{1, mostScans} { // by single scans, then by hash
			more := look(t, db)
			for id, lines := range full.rows {
				table := full.Catalog.Table(id)
				if more.rows[id] = nil; len(table.Keys) > 0 {
					continue
				}
				for _, line := range lines {
					for range copies + 1 {
						more.rows[id] = append(more.rows[id], line)
					}
				}
			}
			apply(t, db, more)
			apply(t, db, full)
			sameDump(t, dump, db)
		}
	})
}

func TestNumbersInJSON(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, `CREATE TABLE docs (doc json);
			INSERT INTO docs WITH RECURSIVE c AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM c WHERE n < 300)
				SELECT JSON_OBJECT('a "<\\é', JSON_ARRAY(RAND(n) * 100, RAND(n) * POW(10, n % 60 - 30)), '', n / 8) FROM c;
			INSERT INTO docs VALUES (JSON_ARRAY(1.50, 100e0, -0e0, 1e15, 18446744073709551615, -123456789012345678901234567890)), (JSON_EXTRACT(JSON_ARRAY(2.50), '$[0]'))`)
		want, dump := look(t, db), db.Dump(t)
		for _, damage := range []string{"TRUNCATE docs", "INSERT INTO docs SELECT * FROM docs LIMIT 10", "INSERT INTO docs SELECT * FROM docs"} {
			db.Exec(t, damage)
			apply(t, db, want)
			sameDump(t, dump, db)
		}
	})
}

func TestEmojiInADefinitionIsKeptOrNamed(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, `CREATE TABLE t (n int, member enum('😀','a'), plain varchar(4) DEFAULT '😀', long_text text DEFAULT ('😀'),
			computed varchar(9) AS (CONCAT(n, '😀')), CONSTRAINT checked CHECK (plain <> '😀'))`)
		seen := look(t, db)
		for _, part := range seen.Catalog.Parts(schemas.TableID("", "t")) {
			kept := strings.Contains(part.Definition, "😀") || strings.Contains(part.Definition, "F09F9880")
			if part.Name != "n" && kept == strings.Contains(strings.Join(seen.Gaps, ""), part.String()) {
				t.Errorf("%s is saved as %s, and the gaps are %q", part.ID, part.Definition, seen.Gaps)
			}
		}
	})
}

func TestValuesLargerThanAStatement(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, `CREATE TABLE big (id int PRIMARY KEY, b longblob, s longtext);
			INSERT INTO big VALUES (1, REPEAT(x'8b005c0a27', 10 * 1024 * 1024), REPEAT('é😀''', 300000)), (2, 'small', '')`)
		const sums = "SELECT id, MD5(b), MD5(s) FROM big ORDER BY id"
		want, sum := look(t, db), strings.TrimSpace(db.Query(t, sums))
		db.Exec(t, "TRUNCATE big")
		work, locks := workBetween(look(t, db), want)
		longest := &longestStatement{}
		must(t, writeRows(longest, work.Tables[0]))
		if longest.bytes >= 1<<20 {
			t.Errorf("a statement has %d bytes", longest.bytes)
		}
		s, err := open(t, db).Begin(t.Context(), locks)
		must(t, err)
		must(t, s.Apply(t.Context(), work))
		must(t, s.Commit(t.Context()))
		must(t, s.Close())
		wantQuery(t, db, sums, sum)
	})
}

type longestStatement struct{ bytes int }

func (l *longestStatement) run(s statement) error {
	l.bytes = max(l.bytes, len(s.sql))
	return nil
}
