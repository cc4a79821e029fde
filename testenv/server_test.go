package testenv

import (
	"os"
	"testing"
)

func TestStopStartAndWipe(t *testing.T) {
	flavors, err := selectFlavors(Flavors, os.Getenv("UHOH_TEST_FLAVORS"))
	check(t, err)
	for _, f := range flavors {
		t.Run(string(f), func(t *testing.T) {
			s := Private(t, f)
			db := s.NewDatabase(t)
			db.Exec(t, "CREATE TABLE t (id int); INSERT INTO t VALUES (7)")
			s.Stop(t)
			if _, err := db.Try("SELECT 1"); err == nil && f != SQLite {
				t.Error("a stopped server answers")
			}
			s.Start(t)
			if got := db.Query(t, "SELECT id FROM t"); got != "7" {
				t.Errorf("read %q after a restart, want 7", got)
			}
			s.Wipe(t)
			if db.Exists(t) {
				t.Error("the database survived Wipe")
			}
		})
	}
}
