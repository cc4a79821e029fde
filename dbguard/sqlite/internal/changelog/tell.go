package changelog

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/schemas"
)

const nextCommitMark = "+1"

// OneCommitAfter is the position of a writer that took the lock at p, and so commits next. It may be applied twice.
func OneCommitAfter(p engine.Position) engine.Position {
	return engine.Position(strings.TrimSuffix(string(p), nextCommitMark) + nextCommitMark)
}

// telling is one pass over the log.
type telling struct {
	since  engine.Since
	survey *engine.Survey
	sink   engine.DefinitionSink
	// started says that since's position has been passed.
	started bool
	// later has the tables whose own position has not been reached, and oneShort those that only lack its last commit.
	later    map[schemas.ID]engine.Position
	oneShort []schemas.ID
	// ahead counts each table's redefinitions that are still to come, and redefined has the tables that had one, as they are now if that is known.
	ahead     map[string]int
	redefined map[string]*schemas.Table
	broken    map[schemas.ID]bool
	// endsBroken says that definitions may have changed unseen before the survey.
	endsBroken bool
	// open says that the sink has been told part of a transaction.
	open bool
	// running is the table of the last record, if that was a row which the sink took.
	running *schemas.Table
}

// Tell gives sink the changes from since to the end of the log, which survey
// must show unless the log ends in a break.
func (l *Log) Tell(ctx context.Context, since engine.Since, survey *engine.Survey, sink engine.ChangeSink) error {
	t := &telling{since: since, survey: survey, sink: engine.Definitions(sink), ahead: map[string]int{}, redefined: map[string]*schemas.Table{}, broken: map[schemas.ID]bool{}}
	t.later = maps.Clone(since.Later)
	for _, s := range l.segments {
		for table, count := range s.redefined {
			t.ahead[table] += count
		}
	}
	var reason string
	for i, s := range l.segments {
		for _, position := range s.starts {
			t.reach(position)
		}
		t.endsBroken = slices.ContainsFunc(l.segments[i:], func(s *segment) bool { return s.broken })
		if err := t.tellSegment(ctx, s); err != nil {
			return err
		}
		if t.started && s.deleted && survey.Missing {
			break
		}
		if t.started && s.broken {
			return sink.Break(firstReason(l.segments[i:]))
		}
		if s.broken {
			t.oneShort = nil
		}
		reason = cmp.Or(reason, s.reason)
	}
	if !t.started {
		return sink.Break(reason)
	}
	if len(t.later) > 0 {
		return sink.Break("", slices.Collect(maps.Keys(t.later))...)
	}
	return nil
}

func (t *telling) reach(position engine.Position) {
	t.started = t.started || position == t.since.Position
	for id, own := range t.later {
		if own == position {
			delete(t.later, id)
		} else if own == OneCommitAfter(position) {
			t.oneShort = append(t.oneShort, id)
		}
	}
}

func firstReason(segments []*segment) (reason string) {
	for _, s := range segments {
		reason = cmp.Or(reason, s.reason)
	}
	return reason
}

func (t *telling) tellSegment(ctx context.Context, s *segment) error {
	passed := map[string]int{}
	// Redefinitions after the last whole record will never come.
	defer func() {
		for table, count := range s.redefined {
			t.ahead[table] -= count - passed[table]
		}
	}()
	if s.whole == 0 {
		return nil
	}
	c := s.records.Cursor()
	t.running = nil
	for left := s.whole; left > 0 && c.Next(); left-- {
		kind := c.Key[0]
		if (kind == removal || kind == addition) && t.running != nil && t.running.Name == string(c.Key[1:]) {
			if err := t.row(kind, t.running, c.Value); err != nil {
				return err
			}
			continue
		}
		name := string(c.Key[1:])
		t.running = nil
		if kind == redefinition {
			passed[name]++
			t.ahead[name]--
		}
		var err error
		switch {
		case kind == point:
			t.reach(engine.Position(name))
			err = ctx.Err()
		case kind == comparison: // the commit that they wait for may be among those missing
			for _, id := range t.oneShort {
				t.later[id] = ""
			}
			t.oneShort = nil
		case kind == commit:
			err = t.commit(name, c.Value)
		case t.started:
			err = t.tell(kind, name, c.Value)
		}
		if err != nil {
			return err
		}
	}
	return c.Err()
}

func (t *telling) commit(id string, value []byte) error {
	// The definitions that a recovery changed are in since's catalog already.
	ddl := value[0] == 1 && len(t.oneShort) == 0
	for _, table := range t.oneShort {
		delete(t.later, table)
	}
	if t.oneShort = nil; !t.started || !t.open && !ddl {
		return nil
	}
	t.open = false
	return t.sink.Commit(engine.Transaction{ID: id, Net: id == "", DDL: ddl, Time: time.Unix(0, int64(binary.BigEndian.Uint64(value[1:])))})
}

func (t *telling) tell(kind byte, name string, value []byte) error {
	id := schemas.TableID("", name)
	_, waits := t.later[id]
	_, held := t.since.Tables[id]
	switch {
	case kind == mention:
		return t.mention(value)
	case kind == copied && t.isLast(name), t.broken[id] && kind != redefinition, waits && kind != tableBreak:
		return nil
	case kind == tableBreak:
		t.broken[id] = true
		return t.sink.Break(string(value), id)
	case kind == redefinition, kind == amendment:
		return t.define(id, value)
	}
	table, redefined := t.redefined[name]
	if !redefined && held {
		table = t.since.Catalog.Table(id)
	}
	switch {
	case t.survey.Tables[id].Unfollowed:
		return nil
	case table == nil && redefined && kind == addition:
		t.open = true
		return t.sink.Untold(id)
	case table == nil:
		return nil
	}
	return t.row(kind, table, value)
}

func (t *telling) row(kind byte, table *schemas.Table, row []byte) error {
	if t.open, t.running = true, table; kind != removal {
		return t.sink.Add(table, row)
	}
	return t.sink.Remove(table, row)
}
