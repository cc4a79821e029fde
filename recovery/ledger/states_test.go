package ledger

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"uhoh/recovery"
)

func TestSnapshotsCarryLabelsPinsAndProtection(t *testing.T) {
	l := withEvents(t, 0)
	var want []Snapshot
	var before recovery.State
	for n, e := range []struct {
		age      time.Duration
		severity recovery.Severity
	}{{AlertLife + 2*time.Hour, recovery.Info}, {AlertLife + time.Hour, recovery.Critical}, {time.Hour, recovery.Warn}, {0, recovery.Info}} {
		at := time.Now().Add(-e.age).UTC()
		state := recovery.State{Ref: recovery.Ref{1}, Time: at, Seen: at}
		label := recovery.Label{Trigger: "commit", Message: string(rune('a' + n))}
		check(t, l.Record(1, &recovery.Commit{States: []recovery.State{state}, Label: label, Events: []recovery.Event{{
			Time: at, Before: before, After: state, Description: recovery.Description{Severity: e.severity, Note: `"severity":"info"`}}}}))
		want, before = append(want, Snapshot{State: state, Label: label}), state
	}
	check(t, errors.Join(l.Pin(1, want[0].State, true), l.Pin(1, want[2].State, true), l.Pin(1, want[2].State, false)))
	want[0].Pinned, want[1].Protected = true, true
	if got := must(l.Snapshots(1)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	if err := l.Pin(2, want[0].State, true); !errors.Is(err, recovery.ErrNotFound) {
		t.Errorf("another source's state: %v", err)
	}
}

func TestFormatOneIsMigrated(t *testing.T) {
	current, dir := withEvents(t, 2), t.TempDir()
	old := must(sql.Open("sqlite", filepath.Join(dir, databaseFile)))
	must(old.Exec(migrations[0]+`; PRAGMA user_version = 1; ATTACH ? AS current;
		INSERT INTO sources SELECT * FROM current.sources; INSERT INTO events SELECT * FROM current.events;
		INSERT INTO states SELECT id, source, time, ref FROM current.states`, filepath.Join(current.dir, databaseFile)))
	check(t, errors.Join(old.Close(), os.WriteFile(filepath.Join(dir, "ledger.head"), must(os.ReadFile(current.anchorPath())), 0o600)))

	l, c := open(t, dir), commit(3)
	c.Label.Message = "after"
	check(t, errors.Join(l.Record(1, c), l.Pin(1, commit(1).Head.State, true)))
	got := must(open(t, dir).Snapshots(1))
	if len(got) != 3 || !got[0].Pinned || got[1].Ref != (recovery.Ref{2}) || got[1].Message != "" || got[2].Message != "after" {
		t.Errorf("got %+v", got)
	}
	if v := must(l.Verify()); v.Events != 3 || len(v.Problems) > 0 {
		t.Errorf("got %+v", v)
	}
}

func TestALookThatFindsNothingLeavesTheDatabaseAlone(t *testing.T) {
	l := withEvents(t, 1)
	log := func() []byte { return must(os.ReadFile(filepath.Join(l.dir, databaseFile+"-wal"))) }
	before, head := log(), must(l.Head(1))
	head.State.Seen = noon.Add(time.Hour)
	check(t, l.Record(1, &recovery.Commit{Head: head}))
	if !reflect.DeepEqual(log(), before) {
		t.Error("the database was written")
	}
	if other := open(t, l.dir); !reflect.DeepEqual(must(other.Head(1)), head) || !reflect.DeepEqual(must(other.Sources())[0].Head, head) {
		t.Errorf("got %+v", must(other.Head(1)))
	}

	note := must(os.ReadFile(l.seenPath(1)))
	head.Token, head.State.Seen = "new", noon.Add(2*time.Hour)
	check(t, errors.Join(l.Record(1, &recovery.Commit{Head: head}), os.WriteFile(l.seenPath(1), note, 0o600)))
	if got := must(l.Head(1)); !reflect.DeepEqual(got, head) {
		t.Errorf("beside a stale note: got %+v", got)
	}
}
