package replay

import (
	"cmp"
	"slices"

	"uhoh/dbguard/internal/engine"
)

// A state costs time and room, so only so many transactions of one look get their own.
const (
	// fewTransactions all do. Of more, so do that many of those that deleted rows.
	fewTransactions = 24
	mostAlerts      = 64
)

// candidate is a transaction that deserves states of its own.
type candidate struct {
	at      int
	alert   bool
	removed int64
}

// weigh notes the open transaction if it may be a loss that someone will want back alone.
func (l *Log) weigh(txn engine.Transaction) {
	c, deletes := candidate{at: l.count, alert: l.truncates || txn.DDL, removed: l.ended}, false
	for _, t := range l.touched {
		// Without a key, an update could not be told from a delete once others' inserts are mixed in.
		keyless := t.old != nil && len(t.old.Keys) == 0
		c.removed, deletes = c.removed+t.removed, deletes || t.removed > t.added || keyless && t.removed > 0
		c.alert = c.alert || l.Detector.Thresholds.MayAlert(t.removed-t.added, t.removed, t.rows)
	}
	c.alert = c.alert || c.removed > 0 && len(l.unbounded(txn)) > 0
	if c.alert || deletes {
		l.candidates = append(l.candidates, c)
	}
	if len(l.candidates) > 4*(mostAlerts+fewTransactions) {
		l.keepGravest()
	}
}

// keepGravest keeps the largest alerts, and then the largest and latest of the other deletions.
func (l *Log) keepGravest() {
	slices.SortFunc(l.candidates, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.removed, a.removed), b.at-a.at) })
	room := map[bool]int{true: mostAlerts, false: fewTransactions}
	l.candidates = slices.DeleteFunc(l.candidates, func(c candidate) bool {
		room[c.alert]--
		return room[c.alert] < 0
	})
}

// alone returns the numbers of the transactions that get states of their own.
func (l *Log) alone() map[int]bool {
	alone := map[int]bool{}
	l.keepGravest()
	for _, c := range l.candidates {
		alone[c.at] = true
	}
	for _, b := range l.bulks {
		alone[b.at] = true
	}
	for at := 0; at < l.count && l.count <= fewTransactions; at++ {
		alone[at] = true
	}
	return alone
}

// worthCutting thins out many cuts to those on either side of the gravest transactions.
func (l *Log) worthCutting(possible []int) (kept []int) {
	if len(possible) <= mostAlerts {
		return possible
	}
	l.keepGravest()
	for _, c := range l.candidates {
		i, isCut := slices.BinarySearch(possible, c.at)
		if c.removed > 0 && i > 0 {
			kept = append(kept, possible[i-1])
		}
		if c.removed > 0 && isCut {
			kept = append(kept, c.at)
		}
	}
	slices.Sort(kept)
	return slices.Compact(kept)
}

// placeDDL says before which transaction the definitions change for the last time, or none, and
// whether that transaction is the one that changed them. Where the feed does not
// tell, it is as late as can be, so that no state holds something from after its time.
func (l *Log) placeDDL() (at int, told bool) {
	needed, afterOld, firstNext := l.redefined(), 0, l.count
	for _, t := range l.tracks {
		if !t.reshaped {
			continue
		}
		needed = true
		if l.ddlAt[t.lastOld] {
			afterOld = max(afterOld, t.lastOld)
		} else {
			afterOld = max(afterOld, t.lastOld+1)
		}
		if first := t.current().first; first != none && !t.broken {
			firstNext = min(firstNext, first)
		}
	}
	switch {
	case !needed:
		return none, false
	case l.lastDDL >= afterOld && !l.next.Missing:
		return l.lastDDL, true
	case l.next.Missing && l.count > 0 && l.lastDDL == l.count-1:
		return l.lastDDL, true
	}
	return max(afterOld, firstNext), false
}
