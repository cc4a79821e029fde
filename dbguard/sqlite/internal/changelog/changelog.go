// Package changelog keeps the row changes of commits until the guard has stored them.
package changelog

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
)

// ErrFull says that the log has reached its limit.
var ErrFull = errors.New("the log of changes is full")

// The first byte of a record's key. A name follows it.
const (
	removal byte = iota // of a row from the named table
	addition
	redefinition // the value is a definition
	amendment    // the same, of a table whose rows stay
	copied       // a row that a table had just after its redefinition
	mention
	tableBreak // the value is the reason
	commit     // named by its id; the value is a flag for DDL and the time
	comparison // commits may be missing here
	point      // the changes so far lead to the named position
)

// Log is changes in order, with the positions between them.
type Log struct {
	dir      spill.Dir
	limit    int64
	segments []*segment
	// here lists the positions that stand for the end of the log. It is empty after a break.
	here []engine.Position
	key  []byte
	// offered counts the segments that lead up to the position of the last Offer.
	offered  int
	position engine.Position
}

// segment is a run of records that is released as one. Only the last is added to.
type segment struct {
	// starts lists the positions that stand for its start.
	starts  []engine.Position
	records *spill.List
	// whole counts the records up to the last point. Those after it may be half a transaction.
	whole int64
	bytes int64
	// redefined counts the redefinitions of each table.
	redefined map[string]int
	// broken says that changes to any table are missing after it.
	broken bool
	reason string
	// deleted says that nothing is missing but the deletion of the database.
	deleted bool
}

// New returns an empty log of at most limit bytes.
func New(dir spill.Dir, limit int64) *Log {
	l := &Log{dir: dir, limit: limit}
	l.startSegment()
	return l
}

func (l *Log) startSegment() {
	l.segments = append(l.segments, &segment{starts: slices.Clone(l.here), records: spill.NewList(l.dir), redefined: map[string]int{}})
}

func (l *Log) last() *segment { return l.segments[len(l.segments)-1] }

// add must be followed by Break if it fails.
func (l *Log) add(kind byte, name string, value []byte) error {
	s := l.last()
	l.key = append(append(l.key[:0], kind), name...)
	s.bytes += int64(len(l.key) + len(value))
	var total int64
	for _, s := range l.segments {
		total += s.bytes
	}
	if total > l.limit {
		return ErrFull
	}
	err := s.records.Add(l.key, value)
	if err != nil {
		s.whole = 0 // a list is unreadable after a failed write
	}
	return err
}

// Change adds a row that was added to a table, or else removed from it.
func (l *Log) Change(table string, added bool, row rows.Row) error {
	if added {
		return l.add(addition, table, row)
	}
	return l.add(removal, table, row)
}

// Commit ends a transaction, or without an id the net change of some that were missed. Arrive must follow.
func (l *Log) Commit(id string, at time.Time, ddl bool) error {
	value := binary.BigEndian.AppendUint64([]byte{0}, uint64(at.UnixNano()))
	if ddl {
		value[0] = 1
	}
	return l.add(commit, id, value)
}

// Compared notes that commits may be missing. Their net change or a BreakTable for each table that they changed, and Arrive, must follow.
func (l *Log) Compared() error { return l.add(comparison, "", nil) }

// BreakTable notes that changes to one table are missing.
func (l *Log) BreakTable(table, reason string) error { return l.add(tableBreak, table, []byte(reason)) }

// Arrive names the end of the log.
func (l *Log) Arrive(position engine.Position) error {
	const mostNames = 8
	s := l.last()
	if s.records.Len() > s.whole {
		l.here = l.here[:0]
	}
	if slices.Contains(l.here, position) {
		return nil
	}
	l.here = append(l.here[max(0, len(l.here)-mostNames):], position)
	if s.records.Len() == 0 {
		s.starts = slices.Clone(l.here)
		return nil
	}
	err := l.add(point, string(position), nil)
	if err == nil {
		s.whole = s.records.Len()
	}
	return err
}

// Break notes that changes to any table are missing, and leaves out all since the last Arrive.
func (l *Log) Break(reason string) {
	s := l.last()
	if len(s.starts) == 0 && s.records.Len() == 0 {
		return // nothing has followed the last break
	}
	s.broken, s.reason, l.here = true, reason, nil
	l.startSegment()
}

// Deleted notes that the database was deleted just after the last Arrive. Break must follow.
func (l *Log) Deleted() { l.last().deleted = len(l.here) > 0 }

// Offer says that the guard is about to store all that is in the log, as position.
func (l *Log) Offer(position engine.Position) {
	if l.last().records.Len() > 0 {
		l.startSegment()
	}
	l.offered, l.position = len(l.segments)-1, position
}

// Release forgets what led up to the last Offer, if that had this position.
func (l *Log) Release(position engine.Position) {
	if position == l.position {
		l.drop(l.offered)
	}
}

func (l *Log) drop(count int) {
	for _, s := range l.segments[:count] {
		s.records.Close()
	}
	l.segments, l.offered = slices.Delete(l.segments, 0, count), 0
}

// Close removes the log's files.
func (l *Log) Close() { l.drop(len(l.segments)) }
