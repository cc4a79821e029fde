package sqlite

import (
	"errors"
	"fmt"
	"testing"

	"uhoh/recovery"
)

// indexCase is a virtual table of 400 entries, written in several transactions.
type indexCase struct {
	create string
	// insert adds the entries from %d to %d.
	insert, remove string
	// count finds every entry through the index, and check prints nothing if that is sound.
	count, check string
	merges       bool
}

const (
	documents = "SELECT value, 'common word' || value || ' ' || hex(randomblob(40)) FROM generate_series(%d, %d);"
	matchAll  = "SELECT count(*), sum(rowid) FROM v WHERE v MATCH 'common';"
	checkFTS3 = "INSERT INTO v (v) VALUES ('integrity-check');"
	checkFTS5 = "INSERT INTO v (v, rank) VALUES ('integrity-check', 1);"
)

var indexCases = map[string]indexCase{
	"fts5": {"CREATE VIRTUAL TABLE v USING fts5 (body);",
		"INSERT INTO v (rowid, body) " + documents, "DELETE FROM v WHERE rowid % 2;", matchAll, checkFTS5, true},
	"fts5 external": {`CREATE TABLE doc (n UNIQUE, body); CREATE VIRTUAL TABLE v USING fts5 (body, content = doc);
		CREATE TRIGGER added AFTER INSERT ON doc BEGIN INSERT INTO v (rowid, body) VALUES (new.rowid, new.body); END;
		CREATE TRIGGER removed AFTER DELETE ON doc BEGIN INSERT INTO v (v, rowid, body) VALUES ('delete', old.rowid, old.body); END;`,
		"INSERT INTO doc " + documents, "DELETE FROM doc WHERE n % 2;", matchAll, checkFTS5, true},
	"fts3": {"CREATE VIRTUAL TABLE v USING fts3 (body);",
		"INSERT INTO v (rowid, body) " + documents, "DELETE FROM v WHERE rowid % 2;", matchAll, checkFTS3, false},
	"fts4 external": {`CREATE TABLE doc (id INTEGER PRIMARY KEY, body); CREATE VIRTUAL TABLE v USING fts4 (body, content="doc");
		CREATE TRIGGER added AFTER INSERT ON doc BEGIN INSERT INTO v (docid, body) VALUES (new.id, new.body); END;
		CREATE TRIGGER removed BEFORE DELETE ON doc BEGIN DELETE FROM v WHERE docid = old.id; END;`,
		"INSERT INTO doc " + documents, "DELETE FROM doc WHERE id % 2;", matchAll, checkFTS3, false},
	"rtree": {"CREATE VIRTUAL TABLE v USING rtree (id, x0, x1, +note);",
		"INSERT INTO v SELECT value, value / 7.0, value, 'n' FROM generate_series(%d, %d);", "DELETE FROM v WHERE id % 2;",
		"SELECT count(*), sum(id) FROM v WHERE x1 > 0;", "SELECT 'broken' WHERE rtreecheck('v') <> 'ok';", true},
}

func eachIndex(t *testing.T, run func(t *testing.T, c indexCase, s *subject)) {
	for name, c := range indexCases {
		t.Run(name, func(t *testing.T) {
			run(t, c, newSubject(t, c.create+fmt.Sprintf(c.insert, 1, 250)+fmt.Sprintf(c.insert, 251, 400)))
		})
	}
}

func (c indexCase) expectEntries(t *testing.T, s *subject, n int) {
	t.Helper()
	s.expect(t, c.check+c.count, fmt.Sprintf("%d|%d", n, n*(n+1)/2))
}

func TestIndexComesBackExactly(t *testing.T) {
	eachIndex(t, func(t *testing.T, c indexCase, s *subject) {
		before, dump := s.look(t), s.dump(t)
		s.Exec(t, c.remove)
		after, damaged := s.look(t), s.dump(t)
		s.apply(t, reverseLoss(before, after, after))
		s.expectDump(t, dump)
		c.expectEntries(t, s, 400)
		s.apply(t, after)
		s.expectDump(t, damaged)
		s.Exec(t, "DROP TABLE v")
		s.apply(t, before)
		s.expectDump(t, dump)
	})
}

func TestIndexKeepsLaterEntries(t *testing.T) {
	eachRoute(t, func(t *testing.T, bring route) {
		exports := t.Name() == "TestIndexKeepsLaterEntries/export"
		eachIndex(t, func(t *testing.T, c indexCase, s *subject) {
			before := s.look(t)
			s.Exec(t, c.remove)
			after := s.look(t)
			s.Exec(t, fmt.Sprintf(c.insert, 401, 450))
			want := reverseLoss(before, after, s.look(t))
			if c.merges || exports {
				bring(s, t, want)
				c.expectEntries(t, s, 450)
				return
			}
			dump := s.dump(t)
			if err := s.tryApply(t, want); !errors.Is(err, recovery.ErrConflict) || recovery.Hint(err) == "" {
				t.Errorf("got %v, want a conflict with a hint", err)
			}
			s.expectDump(t, dump)
		})
	})
}

func TestIndexFollowsItsContent(t *testing.T) {
	eachRoute(t, func(t *testing.T, bring route) {
		c := indexCases["fts5 external"]
		s := newSubject(t, c.create+fmt.Sprintf(c.insert, 1, 30))
		before := s.look(t)
		s.Exec(t, "DELETE FROM doc;"+fmt.Sprintf(c.insert, 31, 35)) // these take the lost rows' rowids
		want := s.look(t)
		want.tables[id("doc")].rows = append(want.rowsOf(id("doc")), before.rowsOf(id("doc"))...)
		bring(s, t, want)
		c.expectEntries(t, s, 35)
		s.expect(t, "SELECT n FROM doc, v WHERE v MATCH 'word2' AND doc.rowid = v.rowid", "2")
	})
}

func TestBrokenIndexIsMended(t *testing.T) {
	eachIndex(t, func(t *testing.T, c indexCase, s *subject) {
		before, dump := s.look(t), s.dump(t)
		s.Exec(t, "DROP TABLE IF EXISTS v_data; DROP TABLE IF EXISTS v_segdir; DROP TABLE IF EXISTS v_node;")
		s.apply(t, before)
		s.expectDump(t, dump)
		c.expectEntries(t, s, 400)
	})
}

func FuzzSegmentIDs(f *testing.F) {
	f.Add([]byte{0, 0, 0, 0, 1, 1, 1, 0, 1, 5, 1, 1})
	f.Fuzz(func(t *testing.T, record []byte) {
		if ids, _ := segmentIDs(record); len(ids) > len(record) {
			t.Errorf("%d segments in %d bytes", len(ids), len(record))
		}
	})
}
