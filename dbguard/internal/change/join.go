package change

import (
	"bytes"
	"errors"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
	"uhoh/dbguard/internal/state"
)

// waitingBytes bounds the rows of one side that wait in memory for a partner.
const waitingBytes = 4 << 20

// side is one half of a join. Most rows are in step with their partner, or meet
// it within a chunk or two and are paired in memory. Only the rest have to be sorted.
type side struct {
	cursor *state.Cursor
	// name is what the cursor's row is paired by in memory.
	name []byte

	keyer *rows.Keyer
	// byBytes pairs only identical rows in memory, which tells copies apart by their addresses.
	byBytes bool
	other   *side
	// pair gets this side's row first.
	pair func(mine, theirs rows.Row) error

	waiting map[rows.Sum][2]int // where each row is in arena
	arena   []byte
	rest    *spill.Sorter
}

// walk pairs the rows of both sides as far as it can without sorting.
func walk(left, right *side) (err error) {
	left.nameRow()
	right.nameRow()
	for turn := left; err == nil && (left.cursor.Row != nil || right.cursor.Row != nil); {
		if left.cursor.Row != nil && right.cursor.Row != nil && bytes.Equal(left.name, right.name) {
			err = left.pair(left.cursor.Row, right.cursor.Row)
			left.advance()
			right.advance()
			continue
		}
		if turn.cursor.Row == nil {
			turn = turn.other
		}
		// The sides take turns. One whose row was waited for is behind, and goes again.
		var behind bool
		behind, err = turn.add(turn.cursor.Row)
		if turn.advance(); !behind {
			turn = turn.other
		}
	}
	return err
}

func (s *side) advance() {
	s.cursor.Next()
	s.nameRow()
}

func (s *side) nameRow() {
	if s.name = s.cursor.Row; s.name != nil && !s.byBytes {
		s.name = s.keyer.Key(s.name)
	}
}

// add pairs a row with one that waits on the other side, or has it wait.
func (s *side) add(row rows.Row) (paired bool, err error) {
	id := rows.Hash(s.name)
	if at, found := s.other.waiting[id]; found {
		delete(s.other.waiting, id)
		return true, s.pair(row, s.other.arena[at[0]:at[1]])
	}
	return false, s.wait(id, row)
}

func (s *side) wait(id rows.Sum, row rows.Row) error {
	if _, duplicate := s.waiting[id]; duplicate {
		return s.rest.Add(s.keyer.Key(row), row)
	}
	if len(s.arena) > waitingBytes {
		if err := s.giveUpWaiting(); err != nil {
			return err
		}
	}
	s.arena = append(append(s.arena, row...), '\n') // so that an empty row is not a nil one
	s.waiting[id] = [2]int{len(s.arena) - 1 - len(row), len(s.arena) - 1}
	return nil
}

func (s *side) giveUpWaiting() error {
	for _, at := range s.waiting {
		row := s.arena[at[0]:at[1]]
		if err := s.rest.Add(s.keyer.Key(row), row); err != nil {
			return err
		}
	}
	clear(s.waiting)
	s.arena = s.arena[:0]
	return nil
}

// finish pairs the rows that are left, by key, and visits those without a partner.
func finish(before, after *side, visit func(before, after rows.Row) error) error {
	if err := errors.Join(before.giveUpWaiting(), after.giveUpWaiting()); err != nil {
		return err
	}
	b, a := before.rest.Sorted(), after.rest.Sorted()
	for (b.Valid || a.Valid) && b.Err() == nil && a.Err() == nil {
		order := bytes.Compare(b.Key, a.Key)
		var old, current rows.Row
		if b.Valid && (!a.Valid || order <= 0) {
			old = b.Value
		}
		if a.Valid && (!b.Valid || order >= 0) {
			current = a.Value
		}
		if err := visit(old, current); err != nil {
			return err
		}
		if old != nil {
			b.Next()
		}
		if current != nil {
			a.Next()
		}
	}
	return errors.Join(b.Err(), a.Err())
}
