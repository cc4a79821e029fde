package recovery_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"uhoh/recovery"
)

func TestApplyKeepsItsOrderAndCanBeUndone(t *testing.T) {
	c := newCell(t, "good")
	request := c.change("bad")
	c.steps = nil
	e := must(c.keeper.Apply(t.Context(), request)).Event
	const order = "capture flush record plan lock capture flush intent write written capture verify flush commit result"
	if got := strings.Join(c.steps, " "); got != order {
		t.Errorf("got  %s\nwant %s", got, order)
	}
	if c.value != "good" || e.Type != recovery.Recovered || e.Undoes != request.Target || c.head().Intent != nil {
		t.Errorf("value %q, event %+v", c.value, e)
	}
	if again := must(c.keeper.Apply(t.Context(), request)); again.Event != nil {
		t.Error("a second apply wrote again")
	}
	if must(c.keeper.Apply(t.Context(), must(recovery.Reversal(c.store, *e)))); c.value != "bad" {
		t.Errorf("undoing the recovery gives %q", c.value)
	}
}

func TestNothingIsWrittenUnlessThePresentIsSaved(t *testing.T) {
	for _, step := range []string{"capture", "flush", "record", "plan", "lock", "intent"} {
		c := newCell(t, "good")
		request := c.change("bad")
		c.failAt(step)
		if _, err := c.keeper.Apply(t.Context(), request); !errors.Is(err, errFault) || slices.Contains(c.steps, "write") || c.head().Intent != nil {
			t.Errorf("failing at %s: error %v after %v", step, err, c.steps)
		}
	}
}

func TestWorkDoneJustBeforeTheLockIsSavedAndPlannedFor(t *testing.T) {
	for policy, want := range map[recovery.Policy]string{recovery.Abort: "late", recovery.Skip: "late", recovery.Overwrite: "good"} {
		c := newCell(t, "good")
		request := c.change("bad")
		request.OnConflict = policy
		c.hooks["lock"] = func() error { c.value = "late"; return nil }
		result, err := c.keeper.Apply(t.Context(), request)
		if c.value != want || errors.Is(err, recovery.ErrConflict) != (policy == recovery.Abort) || len(result.Preview.Conflicts) != 1 {
			t.Errorf("policy %q: value %q, error %v, preview %+v", policy, c.value, err, result.Preview)
		}
		if saved := c.load(must(c.ledger.Event(3)).After.Ref); saved != "late" {
			t.Errorf("policy %q: saved %q", policy, saved)
		}
	}
}

func TestApplyGivesUpOnASourceThatOutgrowsItsLocks(t *testing.T) {
	c := newCell(t, "good")
	request := c.change("bad")
	request.OnConflict = recovery.Overwrite
	c.hooks["lock"] = func() error { c.value += "!"; return nil }
	c.failAt("covers")
	if _, err := c.keeper.Apply(t.Context(), request); err == nil || c.value != "bad!!!!" {
		t.Errorf("value %q, error %v", c.value, err)
	}
}

func TestFailedVerifyRollsBack(t *testing.T) {
	c := newCell(t, "good")
	request := c.change("bad")
	c.hooks["written"] = func() error { c.value = "mangled by a trigger"; return nil }
	_, err := c.keeper.Apply(t.Context(), request)
	if !errors.Is(err, recovery.ErrUnverified) || !strings.Contains(err.Error(), "nothing was changed") || c.value != "bad" || c.head().Intent != nil || len(c.events()) != 2 {
		t.Errorf("value %q, error %v", c.value, err)
	}
}

func TestFailureWithoutATransactionSaysWhetherAnythingChanged(t *testing.T) {
	c := newCell(t, "good")
	request := c.change("bad")
	c.atomic = false
	c.failAt("write")
	if _, err := c.keeper.Apply(t.Context(), request); err == nil || !strings.Contains(err.Error(), "nothing was changed") || c.head().Intent != nil {
		t.Errorf("got %v", err)
	}
}

func interruptHalfWay(t *testing.T, c *cell, request recovery.Request) {
	t.Helper()
	c.atomic = false
	c.hooks["write"] = func() error { c.value = halfWritten; return recovery.ErrConflict }
	_, err := c.keeper.Apply(t.Context(), request)
	if err == nil || errors.Is(err, recovery.ErrConflict) || !strings.Contains(err.Error(), "part way") {
		t.Fatalf("got %v", err)
	}
	clear(c.hooks)
}

func TestInterruptedApplyIsOnRecordUntilARerunFinishesIt(t *testing.T) {
	c := newCell(t, "good")
	request := c.change("bad")
	interruptHalfWay(t, c, request)
	if intent := c.head().Intent; intent == nil || intent.Target != request.Target || c.load(intent.Saved) != "bad" {
		t.Fatalf("intent %+v", intent)
	}
	if must(c.keeper.Apply(t.Context(), request)); c.value != "good" || c.head().Intent != nil {
		t.Errorf("value %q, intent %+v", c.value, c.head().Intent)
	}
}

func TestAnotherRecoveryDoesNotHideAnInterruptedOne(t *testing.T) {
	c := newCell(t, "good")
	request := c.change("bad")
	interruptHalfWay(t, c, request)
	must(c.keeper.CatchUp(t.Context(), recovery.Look{}))
	must(c.keeper.Apply(t.Context(), c.change("another accident")))
	if intent := c.head().Intent; intent == nil || intent.Target != request.Target {
		t.Fatalf("intent %+v", intent)
	}
	if must(c.keeper.Apply(t.Context(), request)); c.value != "good" {
		t.Errorf("value %q", c.value)
	}
}

func TestRerunRecordsAnApplyThatEndedJustAfterItsCommit(t *testing.T) {
	for _, step := range []string{"commit", "result"} {
		c := newCell(t, "good")
		request := c.change("bad")
		c.failAt(step)
		if _, err := c.keeper.Apply(t.Context(), request); err == nil || strings.Contains(err.Error(), "nothing was changed") || c.head().Intent == nil {
			t.Fatalf("failing at %s: %v", step, err)
		}
		clear(c.hooks)
		must(c.keeper.Apply(t.Context(), request))
		if newest := c.events()[0]; c.value != "good" || c.head().Intent != nil || newest.Undoes != request.Target {
			t.Errorf("failing at %s: value %q, newest event %+v", step, c.value, newest)
		}
	}
}

func TestNewerArtifactIsRefused(t *testing.T) {
	c := newCell(t, "")
	for _, text := range []string{`{"version":2,"steps":[]}`, `{"steps":"another shape","version":2}`} {
		ref := must(c.store.Put(recovery.Object{Data: []byte(text)}, recovery.Ref{}))
		if _, err := recovery.Reversal(c.store, recovery.Event{Artifact: ref}); !errors.Is(err, recovery.ErrNewer) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
