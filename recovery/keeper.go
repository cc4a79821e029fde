package recovery

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// shortestGap is the shortest outage that is worth an event.
const shortestGap = 10 * time.Second

// Keeper follows one source and recovers it.
type Keeper struct {
	// ID is the source's number in the ledger.
	ID     int64
	Source Source
	Store  Store
	Ledger Ledger
	// FullLook is the type of the event that records a full look. The default is Baseline.
	FullLook Type
}

// Look says how to catch up with a source.
type Look struct {
	// Full reads everything again, trusting nothing, and records a baseline.
	Full bool
	// KeepGroups lets small changes wait for more. Whoever is about to show
	// events leaves it off, since an event never changes once it is shown.
	KeepGroups bool
	// Confirmed is a time at which the caller saw the source answer Token.
	Confirmed time.Time
	Token     string
	// Label goes on the state that the look finds. With Anew, that is a new state even if nothing has changed.
	Label Label
	Anew  bool
	// Recorded, if set, is told the result as soon as the ledger has it. Letting go of a large feed takes a while longer.
	Recorded func(*Commit)
}

// CatchUp records what has happened to the source since the last look.
func (k *Keeper) CatchUp(ctx context.Context, look Look) (*Commit, error) {
	unlock, err := k.Ledger.Lock(ctx, k.ID)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return k.catchUp(ctx, look)
}

func (k *Keeper) catchUp(ctx context.Context, look Look) (*Commit, error) {
	head, err := k.Ledger.Head(k.ID)
	if err != nil {
		return nil, err
	}
	if look.Token != "" && look.Token == head.Token && look.Confirmed.After(head.State.Seen) {
		head.State.Seen = look.Confirmed.UTC()
	}
	c := &Commit{Head: head, Label: look.Label}
	if look.Full {
		k.Store.Distrust()
	}
	started := time.Now().UTC()
	picture, err := k.Source.Capture(ctx, head.picture(), look.Full)
	if err != nil {
		return nil, k.recordFailure(ctx, c, err)
	}
	if f := head.Failure; f != nil && started.Sub(f.Since) >= shortestGap {
		c.addGap(head.State, started, fmt.Sprintf("not captured for %s: %s", started.Sub(f.Since).Round(time.Second), f.Reason))
	}
	c.Head.Failure = nil
	// A baseline is the way on from a damaged store, although what changed since can no longer be told.
	if err := k.advance(ctx, c, picture, started); errors.Is(err, ErrDamaged) && look.Full {
		c.addGap(head.State, started, "what changed since it was last saved is unknown: "+err.Error())
	} else if err != nil {
		return nil, err
	}
	if look.Anew && len(c.States) == 0 {
		c.setState(picture.Ref, started)
	}
	full := look.Full || head.State.Ref.IsZero()
	if full || !look.KeepGroups || c.Head.GroupsDue(time.Now()) {
		c.closeGroups()
	}
	if full {
		c.Head.Baseline = started
		c.Events = append(c.Events, Event{Time: started, After: c.Head.State, First: head.State.Ref.IsZero(),
			Description: Description{Type: cmp.Or(k.FullLook, Baseline), Severity: Info}})
	}
	if err := k.record(c); err != nil {
		return nil, err
	}
	if look.Recorded != nil {
		look.Recorded(c)
	}
	if feed, ok := k.Source.(Releaser); ok && !bytes.Equal(picture.Cursor, head.Cursor) {
		feed.Release(ctx, picture)
	}
	return c, nil
}

func (c *Commit) addGap(last State, end time.Time, note string) {
	c.closeGroups()
	c.Events = append(c.Events, Event{Time: end, Before: last, Description: Description{Type: Gap, Severity: Warn, Note: note}})
}

func (h Head) picture() Picture { return Picture{Ref: h.State.Ref, Token: h.Token, Cursor: h.Cursor} }

// advance moves the head to a picture whose capture began at started, and
// turns the difference into events.
func (k *Keeper) advance(ctx context.Context, c *Commit, picture Picture, started time.Time) error {
	seen := c.Head.State.Seen
	c.Head.Token, c.Head.Cursor = picture.Token, picture.Cursor
	for _, stage := range picture.Way {
		if err := c.pass(k.Store, stage, seen); err != nil {
			return err
		}
	}
	// What the feed has not told is known only as of the last look.
	before := c.Head.State
	before.Seen = seen
	if picture.Ref == before.Ref {
		c.Head.State.Seen = started
		return nil
	}
	c.setState(picture.Ref, started)
	if before.Ref.IsZero() {
		return nil
	}
	changes, err := k.Source.Compare(ctx, before.Ref, picture.Ref, false)
	if err != nil {
		return err
	}
	return c.add(k.Store, changes, before, c.Head.State, false)
}

// pass moves the head to a stage. Its time is the source's, held between the last state's and now.
func (c *Commit) pass(s Store, stage Stage, seen time.Time) error {
	before, at := c.Head.State, time.Now().UTC()
	// A state from a clock that was far ahead would drag every later one along.
	setBack := before.Time.Sub(at) > GroupWindow
	if !stage.Time.IsZero() && stage.Time.Before(at) {
		at = stage.Time.UTC()
	}
	if !at.After(before.Time) && !setBack {
		at = before.Time.Add(time.Nanosecond)
	}
	// A stage without a time of its own may lie anywhere since the last look.
	if before.Seen = seen; stage.Exact && !stage.Time.IsZero() {
		before.Seen = at
	}
	after := State{Ref: stage.Ref, Time: at, Seen: at}
	if stage.Ref != before.Ref {
		c.Head.State, c.States = after, append(c.States, after)
	}
	return c.add(s, stage.Changes, before, after, stage.Exact)
}

// setState dates a new state at the end of its capture, so that a restore to a
// time never picks a state that could hold something from after that time.
func (c *Commit) setState(ref Ref, started time.Time) {
	c.Head.State = State{Ref: ref, Time: time.Now().UTC(), Seen: started}
	c.Head.Trigger = c.Label.Trigger
	c.States = append(c.States, c.Head.State)
}

// record keeps the write order: packs and their index, then the ledger.
func (k *Keeper) record(c *Commit) error {
	if err := k.Store.Flush(); err != nil {
		return err
	}
	return k.Ledger.Record(k.ID, c)
}

// recordFailure notes since when the source is out of reach. What was seen
// before that is complete, so its groups close.
func (k *Keeper) recordFailure(ctx context.Context, c *Commit, cause error) error {
	if ctx.Err() != nil {
		return cause
	}
	failure := Failure{Since: time.Now().UTC(), Reason: cause.Error()}
	if c.Head.Failure != nil {
		failure.Since = c.Head.Failure.Since
	}
	c.Head.Failure = &failure
	c.closeGroups()
	if err := k.Ledger.Record(k.ID, c); err != nil {
		return errors.Join(cause, err)
	}
	return cause
}

// CloseGroups turns the changes that have been seen into events, without looking at the source.
func (k *Keeper) CloseGroups(ctx context.Context) error {
	unlock, err := k.Ledger.Lock(ctx, k.ID)
	if err != nil {
		return err
	}
	defer unlock()
	c := &Commit{}
	if c.Head, err = k.Ledger.Head(k.ID); err != nil {
		return err
	}
	c.closeGroups()
	return k.Ledger.Record(k.ID, c)
}
