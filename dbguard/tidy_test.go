package dbguard_test

import (
	"fmt"
	"slices"
	"testing"

	"uhoh/dbguard"
	"uhoh/recovery"
	"uhoh/testenv"
)

func TestTidyingIsNoEventAndLosesNothing(t *testing.T) {
	const schema = `CREATE TABLE t (id int PRIMARY KEY, n int, pad text);
		INSERT INTO t SELECT value, 0, value || repeat('wide', 500) FROM {1..1500}`
	eachFeed(t, []testenv.Flavor{testenv.MariaDB}, schema, func(s *subject) {
		s.dismissBystander()
		dbguard.TidyAsAWatch(s.guard)
		var tidiedAt []int
		for round := range 24 {
			s.exec(fmt.Sprint("UPDATE t SET n = 1 WHERE id % 25 = ", round))
			events := s.Look(recovery.Look{})
			if len(events) != 1 {
				s.t.Fatal(brief(events))
			}
			if s.expectEvent(events[0], recovery.RowsChanged, "t +0 ~60 -0"); events[0].After.Ref != s.Head().State.Ref {
				tidiedAt = append(tidiedAt, 60*(round+1))
			}
		}
		if !slices.Equal(tidiedAt, []int{1200}) {
			s.t.Errorf("the table was rewritten after %v updates, want once, at four fifths of its rows", tidiedAt)
		}
		s.expectEvent(s.cycle("DELETE FROM t WHERE id % 5 = 0"), recovery.MassDelete, "t +0 ~0 -300")
		s.Look(recovery.Look{Full: true})
		s.expectNoGap()
	})
}
