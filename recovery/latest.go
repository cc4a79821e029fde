package recovery

import (
	"iter"
	"time"
)

// alertPrecedence is how long an alert outranks the small overwrites that a
// running application goes on making after it.
const alertPrecedence = time.Hour

// LatestLoss returns the newest loss that has not been recovered, given events
// newest first. It reports false if there is none.
func LatestLoss(events iter.Seq[Event]) (Event, bool) {
	var small Event
	undone := map[int64]bool{}
	restored := map[int64]time.Time{} // by source
	for e := range events {
		if small.ID != 0 && small.Time.Sub(e.Time) > alertPrecedence {
			break
		}
		since, ok := restored[e.SourceID]
		switch {
		case undone[e.ID] || ok && e.After.Time.After(since):
		case e.Undoes.Event != 0:
			undone[e.Undoes.Event] = true
		case !e.Undoes.Since.IsZero():
			restored[e.SourceID] = e.Undoes.Since
		case !e.Loss || !e.Recoverable():
		case e.Severity != Info:
			return e, true
		case small.ID == 0:
			small = e
		}
	}
	return small, small.ID != 0
}
