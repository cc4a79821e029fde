package dbguard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/replay"
	"uhoh/dbguard/internal/state"
	"uhoh/recovery"
	"uhoh/schemas"
)

// cursor is where a state stands in the feed.
type cursor struct {
	// Feed is the guard's id for it, so that a cursor from an earlier feed is never used.
	Feed     string          `json:"feed"`
	Position engine.Position `json:"position,omitempty"`
	Later    []tablePosition `json:"later,omitempty"`
}

type tablePosition struct {
	Table    schemas.ID      `json:"table"`
	Position engine.Position `json:"position,omitempty"`
}

func (g *Guard) cursorOf(p recovery.Picture) cursor {
	var c cursor
	if json.Unmarshal(p.Cursor, &c) != nil || c.Feed != g.config.Feed {
		return cursor{Feed: g.config.Feed}
	}
	return c
}

func (c *cursor) place(table schemas.ID, position engine.Position) {
	c.Later = append(slices.DeleteFunc(c.Later, func(t tablePosition) bool { return t.Table == table }), tablePosition{table, position})
}

func (c cursor) encode() json.RawMessage {
	text, _ := json.Marshal(c) // strings always encode
	return text
}

func (c cursor) since(last *state.State) engine.Since {
	since := engine.Since{Catalog: last.Catalog, Position: c.Position, Tables: map[schemas.ID]engine.TableFacts{}, Later: map[schemas.ID]engine.Position{}}
	for _, r := range last.Records {
		if r.Unprotected == "" {
			since.Tables[r.Table] = engine.TableFacts{Identity: r.Identity, ColumnIdentity: r.ColumnIdentity, Storage: r.Storage}
		}
	}
	for _, t := range c.Later {
		since.Later[t.Table] = t.Position
	}
	return since
}

func (s *source) replaying() replay.Config {
	return replay.Config{Detector: s.detector(), Finder: &s.finder, Dialect: s.config.Dialect, Outline: s.outline, BulkBytes: replay.BulkBytes}
}

// follow captures through the feed. A table that the feed does not fit is read in the next attempt.
func (s *source) follow(ctx context.Context, previous recovery.Picture, full bool) (recovery.Picture, error) {
	for doubted, config := map[schemas.ID]bool{}, s.replaying(); ; {
		f := &following{capture: capture{source: s, full: full}, previous: previous, doubted: doubted, replay: config}
		picture, err := f.run(ctx)
		doubt, inDoubt := errors.AsType[replay.Doubt](err)
		switch {
		case inDoubt && !doubted[doubt.Table]:
			doubted[doubt.Table] = true
		case errors.Is(err, replay.ErrRowsNeeded):
			config.BulkBytes = 0
		case full && errors.Is(err, recovery.ErrDamaged) && previous.Cursor != nil:
			previous.Cursor = nil // a baseline is the way on from a damaged store
		default:
			return picture, err
		}
	}
}

// following is one attempt at that.
type following struct {
	capture
	previous recovery.Picture
	doubted  map[schemas.ID]bool
	replay   replay.Config

	last, next *state.State
	since      engine.Since
	survey     *engine.Survey
	log        *replay.Log
	read       map[schemas.ID]bool
}

func (f *following) run(ctx context.Context) (picture recovery.Picture, err error) {
	if f.last, err = f.load(f.previous.Ref); err != nil {
		return picture, err
	}
	if f.since = f.cursorOf(f.previous).since(f.last); f.last.Catalog == nil {
		f.since.Position = ""
	}
	defer f.closeLog()
	err = f.patiently(ctx, func() error {
		return f.feed.Follow(ctx, f.since, func(r engine.FeedReader) error { return f.take(ctx, r) })
	})
	if err == nil && f.since.Position != "" {
		start := time.Now()
		picture.Way, err = f.log.Run(ctx, f.states.Store, f.previous.Ref, f.read)
		f.watched.unavoidable += time.Duration(float64(time.Since(start)) * f.log.Grouped(len(picture.Way)))
	}
	if err != nil {
		return picture, err
	}
	f.tidy(ctx, picture.Way)
	c := cursor{Feed: f.config.Feed, Position: f.survey.Position}
	for _, r := range f.next.Records {
		if r.Unprotected == "" && f.survey.Tables[r.Table].Unfollowed && c.Position != "" {
			c.place(r.Table, "")
		}
	}
	picture.Token, picture.Cursor = f.token(f.survey.Version), c.encode()
	picture.Ref, err = f.next.Save(f.states.Store, f.last, f.previous.Ref)
	return picture, err
}

func (f *following) closeLog() {
	if f.log != nil {
		f.log.Close()
	}
}

// take does all that needs the database.
func (f *following) take(ctx context.Context, r engine.FeedReader) (err error) {
	if f.survey, err = r.Survey(ctx); err != nil {
		return err
	}
	f.reader, f.next, f.read = r, f.outline(f.survey), map[schemas.ID]bool{}
	if err := f.next.SaveCatalog(f.states.Store, f.last); err != nil {
		return err
	}
	f.closeLog()
	f.log = replay.NewLog(f.replay, f.last, f.next, func(id schemas.ID) bool { return f.since.Position != "" && f.since.Of(id) != "" }, f.doubted)
	if f.since.Position != "" {
		start := time.Now()
		if err := r.Changes(ctx, f.log); err != nil {
			return err
		}
		f.watched.unavoidable += time.Since(start)
		if err := f.log.AddCascades(ctx); err != nil {
			return err
		}
	}
	for _, t := range f.next.Tables() {
		if f.doubted[t.ID] {
			_ = f.log.Break(replay.Doubt{Table: t.ID}.Error(), t.ID)
		}
		unfollowed := f.survey.Position == "" || f.survey.Tables[t.ID].Unfollowed
		if !t.Captured() || t.Layout.NoRows || !f.full && !unfollowed && f.log.Replays(t.ID) {
			continue
		}
		if unfollowed {
			_ = f.log.Break("", t.ID)
		}
		if err := f.readTable(ctx, t.Table, f.last.Table(t.ID), &t.Saved); err != nil {
			return err
		}
		f.next.Set(t.Saved)
		if f.read[t.ID] = true; unfollowed {
			continue
		}
		err := replay.Rewind(ctx, f.next, t.ID, &f.finder, func(sink engine.ChangeSink) error { return r.Ahead(ctx, t.Table, sink) })
		if errors.Is(err, engine.ErrUnplaced) {
			facts := f.survey.Tables[t.ID]
			facts.Unfollowed = true
			f.survey.Tables[t.ID], err = facts, f.log.Break("", t.ID)
		}
		if err != nil {
			return fmt.Errorf("reading %s: %w", t.ID, err)
		}
	}
	return nil
}

// Release implements [recovery.Releaser]. What it fails to let go of goes the next time.
func (s *source) Release(ctx context.Context, stored recovery.Picture) {
	switch position := s.cursorOf(stored).Position; {
	case s.feed == nil:
	case s.watched.release != nil:
		*s.watched.release = position
	default:
		_ = s.feed.Release(ctx, position)
	}
}
