package replay

import (
	"maps"
	"slices"

	"uhoh/dbguard/internal/journal"
	"uhoh/dbguard/internal/rows"
)

// cascadePass goes through the log once, and does what the foreign keys did.
type cascadePass struct {
	*cascades
	log, out *Log
	at       int
	// room is what is left for this pass of the memory.
	room int
	// children counts the rows as they are now, for the keys that have been looked for.
	children map[*link]map[string]map[string]int
	// removed and added are the last such rows of a marked table.
	removed, added rows.Row
	// made counts the open transaction's changes that we added, and echoing says that the feed has just told one of them too.
	made    map[madeChange]int
	echoing bool

	// lost counts the rows that the open transaction deleted in this way, and changed also those that it updated.
	lost, changed map[*track]int64
	candidates    []candidate
	lastChange    map[*track]int
}

type madeChange struct {
	table *track
	op    journal.Op
	row   string
}

func newCascadePass(l *Log) *cascadePass {
	p := &cascadePass{cascades: l.cascades, log: l, room: l.cascades.room, children: map[*link]map[string]map[string]int{},
		made: map[madeChange]int{}, lost: map[*track]int64{}, changed: map[*track]int64{}, lastChange: map[*track]int{}}
	for _, links := range p.to {
		for _, k := range links {
			p.children[k] = map[string]map[string]int{}
			for key, saved := range k.saved {
				for _, row := range saved {
					p.count(k, key, row, 1)
				}
			}
		}
	}
	return p
}

func (p *cascadePass) count(k *link, key, row string, change int) {
	counts := p.children[k][key]
	if counts == nil {
		counts = map[string]int{}
		p.children[k][key] = counts
	}
	if counts[row] += change; counts[row] <= 0 {
		delete(counts, row)
	}
}

func (p *cascadePass) change(out *Log, at int, r record) error {
	p.out, p.at = out, at
	switch {
	case r.op == cascadedDelete:
		return p.cascade(r.track, p.removed.Split(nil), nil)
	case r.op == cascadedUpdate:
		return p.cascade(r.track, p.removed.Split(nil), p.added.Split(nil))
	case !r.toOld:
		return out.record(r.track, r.op, r.inEpoch, r.row)
	case p.marked[r.track] && r.op == journal.Remove:
		p.removed = append(p.removed[:0], r.row...)
	case p.marked[r.track] && r.op == journal.Add:
		p.added = append(p.added[:0], r.row...)
	}
	if p.echoes(r) {
		return nil
	}
	return p.write(r.track, r.op, r.row)
}

// echoes reports whether the server has told a cascaded change after all, which we have made already.
func (p *cascadePass) echoes(r record) bool {
	if len(p.made) == 0 {
		return false
	}
	change := madeChange{r.track, r.op, string(r.row)}
	echo := p.made[change] > 0 && (r.op == journal.Add && p.echoing || r.op == journal.Remove && !p.holds(r.track, r.row))
	if p.echoing = echo && r.op == journal.Remove; echo {
		p.made[change]--
	}
	return echo
}

func (p *cascadePass) holds(t *track, row rows.Row) bool {
	cells := row.Split(nil)
	return slices.ContainsFunc(p.to[t], func(k *link) bool { return p.children[k][string(k.key(cells, k.columns))][string(row)] > 0 })
}

// write records a change, and keeps the children up with it.
func (p *cascadePass) write(t *track, op journal.Op, row rows.Row) error {
	for _, k := range p.to[t] {
		if op == journal.Truncate {
			clear(p.children[k])
		}
		if op == journal.Truncate || len(k.saved) == 0 {
			continue
		}
		key := string(k.key(row.Split(nil), k.columns))
		if _, followed := k.saved[key]; followed && op == journal.Remove {
			p.count(k, key, string(row), -1)
		} else if followed {
			p.count(k, key, string(row), 1)
			p.room -= heldSize(len(row))
		}
	}
	if p.room < 0 {
		return errCascadeTooLarge
	}
	return p.out.record(t, op, oldEpoch, row)
}

// cascade acts on the children of a row that was updated, or with no after deleted.
func (p *cascadePass) cascade(parent *track, before, after []rows.Cell) error {
	for _, k := range p.from[parent] {
		if !k.acts(before, after) {
			continue
		}
		key := string(k.key(before, k.parentColumns))
		if _, loaded := k.saved[key]; loaded {
			if err := p.act(k, key, before, after); err != nil {
				return err
			}
		} else if key != "" && !k.wanted[key] {
			k.wanted[key] = true
			if p.cascades.room -= 3 * heldSize(len(key)); p.cascades.room < 0 {
				return errCascadeTooLarge
			}
		}
	}
	return nil
}

// act goes round until no row is left to change, because one may be changed by another path meanwhile.
func (p *cascadePass) act(k *link, key string, before, after []rows.Cell) error {
	for again := true; again; {
		again = false
		for _, row := range slices.Sorted(maps.Keys(p.children[k][key])) {
			was := rows.Row(row).Split(nil)
			is := k.apply(was, before, after)
			if p.children[k][key][row] == 0 || slices.EqualFunc(was, is, rows.Cell.Equal) {
				continue
			}
			again = true
			if err := p.replace(k.child, was, is); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *cascadePass) replace(t *track, was, is []rows.Cell) error {
	p.changed[t]++
	p.lastChange[t] = p.at
	err := p.make(t, journal.Remove, was)
	if is == nil {
		p.lost[t]++
	} else if err == nil {
		err = p.make(t, journal.Add, is)
	}
	if err != nil {
		return err
	}
	return p.cascade(t, was, is)
}

func (p *cascadePass) make(t *track, op journal.Op, cells []rows.Cell) error {
	row := rows.Join(nil, cells)
	p.made[madeChange{t, op, string(row)}]++
	p.room -= heldSize(len(row))
	return p.write(t, op, row)
}

// commit weighs a transaction again, by what it did below.
func (p *cascadePass) commit(at int) {
	c := candidate{at: at}
	for t, changed := range p.changed {
		c.removed += changed
		c.alert = c.alert || p.log.Detector.Thresholds.MayAlert(p.lost[t], changed, t.old.Count())
	}
	if c.alert {
		p.candidates = append(p.candidates, c)
	}
	clear(p.made)
	clear(p.lost)
	clear(p.changed)
}

// complete reports whether the pass had the rows for every key that it met.
func (p *cascadePass) complete() bool {
	for k := range p.children {
		if len(k.wanted) > 0 {
			return false
		}
	}
	return true
}

// finish tells the log what a complete pass found.
func (p *cascadePass) finish() {
	p.log.candidates = append(p.log.candidates, p.candidates...)
	for t, at := range p.lastChange {
		t.lastOld = max(t.lastOld, at)
	}
	for k := range p.children {
		if k.unsure { // what we matched stays, and a read finds the rest
			below, _ := p.reach(k.child)
			breakAll(append(below, k.child))
		}
	}
}
