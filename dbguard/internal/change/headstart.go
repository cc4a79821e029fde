package change

import (
	"bytes"
	"context"
	"slices"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
	"uhoh/dbguard/internal/state"
)

const (
	// fewestForHeadstart keeps it to tables whose comparison takes long enough to notice.
	fewestForHeadstart = 100_000
	// A headstart gives up if, beyond the first trialRows, fewer than half of the rows are updates.
	trialRows = 8192

	batchBytes     = 128 << 10
	batchesWaiting = 8
)

// Headstart counts the changes to a table in which nearly every row was updated,
// while the new rows are still arriving. A comparison would have to read those
// back first. It is only a shortcut: it gives up freely, and the nil Headstart does nothing.
type Headstart struct {
	batch       []byte
	full, spare chan []byte
	cancel      context.CancelFunc
	done        chan struct{}
	over        bool
	counted     *Counted
}

// Counted is the result of a [Headstart] or a [Pairing]. It names both sets of rows, so it is never taken for another pair.
type Counted struct {
	before *state.Table
	rows   int64
	sum    rows.Sum
	tally  tally
}

// Headstart expects all the rows that replace those of before. It returns nil where it would not pay.
func (d Detector) Headstart(ctx context.Context, before *state.Table) *Headstart {
	if !before.Captured() || before.Count() < fewestForHeadstart || before.RowKey() == nil {
		return nil
	}
	h := &Headstart{full: make(chan []byte, batchesWaiting), spare: make(chan []byte, batchesWaiting+2), done: make(chan struct{})}
	ctx, h.cancel = context.WithCancel(ctx)
	go func() {
		defer close(h.done)
		h.counted = h.count(ctx, d.Dir, before)
	}()
	return h
}

func (h *Headstart) count(ctx context.Context, dir spill.Dir, before *state.Table) *Counted {
	c := &Counted{before: before}
	var batch []byte
	next := func() []byte {
		if c.rows > trialRows && c.tally.updated < c.rows/2 {
			h.cancel()
		}
		if batch != nil {
			h.spare <- batch[:0]
		}
		select {
		case batch = <-h.full:
		case <-ctx.Done():
			batch = nil
		}
		for line := range bytes.Lines(batch) {
			c.rows++
			c.sum.Add(rows.Hash(line[:len(line)-1]))
		}
		return batch
	}
	beside := func(walk func(before, after *state.Cursor) error) error { return before.Beside(ctx, next, walk) }
	if NewDiffer(before, before).join(dir, beside, c.tally.add) != nil {
		return nil // the comparison meets any error again, and reports it
	}
	return c
}

// Running reports whether h still wants rows.
func (h *Headstart) Running() bool { return h != nil && !h.over }

// Add takes the next new row.
func (h *Headstart) Add(row rows.Row) {
	switch {
	case !h.Running():
	case len(row) > batchesWaiting*batchBytes: // a huge row is not to be in memory once more
		h.GiveUp()
	default:
		if h.batch = append(append(h.batch, row...), '\n'); len(h.batch) >= batchBytes {
			h.send()
		}
	}
}

func (h *Headstart) send() {
	select {
	case h.full <- h.batch:
	case <-h.done:
		h.GiveUp()
	}
	select {
	case h.batch = <-h.spare:
	default:
		h.batch = nil
	}
}

// Finish says that every row has arrived. It returns nil if h gave up.
func (h *Headstart) Finish() *Counted {
	if h.Running() && len(h.batch) > 0 {
		h.send()
	}
	if !h.Running() {
		return nil
	}
	close(h.full)
	<-h.done
	h.GiveUp()
	return h.counted
}

// GiveUp waits until h has let go of the store.
func (h *Headstart) GiveUp() {
	if h.Running() {
		h.over = true
		h.cancel()
		<-h.done
	}
}

// covers reports whether c, which may be nil, is what a comparison would find.
func (c *Counted) covers(before, after *state.Table) bool {
	if c == nil || before == nil || after == nil {
		return false
	}
	was, is := NewDiffer(c.before, c.before), NewDiffer(before, after)
	needsStrays := before.Count() == after.Count() && c.tally.inserted > 0
	return state.SameRows(c.before, before) && after.Saved.Rows == c.rows && after.Saved.Sum == c.sum &&
		is.aligned && slices.Equal(was.key, is.key) && slices.Equal(was.shared, is.shared) && !needsStrays
}
