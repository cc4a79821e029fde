package mysql

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"uhoh/dbguard/internal/rows"
	"uhoh/recovery"
	"uhoh/schemas"
	"uhoh/testenv"
)

func match(t *testing.T, db *testenv.Database, p picture, table, where string) (int, error) {
	id := schemas.TableID("", table)
	var batch []rows.Row
	for _, line := range p.rows[id] {
		batch = append(batch, rows.Row(line))
	}
	matched, err := open(t, db).Match(t.Context(), p.Catalog.Table(id), where, batch)
	return len(slices.DeleteFunc(matched, func(m bool) bool { return !m })), err
}

func TestMatchAgreesWithTheTable(t *testing.T) {
	conditions := map[string][]string{
		"numbers": {"numbers.id > 1", "big = 18446744073709551615", "money < 0", "f = 16777216", "bits = 139", "y = 2155", "d IS NULL -- note"},
		"times":   {"born > '2038-01-19 03:14:07.1'", "t < 0", "YEAR(touched) = 2001", "d = '0000-00-00'"},
		"texts":   {"exact = 'a'", "old = 'é'", "plain LIKE '%😀%'", "mood = 'é'", "FIND_IN_SET('c', tags)", "JSON_EXTRACT(doc, '$.a[0]') = 1", "padded = x'01000000'", "HEX(japanese) = '8790'"},
		"places":  {"ST_X(spot) = 1.5"},
		"many":    {"n % 7 = 0"},
	}
	each(t, func(t *testing.T, db *testenv.Database) {
		loadAwkward(t, db)
		db.Exec(t, "CREATE TABLE many (n int AUTO_INCREMENT PRIMARY KEY); INSERT INTO many VALUES ()"+strings.Repeat(",()", 2*rowsPerMatch))
		saved := look(t, db)
		want := map[string]string{}
		for table, list := range conditions {
			for _, where := range list {
				want[where] = db.Query(t, "SET sql_mode = ''; SELECT '.' FROM "+table+" WHERE "+where)
			}
		}
		db.Drop(t)
		for table, list := range conditions {
			for _, where := range list {
				if got, err := match(t, db, saved, table, where); err != nil || got != strings.Count(want[where], ".") {
					t.Errorf("%s matches %d rows, want %d (error %v)", where, got, strings.Count(want[where], "."), err)
				}
			}
		}
	})
}

func TestMatchOnlyReads(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, shop+"DELIMITER //\nCREATE FUNCTION wipe() RETURNS int DETERMINISTIC BEGIN DELETE FROM child; RETURN 1; END//")
		saved, dump := look(t, db), db.Dump(t)
		for _, where := range []string{"wipe()", "1); DELETE FROM child; SELECT (1", "1) UNION SELECT (0", "1 /*! ) OR (1 */", "name = 'open", "nope = 1", "id =", ""} {
			if _, err := match(t, db, saved, "parent", where); !errors.Is(err, recovery.ErrUsage) || strings.Contains(err.Error(), "Secret") {
				t.Errorf("%q gives %v", where, err)
			}
		}
		sameDump(t, dump, db)
	})
}
