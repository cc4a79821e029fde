package dbguard_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"uhoh/dbguard"
	"uhoh/recovery"
	"uhoh/recovery/recoverytest"
	"uhoh/testenv"
)

const feedMode, snapshotMode = "feed", "snapshot"

// eachMode runs a case with and without the feed on every engine. Where an engine has two
// flavors they take one mode each, by turns from case to case, unless UHOH_TEST_MODES lists the modes.
func eachMode(t *testing.T, flavors []testenv.Flavor, run func(t *testing.T, db *testenv.Database)) {
	turn := int(crc32.ChecksumIEEE([]byte(t.Name())) % 2)
	testenv.Each(t, flavors, func(t *testing.T, db *testenv.Database) {
		modes := []string{snapshotMode, feedMode}
		twins := slices.DeleteFunc(slices.Clone(flavors), func(f testenv.Flavor) bool { return f.Engine() != db.Flavor.Engine() })
		if listed := os.Getenv("UHOH_TEST_MODES"); listed != "" {
			modes = strings.Split(listed, ",")
		} else if len(twins) > 1 {
			modes = []string{modes[(turn+slices.Index(twins, db.Flavor))%2]}
		}
		for i, mode := range modes {
			t.Run(mode, func(t *testing.T) {
				if i > 0 {
					db = db.Server.NewDatabase(t)
				}
				run(t, db)
			})
		}
	})
}

// eachFeed runs a case with the feed on every flavor, on a database that starts with schema.
func eachFeed(t *testing.T, flavors []testenv.Flavor, schema string, run func(s *subject)) {
	t.Parallel()
	testenv.Each(t, flavors, func(t *testing.T, db *testenv.Database) {
		t.Run(feedMode, func(t *testing.T) {
			db.Exec(t, translate(db.Flavor, schema))
			run(guard(t, db, db.DSN, dbguard.Config{}))
		})
	})
}

func withFeed(t *testing.T) bool { return strings.HasSuffix(t.Name(), "/"+feedMode) }

// startFeed does what `db add` and the daemon do.
func (s *subject) startFeed() {
	s.t.Helper()
	if s.is("sqlite") {
		s.exec("PRAGMA journal_mode = WAL")
		s.keepWAL()
	}
	offer, err := s.guard.Offer(s.t.Context())
	if err == nil && offer.Mode == "" {
		s.t.Skip(offer.Obstacle)
	}
	if err == nil && offer.Obstacle == "" {
		err = s.guard.Install(s.t.Context())
	}
	if err != nil || offer.Obstacle != "" {
		s.t.Fatal(err, offer.Obstacle)
	}
	ctx, stop := context.WithCancel(context.Background())
	var listening sync.WaitGroup
	woken := make(chan struct{})
	listening.Go(func() { s.guard.Listen(ctx, sync.OnceFunc(func() { close(woken) })) })
	s.t.Cleanup(func() {
		stop()
		listening.Wait()
	})
	if s.is("sqlite") {
		<-woken
	}
}

// keepWAL has another process stay connected, so that the log outlives each statement however slow
// the tailer is. A connection of this process would not do: the guard's plain reads drop its locks.
func (s *subject) keepWAL() {
	s.t.Helper()
	client := exec.Command(s.db.Server.Tool("sqlite3"), "-init", os.DevNull, "-batch", "-bail", s.db.DSN)
	in, inErr := client.StdinPipe()
	out, outErr := client.StdoutPipe()
	if err := errors.Join(inErr, outErr, client.Start()); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() {
		_ = client.Process.Kill()
		_ = client.Wait()
	})
	// A write gives the log its header. The table leaves nothing behind.
	fmt.Fprintln(in, "BEGIN; CREATE TABLE brief (a); DROP TABLE brief; COMMIT; SELECT 'connected';")
	if _, err := out.Read(make([]byte, 1)); err != nil {
		s.t.Fatal(err)
	}
}

// Loss catches up, and returns the one new loss.
func (s *subject) Loss() recovery.Event {
	s.t.Helper()
	return s.lossOf("")
}

// lossOf ends a case whose damage the feed has told apart into several losses, since
// the case is about one. It first checks that together they lead back, to the dump intact if that is known.
func (s *subject) lossOf(intact string) recovery.Event {
	s.t.Helper()
	if !withFeed(s.t) {
		return s.History.Loss()
	}
	start := s.Head().State
	events := s.Look(recovery.Look{})
	losses := slices.DeleteFunc(slices.Clone(events), func(e recovery.Event) bool { return !e.Loss })
	if slices.ContainsFunc(events, func(e recovery.Event) bool { return e.Type == recovery.Gap }) || len(losses) == 0 {
		s.t.Fatalf("want a loss and no gap, got %+v", events)
	}
	// A group that was open before this look is the case's own doing.
	if len(losses) == 1 && (losses[0].Members <= 1 || losses[0].Before.Time.Before(start.Time)) {
		return losses[0]
	}
	s.reverseAll(events)
	if intact != "" {
		s.Expect("after recovering each transaction", intact)
	} else if rest := s.Preview(recoverytest.Restore(start)); len(rest.Tables) > 0 {
		s.t.Fatalf("after recovering each transaction, a restore still has work: %+v", rest)
	}
	s.t.Skip("the feed tells this damage as several transactions, which have all been recovered")
	return recovery.Event{}
}

// reverseAll recovers events newest first. One that clashes waits for the others.
func (s *subject) reverseAll(events []recovery.Event) {
	s.t.Helper()
	queue := slices.DeleteFunc(slices.Clone(events), func(e recovery.Event) bool { return !e.Recoverable() })
	slices.Reverse(queue)
	for stuck := 0; len(queue) > 0; queue = queue[1:] {
		result, err := s.TryApply(s.Reversal(queue[0]))
		if stuck++; err == nil {
			stuck = 0
		} else if queue = append(queue, queue[0]); stuck >= len(queue) {
			s.t.Fatalf("event %+v: %v\n%+v", queue[0], err, result.Preview)
		}
	}
}
