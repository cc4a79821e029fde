//go:build linux

package bench

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"uhoh/testenv"
)

// BenchmarkBinlog saturates a server with writers, without the daemon and with it, in turns.
// It also times a mass delete until the daemon has logged its event, under those writers and at rest.
func BenchmarkBinlog(b *testing.B) {
	const turns, turn = 2, 20 * time.Second
	each(b, []testenv.Flavor{testenv.MySQL, testenv.MariaDB}, func(r *rig) {
		r.fill()
		r.db.Exec(r, "CREATE TABLE quiet (id int PRIMARY KEY); CREATE TABLE busy LIKE quiet")
		r.uhoh("db", "add", r.db.URL, "--mode", "binlog")
		app := r.db.Open(r)
		var alone, guarded int64
		var busy time.Duration
		r.uhoh("start")
		time.Sleep(3 * time.Second) // past its first look
		quiet := r.noticeDelete(app, "quiet")
		r.uhoh("stop")
		for i := range turns {
			alone += r.saturate(app, func() { time.Sleep(turn) })
			r.uhoh("db", "events")
			r.uhoh("start")
			guarded += r.saturate(app, func() { time.Sleep(turn) })
			if i == turns-1 {
				r.saturate(app, func() { busy = r.noticeDelete(app, "busy") })
			}
			r.uhoh("stop")
		}
		if r.timesLogged("type=gap") > 0 {
			r.Error("the feed broke")
		}
		r.ReportMetric(float64(alone)/(turns*turn).Seconds(), "alone-tps")
		r.ReportMetric(float64(guarded)/float64(alone), "guarded/alone")
		r.ReportMetric(busy.Seconds(), "notice-busy-s")
		r.ReportMetric(quiet.Seconds(), "notice-s")
	})
}

// saturate has four clients update random rows for as long as during runs, and counts their commits.
func (r *rig) saturate(app *sql.DB, during func()) int64 {
	const clients = 4
	var commits atomic.Int64
	var stopped atomic.Bool
	var writers sync.WaitGroup
	defer writers.Wait()
	defer stopped.Store(true)
	app.SetMaxIdleConns(clients + 1)
	for range clients {
		writers.Go(func() {
			for ; !stopped.Load(); commits.Add(1) {
				if _, err := app.Exec(fmt.Sprint("UPDATE big SET amount = amount + 1 WHERE id = ", 1+rand.IntN(r.rows))); err != nil {
					r.Errorf("a writer failed: %v", err)
					return
				}
			}
		})
	}
	during()
	return commits.Load()
}

func (r *rig) noticeDelete(app *sql.DB, table string) time.Duration {
	before := r.timesLogged("type=mass_delete")
	for _, statement := range []string{"INSERT INTO " + table + " SELECT id FROM big ORDER BY id LIMIT 1000", "DELETE FROM " + table} {
		if _, err := app.Exec(statement); err != nil {
			r.Fatal(err)
		}
	}
	start := time.Now()
	for ; r.timesLogged("type=mass_delete") == before; time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			r.Fatal("the daemon did not notice")
		}
	}
	return time.Since(start)
}

func (r *rig) timesLogged(text string) int {
	log, err := os.ReadFile(filepath.Join(r.data, "daemon.log"))
	if err != nil {
		r.Fatal(err)
	}
	return strings.Count(string(log), text)
}
