package recovery_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"uhoh/recovery"
)

func TestSmallChangesWaitUntilTheyAreRead(t *testing.T) {
	c := newCell(t, "first")
	for _, c.value = range []string{"second", "third"} {
		if events := must(c.keeper.CatchUp(t.Context(), recovery.Look{KeepGroups: true})).Events; len(events) > 0 {
			t.Fatalf("got %+v", events)
		}
	}
	steps := c.change("fourth").Steps
	if len(steps) != 3 || c.load(steps[0].Before) != "first" || c.load(steps[1].After) != "third" || c.events()[0].Members != 3 {
		t.Errorf("got %+v", c.events()[0])
	}
}

func TestOutageIsAGapAndNeverALoss(t *testing.T) {
	c := newCell(t, "kept")
	c.failAt("capture")
	if _, err := c.keeper.CatchUp(t.Context(), recovery.Look{}); !errors.Is(err, errFault) {
		t.Fatalf("got %v", err)
	}
	head := c.head()
	head.Failure.Since = head.Failure.Since.Add(-time.Hour)
	if err := c.ledger.Record(1, &recovery.Commit{Head: head}); err != nil {
		t.Fatal(err)
	}
	_, _ = c.keeper.CatchUp(t.Context(), recovery.Look{})
	if again := c.head(); !again.Failure.Since.Equal(head.Failure.Since) || c.load(again.State.Ref) != "kept" {
		t.Errorf("after a second failure: %+v", again)
	}
	clear(c.hooks)
	events := must(c.keeper.CatchUp(t.Context(), recovery.Look{})).Events
	if len(events) != 1 || events[0].Type != recovery.Gap || !strings.Contains(events[0].Note, "for 1h") || c.head().Failure != nil {
		t.Errorf("got %+v", events)
	}
}
