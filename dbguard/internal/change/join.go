package change

import (
	"bytes"
	"errors"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
)

// waitingBytes bounds the rows of one side that wait in memory for a partner.
const waitingBytes = 4 << 20

// side is one half of a join. Most rows meet their partner within a chunk or
// two, and are paired in memory. Only the rest have to be sorted.
type side struct {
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

func (s *side) add(row rows.Row) error {
	name := row
	if !s.byBytes {
		name = s.keyer.Key(row)
	}
	id := rows.Hash(name)
	if at, found := s.other.waiting[id]; found {
		delete(s.other.waiting, id)
		return s.pair(row, s.other.arena[at[0]:at[1]])
	}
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
