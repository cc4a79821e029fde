package mysql

import (
	"errors"
	"strings"
	"testing"

	"uhoh/testenv"
)

var errInterrupted = errors.New("interrupted")

// interrupter stops a recovery before its nth statement that lasts.
type interrupter struct {
	runner
	left *int
}

func (i interrupter) run(s statement) error {
	if s.permanent || strings.HasPrefix(s.sql, "CREATE") && strings.Contains(s.sql, "`gone`") {
		*i.left--
	}
	if *i.left < 0 {
		return errInterrupted
	}
	return i.runner.run(s)
}

func TestKilledRecoveryEmptiesNothingAndCanBeFinished(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, shop)
		before, dump := look(t, db), db.Dump(t)
		for n, interrupted := 0, true; interrupted; n++ {
			db.Exec(t, "DROP TABLE child; ALTER TABLE parent DROP name")
			work, locks := workBetween(look(t, db), before)
			begun, err := open(t, db).Begin(t.Context(), locks)
			must(t, err)
			s, left := begun.(*session), n
			s.plan, err = newPlan(work, db.Name)
			must(t, err)
			s.plan.locked = s.locked
			err = s.apply(t.Context(), interrupter{&liveRunner{ctx: t.Context(), conn: s.side}, &left},
				interrupter{&liveRunner{ctx: t.Context(), conn: s.locking}, &left})
			if interrupted = errors.Is(err, errInterrupted); !interrupted {
				must(t, err)
			}
			s.snapshot.close()
			s.disconnect() // with no repair, as a kill would

			wantQuery(t, db, "SELECT GROUP_CONCAT(code ORDER BY id) FROM parent", "A,B")
			apply(t, db, before)
			sameDump(t, dump, db)
		}
	})
}
