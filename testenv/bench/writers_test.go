//go:build linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// writers saturate a database for a time, and return their commits a second.
type writers func(time.Duration) float64

// keptShare has writers take turns without the daemon and with it. Each turn is counted once it is under way, so the daemon has
// as much left to do at the start of the count as at its end. Until then it also tidies what was written while it was stopped.
func (r *rig) keptShare(alone, guarded writers) {
	const turns, warmUp, turn = 15, time.Second, 3 * time.Second
	var without, with float64
	for range turns {
		alone(warmUp)
		without += alone(turn)
		r.startDaemon()
		guarded(turn)
		with += guarded(turn)
		r.expectNoGap()
		r.uhoh("stop")
	}
	r.ReportMetric(without/turns, "alone-tps")
	r.ReportMetric(with/without, "guarded/alone")
}

// startDaemon returns once the daemon has nothing to catch up with.
func (r *rig) startDaemon() {
	r.uhoh("db", "events")
	r.uhoh("start")
	r.uhoh("db", "events")
	time.Sleep(time.Second / 2) // in which it copies a SQLite file, once
}

// expectNoGap catches up, and fails if the feed broke, which would have made it cheaper.
func (r *rig) expectNoGap() {
	if _, events := r.run(r.command("db", "events", "--json")); strings.Contains(events, `"gap"`) {
		r.Fatal(events)
	}
}

const victims = 7

// makeVictims makes tables of 1,000 rows to lose. The same alert over again would join a group.
func (r *rig) makeVictims(from, column string) {
	for i := range victims {
		r.db.Exec(r, fmt.Sprintf("CREATE TABLE lost%[1]d (id int PRIMARY KEY); INSERT INTO lost%[1]d SELECT %[2]s FROM %[3]s WHERE %[2]s <= 1000", i, column, from))
	}
}

// noticesUnder times a delete from each victim until its event, while the writers run.
func (r *rig) noticesUnder(busy writers, send func(statement string)) {
	const apart = 1700 * time.Millisecond
	r.startDaemon()
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { busy((victims + 2) * apart) })
	var times []time.Duration
	for i, start := 0, time.Now(); i < victims; i++ {
		time.Sleep(time.Until(start.Add(time.Duration(i+1) * apart)))
		times = append(times, r.notice("type=mass_delete", func() { send(fmt.Sprint("DELETE FROM lost", i)) }))
	}
	r.ReportMetric(median(times).Seconds(), "busy-notice-median-s")
	r.ReportMetric(slices.Max(times).Seconds(), "busy-notice-slowest-s")
}

// notice times from the end of commit until the daemon has logged another such event.
func (r *rig) notice(event string, commit func()) time.Duration {
	before := r.logged(event)
	commit()
	start := time.Now()
	for ; r.logged(event) == before; time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			r.Fatal("the daemon did not notice")
		}
	}
	return time.Since(start)
}

// noticesAtRest times three lone deletes. Each is far larger than the last, so it is an alert of its own.
func (r *rig) noticesAtRest(send func(statement string)) {
	r.startDaemon()
	var slowest time.Duration
	for _, size := range []int{100, 1000, 10000} {
		time.Sleep(2 * time.Second)
		slowest = max(slowest, r.notice("type=mass_delete", func() { send(fmt.Sprintf("DELETE FROM big WHERE id > %d AND id <= %d", size, 2*size)) }))
	}
	r.ReportMetric(slowest.Seconds(), "notice-s")
}

// noticesOfLarge times transactions that change half of the table or all of it, in rounds.
func (r *rig) noticesOfLarge(send func(statement string)) {
	const rounds = 5
	times := map[string][]time.Duration{}
	timed := func(name, event, statement string) {
		r.expectNoGap()
		time.Sleep(2 * time.Second)
		times[name] = append(times[name], r.notice(event, func() { send(statement) }))
	}
	// Each update writes rows that the store has never had. The alerts take turns, since the same one over again would join a group.
	for round := range rounds {
		timed("all-updated", "type=mass_update", fmt.Sprint("UPDATE big SET amount = ", -1-round))
		timed("all-deleted", "type=mass_delete", "DELETE FROM big")
		r.refill()
		timed("half-updated", "type=mass_update", fmt.Sprintf("UPDATE big SET amount = %d WHERE id %% 2 = 0", -100-round))
		timed("half-deleted", "type=mass_delete", "DELETE FROM big WHERE id % 4 < 2")
		r.refill()
	}
	for name, taken := range times {
		r.ReportMetric(median(taken).Seconds(), name+"-median-s")
		r.ReportMetric(slices.Max(taken).Seconds(), name+"-slowest-s")
	}
}

func (r *rig) logged(text string) int {
	log, _ := os.ReadFile(filepath.Join(r.data, "daemon.log"))
	return strings.Count(string(log), text)
}
