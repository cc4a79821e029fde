package mysql

import (
	"context"
	"strconv"
	"testing"

	"uhoh/dbguard/internal/engine"
	"uhoh/schemas"
	"uhoh/testenv"
)

func TestEveryWriteOfABusyApplicationFiresItsTriggers(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, shop)
		before := look(t, db)
		table := before.Catalog.Table(parentID)
		app, _ := application(t, db, "SET lock_wait_timeout = 30")
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		written := make(chan int, 1)
		go func() {
			n := 0
			for ; ctx.Err() == nil; n++ {
				if _, err := app.ExecContext(context.WithoutCancel(ctx), "INSERT INTO parent (name, born) VALUES (?, '2000-01-01')", n); err != nil {
					t.Errorf("the application failed: %v", err)
					break
				}
			}
			written <- n
		}()
		for range 5 {
			s, err := open(t, db).Begin(t.Context(), engine.Locks{Write: []schemas.ID{parentID}})
			must(t, err)
			must(t, s.Apply(t.Context(), &engine.Work{
				Schema: schemas.Migrate(before.Catalog, before.Catalog),
				Tables: []engine.TableWork{{Table: table, Key: table.RowKey(), Update: rowSet(table, before.rows[parentID])}},
			}))
			must(t, s.Commit(t.Context()))
			must(t, s.Close())
		}
		stop()
		n := <-written
		wantQuery(t, db, "SELECT COUNT(*) FROM audit", strconv.Itoa(2*n))
	})
}
